#include "Run/Reference/Entry.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace mlir::air::reference {

template <typename T>
static T *getOperand(const MDNode *node, unsigned index) {
  Metadata *operand = node && index < node->getNumOperands()
                          ? node->getOperand(index).get()
                          : nullptr;
  if constexpr (std::is_base_of_v<Metadata, T>)
    return dyn_cast_or_null<T>(operand);
  else
    return mdconst::dyn_extract_or_null<T>(operand);
}

static StringRef getString(const MDNode *node, unsigned index) {
  auto *text = getOperand<MDString>(node, index);
  return text ? text->getString() : "";
}

static SmallVector<MDNode *> getNodes(const Module &module, StringRef name) {
  NamedMDNode *list = module.getNamedMetadata(name);
  return list ? SmallVector<MDNode *>(list->operands())
              : SmallVector<MDNode *>();
}

unsigned Port::find(StringRef key) const {
  for (unsigned index = 0; node && index < node->getNumOperands(); ++index)
    if (getString(node, index) == key)
      return index + 1;
  return 0;
}

StringRef Port::getText(unsigned operand) const {
  return operand ? getString(node, operand) : "";
}

Port Port::getChild(unsigned operand) const {
  return {getOperand<MDNode>(node, operand)};
}

static uint64_t readGlobal(Machine &machine, GlobalVariable &global) {
  Object *object = machine.memory.find(machine.getAddress(global));
  return readBits(object->bytes, std::min<uint64_t>(object->size, 8));
}

unsigned EntryPoint::getNumber(const Port &port, unsigned operand) {
  if (auto *global = getOperand<GlobalVariable>(port.node, operand))
    return readGlobal(*machine, *global);
  auto *number = getOperand<ConstantInt>(port.node, operand);
  return number ? number->getLimitedValue() : 0;
}

/// Whether the entry can see a function constant's value: directly, or in a
/// variable that an initializer computes from it.
static bool isRead(GlobalVariable &constant) {
  SetVector<Value *> reached;
  reached.insert(&constant);
  for (size_t index = 0; index < reached.size(); ++index) {
    Value *value = reached[index];
    if (index && isa<GlobalVariable>(value) && value->isUsedByMetadata())
      return true;
    for (User *user : value->users()) {
      auto *instruction = dyn_cast<Instruction>(user);
      auto *call = dyn_cast<CallInst>(user);
      if (isa<GlobalValue>(user) ||
          (call && call->getCalledOperand()->getName() ==
                       "air.is_function_constant_defined"))
        continue;
      if (instruction &&
          (instruction->isTerminator() ||
           instruction->getFunction()->getSection() != "air.static_init"))
        return true;
      auto *store = dyn_cast<StoreInst>(user);
      reached.insert(store ? store->getPointerOperand()->stripInBoundsOffsets()
                           : user);
    }
  }
  return false;
}

Error EntryPoint::setConstants(const Options &options) {
  for (MDNode *node : getNodes(*module, "air.function_constants")) {
    auto *global = getOperand<GlobalVariable>(node, 0);
    auto *index = getOperand<ConstantInt>(node, 3),
         *isRequired = getOperand<ConstantInt>(node, 4);
    if (!global || !index)
      continue;
    StringRef name = getString(node, 2);
    std::optional<std::string> text =
        findConstant(options.constants, name, index->getLimitedValue());
    if (!text)
      text = findConstant(machine->memory.job.specializations, name,
                          index->getLimitedValue());
    if (!text) {
      std::string warning =
          formatv("function constant {0} has no value, and reads as 0\n", name);
      std::string &warnings = machine->memory.execution.warnings;
      if (isRequired && isRequired->isOne() && !machine->memory.job.check &&
          warnings.find(warning) == std::string::npos && isRead(*global))
        warnings += warning;
      continue;
    }
    auto values = parseConstant(name, getString(node, 1), *text);
    if (!values)
      return values.takeError();
    uint64_t address = machine->getAddress(*global);
    machine->definedConstants.insert(address);
    Object *object = machine->memory.find(address);
    for (auto [leaf, bits] :
         zip(machine->getLeaves(global->getValueType()), *values))
      if (leaf.offset + leaf.getBytes() <= object->size)
        writeBits(object->bytes + leaf.offset, leaf.getBytes(), bits);
  }
  return Error::success();
}

void EntryPoint::runInitializers() {
  GlobalVariable *list = module->getNamedGlobal("llvm.global_ctors");
  if (!list || !list->hasInitializer())
    return;
  for (Value *record : list->getInitializer()->operands()) {
    auto *initializer = dyn_cast_or_null<Function>(
        cast<Constant>(record)->getAggregateElement(1));
    if (initializer && !initializer->isDeclaration())
      machine->run(*initializer, 1);
  }
}

