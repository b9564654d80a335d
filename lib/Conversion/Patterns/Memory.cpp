// Accesses of words, and barriers. Each root is an array of words, so an access
// is an access chain with its index. Only a device address is a pointer:
//
//   air.load %buffer[%i]        spirv.Load (spirv.AccessChain @buffer[0, %i])
//   air.load %variable[%i]      spirv.Load (spirv.AccessChain %array[%i])
//   air.load %address_zero[%a]  spirv.Load (spirv.ConvertUToPtr %a)
#include "Conversion/Patterns/Pattern.h"
#include "Dialect/DeclaredType.h"

namespace mlir::air {

using spirv::MemorySemantics;

static bool isByAddress(Value root) {
  return bool(root.getDefiningOp<AddressZeroOp>());
}

static bool isThreadgroupBuffer(Value root) {
  return isa<BlockArgument>(root) && getSpace(root) == Space::Threadgroup;
}

/// Of a variable or of a threadgroup buffer, whose array may be one of rows.
static Type getWordType(Value array) {
  Type word = getPointeeType(array);
  while (auto outer = dyn_cast<spirv::ArrayType>(word))
    word = outer.getElementType();
  return word;
}

/// A uniform buffer is an array of rows of four words.
static Value pointIntoUniform(SPIRVEmitter &e, Value block, Value index) {
  if (std::optional<int64_t> known = matchConvertedInteger(index))
    return e.chain(block, {e.i32(0), e.i32(*known >> 2), e.i32(*known & 3)});
  Value row = e.emit<spirv::ShiftRightLogicalOp>(index, e.i32(2));
  Value column = e.emit<spirv::BitwiseAndOp>(index, e.i32(3));
  return e.chain(block, {e.i32(0), row, column});
}

/// Real kernels step outside their thread arrays, which Apple's GPUs shrug off,
/// so an index into private memory is clamped.
static Value pointIntoArray(SPIRVEmitter &e, Value root, Value array,
                            Value index) {
  auto type = cast<spirv::ArrayType>(getPointeeType(array));
  uint32_t last = type.getNumElements() - 1;
  if (auto row = dyn_cast<spirv::ArrayType>(type.getElementType())) {
    Value high =
        e.emit<spirv::ShiftRightLogicalOp>(index, e.i32(Variables::rowBits));
    high = e.emit<spirv::GLUMinOp>(high, e.i32(last));
    Value low =
        e.emit<spirv::BitwiseAndOp>(index, e.i32(row.getNumElements() - 1));
    return e.chain(array, {high, low});
  }
  auto variable = root.getDefiningOp<VariableOp>();
  std::optional<int64_t> known = matchConvertedInteger(index);
  if (known && variable && !variable.getPerThread())
    index = e.i32(std::min<uint32_t>(*known, last));
  else if (getSpace(root) != Space::Threadgroup)
    index = e.emit<spirv::GLUMinOp>(index, e.i32(last));
  return e.chain(array, index);
}

/// The leaf that the indices lead to. Null if they lead to none.
static const DeclaredType *findLeaf(ElementOp op, ConversionState &state) {
  const DeclaredType *type = state.declaredBuffers.getType(op.getBuffer());
  ValueRange indices = op.getIndices();
  for (; type && !type->isLeaf(); indices = indices.drop_front()) {
    if (indices.empty() || type->kind == DeclaredType::Bytes)
      return nullptr;
    std::optional<int64_t> member = type->kind == DeclaredType::Array
                                        ? 0
                                        : matchConvertedInteger(indices[0]);
    if (!member || uint64_t(*member) >= type->parts.size())
      return nullptr;
    type = &type->parts[*member];
  }
  return type && indices.size() <= (getLanes(type->number) > 1) ? type
                                                                : nullptr;
}

/// How MSL gets from a leaf that is no plain number to its value, or else back.
static std::string spellConversion(Value root, ConversionState &state,
                                   Type type, bool stores) {
  auto element = root.getDefiningOp<ElementOp>();
  const DeclaredType *leaf = element ? findLeaf(element, state) : nullptr;
  if (leaf && leaf->kind == DeclaredType::Bool && stores)
    return spellNumber(
               withElement(type, IntegerType::get(type.getContext(), 1))) +
           "({0})";
  if (!leaf || stores)
    return "";
  if (leaf->kind == DeclaredType::Pointer)
    return "reinterpret_cast<ulong>({0})";
  bool converts = leaf->kind == DeclaredType::Bool ||
                  (leaf->kind == DeclaredType::Packed && getLanes(type) > 1);
  return converts ? spellNumber(type, leaf->isSigned) + "({0})" : "";
}

/// The length of a threadgroup buffer, if an option gives it.
static std::optional<unsigned> findFixedBytes(Value root,
                                              const Options &options) {
  auto found = options.threadgroupMemory.find(
      getRole<ThreadgroupBufferAttr>(root).getSlot());
  if (found == options.threadgroupMemory.end())
    return std::nullopt;
  return found->second;
}

namespace {
/// A pattern for an op on a root.
template <typename Op>
struct RootPattern : ToSPIRV<Op> {
  using ToSPIRV<Op>::ToSPIRV;
  using ToSPIRV<Op>::state;

