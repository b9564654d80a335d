// An entry's metadata as JSON. Nothing is compiled, so this works for entries
// that import would refuse.
#include "AirDialect/Error.h"
#include "AirDialect/Import.h"
#include "AirDialect/Text.h"
#include "Import/Importer.h"

namespace mlir::air {

namespace json = llvm::json;

static void add(json::Object &object, StringLiteral key, StringRef text) {
  if (!text.empty())
    object[key] = toUTF8(text);
}

static void add(json::Object &object, StringLiteral key,
                std::optional<int64_t> number) {
  if (number)
    object[key] = *number;
}

static void addMembers(json::Object &parent, ArrayRef<MemberAttr> members) {
  json::Array list;
  for (MemberAttr member : members) {
    json::Object object{{"offset", member.getOffset()},
                        {"size", member.getSize()}};
    add(object, "name", member.getName());
    add(object, "type", member.getTypeName());
    add(object, "count", member.getCount());
    add(object, "id", member.getId());
    if (member.getKind() == MemberKind::Buffer)
      object["pointer"] = true;
    addMembers(object, member.getMembers());
    list.push_back(std::move(object));
  }
  if (!list.empty())
    parent["members"] = std::move(list);
}

/// The attribute that the source has for a role.
static StringRef spellRole(StringRef role, std::optional<Space> space) {
  if (space == Space::Threadgroup)
    return "threadgroup";
  return llvm::StringSwitch<StringRef>(role)
      .Cases({"indirect_buffer", "constant"}, "buffer")
      .Cases({"vertex_input", "stage_in"}, "attribute")
      .Cases({"vertex_output", "fragment_input"}, "varying")
      .Case("render_target", "color")
      .Default(role);
}

static json::Object describePort(const Node &node, llvm::Type *type,
                                 MLIRContext *context) {
  json::Object object;
  std::optional<Space> space;
  if (type && type->isPointerTy() && node.role().ends_with("buffer"))
    space = symbolizeSpace(node.number(node.after("air.address_space"))
                               .value_or(type->getPointerAddressSpace()));
  StringRef role = spellRole(node.role(), space);
  object["role"] = toUTF8(role);
  add(object, "name", node.name());
  add(object, "type", node.typeName());
  add(object, "address_space", space ? stringifyEnum(*space) : "");
  unsigned location = node.after("air.location_index");
  add(object, "slot",
      node.number(role == "color" ? node.afterRole() : location));
  if (node.number(location + 1) > 1)
    add(object, "count", node.number(location + 1));
  if (role == "varying")
    add(object, "key", node.text(node.afterRole()));
  else
    add(object, "access",
        node.oneOf({"air.sample", "air.read", "air.write", "air.read_write"}));
  if (node.gate().size())
    object["function_constant"] = toUTF8(node.gate().text(2));
  LayoutAttr layout = readLayout(node, context);
  add(object, "size", layout.getSize());
  add(object, "type_size", layout.getTypeSize());
  add(object, "type_align", layout.getTypeAlign());
  addMembers(object, layout.getMembers());
  return object;
}

static Node getModuleNode(llvm::Module &module, StringRef name) {
  llvm::NamedMDNode *list = module.getNamedMetadata(name);
  return Node(list && list->getNumOperands() ? list->getOperand(0) : nullptr);
}

static std::string readVersion(const Node &node, unsigned first) {
  if (!node.number(first))
    return "";
  return llvm::formatv("{0}.{1}", node.number(first).value_or(0),
                       node.number(first + 1).value_or(0));
}

llvm::Expected<json::Object> describeEntry(llvm::Module &module, StringRef name,
                                           MLIRContext *context) try {
  json::Object object;
  add(object, "platform", module.getTargetTriple().getOSAndEnvironmentName());
  add(object, "air_version",
      readVersion(getModuleNode(module, "air.version"), 0));
  Node language = getModuleNode(module, "air.language_version");
  add(object, "language", language.text(0));
  add(object, "language_version", readVersion(language, 1));

  json::Array arguments, outputs, constants;
  // An exported function has no metadata.
  if (std::optional<EntryNode> entry = lookUpEntryNode(module, name)) {
    ArrayRef<llvm::Type *> types = entry->function->getFunctionType()->params();
    for (const Node &node : entry->inputs) {
      uint64_t index = node.number(0).value_or(-1);
      arguments.push_back(describePort(
          node, index < types.size() ? types[index] : nullptr, context));
    }
    for (const Node &node : entry->outputs)
      outputs.push_back(describePort(node, nullptr, context));
  }
  for (const FunctionConstant &constant : listFunctionConstants(module))
    constants.push_back(json::Object{{"name", toUTF8(constant.name)},
                                     {"type", toUTF8(constant.typeName)},
                                     {"index", constant.index},
                                     {"required", constant.required}});
  object["arguments"] = std::move(arguments);
  object["outputs"] = std::move(outputs);
  object["function_constants"] = std::move(constants);
  return object;
} catch (const Refusal &refusal) {
  return makeError("{0}", refusal.message);
}

} // namespace mlir::air
