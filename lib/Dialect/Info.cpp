#include "AirDialect/Dialect.h"

namespace mlir::air {

Info Info::of(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    if (auto entry = dyn_cast<EntryOp>(argument.getOwner()->getParentOp());
        entry && argument.getOwner()->isEntryBlock())
      return Info(entry.getArgAttrOfType<DictionaryAttr>(
          argument.getArgNumber(), attributeName));
  return Info(value.getContext());
}

Info Info::ofResult(EntryOp entry, unsigned index) {
  return Info(entry.getResultAttrOfType<DictionaryAttr>(index, attributeName));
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
      .setArgAttr(argument.getArgNumber(), attributeName, getDictionary());
}

SmallVector<BlockArgument>
addArguments(EntryOp entry, ArrayRef<std::pair<Type, Info>> arguments) {
  Builder builder(entry);
  SmallVector<DictionaryAttr> attributes;
  entry.getAllArgAttrs(attributes);
  SmallVector<BlockArgument> added;
  for (const auto &[type, info] : arguments) {
    added.push_back(entry.front().addArgument(type, entry.getLoc()));
    attributes.push_back(builder.getDictionaryAttr(
        builder.getNamedAttr(Info::attributeName, info.getDictionary())));
  }
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(),
                                        entry.getResultTypes()));
  entry.setAllArgAttrs(attributes);
  return added;
}

} // namespace mlir::air
