// Word accesses, atomics and barriers.
#include "Conversion/Converter.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::MemorySemantics;
using spirv::StorageClass;

Value Converter::getBufferView(Resource &resource, Type word) {
  Info &info = resource.info;
  bool isUniform = info.text("descriptor") == "uniform_buffer";
  if (isUniform)
    word = withLanes(getI32Type(), 4);
  spirv::GlobalVariableOp &view = resource.views[word];
  if (view)
    return addressOf(view);
  unsigned stride = getBytes(word);
  if (isUniform) {
    Type array = spirv::ArrayType::get(
        word, llvm::divideCeil(info.number("size").value_or(1), stride),
        stride);
    return addressOf(
        view =
            bind(resource, spirv::StructType::get(array, ArrayRef<uint32_t>{0}),
                 StorageClass::Uniform));
  }
  info.set("descriptor", "storage_buffer");
  view = bind(resource,
              spirv::StructType::get(spirv::RuntimeArrayType::get(word, stride),
                                     ArrayRef<uint32_t>{0}),
              StorageClass::StorageBuffer);
  bool isWritten = info.has("written");
  // Nothing writes constant memory while a shader runs.
  bool mayChange = writesBuffers && !options.noAlias &&
                   info.text("address_space") == "device";
  // NVIDIA's driver moves a NonWritable load past any store, aliased or not.
  if (!isWritten && !(mayChange && resource.isReadLate && isVulkan()))
    decorate(view, Decoration::NonWritable);
  if (isWritten || mayChange)
    decorate(view, Decoration::Aliased);
  // Without this NVIDIA's driver moves a load past a store that may overlap it.
  // On WebGPU it would make each access atomic.
  if (resource.isCoherent ||
      (isWritten && (sharesDeviceMemory ||
                     (info.has("read") && options.target != Target::WebGPU))))
    decorate(view, Decoration::Coherent);
  return addressOf(view);
}

/// A table that is too long for one instruction is cut into rows.
constexpr unsigned maxConstituents = 65'000, tableRowBits = 12;

static Attribute toWords(ArrayRef<int8_t> bytes, Type word, unsigned count) {
  std::vector<char> padded(bytes.begin(), bytes.end());
  padded.resize(count * getBytes(word));
  return DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(count, word),
                                             padded);
}