  /// The array of a variable or of a threadgroup buffer.
  FailureOr<Value> getArray(Op op, RewriterBase &rewriter, Value root,
                            Type word) const {
    const Options &options = state.options;
    if (isThreadgroupBuffer(root) && !findFixedBytes(root, options) &&
        !options.has(Capability::SpecializedSizes) &&
        !options.has(Capability::MetalInterface))
      return this->refuse(
          op, rewriter,
          "WebGPU needs the length of threadgroup buffer " +
              Twine(getRole<ThreadgroupBufferAttr>(root).getSlot()) +
              " at compile time: give --threadgroup-memory");
    return state.variables.getArray(root, word);
  }

  /// The pointer to the word that a load, store or atomic accesses.
  FailureOr<Value> getPointer(Op op, RewriterBase &rewriter,
                              Value index) const {
    MemoryAccess access = *MemoryAccess::of(op);
    Value root = access.getPointer();
    if (!index || !isRoot(root) || getLanes(access.type) > maxVectorLanes)
      return rewriter.notifyMatchFailure(op, "it accesses no word of a root");
    SPIRVEmitter e = this->before(op, rewriter);
    if (auto element = root.getDefiningOp<ElementOp>()) {
      if (!findLeaf(element, state))
        return this->refuse(op, rewriter,
                            "'air.element' leads to no declared number");
      SmallVector<Value> indices(getSpace(root) != Space::Threadgroup,
                                 e.i32(0));
      llvm::append_range(indices, element.getIndices());
      return e.chain(state.declaredBuffers.getVariable(element.getBuffer()),
                     indices);
    }
    if (isByAddress(root)) {
      state.module.useDeviceAddresses();
      Value pointer = e.emit<spirv::ConvertUToPtrOp>(
          spirv::PointerType::get(access.type,
                                  spirv::StorageClass::PhysicalStorageBuffer),
          index);
      if (Attribute origin = op->getDiscardableAttr(originAttrName))
        pointer.getDefiningOp()->setDiscardableAttr(noAliasAttrName, origin);
      return pointer;
    }
    if (isa<BlockArgument>(root) && !isThreadgroupBuffer(root)) {
      Value block = state.resources.getBuffer(root, access.type);
      if (state.resources.describe(root).descriptor ==
              Descriptor::UniformBuffer &&
          getLanes(access.type) < 4)
        return pointIntoUniform(e, block, index);
      return e.chain(block, {e.i32(0), index});
    }
    FailureOr<Value> array = getArray(op, rewriter, root, access.type);
    if (failed(array))
      return failure();
    if (getWordType(*array) != standInForBFloats(access.type))
      return this->refuse(op, rewriter,
                          "a variable is accessed as words of two types");
    return pointIntoArray(e, root, *array, index);
  }
};

/// The memory operands of a load or store.
struct AccessFlags {
  template <typename Op>
  AccessFlags(Op op, const BoundResources &resources) {
    Builder builder(op);
    auto bits = op.getIsVolatile() ? spirv::MemoryAccess::Volatile
                                   : spirv::MemoryAccess::None;
    if (isByAddress(op.getPointer())) {
      bits = bits | spirv::MemoryAccess::Aligned;
      alignment =
          builder.getI32IntegerAttr(std::min(op.getAlign(), widestWordBytes));
      // An address has no variable to be coherent.
      if (op.getCoherent() || (resources.sharesDeviceMemory() &&
                               getSpace(op.getPointer()) == Space::Device))
        bits = bits | spirv::MemoryAccess::Volatile;
    }
    if (bits != spirv::MemoryAccess::None)
      flags = builder.getAttr<spirv::MemoryAccessAttr>(bits);
  }

