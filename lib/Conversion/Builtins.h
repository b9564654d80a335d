// Where each builtin comes from, or goes, in Vulkan.
#ifndef AIR_CONVERSION_BUILTINS_H
#define AIR_CONVERSION_BUILTINS_H

#include "AirDialect/Attributes.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVEnums.h"

namespace mlir::air {

struct BuiltinInput {
  enum Source {
    /// It is only an output.
    None,
    Variable,
    PushConstant,
    /// The specialization constants of the threadgroup size.
    GroupSize,
    /// `--expand-builtins` computes it from others, unless the target is Metal.
    Formula
  };

  bool hasVariableIn(Stage stage) const {
    return stages & 1 << unsigned(stage);
  }

  Source source = None;
  /// 0 for an array of one.
  unsigned lanes = 1;
  spirv::BuiltIn variable = {};
  /// A bit for each stage that has the variable.
  unsigned stages = 0;
  /// Of a push constant.
  unsigned offset = 0;
};

BuiltinInput describeInput(Builtin builtin, Stage stage);

struct BuiltinOutput {
  Builtin builtin;
  Stage stage;
  spirv::BuiltIn variable;
  bool isArray = false;
};

/// Null if the stage cannot write the builtin.
const BuiltinOutput *findOutput(Builtin builtin, Stage stage);

} // namespace mlir::air

#endif // AIR_CONVERSION_BUILTINS_H