Value Converter::getVariable(Resource &resource, Value root, Type word) {
  if (resource.storage)
    return resource.storage;
  unsigned size = getBytes(word);
  auto variable = root.getDefiningOp<VariableOp>();
  auto countWords = [&](uint64_t bytes) {
    return std::max<unsigned>(llvm::divideCeil(bytes, size), 1);
  };
  if (!variable) {
    Info &info = resource.info;
    auto fixed = options.threadgroupMemory.find(*info.number("slot"));
    Type array = spirv::ArrayType::get(word, 1);
    if (fixed != options.threadgroupMemory.end()) {
      info.set("size", fixed->second);
      array = spirv::ArrayType::get(word, countWords(fixed->second));
    } else if (options.target == Target::WebGPU) {
      refuse("WebGPU needs the length of threadgroup buffer " +
             Twine(*info.number("slot")) +
             " at compile time: give --threadgroup-memory");
    } else if (options.target != Target::Metal) {
      info.erase("size").set("spec_id", nextSpecId).set("element_size", size);
      auto length = addSpecConstant((info.text("name") + "_length").str(),
                                    getI32IntegerAttr(1));
      resource.length = length;
      array = getSpecArrayType(module, word, SymbolRefAttr::get(length));
    }
    return resource.storage =
               addressOf(bind(resource, array, StorageClass::Workgroup));
  }

  unsigned count = countWords(variable.getSize());
  if (auto data = variable.getData()) {
    Type table = spirv::ArrayType::get(word, count);
    if (count > maxConstituents) {
      count = llvm::alignTo(count, 1 << tableRowBits);
      table =
          spirv::ArrayType::get(spirv::ArrayType::get(word, 1 << tableRowBits),
                                count >> tableRowBits);
    }
    auto global = addGlobal("table", table, StorageClass::Private);
    setInitializer(global, toWords(*data, word, count));
    return resource.storage = addressOf(global);
  }
  if (getSpace(root) != Space::Threadgroup) {
    // One more word takes the stores that miss the variable.
    OpBuilder top = OpBuilder::atBlockBegin(&function.front());
    return resource.storage = spirv::VariableOp::create(
               top, variable.getLoc(),
               spirv::PointerType::get(spirv::ArrayType::get(word, count + 1),
                                       StorageClass::Function),
               StorageClass::Function, nullptr);
  }
  Type array = spirv::ArrayType::get(word, count);
  if (const Size3 &fixed = options.groupSize;
      variable.getPerThread() && groupSize.empty()) {
    array = spirv::ArrayType::get(
        word, count * (fixed ? (*fixed)[0] * (*fixed)[1] * (*fixed)[2] : 1024));
  } else if (variable.getPerThread()) {
    OpBuilder builder = atModuleLevel();
    Attribute length = getI32IntegerAttr(count);
    for (Operation *axis : groupSize)
      length = SymbolRefAttr::get(
          createSpecOp(builder, loc, makeSymbol("scratch_length"), "OpIMul",
                       getI32Type(), {length, SymbolRefAttr::get(axis)}));
    array = getSpecArrayType(module, word, cast<FlatSymbolRefAttr>(length));
  }
  return resource.storage =
             addressOf(addGlobal("shared", array, StorageClass::Workgroup));
}

Value Converter::convertLength(LengthOp op) {
  // Its words are those of any access.
  Type word = getI32Type();
  for (Operation *user : op.getRoot().getUsers())
    if (auto access = MemoryAccess::of(user))
      word = access->type;
  Resource &resource = getResource(op.getRoot());
  getVariable(resource, op.getRoot(), word);
  if (resource.length)
    return emit(
        "spirv.IMul", getI32Type(),
        {createReference(*this, loc, resource.length), i32(getBytes(word))});
  if (options.target == Target::Metal &&
      !options.threadgroupMemory.contains(*resource.info.number("slot")))
    refuse("guarding a threadgroup buffer in MSL needs --threadgroup-memory");
  return i32(resource.info.number("size").value_or(0));
}

/// The MSL writer puts a cast of the parameter in place of this variable.
Value Converter::convertAddress(AddressOp op) {
  if (options.target != Target::Metal || !Info::of(op.getRoot()).is("buffer")) {
    refuse("'air.address' is only for the buffer arguments of MSL");
    return nullptr;
  }
  Resource &resource = getResource(op.getRoot());
  if (!resource.address) {
    if (llvm::none_of(op.getRoot().getUsers(), [](Operation *user) {
          return MemoryAccess::of(user).has_value();
        }))
      getBufferView(resource, getI32Type());
    resource.address =
        addGlobal((resource.info.text("name") + "_address").str(), op.getType(),
                  StorageClass::Private);
    resource.address->setAttr(resourceAttrName,
                              getI64IntegerAttr(resource.index));
  }
  return spirv::LoadOp::create(*this, loc, addressOf(resource.address));
}

