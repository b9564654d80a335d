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

static std::optional<std::string> findFault(ModuleOp module,
                                            ArrayRef<uint32_t> words) {
  Target target = Options::of(module).target;
  if (target == Target::Metal ||
      getSPIRVModule(module)->hasAttr(versionAttrName))
    return findFaultInForeignModule(words);
  spvtools::ValidatorOptions rules;
  return findFault(words,
                   target == Target::Vulkan13   ? SPV_ENV_VULKAN_1_3
                   : target == Target::Vulkan12 ? SPV_ENV_VULKAN_1_2
                                                : SPV_ENV_VULKAN_1_1,
                   rules);
}

LogicalResult validateSPIRV(ModuleOp module, const SPIRVBinary &binary) {
  if (std::optional<std::string> fault = findFault(module, binary.words))
    return emitError(module.getLoc(), "invalid SPIR-V: ") << *fault;
  return success();
}

} // namespace mlir::air
