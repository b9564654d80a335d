// For MSL, a buffer's declared type becomes a type of SPIR-V with the same
// members. A `spirv.mlir.type_info` keeps the names and the spellings of each
// struct, since SPIR-V has no packed vector, atomic or texture among numbers.
#include "AirDialect/Conversion/Module/DeclaredBuffers.h"
#include "Dialect/DeclaredType.h"
#include "SPIRV/ExtraOps.h"

#include "llvm/Support/xxhash.h"

namespace mlir::air {

struct DeclaredBuffers::Buffer {
  std::optional<DeclaredType> type;
  Operation *variable = nullptr;
};

DeclaredBuffers::DeclaredBuffers(ModuleBuilder &module,
                                 BoundResources &resources)
    : module(module), resources(resources) {}
DeclaredBuffers::~DeclaredBuffers() = default;

Type DeclaredBuffers::convertStruct(const DeclaredType &type) {
  Builder builder(module.getContext());
  SmallVector<Type> members;
  SmallVector<uint32_t> offsets;
  SmallVector<Attribute> names, spellings;
  // A context has one struct of each name, whatever module it is in.
  std::string content;
  llvm::raw_string_ostream stream(content);
  for (const DeclaredType &member : type.parts) {
    members.push_back(convert(member));
    offsets.push_back(member.offset);
    names.push_back(builder.getStringAttr(member.name));
    spellings.push_back(builder.getStringAttr(member.declare()));
    stream << member.offset << names.back() << spellings.back();
    if (const DeclaredType *inner = member.findStruct())
      stream << structNames.lookup(inner);
  }
  std::string name =
      type.spelling + "_" + llvm::utohexstr(llvm::xxh3_64bits(content));
  structNames[&type] = name;
  auto record = spirv::StructType::getIdentified(module.getContext(), name);
  [[maybe_unused]] LogicalResult agrees = record.trySetBody(members, offsets);
  assert(succeeded(agrees) && "the name tells the members");
  if (described.insert(record).second) {
    OpBuilder atModule = module.atModuleLevel();
    TypeInfoOp::create(atModule, module.entry.getLoc(), TypeAttr::get(record),
                       builder.getStringAttr(type.spelling),
                       builder.getArrayAttr(names), /*stride=*/nullptr,
                       builder.getArrayAttr(spellings));
  }
  return record;
}

Type DeclaredBuffers::convert(const DeclaredType &type) {
  if (type.kind == DeclaredType::Struct)
    return convertStruct(type);
  if (type.kind == DeclaredType::Array) {
    const DeclaredType &element = type.parts.front();
    return spirv::ArrayType::get(convert(element), type.count, element.size);
  }
  if (!type.isSigned)
    return standInForBFloats(type.number);
  return withElement(type.number,
                     IntegerType::get(module.getContext(), getBits(type.number),
                                      IntegerType::Signed));
}

DeclaredBuffers::Buffer &DeclaredBuffers::get(Value argument) {
  std::unique_ptr<Buffer> &buffer = buffers[argument];
  if (!buffer)
    buffer =
        std::make_unique<Buffer>(DeclaredType::of(argument, module.options));
  return *buffer;
}

const DeclaredType *DeclaredBuffers::getType(Value argument) {
  std::optional<DeclaredType> &type = get(argument).type;
  return type ? &*type : nullptr;
}

Value DeclaredBuffers::getVariable(Value argument) {
  Buffer &buffer = get(argument);
  assert(buffer.type && "only a declared buffer has this variable");
  if (buffer.variable)
    return module.getPointer(buffer.variable);
  bool isPointer =
      buffer.type->kind == DeclaredType::Array && !buffer.type->count;
  const DeclaredType &held =
      isPointer ? buffer.type->parts.front() : *buffer.type;
  Type type = convert(held);
  // In MSL the array is a pointer, and its length means nothing.
  if (getSpace(argument) == Space::Threadgroup)
    buffer.variable =
        resources.addVariable(argument, spirv::ArrayType::get(type, 1),
                              spirv::StorageClass::Workgroup);
  else
    buffer.variable = resources.addStorageBuffer(
        argument,
        isPointer ? spirv::RuntimeArrayType::get(type, held.size) : type);
  buffer.variable->setAttr(spellingAttrName,
                           StringAttr::get(module.getContext(), held.spelling));
  return module.getPointer(buffer.variable);
}

} // namespace mlir::air
