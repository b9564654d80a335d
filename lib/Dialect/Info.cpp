#include "Dialect/Info.h"

namespace mlir::air {

static SmallVector<Info> view(ArrayRef<MemberAttr> members) {
  SmallVector<Info> all;
  for (MemberAttr m : members) {
    Info info(m.getContext());
    info.set("name", m.getName())
        .set("type_name", m.getTypeName())
        .set("offset", m.getOffset())
        .set("size", m.getSize());
    if (m.getCount())
      info.set("count", *m.getCount());
    if (m.getId())
      info.set("id", *m.getId());
    if (m.getKind())
      info.set("kind", stringifyEnum(*m.getKind()));
    if (m.getTexture())
      info.set("type", TypeAttr::get(m.getTexture()));
    if (!m.getMembers().empty())
      info.set("members", view(m.getMembers()));
    all.push_back(info);
  }
  return all;
}

static Info view(Type type, Attribute role, DeclaredAttr declared,
                 UsageAttr usage) {
  MLIRContext *context = type.getContext();
  Info info(context);
  if (!role)
    return info;
  auto maybe = [&](StringRef key, auto number) {
    if (number)
      info.set(key, int64_t(*number));
  };
  if (!declared.getName().empty())
    info.set("name", declared.getName());
  if (!declared.getTypeName().empty())
    info.set("type_name", declared.getTypeName());
  if (declared.getAbsent())
    info.flag("absent");
  if (GateAttr gate = declared.getGate())
    info.set("gate",
             Info(context)
                 .set("name", gate.getName())
                 .set("constants", Attribute(ArrayAttr::get(
                                       context, llvm::to_vector_of<Attribute>(
                                                    gate.getConstants()))))
                 .getDictionary());
  if (usage) {
    for (auto [use, key] : {std::pair{BufferUse::Used, "used"},
                            {BufferUse::Read, "read"},
                            {BufferUse::Written, "written"},
                            {BufferUse::Escapes, "escapes"},
                            {BufferUse::Address, "has_address"}})
      if (usage.has(use))
        info.flag(key);
    if (usage.has(BufferUse::Uniform))
      info.set("descriptor", "uniform_buffer");
    maybe("table_index", usage.getTableIndex());
    maybe("reachable_bytes", usage.getReachableBytes());
  }
  auto layout = [&](LayoutAttr l) {
    maybe("size", l.getSize());
    maybe("type_size", l.getTypeSize());
    maybe("type_align", l.getTypeAlign());
    if (!l.getMembers().empty())
      info.set("members", view(l.getMembers()));
  };
  StringRef handle = isa<SamplerType>(type) ? "sampler" : "texture";
  TypeSwitch<Attribute>(role)
      .Case([&](BufferAttr r) {
        info.set("kind", "buffer")
            .set("slot", r.getSlot())
            .set("access", stringifyEnum(r.getAccess()))
            .set("address_space",
                 stringifyEnum(cast<PointerType>(type).getSpace()));
        layout(r.getLayout());
      })
      .Case([&](ThreadgroupBufferAttr r) {
        info.set("kind", "threadgroup_buffer").set("slot", r.getSlot());
        layout(r.getLayout());
      })
      .Case([&](TableRoleAttr r) {
        info.set("kind", stringifyEnum(r.getTable()));
      })
      .Case([&](HandleAttr r) {
        info.set("kind", handle).set("slot", r.getSlot());
        maybe("count", r.getCount());
        maybe("levels", r.getLevels());
        if (EmbeddedAttr e = r.getEmbedded())
          info.set("embedded", Info(context)
                                   .set("buffer", e.getBuffer())
                                   .set("offset", e.getOffset())
                                   .set("id", e.getId())
                                   .getDictionary());
      })
      .Case([&](HeapAttr) {
        info.set("kind", handle).set("count", int64_t(0)).flag("heap");
      })
      .Case([&](VertexAttributeAttr r) {
        info.set("kind", "attribute").set("location", r.getLocation());
      })
      .Case([&](VaryingAttr r) {
        info.set("kind", "varying").set("key", r.getKey());
        maybe("location", r.getLocation());
        if (r.getInterpolation())
          info.set("interpolation", stringifyEnum(*r.getInterpolation()));
      })
      .Case([&](ColorAttr r) {
        info.set("kind", "color")
            .set("location", r.getLocation())
            .set("index", r.getIndex());
      })
      .Case([&](ColorInputAttr r) {
        info.set("kind", "color_input").set("slot", r.getSlot());
      })
      .Case([&](BuiltinRoleAttr r) {
        info.set("kind", "builtin")
            .set("builtin", stringifyEnum(r.getBuiltin()));
        if (r.getBuiltin() == Builtin::barycentric_coord_no_perspective)
          info.set("builtin", "barycentric_coord")
              .set("interpolation", "center_no_perspective");
        if (r.getInvariant())
          info.flag("invariant");
        if (r.getPostDepthCoverage())
          info.flag("post_depth_coverage");
        if (r.getDepthQualifier())
          info.set("depth_qualifier", stringifyEnum(*r.getDepthQualifier()));
      });
  return info;
}

Info Info::of(Value value) {
  return view(value.getType(), getRole(value), getDeclared(value),
              getUsage(value));
}

Info Info::ofResult(EntryOp entry, unsigned index) {
  return view(entry.getResultTypes()[index], getResultRole(entry, index),
              getResultDeclared(entry, index), {});
}

StringRef Info::text(StringRef key) const {
  auto value = dyn_cast_or_null<StringAttr>(get(key));
  return value ? value.getValue() : "";
}

std::optional<int64_t> Info::number(StringRef key) const {
  auto value = dyn_cast_or_null<IntegerAttr>(get(key));
  return value ? value.getValue().trySExtValue() : std::nullopt;
}

std::vector<Info> Info::list(StringRef key) const {
  std::vector<Info> items;
  if (auto array = dyn_cast_or_null<ArrayAttr>(get(key)))
    for (Attribute item : array)
      if (auto dictionary = dyn_cast<DictionaryAttr>(item))
        items.emplace_back(dictionary);
  return items;
}

Info &Info::set(StringRef key, Attribute value) {
  fields.set(key, value);
  return *this;
}

Info &Info::set(StringRef key, StringRef value) {
  return set(key, Attribute(StringAttr::get(context, value)));
}

Info &Info::set(StringRef key, int64_t value) {
  return set(key, Builder(context).getI64IntegerAttr(value));
}

Info &Info::set(StringRef key, ArrayRef<Info> values) {
  SmallVector<Attribute> items;
  for (const Info &value : values)
    items.push_back(value.getDictionary());
  return set(key, Attribute(ArrayAttr::get(context, items)));
}

Info &Info::flag(StringRef key, bool value) {
  return set(key, Attribute(BoolAttr::get(context, value)));
}

Info &Info::erase(StringRef key) {
  fields.erase(key);
  return *this;
}

void Info::attachTo(BlockArgument argument) const {
  cast<EntryOp>(argument.getOwner()->getParentOp())
      .setArgAttrs(argument.getArgNumber(), upgradeInfo(getDictionary()));
}

SmallVector<BlockArgument>
addArguments(EntryOp entry, ArrayRef<std::pair<Type, Info>> arguments) {
  SmallVector<Port> ports;
  for (const auto &[type, info] : arguments) {
    DictionaryAttr all = upgradeInfo(info.getDictionary());
    ports.push_back({type, all.get(roleAttrName),
                     all.getAs<DeclaredAttr>(declaredAttrName)});
  }
  return addArguments(entry, ArrayRef<Port>(ports));
}

} // namespace mlir::air
