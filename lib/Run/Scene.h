// Turns a job's scene into the buffers that air-c/AirRays.h describes.
#ifndef AIR_RUN_SCENE_H
#define AIR_RUN_SCENE_H

#include "Run/Execution.h"

namespace mlir::air {

/// Reads the corners and the instances, and adds a buffer under the key of each
/// structure and table. Unless they are given, the tables' functions become
/// `--intersection-functions`.
llvm::Error loadScene(Job &job, Options &options);

} // namespace mlir::air

#endif // AIR_RUN_SCENE_H
