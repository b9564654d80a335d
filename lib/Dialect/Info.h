// Transitional: a dictionary view of the typed interface.
#ifndef AIR_DIALECT_INFO_H
#define AIR_DIALECT_INFO_H

#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Upgrade.h"

namespace mlir::air {

/// The `air.info` dictionary of an argument or result, or one like it.
class Info {
public:
  explicit Info(MLIRContext *context) : context(context) {}
  explicit Info(DictionaryAttr dictionary)
      : context(dictionary.getContext()), fields(dictionary) {}
  /// Empty unless the value is an argument of an entry.
  static Info of(Value value);
  static Info ofResult(EntryOp entry, unsigned index);

  StringRef text(StringRef key) const;
  std::optional<int64_t> number(StringRef key) const;
  bool has(StringRef key) const { return bool(fields.get(key)); }
  Attribute get(StringRef key) const { return fields.get(key); }
  std::vector<Info> list(StringRef key) const;
  bool is(StringRef kind) const { return text("kind") == kind; }

  Info &set(StringRef key, Attribute value);
  Info &set(StringRef key, StringRef value);
  Info &set(StringRef key, int64_t value);
  Info &set(StringRef key, ArrayRef<Info> values);
  Info &flag(StringRef key, bool value = true);
  Info &erase(StringRef key);

  DictionaryAttr getDictionary() const { return fields.getDictionary(context); }
  void attachTo(BlockArgument argument) const;

private:
  MLIRContext *context;
  NamedAttrList fields;
};

/// Appends arguments to an entry, in time linear in all of its arguments.
SmallVector<BlockArgument>
addArguments(EntryOp entry, ArrayRef<std::pair<Type, Info>> arguments);

} // namespace mlir::air

#endif
