#include "Container/Node.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace mlir::air {

Node::Node(Metadata *metadata) : tuple(dyn_cast_or_null<MDTuple>(metadata)) {}

Node Node::find(Function &function, StringRef list) {
  if (NamedMDNode *rows = function.getParent()->getNamedMetadata(list))
    for (MDNode *row : rows->operands())
      if (Node(row).function(0) == &function)
        return Node(row);
  return Node();
}

Metadata *Node::get(unsigned position) const {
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

std::optional<uint64_t> Node::unsignedNumber(unsigned position) const {
  auto *integer = extract<ConstantInt>(get(position));
  return integer ? std::optional(integer->getLimitedValue()) : std::nullopt;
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

bool mentions(ArrayRef<Node> roots, StringRef key) {
  SetVector<MDTuple *> reached;
  for (Node root : roots)
    reached.insert(root.getTuple());
  for (size_t next = 0; next < reached.size(); ++next) {
    Node node(reached[next]);
    if (node.has(key))
      return true;
    for (unsigned position : seq(node.size()))
      reached.insert(node.child(position).getTuple());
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

} // namespace mlir::air
