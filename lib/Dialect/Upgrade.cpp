#include "AirDialect/Dialect/Upgrade.h"

namespace mlir::air {

namespace {
/// Reads a dictionary of version 0.1, in which anything may be missing.
struct Fields {
  bool has(StringRef key) const { return all.contains(key); }
  StringRef text(StringRef key) const {
    auto value = all.getAs<StringAttr>(key);
    return value ? value.getValue() : "";
  }
  std::optional<int64_t> number(StringRef key) const {
    auto value = all.getAs<IntegerAttr>(key);
    return value ? value.getValue().trySExtValue() : std::nullopt;
  }
  unsigned numberOrZero(StringRef key) const { return number(key).value_or(0); }
  template <typename Element>
  SmallVector<Element> list(StringRef key) const {
    SmallVector<Element> items;
    if (auto array = all.getAs<ArrayAttr>(key))
      for (Attribute item : array)
        if (auto element = dyn_cast<Element>(item))
          items.push_back(element);
    return items;
  }

  DictionaryAttr all;
  MLIRContext *context = all.getContext();
};
} // namespace

static SmallVector<MemberAttr> readMembers(Fields owner) {
  SmallVector<MemberAttr> members;
  for (DictionaryAttr dictionary : owner.list<DictionaryAttr>("members")) {
    Fields member{dictionary};
    auto kind = symbolizeMemberKind(member.text("kind"));
    auto type = dictionary.getAs<TypeAttr>("type");
    members.push_back(MemberAttr::get(
        owner.context, member.text("name"), member.text("type_name"),
        member.number("offset").value_or(0), member.number("size").value_or(0),
        member.number("count"), member.number("id"), kind,
        type && kind == MemberKind::Texture
            ? dyn_cast<TextureType>(type.getValue())
            : nullptr,
        readMembers(member)));
  }
  return members;
}

/// Null if the dictionary describes none.
static Attribute readRole(Fields info) {
  MLIRContext *context = info.context;
  StringRef kind = info.text("kind");
  unsigned slot = info.numberOrZero("slot");
  auto layout =
      LayoutAttr::get(context, info.number("size"), info.number("type_size"),
                      info.number("type_align"), readMembers(info));
  auto quiet = [&] { return InFlightDiagnostic(); };
  if (info.has("heap"))
    return HeapAttr::get(context);
  if (std::optional<Table> table = symbolizeTable(kind))
    return TableRoleAttr::get(context, *table);
  if (kind == "varying")
    return VaryingAttr::get(context, info.text("key"),
                            symbolizeInterpolation(info.text("interpolation")),
                            info.number("location"));
  if (auto builtin = symbolizeBuiltin(info.text("builtin")))
    return BuiltinRoleAttr::getChecked(
        quiet, context,
        info.has("interpolation") ? Builtin::barycentric_coord_no_perspective
                                  : *builtin,
        info.has("invariant"), info.has("post_depth_coverage"),
        symbolizeDepthQualifier(info.text("depth_qualifier")));
  if (kind == "attribute" && info.number("location"))
    return VertexAttributeAttr::get(context, info.numberOrZero("location"));
  if (kind == "color" && info.number("location"))
    return ColorAttr::get(context, info.numberOrZero("location"),
                          info.numberOrZero("index"));
  if (!(info.number("slot") >= 0))
    return nullptr;
  if (kind == "buffer")
    return BufferAttr::getChecked(
        quiet, context, slot,
        symbolizeAccess(info.text("access")).value_or(Access::ReadWrite),
        layout);
  if (kind == "threadgroup_buffer")
    return ThreadgroupBufferAttr::get(context, slot, layout);
  if (kind == "color_input")
    return ColorInputAttr::get(context, slot);
  if (kind != "texture" && kind != "sampler")
    return nullptr;
  EmbeddedAttr embedded;
  if (auto dictionary = info.all.getAs<DictionaryAttr>("embedded")) {
    Fields place{dictionary};
    embedded = EmbeddedAttr::get(context, place.numberOrZero("buffer"),
                                 place.number("offset").value_or(0),
                                 place.number("id").value_or(0));
  }
  return HandleAttr::getChecked(
      quiet, context, slot, std::optional<unsigned>(info.number("count")),
      std::optional<unsigned>(info.number("levels")), embedded);
}

static DeclaredAttr readDeclared(Fields info) {
  GateAttr gate;
  if (auto dictionary = info.all.getAs<DictionaryAttr>("gate"))
    gate = GateAttr::get(info.context, Fields{dictionary}.text("name"),
                         Fields{dictionary}.list<StringAttr>("constants"));
  return DeclaredAttr::get(info.context, info.text("name"),
                           info.text("type_name"), gate, info.has("absent"));
}

static UsageAttr readUsage(Fields info) {
  BufferUse uses = BufferUse::None;
  for (auto [use, key] : {std::pair{BufferUse::Used, "used"},
                          {BufferUse::Read, "read"},
                          {BufferUse::Written, "written"},
                          {BufferUse::Escapes, "escapes"},
                          {BufferUse::Address, "has_address"},
                          {BufferUse::Uniform, "descriptor"}})
    if (info.has(key))
      uses = uses | use;
  if (uses == BufferUse::None)
    return nullptr;
  return UsageAttr::get(info.context, uses, info.number("table_index"),
                        info.number("reachable_bytes"));
}

DictionaryAttr upgradeInfo(DictionaryAttr dictionary) {
  Fields info{dictionary};
  Attribute role = readRole(info);
  if (!role)
    return DictionaryAttr::get(info.context);
  NamedAttrList all(Port{nullptr, role, readDeclared(info)}.getAttributes());
  if (UsageAttr usage = readUsage(info))
    all.set(usageAttrName, usage);
  return all.getDictionary(info.context);
}

static ArrayAttr upgradePorts(ArrayAttr ports) {
  SmallVector<Attribute> upgraded;
  for (auto port : ports.getAsRange<DictionaryAttr>()) {
    auto info = port.getAs<DictionaryAttr>("air.info");
    upgraded.push_back(info ? upgradeInfo(info) : port);
  }
  return ArrayAttr::get(ports.getContext(), upgraded);
}

LogicalResult upgrade(ModuleOp module) {
  for (EntryOp entry : module.getOps<EntryOp>()) {
    if (ArrayAttr ports = entry.getArgAttrsAttr())
      entry.setArgAttrsAttr(upgradePorts(ports));
    if (ArrayAttr ports = entry.getResAttrsAttr())
      entry.setResAttrsAttr(upgradePorts(ports));
  }
  return success();
}

} // namespace mlir::air
