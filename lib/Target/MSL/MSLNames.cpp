// The names that MSL, or the text that we write in it, has taken.
#include "Target/MSL/MSLCompiler.h"

#include "llvm/Support/Regex.h"

namespace mlir::air {

using Names = std::unordered_set<std::string>;

static Names splitNames(StringRef text) {
  Names names;
  for (StringRef name : llvm::split(text, ' '))
    names.emplace(name);
  return names;
}

/// The words of C++ and MSL, and the number types.
static const Names &getKeywords() {
  static const Names keywords = [] {
    Names names = splitNames(
        "NULL alignas alignof and and_eq asm auto bitand bitor break case "
        "catch char16_t char32_t class compl const const_cast constant "
        "constexpr "
        "continue decltype default delete device do double dynamic_cast else "
        "enum explicit export extern false for fragment friend goto if inline "
        "kernel mutable namespace new noexcept not not_eq nullptr operator or "
        "or_eq private protected public register reinterpret_cast return "
        "signed size_t sizeof static static_assert static_cast struct switch "
        "template this thread threadgroup throw true try typedef typeid "
        "typename uint16_t uint32_t uint64_t uint8_t union unsigned using "
        "vertex virtual void volatile wchar_t while xor xor_eq");
    for (std::string scalar :
         {"bool", "char", "uchar", "short", "ushort", "int", "uint", "long",
          "ulong", "half", "bfloat", "float"})
      for (const char *lanes : {"", "2", "3", "4"})
        names.insert({scalar + lanes, "packed_" + scalar + lanes});
    return names;
  }();
  return keywords;
}

/// Those, and the names from metal_stdlib that the output may use.
static const Names &getReservedNames() {
  static const Names reserved = [] {
    Names names = splitNames(
        "absdiff access addsat atomic coord cospi divide exp10 fabs fdim fmax3 "
        "fmedian3 fmin3 get_num_samples gradient2d gradient3d gradientcube "
        "hadd "
        "ilogb interpolant log10 mad24 madhi madsat max3 median3 min3 "
        "min_lod_clamp mul24 nextafter rhadd rotate sinpi subsat tanpi "
        "abs extract_bits insert_bits isunordered powr reverse_bits saturate "
        "acos acosh all any array as_type asin asinh atan atan2 atanh ceil "
        "clamp clz copysign cos cosh cross ctz depth2d dfdx dfdy "
        "discard_fragment distance dot exp exp2 fast floor fma fmax fmin fmod "
        "fract frexp fwidth isfinite isinf isnan ldexp length log log2 main "
        "max mem_flags metal min mix modf mulhi normalize popcount pow precise "
        "rint round rsqrt sampler select sign sin sinh smoothstep sqrt step "
        "tan tanh texture2d trunc");
    names.insert(getKeywords().begin(), getKeywords().end());
    return names;
  }();
  return reserved;
}

/// Whether it may name a function or a type of SIMD-groups or quads.
static bool isOfLanes(StringRef name) {
  static const llvm::Regex pattern(
      "^(simd|quad|simdgroup)_(sum|product|min|max|and|or|xor|any|all|ballot|"
      "vote|barrier|matrix|"
      "(prefix|broadcast|shuffle|is|multiply).*)$");
  return pattern.match(name);
}

bool MSLCompiler::isMemberName(StringRef name) {
  std::string text = name.str();
  return !name.empty() && !llvm::isDigit(name[0]) && !name.contains("__") &&
         !name.starts_with("gl_") &&
         llvm::all_of(name, isIdentifierCharacter) &&
         !getKeywords().contains(text);
}

bool MSLCompiler::isPlainName(StringRef name) {
  std::string text = name.str();
  return !name.empty() && llvm::isAlpha(name[0]) && !name.starts_with("spv") &&
         !name.starts_with("gl_") && !name.starts_with("raw_") &&
         !isOfLanes(name) && !name.starts_with("atomic_") &&
         llvm::all_of(name, isIdentifierCharacter) &&
         !getReservedNames().contains(text) &&
         !get_reserved_keyword_set().contains(text) &&
         !get_illegal_func_names().contains(text);
}

void MSLCompiler::replace_illegal_names() {
  CompilerGLSL::replace_illegal_names(getReservedNames());
  CompilerMSL::replace_illegal_names();
}

} // namespace mlir::air
