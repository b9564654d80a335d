// Types and constants.
#include "AirDialect/Dialect.h"
#include "Target/WGSL/Writer.h"

#include "llvm/Support/ScopedPrinter.h"

#include <cfloat>
#include <charconv>

namespace mlir::air::wgsl {

Type withSignOf(Type type, Type like) {
  Type scalar = getElementTypeOrSelf(like);
  if (!scalar.isInteger(32) || !getElementTypeOrSelf(type).isInteger(32))
    return type;
  return withElement(type, scalar);
}

std::string Declarations::fail(const Twine &message) {
  if (!std::exchange(failed, true))
    emitError(current->getLoc(), message);
  return "";
}

std::string Declarations::getName(Operation *symbol) {
  auto [entry, isNew] = references.try_emplace(symbol);
  if (!isNew)
    return entry->second;
  std::string name = getDebugName(symbol).str();
  // A block without a name is known by its type's.
  if (auto variable = dyn_cast<spirv::GlobalVariableOp>(symbol);
      variable && name.empty())
    name = StringRef(describer.getName(getPointee(variable.getType()))).lower();
  return entry->second =
             names.take(name, isa<spirv::FuncOp>(symbol) ? "helper" : "global");
}

Type Declarations::getContent(spirv::GlobalVariableOp variable) const {
  Type type = getPointee(variable.getType());
  auto block = dyn_cast<spirv::StructType>(type);
  if (!variable.getBinding() || !block || block.getNumElements() != 1 ||
      !block.hasOffset() || block.getMemberOffset(0))
    return type;
  Type only = block.getElementType(0);
  // Other modules may load such a block whole.
  return isa<spirv::RuntimeArrayType>(only) ||
                 (isa<spirv::ArrayType>(only) && isFromAir(module))
             ? only
             : type;
}

//===-- Types -------------------------------------------------------------===//

std::string Declarations::spell(Type type, bool isAtomic) {
  if (auto known = types[isAtomic].find(type); known != types[isAtomic].end())
    return known->second;
  std::string text = spellNew(type, isAtomic);
  return types[isAtomic][type] = text;
}

std::string Declarations::spellNew(Type type, bool isAtomic) {
  if (type.isInteger(1))
    return "bool";
  if (type.isF16() || type.isF32())
    return llvm::to_string(type);
  if (type.isInteger(32)) {
    std::string word = type.isSignedInteger() ? "i32" : "u32";
    return isAtomic ? "atomic<" + word + ">" : word;
  }
  if (auto vector = dyn_cast<VectorType>(type);
      vector && vector.getNumElements() <= 4)
    return llvm::formatv("vec{0}<{1}>", vector.getNumElements(),
                         spell(vector.getElementType()));
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return llvm::formatv("mat{0}x{1}<{2}>", matrix.getNumColumns(),
                         matrix.getNumRows(), spell(matrix.getElementType()));
  if (auto array = dyn_cast<spirv::RuntimeArrayType>(type))
    return "array<" + spell(array.getElementType(), isAtomic) + ">";
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return llvm::formatv("array<{0}, {1}>",
                         spell(array.getElementType(), isAtomic),
                         countParts(module, array));
  if (auto pointer = dyn_cast<spirv::PointerType>(type);
      pointer && pointer.getStorageClass() == spirv::StorageClass::Function)
    return "ptr<function, " + spell(pointer.getPointeeType()) + ">";
  if (isa<spirv::PointerType>(type))
    return fail("WGSL cannot keep or pass a pointer of the class " +
                stringifyEnum(getStorageClass(type)));
  if (auto structure = dyn_cast<spirv::StructType>(type);
      structure && !getOpaqueInstruction(type))
    return declareStruct(structure, isAtomic);
  if (type.isIntOrFloat())
    return fail("WGSL has no " + Twine(type.getIntOrFloatBitWidth()) + "-bit " +
                (type.isInteger() ? "integers" : "floats of this kind"));
  return fail("WGSL has no value of the type " + llvm::to_string(type));
}

StringRef Declarations::getMember(spirv::StructType type, unsigned index) {
  std::vector<std::string> &known = members[type];
  if (known.empty()) {
    Names own(/*areMembers=*/true);
    own.take("padding_", "");
    for (unsigned member : llvm::seq(type.getNumElements()))
      known.push_back(
          own.take(describer.getMemberName(type, member), "member"));
  }
  return index < known.size() ? StringRef(known[index]) : "";
}

bool Declarations::hasPadding(spirv::StructType type) {
  return !type.getNumElements() ||
         (type.hasOffset() && type.getMemberOffset(0) && layouts.get(type));
}

std::string Declarations::declareStruct(spirv::StructType type, bool isAtomic) {
  bool isLaidOut = type.hasOffset() && layouts.get(type);
  unsigned count = type.getNumElements();
  std::string body;
  if (hasPadding(type))
    body = llvm::formatv("  @size({0}) padding_: u32,\n",
                         count ? type.getMemberOffset(0) : 4);
  for (auto [index, member] : llvm::enumerate(type.getElementTypes())) {
    body += "  ";
    if (isLaidOut && index + 1 < count) {
      uint64_t start = type.getMemberOffset(index),
               next = type.getMemberOffset(index + 1);
      if (next !=
          llvm::alignTo(start + layouts.get(member)->size,
                        layouts.get(type.getElementType(index + 1))->alignment))
        body += llvm::formatv("@size({0}) ", next - start);
    }
    std::string spelled = spell(member, isAtomic);
    body += (getMember(type, index) + ": " + spelled + ",\n").str();
  }
  std::string name = names.take(describer.getName(type), "Struct");
  structs += "struct " + name + " {\n" + body + "}\n\n";
  return name;
}

//===-- Constants ---------------------------------------------------------===//

template <typename Float>
static std::string toShortest(Float value) {
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

/// A browser reads a literal as a double, which must lie inside its type.
static std::string spellFloat(const ConstantScalar &scalar) {
  if (scalar.type.isF16())
    return toShortest(
               APFloat(APFloat::IEEEhalf(), APInt(16, scalar.bits & 0xffff))
                   .convertToDouble()) +
           "h";
  auto value = llvm::bit_cast<float>(scalar.bits);
  std::string text = toShortest(value);
  double read = 0;
  std::from_chars(text.data(), text.data() + text.size(), read);
  bool survives = std::abs(read) <= FLT_MAX && float(read) == value &&
                  std::fpclassify(value) != FP_SUBNORMAL;
  return (survives ? text : toShortest(double(value))) + "f";
}

static std::string spellScalar(const ConstantScalar &scalar, Type type) {
  if (type.isInteger(1))
    return scalar.bits ? "true" : "false";
  if (!type.isInteger())
    return spellFloat(scalar);
  if (!type.isSignedInteger())
    return (scalar.bits < 0x10000 ? std::to_string(scalar.bits)
                                  : "0x" + llvm::utohexstr(scalar.bits, true)) +
           "u";
  // Without its sign, the least number is too large.
  auto number = int32_t(scalar.bits);
  return number == INT32_MIN ? "i32(-2147483648)"
                             : std::to_string(number) + "i";
}

std::string Declarations::spellScalars(Type type,
                                       ArrayRef<ConstantScalar> &rest) {
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (!composite) {
    const ConstantScalar &scalar = rest.consume_front();
    if (!scalar.isFinite())
      return fail("WGSL has no literal for infinity or NaN");
    if (!scalar.overridable)
      return spellScalar(scalar, type);
    std::string name = getName(scalar.overridable);
    return scalar.type == type ? name : spell(type) + "(" + name + ")";
  }
  SmallVector<std::string> parts;
  auto structure = dyn_cast<spirv::StructType>(type);
  if (structure && hasPadding(structure))
    parts.push_back("0u");
  for (unsigned index : llvm::seq(countParts(module, composite)))
    parts.push_back(spellScalars(composite.getElementType(index), rest));
  if (isa<VectorType>(type) && llvm::all_equal(parts))
    parts.truncate(1);
  return spell(type) + "(" + llvm::join(parts, ", ") + ")";
}

std::string Declarations::spell(Attribute constant, Type type, Type as) {
  Type spelled = as ? withSignOf(type, as) : type;
  std::string name = spell(spelled);
  auto scalars = getScalars(constant, type, symbols);
  if (mlir::failed(scalars))
    return fail("WGSL has no constant of more than " +
                Twine(maxConstantScalars) +
                " numbers, nor one that is computed; for a table of AIR, give "
                "--constant-data=buffer");
  ArrayRef<ConstantScalar> rest = *scalars;
  return rest.empty() || failed ? name + "()" : spellScalars(spelled, rest);
}

} // namespace mlir::air::wgsl