  spirv::MemoryAccessAttr flags;
  IntegerAttr alignment;
};
} // namespace

/// Tells fusion of an alignment that is more than a buffer's word has.
static void recordAlignment(const MemoryAccess &access, Operation *marked) {
  Value root = access.getPointer();
  if (access.align > getBytes(access.type) && isa<BlockArgument>(root) &&
      isBufferSpace(getSpace(root)))
    marked->setDiscardableAttr(alignAttrName,
                               Builder(marked).getI64IntegerAttr(
                                   std::min(access.align, widestWordBytes)));
}

static spirv::Scope convertScope(Scope scope, Stage stage) {
  switch (scope) {
  case Scope::Simdgroup:
    return spirv::Scope::Subgroup;
  case Scope::Threadgroup:
    return hasThreadgroups(stage) ? spirv::Scope::Workgroup
                                  : spirv::Scope::Device;
  case Scope::Device:
    return spirv::Scope::Device;
  }
  llvm_unreachable("unknown scope");
}

static MemorySemantics convertMemories(Memories memories, Stage stage) {
  if (!hasThreadgroups(stage))
    memories = bitEnumClear(memories, Memories::Threadgroup);
  MemorySemantics semantics = MemorySemantics::None;
  for (auto [memory, bit] :
       {std::pair{Memories::Device, MemorySemantics::UniformMemory},
        {Memories::Threadgroup, MemorySemantics::WorkgroupMemory},
        {Memories::Texture, MemorySemantics::ImageMemory}})
    if (bitEnumContainsAny(memories, memory))
      semantics = semantics | bit | MemorySemantics::AcquireRelease;
  return semantics;
}

namespace {
struct ConvertLoad : RootPattern<LoadOp> {
  using RootPattern::RootPattern;

  LogicalResult
  matchAndRewrite(LoadOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    FailureOr<Value> pointer = getPointer(op, rewriter, adaptor.getWord());
    if (failed(pointer))
      return failure();
    SPIRVEmitter e = before(op, rewriter);
    Value value;
    if (std::string call = spellConversion(op.getPointer(), state, op.getType(),
                                           /*stores=*/false);
        !call.empty()) {
      value =
          e.callMetal(call, getPointeeType(*pointer), *pointer,
                      /*isPure=*/getSpace(op.getPointer()) == Space::Constant);
    } else {
      auto [flags, alignment] = AccessFlags(op, state.resources);
      value = spirv::LoadOp::create(rewriter, op.getLoc(), *pointer, flags,
                                    alignment);
      recordAlignment(*MemoryAccess::of(op), value.getDefiningOp());
    }
    rewriter.replaceOp(op, e.bitcast(value, dropSign(value.getType())));
    return success();
  }
};

struct ConvertStore : RootPattern<StoreOp> {
  using RootPattern::RootPattern;

  LogicalResult
  matchAndRewrite(StoreOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    FailureOr<Value> pointer = getPointer(op, rewriter, adaptor.getWord());
    if (failed(pointer))
      return failure();
    // Upstream cannot parse the attributes that it prints on a store.
    recordAlignment(*MemoryAccess::of(op), pointer->getDefiningOp());
    auto [flags, alignment] = AccessFlags(op, state.resources);
    SPIRVEmitter e = before(op, rewriter);
    Value value = e.bitcast(adaptor.getValue(),
                            getElementTypeOrSelf(getPointeeType(*pointer)));
    // MSL converts no vector by itself.
    if (std::string call = spellConversion(op.getPointer(), state,
                                           value.getType(), /*stores=*/true);
        !call.empty() && getLanes(value.getType()) > 1)
      e.callMetal("{1} = " + call, nullptr, {value, *pointer},
                  /*isPure=*/false);
    else
      spirv::StoreOp::create(rewriter, op.getLoc(), *pointer, value, flags,
                             alignment);
    rewriter.eraseOp(op);
    return success();
  }
};

/// Its stride counts words.
template <typename Op>
struct ConvertTileAccess : RootPattern<Op> {
  using RootPattern<Op>::RootPattern;

  LogicalResult
  matchAndRewrite(Op op, typename Op::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    FailureOr<Value> pointer =
        this->getPointer(op, rewriter, adaptor.getWord());
    if (failed(pointer))
      return failure();
    SPIRVEmitter e = this->before(op, rewriter);
    Value layout = e.i32(op.getTransposed());
    Value stride = e.i32(op.getStride() / getBytes(*op.getWordType()));
    if constexpr (std::is_same_v<Op, TileLoadOp>) {
      rewriter.replaceOp(
          op, e.inst("OpCooperativeMatrixLoadKHR",
                     this->getTypeConverter()->convertType(op.getType()),
                     {*pointer, layout, stride}));
    } else {
      e.inst("OpCooperativeMatrixStoreKHR", nullptr,
             {*pointer, adaptor.getValue(), layout, stride});
      rewriter.eraseOp(op);
    }
    return success();
  }
};

struct ConvertAtomic : RootPattern<AtomicOp> {
  using RootPattern::RootPattern;

