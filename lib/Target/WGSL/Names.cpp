#include "Target/WGSL/Writer.h"

#include "llvm/Support/Regex.h"

namespace mlir::air::wgsl {

/// WGSL's keywords and reserved words.
constexpr StringLiteral reservedWords =
    "alias break case const const_assert continue continuing default "
    "diagnostic discard else enable false fn for if let loop override "
    "requires return struct switch true var while NULL Self abstract active "
    "alignas alignof as asm asm_fragment async attribute auto await become "
    "binding_array cast catch class co_await co_return co_yield coherent "
    "column_major common compile compile_fragment concept const_cast "
    "consteval constexpr constinit crate debugger decltype delete demote "
    "demote_to_helper do dynamic_cast enum explicit export extends extern "
    "external fallthrough filter final finally friend from fxgroup get goto "
    "groupshared highp impl implements import inline instanceof interface "
    "layout lowp macro macro_rules match mediump meta mod module move mut "
    "mutable namespace new nil noexcept noinline nointerpolation non_coherent "
    "noncoherent noperspective null nullptr of operator package packoffset "
    "partition pass patch pixelfragment precise precision premerge priv "
    "protected pub public readonly ref regardless register reinterpret_cast "
    "require resource restrict self set shared sizeof smooth snorm static "
    "static_assert static_cast std subroutine super target template this "
    "thread_local throw trait try type typedef typeid typename typeof union "
    "unless unorm unsafe unsized use using varying virtual volatile wgsl "
    "where with writeonly yield ";

/// What WGSL declares and the writer names, beside the families below.
constexpr StringLiteral builtinWords =
    "abs acos acosh all any array arrayLength asin asinh atan atan2 atanh "
    "atomic bitcast bool ceil clamp cos cosh countOneBits cross degrees "
    "determinant distance dot exp exp2 extractBits f16 f32 f64 faceForward "
    "firstLeadingBit firstTrailingBit floor fma fract function i32 i64 "
    "insertBits inverseSqrt ldexp length log log2 max min mix normalize pow "
    "private ptr radians read read_write reflect refract reverseBits round "
    "sampler sampler_comparison select sign sin sinh smoothstep sqrt step "
    "storage storageBarrier tan tanh transpose trunc u32 u64 uniform "
    "workgroup write ";

static llvm::StringSet<> toSet(StringRef words) {
  return {llvm::from_range, llvm::split(words.rtrim(), ' ')};
}

/// The writer's own values are v0, v1 and so on.
static bool isBuiltin(StringRef name) {
  static const llvm::StringSet<> words = toSet(builtinWords);
  static const llvm::Regex families(
      "^(v[0-9]+|(vec[234]|mat[234]x[234])[fhiu]?|(dpd[xy]|fwidth)(Fine|Coarse)"
      "?|"
      "(atomic|quad|subgroup|texture|workgroup)[A-Z][a-zA-Z]*|(un)?pack[24]x.*|"
      "texture_([123]d|cube|depth_|multisampled_|storage_).*|"
      "rg?b?a?[0-9].*(norm|int|float))$");
  return words.contains(name) || families.match(name);
}

std::string Names::take(StringRef wanted, StringRef otherwise) {
  static const llvm::StringSet<> reserved = toSet(reservedWords);
  // glslang puts a function's signature after its name.
  std::string name = wanted.take_until([](char c) { return c == '('; }).str();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (name == "_" || name.starts_with("__"))
    name = StringRef(name).ltrim('_').str();
  if (name.empty() || llvm::isDigit(name[0]))
    name.insert(0, otherwise);
  if (reserved.contains(name) || (!areMembers && isBuiltin(name)))
    name += '_';
  std::string unique = name;
  while (!taken.try_emplace(unique).second)
    unique = name + "_" + std::to_string(++taken[name]);
  return unique;
}

} // namespace mlir::air::wgsl
