// The buffers, textures and samplers that the host binds.
#ifndef AIRDIALECT_CONVERSION_MODULE_BOUNDRESOURCES_H
#define AIRDIALECT_CONVERSION_MODULE_BOUNDRESOURCES_H

#include "AirDialect/Conversion/Module/ModuleBuilder.h"
#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

/// Whether the entry writes any buffer, by descriptor or by address.
bool writesBuffers(EntryOp entry, ArrayRef<Operation *> ops);

/// The type of one lane of a texel, with the sign that Vulkan wants.
Type getTexelType(MLIRContext *context, Texel texel);

/// Gives each resource its binding and its place in reflection. A variable is
/// declared when a pattern first asks for a pointer to it.
class BoundResources {
public:
  explicit BoundResources(ModuleBuilder &module) : module(module) {}

  LogicalResult declare(ArrayRef<Operation *> ops);

  /// What reflection says of an argument.
  Resource &describe(Value argument) { return get(indices.at(argument)); }
  /// Whether a barrier or fence makes threads see each other's stores.
  bool sharesDeviceMemory() const { return ordersDeviceMemory; }

  /// A block with an array of `word`, or with rows of 16 bytes if the buffer is
  /// a uniform one.
  Value getBuffer(Value argument, Type word);
  /// A variable that stands for the buffer's address, where that is a pointer.
  Value getBufferAddress(Value argument);
  /// The op's texture or sampler, or the array that it is in.
  Value getTexture(TextureOp op);
  Value getSampler(TextureOp op);
  Value addColorInput(Value argument, Texel texel);
  /// Declares a new variable of an argument.
  Operation *addVariable(Value argument, Type type,
                         spirv::StorageClass storage) {
    return addVariable(indices.at(argument), type, storage);
  }
  /// The same, for a block around `content`.
  Operation *addStorageBuffer(Value argument, Type content) {
    return addStorageBuffer(indices.at(argument), content);
  }

private:
  /// What only the module needs to know of a resource.
  struct Declaration {
    /// A buffer has one for each type of word, and a handle one for no type.
    llvm::SmallDenseMap<Type, Operation *, 2> variables;
    Operation *address = nullptr;
    bool isAccessed = false, hasAtomics = false;
    bool isCoherent = false, isWritable = false;
  };

  Resource &get(unsigned index) { return module.reflection.resources[index]; }
  unsigned add(Resource resource);
  void noteAccess(const MemoryAccess &access);
  void noteOrdering(Memories memories, bool isDeviceWide);
  void noteTexture(TextureOp op);
  unsigned chooseSampler(TextureOp op);
  Operation *addVariable(unsigned index, Type type,
                         spirv::StorageClass storage);
  Operation *addStorageBuffer(unsigned index, Type content);
  Operation *addUniformBuffer(unsigned index, Type row);
  Operation *addHandles(unsigned index, Type type);
  Operation *addTexture(unsigned index, TextureType type);

  ModuleBuilder &module;
  /// In the order of reflection's resources.
  std::vector<Declaration> declarations;
  DenseMap<Value, unsigned> indices;
  /// By the argument or the constexpr state, and by what Vulkan tells apart:
  /// whether it compares, and whether the texels are integers.
  DenseMap<std::tuple<Value, Attribute, unsigned>, unsigned> samplers;
  DenseMap<Operation *, unsigned> samplerOfOp;
  /// Bound samplers whose slot's binding is taken, by another kind of use.
  DenseSet<unsigned> displaced;
  unsigned constexprSamplers = 0;
  bool hasWrites = false, ordersDeviceMemory = false, ordersTextures = false;
};

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_BOUNDRESOURCES_H
