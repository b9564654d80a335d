// Where each value gets its name. SSA asks only that a definition dominate its
// uses; WGSL, that it stand in braces around them.
#include "SPIRV/Opcodes.h"
#include "Target/WGSL/Writer.h"

#include "llvm/ADT/MapVector.h"

#include <deque>

namespace mlir::air::wgsl {

/// Deeper expressions are harder to read than names.
constexpr unsigned maxInlineDepth = 3;

bool isAlwaysInline(Operation *op) {
  if (op->getNumResults() != 1 || getOpcode(op) == spv::OpVariable)
    return false;
  Type type = op->getResult(0).getType();
  return isa<spirv::PointerType>(type) || isHandleType(type) ||
         getConstant(op->getResult(0));
}

/// Whether the op is one expression, with the same value anywhere in its list.
static bool canMove(Operation *op) {
  spv::Op opcode = getOpcode(op);
  if (opcode == spv::OpLoad)
    return getStorageClass(op->getOperand(0).getType()) ==
           spirv::StorageClass::Input;
  // Of constants alone it would be one itself, which --hide-constants has not
  // seen.
  return (opcode == spv::OpExtInst || grammar::onlyComputes(opcode)) &&
         opcode != spv::OpCompositeInsert &&
         opcode != spv::OpVectorInsertDynamic && getDebugName(op).empty() &&
         !llvm::all_of(op->getOperands(), getConstant);
}

namespace {

/// A statement, and the one whose body holds it.
struct Place {
  const Statement *statement;
  const Statements *list;
  const Place *outer;
  unsigned depth;
};

struct Mentions {
  /// The first statement that names the value, or holds one that does, in the
  /// innermost list that holds them all.
  const Place *first = nullptr;
  const Place *definition = nullptr;
  bool isNamed = false;
  unsigned height = 0;
};

struct Planner {
  void mention(Value value, const Place *place, bool needsName) {
    value = skipMerges(value);
    Operation *op = value.getDefiningOp();
    if (op && isAlwaysInline(op)) {
      for (Value operand : op->getOperands())
        mention(operand, place, /*needsName=*/true);
      return;
    }
    Mentions &known = all[value];
    known.isNamed |= needsName;
    if (!known.first)
      known.first = place;
    known.isNamed |= known.first->list != place->list;
    while (known.first->list != place->list)
      if (known.first->depth >= place->depth)
        known.first = known.first->outer;
      else
        place = place->outer;
  }

  void visit(const Statement &statement, const Place *place) {
    Operation *op = statement.op;
    if (statement.kind == Statement::Assign) {
      for (Value value : statement.values)
        mention(value, place, /*needsName=*/statement.values.size() > 1);
      for (Value argument : statement.block->getArguments())
        mention(argument, place, /*needsName=*/true);
    } else if (statement.kind == Statement::If ||
               statement.kind == Statement::Switch) {
      mention(op->getOperand(0), place, /*needsName=*/false);
    } else if (statement.kind == Statement::Instruction &&
               !isAlwaysInline(op)) {
      // These name an operand more than once.
      bool repeats = isa<InstOp>(op) && !canMove(op);
      for (Value operand : op->getOperands())
        mention(operand, place, repeats || isa<spirv::VectorShuffleOp>(op));
      for (Value result : op->getResults())
        all[result].first = all[result].definition = place;
    }
    for (const Statements &body : statement.bodies)
      visit(body, place);
  }

  void visit(const Statements &list, const Place *outer) {
    for (const Statement &statement : list)
      visit(statement,
            &places.emplace_back(
                Place{&statement, &list, outer, outer ? outer->depth + 1 : 0}));
  }

  std::deque<Place> places;
  llvm::MapVector<Value, Mentions> all;
};

} // namespace

Values::Values(const Statements &body) {
  Planner planner;
  planner.visit(body, nullptr);
  for (auto &[value, known] : planner.all) {
    Operation *op = value.getDefiningOp();
    if (!op && value.getParentBlock()->isEntryBlock())
      continue;
    if (known.first != known.definition) {
      forms[value] = Var;
      declared[known.first->statement].push_back(value);
    } else if (!known.isNamed && value.hasOneUse() &&
               !isa<spirv::MergeOp>(*value.user_begin()) && canMove(op)) {
      unsigned height = 1;
      for (Value operand : op->getOperands())
        if (auto *found = planner.all.find(operand); found != planner.all.end())
          height = std::max(height, found->second.height + 1);
      if (height <= maxInlineDepth) {
        forms[value] = Inline;
        known.height = height;
      }
    }
  }
}

Values::Form Values::getForm(Value value) const {
  if (auto found = forms.find(value); found != forms.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  return op && isAlwaysInline(op) ? Inline : Let;
}

ArrayRef<Value> Values::getDeclared(const Statement &statement) const {
  auto found = declared.find(&statement);
  return found == declared.end() ? ArrayRef<Value>() : found->second;
}

} // namespace mlir::air::wgsl
