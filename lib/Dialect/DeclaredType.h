// The types that a Metal source declares, as far as AIR's metadata tells, and
// how MSL spells them.
#ifndef AIR_DIALECT_DECLAREDTYPE_H
#define AIR_DIALECT_DECLAREDTYPE_H

#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Options.h"

namespace mlir::air {

struct DeclaredType {
  enum Kind {
    // Scalars and vectors.
    Plain,
    Packed,
    Bool,
    Atomic,
    Pointer,
    Handle,

    Array,
    Struct,
    /// Padding, or what the metadata does not explain.
    Bytes
  };

  /// What a buffer argument leads to: one value for a reference, and else an
  /// array without a bound. None if the metadata names no such type.
  static std::optional<DeclaredType> of(Value buffer, const Options &options);
  /// From a name such as "packed_half3".
  static std::optional<DeclaredType> ofNumber(StringRef name,
                                              MLIRContext *context);

  bool isLeaf() const { return kind < Array; }
  /// The declaration of `{0}`, such as "float4x4 {0}[2] [[id(3)]]".
  std::string declare() const;
  /// The struct that it is, or is an array of. Null if there is none.
  const DeclaredType *findStruct() const {
    return kind == Struct  ? this
           : kind == Array ? parts[0].findStruct()
                           : nullptr;
  }
  /// The member that holds this byte.
  const DeclaredType *findMember(int64_t byte) const;

  Kind kind = Bytes;
  /// Empty for an array that is written with brackets.
  std::string spelling;
  int64_t size = 0, align = 1;
  /// Of a leaf: its value.
  Type number;
  bool isSigned = false;
  /// Of an array; zero if it has no bound.
  int64_t count = 0;
  /// An array's element, or a struct's members in the order of their offsets.
  std::vector<DeclaredType> parts;

  // Of a member.
  std::string name;
  int64_t offset = 0;
  std::optional<int64_t> id;
  /// `align` is more than its type's.
  bool isAligned = false;
};

/// Whether MSL has this scalar or vector, with the target's features.
bool isMetalType(Type type, const Options &options);
/// Such as "ushort3".
std::string spellNumber(Type type, bool isSigned = false);
/// Such as "texture2d<half, access::read>". `declared` is the source's name of
/// the type, which alone tells a narrow texel.
std::string spellHandle(Type type, StringRef declared);
/// The signless type of one lane of a texel.
Type getDeclaredTexel(TextureType type, StringRef declared);
/// Letters, digits and single underscores, for any text.
std::string toIdentifier(StringRef text);
/// Puts `operand(N)` in the place of each `{N}`. Its second argument says
/// whether the place is a whole argument of a call.
std::string fillIn(StringRef spelling,
                   function_ref<std::string(unsigned, bool)> operand);

} // namespace mlir::air

#endif // AIR_DIALECT_DECLAREDTYPE_H
