// Metal links varyings by key, and Vulkan by location.
#ifndef AIR_CONVERSION_VARYINGS_H
#define AIR_CONVERSION_VARYINGS_H

#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Library.h"
#include "AirDialect/Options.h"

namespace mlir::air {

SmallVector<Port> getArgumentPorts(EntryOp entry);
SmallVector<Port> getResultPorts(EntryOp entry);

/// Gives each varying among the entry's `ports` its final location. If the
/// options have a map, a fragment function's must be in it, or be unused.
LogicalResult assignLocations(EntryOp entry, MutableArrayRef<Port> ports,
                              const Options &options);

/// Gives the varyings of an entry that was just imported the locations that its
/// library has for them. They apply unless the options have a map.
LogicalResult recordLocations(EntryOp entry, const Library &library);

/// Adds the vertex function's locations to the fragment function's options.
LogicalResult linkVaryings(EntryOp vertex, EntryOp fragment);

} // namespace mlir::air

#endif // AIR_CONVERSION_VARYINGS_H