Value Converter::getWordPointer(const MemoryAccess &access, Value root) {
  Value index = get(access.word);
  if (root.getDefiningOp<AddressZeroOp>()) {
    module.setAddressingModel(spirv::AddressingModel::PhysicalStorageBuffer64);
    return emit("spirv.ConvertUToPtr",
                spirv::PointerType::get(access.type,
                                        StorageClass::PhysicalStorageBuffer),
                index);
  }
  Resource &resource = getResource(root);
  auto chain = [&](Value base, ValueRange path) {
    return spirv::AccessChainOp::create(*this, loc, base, path);
  };
  auto variable = root.getDefiningOp<VariableOp>();
  if (!variable && getSpace(root) != Space::Threadgroup) {
    Value view = getBufferView(resource, access.type);
    if (resource.info.text("descriptor") != "uniform_buffer" ||
        getLanes(access.type) == 4)
      return chain(view, {i32(0), index});
    if (std::optional<int64_t> known = matchInteger(access.word))
      return chain(view, {i32(0), i32(*known >> 2), i32(*known & 3)});
    Value row = emit("spirv.ShiftRightLogical", getI32Type(), {index, i32(2)});
    return chain(
        view,
        {i32(0), row, emit("spirv.BitwiseAnd", getI32Type(), {index, i32(3)})});
  }

  Value storage = getVariable(resource, root, access.type);
  if (access.reads())
    resource.info.flag("read");
  if (access.writes())
    resource.info.flag("written");
  auto array = cast<spirv::ArrayType>(
      cast<spirv::PointerType>(storage.getType()).getPointeeType());
  if (auto row = dyn_cast<spirv::ArrayType>(array.getElementType());
      row && row.getElementType() == access.type) {
    Type integer = getI32Type();
    Value last = i32(array.getNumElements() - 1);
    Value high =
        emit("spirv.ShiftRightLogical", integer, {index, i32(tableRowBits)});
    Values indices{emit("spirv.GL.UMin", integer, {high, last}),
                   emit("spirv.BitwiseAnd", integer,
                        {index, i32(row.getNumElements() - 1)})};
    return chain(storage, indices);
  }
  if (array.getElementType() != access.type) {
    refuse("a variable is accessed as words of two types");
    return nullptr;
  }
  // Real kernels step outside their thread arrays, which Apple's GPUs shrug
  // off.
  uint32_t last = array.getNumElements() - 1;
  std::optional<int64_t> known = matchInteger(access.word);
  if (known && variable && !variable.getPerThread())
    index = i32(std::min<uint32_t>(*known, last));
  else if (getSpace(root) != Space::Threadgroup)
    index = emit("spirv.GL.UMin", getI32Type(), {index, i32(last)});
  return chain(storage, index);
}

Value Converter::emitAtomic(Combine kind, Type type, Value pointer,
                            ValueRange inputs, spirv::Scope scope) {
  Values operands{pointer};
  if (kind == Combine::Load || kind == Combine::Store) {
    operands.append({i32(int(scope)), i32(0)});
    llvm::append_range(operands, inputs);
    if (kind == Combine::Load)
      return createInst(*this, loc, "OpAtomicLoad", type, operands);
    createInst(*this, loc, "OpAtomicStore", nullptr, operands);
    return inputs[0];
  }
  // In the order of Combine.
  static constexpr StringLiteral names[] = {
      "IAdd", "ISub", "",     "And", "Or", "Xor",      "SMin",
      "SMax", "UMin", "UMax", "",    "",   "Exchange", "CompareExchange"};
  Attribute relaxed =
      spirv::MemorySemanticsAttr::get(context, MemorySemantics::None);
  SmallVector<NamedAttribute> attributes{
      getNamedAttr("memory_scope", spirv::ScopeAttr::get(context, scope))};
  if (kind == Combine::CompareExchange)
    attributes.append({getNamedAttr("equal_semantics", relaxed),
                       getNamedAttr("unequal_semantics", relaxed)});
  else
    attributes.push_back(getNamedAttr("semantics", relaxed));
  llvm::append_range(operands, inputs);
  return emit(type.isF32() ? "spirv.EXT.AtomicFAdd"
                           : ("spirv.Atomic" + names[int(kind)]).str(),
              type, operands, attributes);
}

