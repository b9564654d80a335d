// From Metal's slots to the bindings of one descriptor set.
#ifndef AIR_CONVERSION_MODULE_BINDINGS_H
#define AIR_CONVERSION_MODULE_BINDINGS_H

#include "AirDialect/Conversion/Module/ModuleBuilder.h"

namespace mlir::air {

/// The slots of constexpr samplers follow these.
constexpr unsigned bindableSamplers = 16;

/// Gives a set and a binding to each of the module's resources that needs one.
/// Those whose indices are `displaced` do not get their slot's.
LogicalResult assignBindings(ModuleBuilder &module,
                             const DenseSet<unsigned> &displaced);

} // namespace mlir::air

#endif // AIR_CONVERSION_MODULE_BINDINGS_H
