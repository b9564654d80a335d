#include "Import/Metadata.h"

using namespace llvm;

namespace mlir::air {

Node EntryNode::attribute(StringRef key) const {
  for (unsigned position = 3; position < node.size(); ++position)
    if (node.child(position).text(0) == key)
      return node.child(position);
  return Node();
}

std::optional<EntryNode> lookUpEntryNode(Module &module, StringRef name) {
  for (NamedMDNode &list : module.named_metadata()) {
    StringRef stage = list.getName();
    if (!stage.consume_front("air."))
      continue;
    for (MDNode *operand : list.operands()) {
      Node node(operand);
      Function *function = node.function(0);
      if (!function || function->getName() != name)
        continue;
      return EntryNode{function, stage, node, node.child(2).children(),
                       node.child(1).children()};
    }
  }
  return std::nullopt;
}

EntryNode findEntryNode(Module &module, StringRef name) {
  std::optional<EntryNode> entry = lookUpEntryNode(module, name);
  if (!entry)
    refuse(
        "the module has no kernel, vertex or fragment function of this name");
  if (entry->function->isDeclaration())
    refuse("the entry has no body");
  return *entry;
}

std::vector<FunctionConstant> listFunctionConstants(Module &module) {
  std::vector<FunctionConstant> constants;
  if (NamedMDNode *list = module.getNamedMetadata("air.function_constants"))
    for (MDNode *operand : list->operands()) {
      Node node(operand);
      // The compiler may have dropped the global of one that nothing reads.
      if (node.number(3).value_or(-1) < 0)
        refuse("malformed metadata: a function constant has no index");
      constants.push_back({node.global(0), node.text(1), node.text(2),
                           unsigned(*node.number(3)),
                           node.number(4).value_or(0) != 0});
    }
  return constants;
}

} // namespace mlir::air
