// The parsers behind Job::set.
#ifndef AIR_RUN_SETTINGS_H
#define AIR_RUN_SETTINGS_H

#include "AirDialect/Error.h"
#include "AirDialect/Run/Job.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::air {

template <typename T>
llvm::Error parseValue(llvm::StringRef text, T &value) {
  bool parsed;
  if constexpr (std::is_floating_point_v<T>)
    parsed = !text.empty() && llvm::to_float(text, value);
  else
    parsed = llvm::to_integer(text, value, 10);
  return parsed ? llvm::Error::success()
                : makeError("'{0}' is not a number in range", text);
}

/// `names` lists the enumerators in order, with ", " between them.
template <typename Enum>
llvm::Error parseChoice(llvm::StringRef text, llvm::StringRef names,
                        Enum &value) {
  for (auto [index, name] :
       llvm::enumerate(llvm::to_vector(llvm::split(names, ", "))))
    if (name == text) {
      value = Enum(index);
      return llvm::Error::success();
    }
  return makeError("expected one of {0}, not '{1}'", names, text);
}

llvm::Error parseExtent(llvm::StringRef text, char separator, Extent &extent);
llvm::Error parseCompare(llvm::StringRef text, Compare &compare);
llvm::Error parseSampler(llvm::StringRef properties, Sampler &sampler);
/// Sets `file`, if given, to the file that the data came from.
llvm::Error addTexture(Storage &storage, llvm::StringRef key,
                       llvm::StringRef text, std::optional<Array> data,
                       std::string *file = nullptr,
                       llvm::StringRef folder = "");

llvm::Error parseGeometry(llvm::StringRef properties, Geometry &to);
llvm::Error parseInstances(llvm::StringRef properties, InstanceStructure &to);
llvm::Error parseTable(llvm::StringRef properties, IntersectionTable &to);

llvm::Error parseViewport(llvm::StringRef text, Viewport &to);
llvm::Error parseScissor(llvm::StringRef text, Scissor &to);
llvm::Error parseDepthBias(llvm::StringRef text, DepthBias &to);
llvm::Error parseBlendColor(llvm::StringRef text, std::array<float, 4> &to);
llvm::Error setStencil(llvm::StringRef text, RenderState &state);
llvm::Error setBlend(llvm::StringRef text, bool ofAlpha, RenderState &state);
llvm::Error setWriteMask(llvm::StringRef text, RenderState &state);

} // namespace mlir::air

#endif // AIR_RUN_SETTINGS_H