std::optional<Port> EntryPoint::readPort(Metadata *metadata, Register value) {
  Port port{dyn_cast_or_null<MDNode>(metadata), "", value};
  if (!port.node)
    return std::nullopt;
  unsigned roleIndex = getOperand<MDString>(port.node, 0) ? 0 : 1;
  if (getString(port.node, roleIndex) == "air.function_constant") {
    auto *predicate =
        getOperand<Constant>(getOperand<MDNode>(port.node, roleIndex + 1), 0);
    auto *global = dyn_cast_or_null<GlobalVariable>(predicate);
    if (global ? !readGlobal(*machine, *global)
               : predicate && predicate->isNullValue())
      return std::nullopt;
    roleIndex += 2;
  }
  port.role = getString(port.node, roleIndex);
  port.role.consume_front("air.");
  return port;
}

uint64_t EntryPoint::findResource(const Port &port, unsigned slot,
                                  unsigned addressSpace, const Options &options,
                                  StringRef keyPrefix) {
  Memory &memory = machine->memory;
  std::string key = (keyPrefix + Twine(slot)).str();
  if (port.role == "texture")
    return memory.getTexture(key);
  if (port.role == "sampler")
    return memory.getSampler(key);
  if (!getReservedKey(slot).empty())
    key = getReservedKey(slot);
  if (addressSpace == 3) {
    const SlotNumbers &lengths = keyPrefix == "o"
                                     ? memory.job.drawing.objectMemory
                                     : memory.job.threadgroupMemory;
    return machine->allocateThreadgroup(
        "threadgroup buffer " + key,
        lengths.contains(slot) ? lengths.at(slot) : 0);
  }
  if (options.unboundBuffers.contains(slot))
    return 0;
  if (std::optional<Place> place = memory.job.findBuffer(key))
    if (std::optional<MetalType> type = MetalType::parse(port.getTypeName()))
      memory.execution.declaredElements.emplace(place->buffer, type->element);
  return memory.getBuffer(key);
}

void EntryPoint::bind(const Port &port, Type *type, const Options &options,
                      StringRef keyPrefix) {
  unsigned location = port.find("air.location_index"),
           slot = getNumber(port, location);
  unsigned count =
      std::clamp(getNumber(port, location + 1), port.value.count, 1u << 16);
  unsigned addressSpace =
      type->isPointerTy() ? type->getPointerAddressSpace() : 1;
  SmallVector<uint64_t> values;
  for (unsigned index = 0; index < count; ++index)
    values.push_back(
        findResource(port, slot + index, addressSpace, options, keyPrefix));

  if (port.role == "constant") {
    Object *object = machine->memory.find(values[0]);
    values.clear();
    for (const Leaf &leaf : machine->getLeaves(type)) {
      bool isInside = object && object->start + leaf.offset + leaf.getBytes() <=
                                    object->size;
      values.push_back(
          isInside ? readBits(object->bytes + object->start + leaf.offset,
                              leaf.getBytes())
                   : 0);
    }
  } else if (type->isPointerTy() && (count > 1 || addressSpace == 0)) {
    // The parameter points to the array.
    uint64_t table =
        machine->memory.allocate("an array of resources", 8 * count);
    std::memcpy(machine->memory.find(table)->bytes, values.data(), 8 * count);
    values = {table};
  }
  for (unsigned lane = 0; lane < machine->laneCount; ++lane)
    for (auto [index, value] : enumerate(values))
      port.value.set(lane, index, value);
}

