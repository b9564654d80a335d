// The attributes of an entry's arguments and results; Interface.td has them.
#ifndef AIRDIALECT_DIALECT_INTERFACE_H
#define AIRDIALECT_DIALECT_INTERFACE_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

constexpr StringLiteral roleAttrName = "air.role",
                        declaredAttrName = "air.declared",
                        usageAttrName = "air.usage";
/// On a load or store by address: the number of the argument that it is into,
/// if no other overlaps that.
constexpr StringLiteral originAttrName = "air.origin";

/// The role of an entry's argument. Null if it has another one than `Role`, or
/// if the value is no such argument.
Attribute getRole(Value value);
template <typename Role>
Role getRole(Value value) {
  return dyn_cast_or_null<Role>(getRole(value));
}
Attribute getResultRole(EntryOp entry, unsigned index);
template <typename Role>
Role getResultRole(EntryOp entry, unsigned index) {
  return dyn_cast_or_null<Role>(getResultRole(entry, index));
}

/// These are empty, and never null, where there is nothing to say.
DeclaredAttr getDeclared(Value value);
DeclaredAttr getResultDeclared(EntryOp entry, unsigned index);
UsageAttr getUsage(Value value);
/// Of a buffer or a threadgroup buffer.
LayoutAttr getLayout(Value value);

/// Whether only pointers that are made from this argument lead into its buffer.
bool isUnaliased(Value value);

/// The builtin that an argument or an `air.builtin` gives.
std::optional<Builtin> getBuiltin(Value value);
/// Whether an argument has a value for each control point or vertex.
bool isArrayedInput(Value value);
/// Whether a mesh has the result with this role once for each primitive.
bool isPerPrimitive(Attribute role);
/// Whether a result is one for the whole threadgroup or patch.
bool isSingleResult(Attribute role);
/// How many handles a bound array has; 1 for any other value.
unsigned countHandles(Value value);

void setRole(BlockArgument argument, Attribute role);
void setUsage(BlockArgument argument, UsageAttr usage);

/// An argument or result.
struct Port {
  Type type;
  Attribute role;
  DeclaredAttr declared;

  DictionaryAttr getAttributes() const;
};

/// Appends arguments to an entry, in time linear in all of its arguments.
SmallVector<BlockArgument> addArguments(EntryOp entry, ArrayRef<Port> ports);

/// Checks that each argument and result has a role that suits it.
LogicalResult verifyInterface(EntryOp entry);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_INTERFACE_H
