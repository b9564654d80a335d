// The analysis behind the passes that change how resources are bound.
#ifndef AIR_TRANSFORMS_UTILS_SPIRV_RESOURCES_H
#define AIR_TRANSFORMS_UTILS_SPIRV_RESOURCES_H

#include "SPIRV/TypeDescriber.h"

#include <deque>

namespace mlir::air {

/// A variable, and the indices of an access chain into it.
struct Path {
  spirv::GlobalVariableOp variable;
  /// An IntegerAttr, or a value that is only known at run time.
  SmallVector<OpFoldResult, 2> indices;
};

/// What a handle, or a pointer into a resource, stands for.
struct Origin {
  Path path;
  /// The sampler that an image was joined with; otherwise without a variable.
  Path sampler;
  bool isNonUniform = false;
};

/// An operand that does something with a resource, such as a sample or a load.
struct ResourceUse : Origin {
  Operation *op;
  unsigned operand;
};

/// Follows every resource from its variable to its uses, in one walk. A pass
/// changes the paths of those uses, and `commit` makes the IR follow.
///
/// A function that takes resources is first copied for each set of them that
/// it is called with, so that no handle is a parameter. Debug information,
/// which would name what is gone, is dropped.
class Resources {
public:
  /// Runs `edit` on each spirv.module, and commits.
  static LogicalResult edit(ModuleOp module,
                            function_ref<LogicalResult(Resources &)> edit);

  /// The variables that have a binding, and the push constants.
  SmallVector<spirv::GlobalVariableOp> getVariables();
  /// A variable like `from`, of another type. With a `part` other than "" it
  /// has the next free binding of the set.
  spirv::GlobalVariableOp derive(spirv::GlobalVariableOp from, Type pointee,
                                 StringRef part = "");
  uint32_t takeBinding(uint32_t set);
  /// Makes `commit` erase a variable that no use refers to by then.
  void retire(spirv::GlobalVariableOp variable);
  /// Retires `from`, and gives `to` the uses that `commit` finds it with.
  void replace(spirv::GlobalVariableOp from, spirv::GlobalVariableOp to);
  /// The variable that has replaced `variable`, or itself.
  spirv::GlobalVariableOp getLatest(spirv::GlobalVariableOp variable) const;
  /// Makes `commit` replace a result, which paths may have as an index.
  void replaceValue(Value from, Value to) { newValues.emplace_back(from, to); }
  /// Makes `commit` erase an op, and ignore its uses.
  void discard(Operation *op) { discarded.insert(op); }
  /// SET.BINDING of the variable's resource before any pass moved it, or
  /// "push".
  std::string getOriginalBinding(spirv::GlobalVariableOp variable) const;

  spirv::ModuleOp module;
  /// `commit` stores it.
  Reflection reflection;
  std::deque<ResourceUse> uses;

private:
  explicit Resources(spirv::ModuleOp module);
  LogicalResult analyze();
  LogicalResult visit(Operation *op);
  bool forward(Operation *op);
  LogicalResult specialize(spirv::FunctionCallOp call);
  spirv::FuncOp copyFunction(spirv::FuncOp callee, spirv::FunctionCallOp call);
  void commit();

  SymbolTable symbols;
  DenseMap<Value, Origin> origins;
  /// The ops that only carry a resource along, in order.
  SmallVector<Operation *> carriers;
  SmallVector<spirv::FuncOp> pending;
  std::map<SmallVector<const void *>, spirv::FuncOp> copies;
  size_t copiedOps = 0;
  std::map<uint32_t, uint32_t> freeBindings;
  std::map<std::tuple<uint32_t, uint32_t, std::string>, uint32_t> partBindings;
  DenseMap<Operation *, spirv::GlobalVariableOp> replacements;
  SmallVector<std::pair<Value, Value>> newValues;
  llvm::SetVector<Operation *> retired, discarded;
};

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

/// The buffers in which a plain read must see what other workgroups write.
/// Fails where atomics are not enough for that.
FailureOr<SmallVector<spirv::GlobalVariableOp>>
findSharedBuffers(Resources &resources);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_RESOURCES_H