void EntryPoint::readPorts(MDNode &entry, const Options &options,
                           StringRef keyPrefix) {
  auto getList = [&](unsigned index) {
    auto *list = getOperand<MDNode>(&entry, index);
    return list ? list->operands() : ArrayRef<MDOperand>();
  };
  Type *returned = function->getReturnType();
  result = machine->allocate(returned);
  // An imageblock's struct that is all the result may not be wrapped.
  bool isWrapped =
      returned->isStructTy() &&
      (getList(1).size() > 1 || returned->getStructNumElements() < 2);
  for (auto [index, node] : enumerate(getList(1).take_front(
           isWrapped ? returned->getStructNumElements() : 1))) {
    Register value =
        isWrapped ? machine->getPart(result, returned, index) : result;
    Type *type = isWrapped ? returned->getStructElementType(index) : returned;
    // An array of clip distances.
    if (type->isArrayTy())
      value.real = Element::F32;
    if (std::optional<Port> port = readPort(node, value))
      outputs.emplace_back(*port).type = type;
  }
  for (Metadata *node : getList(2)) {
    auto *index = getOperand<ConstantInt>(dyn_cast_or_null<MDNode>(node), 0);
    if (!index || index->getLimitedValue() >= function->arg_size())
      return machine->fail(Status::Error,
                           "an input of the entry names no parameter");
    Argument *parameter = function->getArg(index->getLimitedValue());
    std::optional<Port> port = readPort(node, machine->get(parameter));
    // These two describe what calls reach without them.
    if (!port || (parameter->use_empty() && port->role != "imageblock" &&
                  port->role != "mesh"))
      continue;
    port->type = parameter->getType();
    machine->ordersGroups |= port->find("air.raster_order_group") != 0;
    if (is_contained({"buffer", "indirect_buffer", "constant", "texture",
                      "sampler", "instance_acceleration_structure",
                      "primitive_acceleration_structure",
                      "intersection_function_table"},
                     port->role))
      bind(*port, parameter->getType(), options, keyPrefix);
    else
      inputs.push_back(*port);
  }
  for (unsigned index = 3; index < entry.getNumOperands(); ++index) {
    testsEarly |= getString(&entry, index) == "early_fragment_tests";
    if (Port attribute = Port{&entry}.getChild(index);
        attribute.find("air.patch"))
      patch = attribute;
  }
}

const Port *EntryPoint::findInput(StringRef role) const {
  auto found = std::ranges::find(inputs, role, &Port::role);
  return found == inputs.end() ? nullptr : &*found;
}

Expected<std::unique_ptr<EntryPoint>>
EntryPoint::load(const Setup &setup, const Source &source, StringRef stageName,
                 Stage &stage, unsigned lanes, StringRef keyPrefix) {
  if (!source.entry)
    return makeError(
        "the reference runs AIR, not MLIR or SPIR-V (see --compiled)");
  auto entry = std::make_unique<EntryPoint>();
  entry->context = std::make_unique<LLVMContext>();
  if (Error error = loadLinked(source, setup.program.request, *entry->context)
                        .moveInto(entry->module))
    return error;
  entry->function = entry->module->getFunction(source.entry->name);
  SmallVector<MDNode *> nodes =
      getNodes(*entry->module, ("air." + stageName).str());
  if (nodes.size() == 1 && !entry->function)
    entry->function = getOperand<Function>(nodes[0], 0);
  MDNode **node = find_if(nodes, [&](MDNode *node) {
    return getOperand<Function>(node, 0) == entry->function;
  });
  if (node == nodes.end() || !entry->function ||
      entry->function->isDeclaration())
    return makeError("'{0}' is not a {1} function", source.entry->name,
                     stageName);

  const Options &options = setup.program.request.options;
  entry->machine.emplace(*entry->module, setup.memory, stage, lanes,
                         setup.variant, setup.program);
  if (Error error = entry->setConstants(options))
    return error;
  entry->runInitializers();
  entry->readPorts(**node, options, keyPrefix);
  if (Error error = entry->machine->getError())
    return error;
  return entry;
}

void EntryPoint::setBuiltin(const Port &port, unsigned lanes) {
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::optional<Texel> value = machine->stage.getBuiltin(port.role, lane);
    if (!value)
      return machine->refuse("the input air." + port.role);
    port.value.setTexel(lane, *value);
  }
}

void EntryPoint::fetch(const Port &port, unsigned lane,
                       const AttributeLayout &layout, const std::string &key,
                       uint64_t index) {
  std::optional<Place> place = machine->memory.job.findBuffer(key);
  StringRef bytes =
      place
          ? StringRef(
                machine->memory.execution.storage.buffers[place->buffer].bytes)
                .substr(place->offset)
          : "";
  bytes = bytes.substr(layout.offset + index * layout.stride);
  if (bytes.size() < layout.format.getBytes())
    return machine->fail(Status::Fault,
                         formatv("{0}: an attribute lies outside buffer {1}",
                                 machine->stage.describeThread(lane), key));
  port.value.setTexel(lane, layout.format.read(bytes.data()));
}

Error EntryPoint::run(unsigned lanes) {
  machine->beginGroup();
  Register returned = machine->run(*function, lanes);
  for (unsigned lane = 0; lane < lanes && !outputs.empty(); ++lane)
    result.copy(lane, returned);
  return machine->getError();
}

Expected<Execution> execute(const Program &program, const Job &job,
                            Variant variant) {
  Execution execution;
  Memory memory(job, execution, variant);
  Setup setup{program, memory, variant};
  if (Error error = !program.vertex           ? dispatch(setup)
                    : isMesh(*program.vertex) ? drawMeshes(setup)
                                              : drawVertices(setup))
    return error;
  memory.finish();
  return execution;
}

} // namespace mlir::air::reference
