#include "Target/SPIRV/Validate.h"

#include "AirDialect/SPIRV/Target.h"
#include "SPIRV/Queries.h"

#include <spirv-tools/libspirv.hpp>

namespace mlir::air {

static std::optional<std::string> findFault(ArrayRef<uint32_t> words,
                                            spv_target_env environment,
                                            spvtools::ValidatorOptions &rules) {
  std::string fault;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer([&](spv_message_level_t level, const char *,
                               const spv_position_t &, const char *message) {
    if (level > SPV_MSG_ERROR || !fault.empty())
      return;
    SmallVector<StringRef> parts;
    llvm::SplitString(message, parts);
    fault = llvm::join(parts, " ");
  });
  // Naming every <id> in advance takes a third of the time.
  rules.SetFriendlyNames(false);
  if (tools.Validate(words.data(), words.size(), rules))
    return std::nullopt;
  return fault;
}

std::optional<std::string> findFaultInForeignModule(ArrayRef<uint32_t> words) {
  spvtools::ValidatorOptions rules;
  rules.SetSkipBlockLayout(true);
  std::optional<std::string> fault =
      findFault(words, SPV_ENV_UNIVERSAL_1_6, rules);
  // Validators and compilers of different years disagree on debug information.
  return fault && fault->starts_with("NonSemantic.") ? std::nullopt : fault;
}

/// None where Vulkan's rules do not apply.
static std::optional<spv_target_env> getEnvironment(Target target) {
  switch (target) {
  case Target::Vulkan11:
  case Target::WebGPU:
    return SPV_ENV_VULKAN_1_1;
  case Target::Vulkan12:
    return SPV_ENV_VULKAN_1_2;
  case Target::Vulkan13:
    return SPV_ENV_VULKAN_1_3;
  case Target::Metal:
    return std::nullopt;
  }
  llvm_unreachable("unknown target");
}

static std::optional<std::string> findFault(ModuleOp module,
                                            ArrayRef<uint32_t> words) {
  std::optional<spv_target_env> environment =
      getEnvironment(Options::of(module).target);
  if (!environment || getSPIRVModule(module)->hasAttr(versionAttrName))
    return findFaultInForeignModule(words);
  spvtools::ValidatorOptions rules;
  return findFault(words, *environment, rules);
}

LogicalResult validateSPIRV(ModuleOp module, const SPIRVBinary &binary) {
  if (std::optional<std::string> fault = findFault(module, binary.words))
    return emitError(module.getLoc(), "invalid SPIR-V: ") << *fault;
  return success();
}

} // namespace mlir::air
