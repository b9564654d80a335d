#include "Import/Metadata.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace mlir::air {

Node::Node(const Metadata *metadata)
    : tuple(dyn_cast_or_null<MDTuple>(metadata)) {}

const Metadata *Node::get(unsigned position) const {
  return position < size() ? tuple->getOperand(position).get() : nullptr;
}

StringRef Node::text(unsigned position) const {
  auto *string = dyn_cast_or_null<MDString>(get(position));
  return string ? string->getString() : "";
}

template <typename T>
static T *extract(const Metadata *metadata) {
  auto *constant = dyn_cast_or_null<ConstantAsMetadata>(metadata);
  return constant ? dyn_cast<T>(constant->getValue()->stripPointerCasts())
                  : nullptr;
}

std::optional<int64_t> Node::number(unsigned position) const {
  auto *integer = extract<ConstantInt>(get(position));
  return integer ? integer->getValue().trySExtValue() : std::nullopt;
}

GlobalVariable *Node::global(unsigned position) const {
  return extract<GlobalVariable>(get(position));
}

Function *Node::function(unsigned position) const {
  return extract<Function>(get(position));
}

std::vector<Node> Node::children() const {
  std::vector<Node> all;
  for (unsigned position : seq(size()))
    all.push_back(child(position));
  return all;
}

unsigned Node::after(StringRef key) const {
  for (unsigned position = 0; position < size(); ++position) {
    StringRef found = text(position);
    if (found == key)
      return position + 1;
    // A name may look like a key.
    position += found == "air.arg_name" || found == "air.arg_type_name";
  }
  return size() + 1;
}

bool Node::mentions(StringRef key) const {
  SetVector<const MDTuple *> reached;
  reached.insert(tuple);
  for (size_t next = 0; next < reached.size(); ++next) {
    Node node(reached[next]);
    if (node.has(key))
      return true;
    for (unsigned position : seq(node.size()))
      reached.insert(node.child(position).tuple);
  }
  return false;
}

StringRef Node::oneOf(ArrayRef<StringRef> keys) const {
  for (StringRef key : keys)
    if (has(key))
      return key.drop_front(4);
  return "";
}

unsigned Node::afterRole() const {
  unsigned position = number(0).has_value();
  return position + (text(position) == "air.function_constant" ? 3 : 1);
}

StringRef Node::role() const {
  StringRef role = text(afterRole() - 1);
  role.consume_front("air.");
  return role;
}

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
