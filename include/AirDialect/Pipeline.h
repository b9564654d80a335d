// All stages of a Metal pipeline at once, with the state that Vulkan needs for
// them; see docs/pipelines.md.
#ifndef AIRDIALECT_PIPELINE_H
#define AIRDIALECT_PIPELINE_H

#include "AirDialect/Translator.h"
#include "air-c/AirPipelineState.h"

#include "llvm/Support/JSON.h"

namespace mlir::air {

struct CompiledPipeline {
  struct Stage {
    /// As reflection names it.
    std::string name;
    Artifact artifact;
  };
  std::vector<Stage> stages;
  std::vector<AirVertexBinding> bindings;
  std::vector<AirVertexAttribute> attributes;
  std::vector<AirAttachment> attachments;
  std::vector<const char *> features;
  /// Its lists are those above, and are null here.
  AirPipelineState state = {};

  std::string toJSON() const;
};

/// `common` has the flags of all stages. Functions are looked for in `library`,
/// and then in its `linkLibraries`.
llvm::Expected<CompiledPipeline>
compilePipeline(const llvm::json::Value &description, Translator &library,
                const Translation &common);
/// The same, from the text of a file.
llvm::Expected<CompiledPipeline>
compilePipelineText(llvm::StringRef description, Translator &library,
                    const Translation &common);

} // namespace mlir::air

#endif // AIRDIALECT_PIPELINE_H
