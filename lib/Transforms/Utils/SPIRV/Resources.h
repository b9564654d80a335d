// What the passes that change how resources are bound have in common.
#ifndef AIR_TRANSFORMS_UTILS_SPIRV_RESOURCES_H
#define AIR_TRANSFORMS_UTILS_SPIRV_RESOURCES_H

#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/WebGPU/ResourcePatterns.h"
#include "SPIRV/TypeDescriber.h"

namespace mlir::air {

void dropDebugInformation(spirv::ModuleOp module);
Value getIndexValue(OpBuilder &builder, Location loc, OpFoldResult index);
/// `type` with its innermost element, under any arrays, replaced.
Type replaceElement(Type type, Type element);
/// The type of a variable, with the image in it replaced.
Type replaceImage(Type pointee, spirv::ImageType image);
/// The image in a variable, or null.
spirv::ImageType getImageType(spirv::GlobalVariableOp variable);

/// Whether a member is row-major, or has a MatrixStride that WebGPU's lacks.
bool hasForeignMatrix(spirv::StructType type);
/// Makes the buffers among `variables` whose layout WebGPU lacks arrays of
/// words, which hold the same bytes. So do the `shared` ones, to which each
/// access becomes atomic.
LogicalResult flattenBlocks(Resources &resources,
                            ArrayRef<spirv::GlobalVariableOp> variables,
                            ArrayRef<spirv::GlobalVariableOp> shared = {});

/// The buffers that share their binding with one of another type.
DenseSet<Operation *>
findOverlaidBuffers(spirv::ModuleOp module,
                    ArrayRef<spirv::GlobalVariableOp> variables);
/// Makes the variables of one type on one binding one variable.
void mergeViews(spirv::ModuleOp module);

/// The buffers in which a plain read must see what other workgroups write.
/// Fails where atomics are not enough for that.
FailureOr<SmallVector<spirv::GlobalVariableOp>>
findSharedBuffers(Resources &resources);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_RESOURCES_H