  LogicalResult
  matchAndRewrite(AtomicOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (getBits(op.getType()) < 32 ||
        (op.getType().isF32() &&
         !llvm::is_contained({Combine::Add, Combine::Load, Combine::Store},
                             op.getKind())))
      return refuse(op, rewriter,
                    "this atomic is not in a form that SPIR-V has; without a "
                    "word index, --alias-raw-words makes it so");
    FailureOr<Value> pointer = getPointer(op, rewriter, adaptor.getWord());
    if (failed(pointer))
      return failure();
    spirv::Scope scope = getSpace(op.getPointer()) == Space::Threadgroup
                             ? spirv::Scope::Workgroup
                             : spirv::Scope::Device;
    rewriter.replaceOp(
        op, before(op, rewriter)
                .atomic(op.getKind(), *pointer, adaptor.getInputs(), scope));
    return success();
  }
};

struct ConvertLength : RootPattern<LengthOp> {
  using RootPattern::RootPattern;

  LogicalResult
  matchAndRewrite(LengthOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Value root = op.getRoot();
    if (!getRole<ThreadgroupBufferAttr>(root))
      return refuse(op, rewriter,
                    "'air.length' is only for threadgroup buffer arguments");
    std::optional<unsigned> fixed = findFixedBytes(root, state.options);
    if (!fixed && state.options.has(Capability::MetalInterface))
      return refuse(
          op, rewriter,
          "guarding a threadgroup buffer in MSL needs --threadgroup-memory");
    // If this declares the array, its words must suit the accesses to come.
    Type word = rewriter.getI32Type();
    for (Operation *user : root.getUsers())
      if (auto access = MemoryAccess::of(user)) {
        word = access->type;
        break;
      }
    FailureOr<Value> array = getArray(op, rewriter, root, word);
    if (failed(array))
      return failure();
    SPIRVEmitter e = before(op, rewriter);
    rewriter.replaceOp(op,
                       fixed ? e.i32(*fixed)
                             : e.emit<spirv::IMulOp>(
                                   e.reference(state.variables.getLength(root)),
                                   e.i32(getBytes(getWordType(*array)))));
    return success();
  }
};

struct ConvertAddress : ToSPIRV<AddressOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(AddressOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!state.options.has(Capability::Pointers) ||
        !getRole<BufferAttr>(op.getRoot()))
      return refuse(op, rewriter,
                    "'air.address' is only for the buffer arguments of MSL");
    rewriter.replaceOpWithNewOp<spirv::LoadOp>(
        op, state.resources.getBufferAddress(op.getRoot()));
    return success();
  }
};

struct ConvertBarrier : ToSPIRV<BarrierOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(BarrierOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Stage stage = state.entry.getStage();
    spirv::Scope scope = convertScope(op.getScope(), stage);
    rewriter.replaceOpWithNewOp<spirv::ControlBarrierOp>(
        op, scope, scope,
        convertMemories(op.getFlags() | Memories::Threadgroup, stage));
    return success();
  }
};

struct ConvertFence : ToSPIRV<FenceOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(FenceOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Stage stage = state.entry.getStage();
    MemorySemantics semantics = convertMemories(op.getFlags(), stage);
    if (semantics != MemorySemantics::None)
      spirv::MemoryBarrierOp::create(
          rewriter, op.getLoc(), convertScope(op.getScope(), stage), semantics);
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void populateMemoryToSPIRVPatterns(RewritePatternSet &patterns,
                                   ConversionState &state) {
  addPattern<ConvertLoad>(patterns, "convert-load", state);
  addPattern<ConvertStore>(patterns, "convert-store", state);
  addPattern<ConvertTileAccess<TileLoadOp>>(patterns, "convert-tile-load",
                                            state);
  addPattern<ConvertTileAccess<TileStoreOp>>(patterns, "convert-tile-store",
                                             state);
  addPattern<ConvertAtomic>(patterns, "convert-atomic", state);
  addPattern<ConvertLength>(patterns, "convert-length", state);
  addPattern<ConvertAddress>(patterns, "convert-address", state);
  addPattern<ConvertBarrier>(patterns, "convert-barrier", state);
  addPattern<ConvertFence>(patterns, "convert-fence", state);
}

} // namespace mlir::air
