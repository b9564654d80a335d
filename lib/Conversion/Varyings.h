// Metal links varyings by key, and Vulkan by location.
#ifndef AIR_CONVERSION_VARYINGS_H
#define AIR_CONVERSION_VARYINGS_H

#include "AirDialect/Dialect.h"
#include "AirDialect/Library.h"
#include "AirDialect/Options.h"
#include "Dialect/Info.h"

namespace mlir::air {

/// The location of each varying among `infos`; others get none. A fragment
/// function's must all be in the options' map, if there is one.
FailureOr<SmallVector<std::optional<unsigned>>>
assignLocations(EntryOp entry, ArrayRef<Info> infos, const Options &options);

/// Gives the varyings of an entry that was just imported the locations that its
/// library has for them. They apply unless the options have a map.
LogicalResult recordLocations(EntryOp entry, const Library &library);

/// Adds the vertex function's locations to the fragment function's options.
LogicalResult linkVaryings(EntryOp vertex, EntryOp fragment);

} // namespace mlir::air

#endif // AIR_CONVERSION_VARYINGS_H
