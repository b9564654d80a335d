// What the initializers compute for a gate, as an expression of MSL:
//
//   %on = icmp ne i8 %tinted, 0
//   %both = and i1 %on, %defined    ==>    ({0} != 0) &
//   is_function_constant_...
#include "Import/Prepare.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::air {

using llvm::Instruction;

constexpr unsigned maxNodes = 64;

namespace {
/// Each spelling is a `bool`, or a `uint` that holds the value's bits.
class Speller {
public:
  Speller(const PreparedEntry &entry, std::vector<FunctionConstant> &reads)
      : entry(entry), reads(reads) {}

  std::string spell(llvm::Value *value) {
    if (++nodes > maxNodes || !value->getType()->isIntegerTy() ||
        countBits(value) > 32)
      return fail();
    if (auto *constant = dyn_cast<llvm::ConstantInt>(value))
      return std::to_string(constant->getZExtValue()) + "u";
    auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !instruction->getNumOperands())
      return fail();
    llvm::Value *first = instruction->getOperand(0);
    if (auto *call = dyn_cast<llvm::CallInst>(value))
      return spellCall(*call);
    if (auto *test = dyn_cast<llvm::ICmpInst>(value)) {
      static constexpr const char *signs[] = {"==", "!=", ">", ">=", "<", "<="};
      return join(*test,
                  signs[test->getUnsignedPredicate() - llvm::CmpInst::ICMP_EQ],
                  test->isSigned());
    }
    switch (instruction->getOpcode()) {
    case Instruction::ZExt:
    case Instruction::Freeze:
      return spell(first);
    case Instruction::Trunc:
      return cut(spell(first), value);
    case Instruction::And:
      return join(*instruction, countBits(value) == 1 ? "&&" : "&");
    case Instruction::Or:
      return join(*instruction, countBits(value) == 1 ? "||" : "|");
    case Instruction::Xor:
      return join(*instruction, "^");
    case Instruction::Add:
      return cut(join(*instruction, "+"), value);
    case Instruction::Sub:
      return cut(join(*instruction, "-"), value);
    case Instruction::LShr:
      return join(*instruction, ">>");
    case Instruction::Select: {
      std::string condition = spell(first);
      std::string ifTrue = spell(instruction->getOperand(1));
      return llvm::formatv("({0} ? {1} : {2})", condition, ifTrue,
                           spell(instruction->getOperand(2)));
    }
    default:
      return fail();
    }
  }

  bool hasFailed = false;

private:
  static unsigned countBits(llvm::Value *value) {
    return value->getType()->getScalarSizeInBits();
  }

  std::string fail() {
    hasFailed = true;
    return "";
  }

  static std::string cut(const std::string &text, llvm::Value *like) {
    return llvm::formatv("(uint({0}) & {1}u)", text,
                         llvm::maxUIntN(countBits(like)));
  }

  std::string join(Instruction &instruction, StringRef sign,
                   bool isSigned = false) {
    SmallVector<std::string, 2> sides;
    for (llvm::Value *operand : instruction.operand_values()) {
      std::string side = spell(operand);
      // With its sign in the top bit, a number of any width compares rightly.
      if (isSigned && countBits(operand) < 32)
        side = llvm::formatv("uint({0}) << {1}", side, 32 - countBits(operand));
      sides.push_back(isSigned ? "int(" + side + ")" : side);
    }
    return llvm::formatv("({0} {1} {2})", sides[0], sign, sides[1]);
  }

  std::string spellCall(llvm::CallInst &call) {
    if (call.getCalledOperand()->getName().starts_with(
            "air.normalize_function_constant_predicate") &&
        call.arg_size() == 1)
      return "bool(" + spell(call.getArgOperand(0)) + ")";
    auto open = entry.openConstants.find(call.getCalledFunction());
    if (open == entry.openConstants.end())
      return fail();
    const FunctionConstant &constant = open->second.declaration;
    std::string name = "{" + std::to_string(reads.size()) + "}";
    reads.push_back(constant);
    std::string isDefined = "is_function_constant_defined(" + name + ")";
    if (open->second.isDefinedTest)
      return isDefined;
    if (constant.typeName != "bool" && constant.typeName != "uint")
      name = cut(name, &call);
    return constant.required ? name : "(" + isDefined + " ? " + name + " : 0)";
  }

  const PreparedEntry &entry;
  std::vector<FunctionConstant> &reads;
  unsigned nodes = 0;
};
} // namespace

std::string spellCondition(llvm::Value *value, const PreparedEntry &entry,
                           std::vector<FunctionConstant> &reads) {
  Speller speller(entry, reads);
  std::string text = speller.spell(value);
  if (!speller.hasFailed)
    return text;
  reads.clear();
  return "";
}

} // namespace mlir::air
