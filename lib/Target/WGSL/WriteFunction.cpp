// A function's statements.
#include "SPIRV/Opcodes.h"
#include "Target/WGSL/Writer.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::air::wgsl {

/// Without parentheses that hold all of it.
static StringRef bare(StringRef text) {
  int open = 0;
  for (auto [index, character] : llvm::enumerate(text))
    if ((open += (character == '(') - (character == ')')) == 0)
      return index && index + 1 == text.size() ? text.drop_front().drop_back()
                                               : text;
  return text;
}

namespace {
class FunctionWriter {
public:
  FunctionWriter(spirv::FuncOp function, const Statements &body,
                 Declarations &declarations, const EntrySignature *entry)
      : function(function), body(body), declarations(declarations),
        entry(entry), values(body), e(declarations, values) {}

  std::string write() {
    SmallVector<std::string> parameters;
    for (Value parameter : function.getArguments())
      parameters.push_back(e.getName(parameter) + ": " +
                           declarations.spell(parameter.getType()));
    std::string result = entry ? entry->outputType : "";
    if (entry && !result.empty())
      fallback = " " + entry->outputs;
    for (Type type : function.getResultTypes()) {
      result = declarations.spell(type);
      fallback = " " + result + "()";
    }
    text = (entry ? entry->attributes + "\n" : "") + "fn " +
           declarations.getName(function) + "(" +
           (entry ? entry->parameters : llvm::join(parameters, ", ")) + ")" +
           (result.empty() ? "" : " -> " + result) + " {\n";
    ArrayRef<Statement> statements = body;
    bool endsInReturn = !body.empty() &&
                        body.back().kind == Statement::Instruction &&
                        body.back().op->hasTrait<OpTrait::IsTerminator>();
    bool isImplied = endsInReturn && result.empty() &&
                     getOpcode(body.back().op) == spv::OpReturn;
    nest(statements.drop_back(isImplied));
    // WGSL does not see that every way through has returned.
    if (!endsInReturn && !result.empty())
      text += "  return" + fallback + ";\n";
    return text + "}\n\n";
  }

private:
  void line(const Twine &content) {
    text.append(2 * depth, ' ');
    SmallString<128> storage;
    text += content.toStringRef(storage);
    text += '\n';
  }
  void declare(StringRef name, Type type) {
    line("var " + name + ": " + declarations.spell(type) + ";");
  }
  void assign(StringRef to, StringRef from) {
    line(to + " = " + bare(from) + ";");
  }

  /// Gives a result its value. If it is `mutated`, more statements follow.
  std::string define(Operation *op, StringRef value, bool isMutated = false) {
    Value result = op->getResult(0);
    // An unsupported type is refused, even where WGSL would infer another.
    declarations.spell(result.getType());
    std::string name = e.getName(result);
    assign(values.getForm(result) == Values::Var ? name
           : isMutated                           ? "var " + name
                                                 : "let " + name,
           value);
    return name;
  }

  void writeBarrier(Operation *op) {
    SmallVector<uint32_t, 4> words = getSynchronization(op);
    if (words.size() != 3 || words[0] != spv::ScopeWorkgroup)
      declarations.fail("WGSL has barriers only for the whole workgroup");
    line("workgroupBarrier();");
    if (words.back() & spv::MemorySemanticsUniformMemoryMask)
      line("storageBarrier();");
    if (words.back() & spv::MemorySemanticsImageMemoryMask)
      line("textureBarrier();");
  }

  /// WGSL's swap may fail although the word is as expected.
  void writeCompareExchange(Operation *op) {
    std::string expected = e.get(op->getOperands().back());
    std::string found = define(op, expected, /*isMutated=*/true),
                tried = e.makeName();
    line("loop {");
    line("  let " + tried + " = " + e.compute(op) + ";");
    line("  " + found + " = " + tried + ".old_value;");
    line("  if " + tried + ".exchanged || " + found + " != " + expected +
         " { break; }");
    line("}");
  }

  void writeVariable(Operation *op) {
    Value variable = op->getResult(0);
    if (values.getForm(variable) == Values::Var)
      declarations.fail("WGSL needs a variable to be declared around its uses");
    std::string name = e.getName(variable);
    if (op->getNumOperands())
      assign("var " + name, e.get(op->getOperand(0)));
    else
      declare(name, getPointee(variable.getType()));
  }