Value Converter::convertAccess(const MemoryAccess &access) {
  Value root = access.getPointer();
  if (!access.word || !isRoot(root)) {
    refuse(
        "memory is accessed by bytes; --alias-raw-words turns that into words");
    return nullptr;
  }
  Value pointer = getWordPointer(access, root);
  if (!pointer)
    return nullptr;
  if (auto atomic = dyn_cast<AtomicOp>(access.op)) {
    if (getSpace(root) == Space::Thread)
      refuse("an atomic on thread memory needs --lower-private-atomics");
    if (Combine kind = atomic.getKind();
        getBytes(access.type) < 4 ||
        (access.type.isF32() && kind != Combine::Add && kind != Combine::Load &&
         kind != Combine::Store))
      refuse("this atomic is not in a form that SPIR-V has; without a word "
             "index, --alias-raw-words makes it so");
    return emitAtomic(
        atomic.getKind(), access.type, pointer, getAll(atomic.getInputs()),
        getSpace(root) == Space::Threadgroup ? spirv::Scope::Workgroup
                                             : spirv::Scope::Device);
  }

  auto load = dyn_cast<LoadOp>(access.op);
  auto store = dyn_cast<StoreOp>(access.op);
  bool isVolatile = load ? load.getIsVolatile() : store.getIsVolatile();
  bool isCoherent = load ? load.getCoherent() : store.getCoherent();
  spirv::MemoryAccess flags = spirv::MemoryAccess::None;
  IntegerAttr alignment;
  if (root.getDefiningOp<AddressZeroOp>()) {
    flags = spirv::MemoryAccess::Aligned;
    alignment = getI32IntegerAttr(std::min(access.align, 16u));
    // An address has no variable to be coherent.
    isVolatile |=
        isCoherent || (sharesDeviceMemory && getSpace(root) == Space::Device);
  }
  if (isVolatile)
    flags = flags | spirv::MemoryAccess::Volatile;
  auto flagsAttr = flags == spirv::MemoryAccess::None
                       ? nullptr
                       : spirv::MemoryAccessAttr::get(context, flags);
  Operation *op =
      load ? spirv::LoadOp::create(*this, loc, pointer, flagsAttr, alignment)
                 .getOperation()
           : spirv::StoreOp::create(*this, loc, pointer, get(store.getValue()),
                                    flagsAttr, alignment);
  // Upstream cannot parse the attributes that it prints on a store.
  Operation *marked = load ? op : pointer.getDefiningOp();
  if (access.align > getBytes(access.type) && !root.getDefiningOp() &&
      isBufferSpace(getSpace(root)))
    marked->setDiscardableAttr(alignAttrName,
                               getI64IntegerAttr(std::min(access.align, 16u)));
  return load ? op->getResult(0) : nullptr;
}

void Converter::convertBarrier(Operation *op) {
  auto barrier = dyn_cast<BarrierOp>(op);
  Scope scope = barrier ? barrier.getScope() : cast<FenceOp>(op).getScope();
  unsigned flags = barrier ? unsigned(barrier.getFlags()) | 2
                           : unsigned(cast<FenceOp>(op).getFlags());
  if (entry.getStage() != Stage::Kernel) {
    flags &= ~2;
    if (scope == Scope::Threadgroup)
      scope = Scope::Device;
  }
  MemorySemantics semantics = MemorySemantics::None;
  for (auto [bit, memory] : {std::pair{1, MemorySemantics::UniformMemory},
                             {2, MemorySemantics::WorkgroupMemory},
                             {4, MemorySemantics::ImageMemory}})
    if (flags & bit)
      semantics = semantics | memory | MemorySemantics::AcquireRelease;
  static constexpr spirv::Scope scopes[] = {
      spirv::Scope::Subgroup, spirv::Scope::Workgroup, spirv::Scope::Device};
  if (barrier)
    spirv::ControlBarrierOp::create(*this, loc, scopes[int(scope)],
                                    scopes[int(scope)], semantics);
  else if (flags)
    spirv::MemoryBarrierOp::create(*this, loc, scopes[int(scope)], semantics);
}

} // namespace mlir::air
