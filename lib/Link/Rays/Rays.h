// Metal's ray tracing, in the steps of Vulkan's ray queries. See
// docs/stages.md.
#ifndef AIR_LINK_RAYS_RAYS_H
#define AIR_LINK_RAYS_RAYS_H

#include "AirDialect/Options.h"
#include "Link/Resolver.h"

namespace mlir::air::link {

/// Leaves calls of `air.ray_query_VERB(i32 query, i1 committed, ...)`, and
/// loads from the buffers that air-c/AirRays.h describes.
llvm::Error lowerRays(llvm::Module &module, const Options &options,
                      Resolver &resolver, std::vector<std::string> &warnings);

/// Makes a kernel of the same name, in which each thread runs the function on
/// one record of a buffer.
llvm::Error wrapIntersectionFunction(llvm::Function &function);

} // namespace mlir::air::link

#endif // AIR_LINK_RAYS_RAYS_H