  void writeInstruction(Operation *op) {
    if (isAlwaysInline(op) ||
        (op->getNumResults() &&
         values.getForm(op->getResult(0)) == Values::Inline))
      return;
    auto operand = [&](unsigned index) { return e.get(op->getOperand(index)); };
    switch (spv::Op opcode = getOpcode(op)) {
    case spv::OpVariable:
      return writeVariable(op);
    case spv::OpStore:
    case spv::OpCopyMemory: {
      std::string to = operand(0);
      return assign(to, operand(1));
    }
    case spv::OpCompositeInsert: {
      std::string whole = define(op, operand(1), /*isMutated=*/true);
      return assign(whole +
                        e.getPath(op->getResult(0).getType(), getLiterals(op)),
                    operand(0));
    }
    case spv::OpVectorInsertDynamic: {
      std::string whole = define(op, operand(0), /*isMutated=*/true);
      whole += "[" + operand(2) + "]";
      return assign(whole, operand(1));
    }
    case spv::OpAtomicCompareExchange:
      return writeCompareExchange(op);
    case spv::OpControlBarrier:
      return writeBarrier(op);
    case spv::OpMemoryBarrier:
      declarations.fail(
          "WGSL has no fence that orders atomics without a barrier");
      return;
    case spv::OpDemoteToHelperInvocation:
      return line("discard;");
    case spv::OpKill:
      line("discard;");
      [[fallthrough]];
    case spv::OpReturn:
    case spv::OpUnreachable:
      return line("return" + fallback + ";");
    case spv::OpReturnValue:
      return line("return " + bare(operand(0)) + ";");
    default:
      if (!op->getNumResults() ||
          (op->use_empty() && grammar::isAtomic(opcode)))
        return line(e.compute(op) + ";");
      define(op, e.compute(op), /*isMutated=*/isa<OpaqueOp>(op));
    }
  }

  /// An argument that is assigned may also be another's value.
  void writeAssign(const Statement &statement) {
    SmallVector<std::pair<Value, std::string>> moves;
    for (auto [to, given] :
         llvm::zip(statement.block->getArguments(), statement.values)) {
      auto argument = dyn_cast<BlockArgument>(skipMerges(given));
      if (argument == to)
        continue;
      std::string from = e.get(given);
      if (argument && argument.getOwner() == statement.block &&
          argument.getArgNumber() < to.getArgNumber()) {
        std::string copy = e.makeName();
        assign("let " + copy, std::exchange(from, copy));
      }
      moves.emplace_back(to, std::move(from));
    }
    for (const auto &[to, from] : moves)
      assign(e.getName(to), from);
  }

  void writeIf(const Statement &statement) {
    bool isInverted = statement.bodies[0].empty();
    std::string condition = e.get(statement.op->getOperand(0));
    line("if " + (isInverted ? "!" + condition : bare(condition).str()) + " {");
    nest(statement.bodies[isInverted]);
    if (!statement.bodies[!isInverted].empty()) {
      line("} else {");
      nest(statement.bodies[1]);
    }
    line("}");
  }

  void writeSwitch(const Statement &statement) {
    line("switch " + bare(e.get(statement.op->getOperand(0), e.unsignedWord)) +
         " {");
    for (auto [labels, inside] :
         llvm::zip(statement.labels, statement.bodies)) {
      auto numbers = llvm::map_to_vector(
          labels, [](uint32_t label) { return std::to_string(label) + "u"; });
      line(labels.empty() ? "default: {"
                          : "case " + llvm::join(numbers, ", ") + ": {");
      nest(inside);
      line("}");
    }
    line("}");
    if (statement.usesFlag)
      line("if " + flag + " { break; }");
  }

  void writeLoop(const Statement &statement) {
    llvm::SaveAndRestore own(flag, statement.usesFlag ? e.makeName() : "");
    llvm::SaveAndRestore part(isContinuing, false);
    if (statement.usesFlag)
      line("var " + flag + " = false;");
    line("loop {");
    nest(statement.bodies[0]);
    if (!statement.bodies[1].empty()) {
      llvm::SaveAndRestore deeper(depth, depth + 1);
      line("continuing {");
      isContinuing = true;
      nest(statement.bodies[1]);
      if (statement.usesFlag)
        line("  break if " + flag + ";");
      line("}");
    }
    line("}");
  }

  void write(const Statement &statement) {
    if (statement.op)
      declarations.current = statement.op;
    for (Value value : values.getDeclared(statement)) {
      if (isa<spirv::PointerType>(value.getType()) ||
          isHandleType(value.getType()))
        declarations.fail("WGSL cannot choose among pointers or handles");
      declare(e.getName(value), value.getType());
    }
    switch (statement.kind) {
    case Statement::Instruction:
      return writeInstruction(statement.op);
    case Statement::Assign:
      return writeAssign(statement);
    case Statement::If:
      return writeIf(statement);
    case Statement::Switch:
      return writeSwitch(statement);
    case Statement::Loop:
      return writeLoop(statement);
    case Statement::Break:
      if (statement.usesFlag)
        line(flag + " = true;");
      if (!isContinuing)
        line("break;");
      return;
    case Statement::Continue:
      return line("continue;");
    case Statement::EndCase:
      return line("break;");
    }
  }

  void nest(ArrayRef<Statement> statements) {
    llvm::SaveAndRestore deeper(depth, depth + 1);
    for (const Statement &statement : statements)
      write(statement);
  }

  spirv::FuncOp function;
  const Statements &body;
  Declarations &declarations;
  const EntrySignature *entry;
  Values values;
  Expressions e;
  /// What follows a `return` that has no value in SPIR-V.
  std::string fallback;
  /// The innermost loop's.
  std::string flag;
  bool isContinuing = false;
  std::string text;
  size_t depth = 0;
};
} // namespace

std::string writeFunction(spirv::FuncOp function, Declarations &declarations,
                          const EntrySignature *entry) {
  FailureOr<Statements> body = getStatements(function);
  declarations.failed |= failed(body);
  declarations.current = function;
  return failed(body)
             ? ""
             : FunctionWriter(function, *body, declarations, entry).write();
}

} // namespace mlir::air::wgsl
