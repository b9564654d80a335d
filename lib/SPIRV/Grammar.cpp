#include "SPIRV/Grammar.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::air::grammar {
namespace {

struct KindInfo {
  Category category;
  ArrayRef<Enumerant> enumerants;
};

#include "AirDialect/SPIRV/Grammar.inc"

struct NameIndex {
  llvm::StringMap<const Instruction *> instructions{2048};
  llvm::StringMap<const Enumerant *> decorations;
  DenseMap<uint32_t, StringRef> decorationNames;

  NameIndex() {
    for (const Instruction &row : coreInstructions)
      instructions[row.name.drop_front(2)] = &row;
    for (const Instruction &row : glslInstructions)
      instructions[row.name] = &row;
    for (const Enumerant &row : kinds[int(Kind::Decoration)].enumerants) {
      std::string name = llvm::convertToSnakeFromCamelCase(row.name);
      decorationNames[row.value] =
          decorations.try_emplace(name, &row).first->getKey();
    }
  }
};

} // namespace

static const NameIndex &getNameIndex() {
  static const NameIndex index;
  return index;
}

template <typename Row, typename Key>
static const Row *findSorted(ArrayRef<Row> rows, Key Row::*key, Key value) {
  const Row *row = llvm::partition_point(
      rows, [&](const Row &other) { return other.*key < value; });
  return row != rows.end() && row->*key == value ? row : nullptr;
}

Category getCategory(Kind kind) { return kinds[int(kind)].category; }

const Instruction *findInstruction(StringRef name) {
  if (!name.consume_front("Op") && !name.starts_with("GL."))
    return nullptr;
  return getNameIndex().instructions.lookup(name);
}

const Instruction *findInstruction(spv::Op opcode) {
  return findSorted(ArrayRef(coreInstructions), &Instruction::opcode, opcode);
}

const Instruction *findGLInstruction(uint32_t number) {
  return findSorted(ArrayRef(glslInstructions), &Instruction::extended, number);
}

const Enumerant *findEnumerant(Kind kind, uint32_t value) {
  return findSorted(kinds[int(kind)].enumerants, &Enumerant::value, value);
}

const Enumerant *findEnumerant(Kind kind, StringRef name) {
  for (const Enumerant &row : kinds[int(kind)].enumerants)
    if (row.name == name)
      return &row;
  return nullptr;
}

// Upstream puts the vendor first: OpAtomicFAddEXT is spirv.EXT.AtomicFAdd.
constexpr StringLiteral vendors[] = {"EXT", "KHR"};

std::string getUpstreamName(const Instruction &instruction) {
  StringRef name = instruction.name;
  name.consume_front("Op");
  for (StringRef vendor : vendors)
    if (name.consume_back(vendor))
      return ("spirv." + vendor + "." + name).str();
  return ("spirv." + name).str();
}

const Instruction *findByUpstreamName(StringRef opName) {
  if (!opName.consume_front("spirv."))
    return nullptr;
  const auto &instructions = getNameIndex().instructions;
  auto [vendor, name] = opName.split('.');
  if (llvm::is_contained(vendors, vendor))
    return instructions.lookup((name + vendor).str());
  return instructions.lookup(opName);
}

StringRef getDecorationAttrName(uint32_t decoration) {
  return getNameIndex().decorationNames.lookup(decoration);
}

const Enumerant *findDecoration(StringRef attrName) {
  return getNameIndex().decorations.lookup(attrName);
}

} // namespace mlir::air::grammar
