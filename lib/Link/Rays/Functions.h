// Intersection functions, and their calls during a traversal.
#ifndef AIR_LINK_RAYS_FUNCTIONS_H
#define AIR_LINK_RAYS_FUNCTIONS_H

#include "Container/Node.h"
#include "Link/Rays/Query.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::air::link {

/// Refuses a tag, such as "curve_data", that Vulkan's queries lack.
llvm::Error checkTag(llvm::StringRef tag);

struct IntersectionFunction {
  struct Port {
    /// Without "air.".
    llvm::StringRef role;
    Node node;
    llvm::Type *type;
  };

  static llvm::Expected<IntersectionFunction> read(llvm::Function &function);
  /// Calls it for the query's candidate, and follows its answer.
  llvm::Error run(Query &query, const Ray &ray) const;
  /// One for each of `outputs`.
  llvm::SmallVector<llvm::Value *>
  call(Builder &builder, llvm::ArrayRef<llvm::Value *> arguments) const;

  llvm::Function *function;
  HitKind kind;
  /// In the order of the parameters, and of the result's members.
  llvm::SmallVector<Port> inputs, outputs;
};

} // namespace mlir::air::link

#endif // AIR_LINK_RAYS_FUNCTIONS_H
