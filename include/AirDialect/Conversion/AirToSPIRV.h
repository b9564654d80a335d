// The patterns of `--convert-air-to-spirv`, and the state that they share.
#ifndef AIRDIALECT_CONVERSION_AIRTOSPIRV_H
#define AIRDIALECT_CONVERSION_AIRTOSPIRV_H

#include "AirDialect/Conversion/Module/DeclaredBuffers.h"
#include "AirDialect/Conversion/Module/StageInterface.h"
#include "AirDialect/Conversion/Module/Variables.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::air {

/// A vector of more than four lanes becomes an array. A pointer or handle keeps
/// its type: it only names a resource, and goes once its users are converted.
/// Numbers that `--legalize-types` removes have no conversion.
class AirToSPIRVTypeConverter : public TypeConverter {
public:
  explicit AirToSPIRVTypeConverter(bool keepsBFloats = false);
};

/// The conversion of one entry. Its ops are converted where they stand, so a
/// pattern can still ask for the role of an argument.
struct ConversionState {
  /// Starts a `spirv.module` before the entry.
  ConversionState(EntryOp entry, const Options &options)
      : entry(entry), options(options), types(options.keepsBFloats()),
        module(entry, options), specConstants(module), resources(module),
        declaredBuffers(module, resources),
        variables(module, resources, specConstants), interface(module) {}

  /// Declares what depends on the entry as a whole. `ops` are all of its ops.
  /// It must have succeeded before any pattern runs.
  LogicalResult declare(ArrayRef<Operation *> ops);

  EntryOp entry;
  const Options &options;
  AirToSPIRVTypeConverter types;
  ModuleBuilder module;
  SpecConstants specConstants;
  BoundResources resources;
  DeclaredBuffers declaredBuffers;
  Variables variables;
  StageInterface interface;
  /// What an object function launches when it ends.
  Value meshGrid;
  /// Why a pattern has left an op: the error, unless another one converts it.
  DenseMap<Operation *, std::string> refusals;
};

// These patterns need a driver without rollback: they look at the operands'
// converted definitions.
void populateArithmeticToSPIRVPatterns(RewritePatternSet &patterns,
                                       ConversionState &state);
void populateConstantToSPIRVPatterns(RewritePatternSet &patterns,
                                     ConversionState &state);
void populateControlFlowToSPIRVPatterns(RewritePatternSet &patterns,
                                        ConversionState &state);
void populateFunctionToSPIRVPatterns(RewritePatternSet &patterns,
                                     ConversionState &state);
void populateMemoryToSPIRVPatterns(RewritePatternSet &patterns,
                                   ConversionState &state);
/// For MSL, in the place of the patterns for textures.
void populateMetalCallToSPIRVPatterns(RewritePatternSet &patterns,
                                      ConversionState &state);
void populateRayQueryToSPIRVPatterns(RewritePatternSet &patterns,
                                     ConversionState &state);
void populateSimdToSPIRVPatterns(RewritePatternSet &patterns,
                                 ConversionState &state);
void populateStageInterfaceToSPIRVPatterns(RewritePatternSet &patterns,
                                           ConversionState &state);
void populateTextureToSPIRVPatterns(RewritePatternSet &patterns,
                                    ConversionState &state);
void populateTileToSPIRVPatterns(RewritePatternSet &patterns,
                                 ConversionState &state);

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_AIRTOSPIRV_H
