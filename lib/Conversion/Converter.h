// Builds a spirv.module from a lowered air.entry.
#ifndef AIR_CONVERSION_CONVERTER_H
#define AIR_CONVERSION_CONVERTER_H

#include "AirDialect/Conversion/Passes.h"
#include "AirDialect/Reflection.h"
#include "AirDialect/SPIRV/Extras.h"
#include "Conversion/Varyings.h"
#include "Transforms/Air/Steps.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

#include <deque>

namespace mlir::air {

/// Rewrites each builtin that Vulkan lacks in terms of those that it has, of
/// push constants and of "threads_per_threadgroup".
void expandBuiltins(EntryOp entry, const Options &options);

class Converter : public OpBuilder {
public:
  Converter(EntryOp entry, const Options &options)
      : OpBuilder(entry), entry(entry), options(options), loc(entry.getLoc()),
        reflection(entry.getContext()) {}
  LogicalResult run();

private:
  struct Resource {
    explicit Resource(MLIRContext *context) : info(context) {}
    Info info;
    /// By the type of its words, for memory.
    llvm::SmallDenseMap<Type, spirv::GlobalVariableOp, 2> views;
    bool isCoherent = false, hasAtomics = false;
    /// Whether it may be read after some buffer was written.
    bool isReadLate = false;
    /// Of a bound sampler that has a descriptor already, for another use.
    bool isSecond = false;
    /// Of a variable.
    Value storage;
    /// In MSL, where a buffer's address is read from.
    spirv::GlobalVariableOp address;
    /// The specialization constant that sizes a threadgroup buffer.
    Operation *length = nullptr;
    unsigned index = 0;
  };

  bool isVulkan() const { return options.target < Target::Metal; }

  // ConvertAirToSPIRV.cpp
  void convertBlock(Block &block);
  void convertOp(Operation *op);
  void convertIf(IfOp op);
  void convertLoop(LoopOp op);
  Value get(Value value);
  Values getAll(ValueRange values);
  Type convertType(Type type);
  Value constant(TypedAttr value);
  Value constant(Type type, int64_t value);
  Value i32(int64_t value) { return constant(getI32Type(), value); }
  Value emit(StringRef name, Type type, ValueRange operands,
             ArrayRef<NamedAttribute> attributes = {});
  Value extract(Value composite, unsigned index);
  Value compose(ValueRange lanes);
  /// The first lanes of a vector, padded with zeros.
  Value resizeVector(Value vector, unsigned lanes);
  spirv::GlobalVariableOp addGlobal(StringRef name, Type type,
                                    spirv::StorageClass storage);
  Value addressOf(spirv::GlobalVariableOp global);
  spirv::SpecConstantOp addSpecConstant(StringRef name, TypedAttr value);
  void addMode(spirv::ExecutionMode mode, ArrayRef<int32_t> values = {});
  std::string makeSymbol(StringRef name);
  OpBuilder atModuleLevel() { return OpBuilder(function); }
  void refuse(const Twine &message);
  void declareFloatModes();
  void declareCoverage();
  void declareFeatures(ArrayRef<Operation *> ops);

  // Arithmetic.cpp
  Value convertArithmetic(Operation *op);
  Value convertLanes(Operation *op, ValueRange operands, Type type);
  Value convertBooleans(Operation *op, ValueRange operands, Type type);
  Value compareFloats(arith::CmpFOp op, Value a, Value b, Type type);
  Value emitExtended(StringRef name, Type type, ValueRange operands);
  Value select(Value condition, Value a, Value b);

  // Resources.cpp
  void declareResources(ArrayRef<Operation *> ops);
  void declareSampler(TextureOp op, Value root);
  void assignBindings();
  void declareConstants(ArrayRef<Operation *> ops);
  void declareGroupSize();
  void reflectResources();
  spirv::GlobalVariableOp bind(Resource &resource, Type type,
                               spirv::StorageClass storage);
  Resource &getResource(Value root);

  // Memory.cpp
  Value convertAccess(const MemoryAccess &access);
  Value getWordPointer(const MemoryAccess &access, Value root);
  Value getBufferView(Resource &resource, Type word);
  Value getVariable(Resource &resource, Value root, Type word);
  Value convertLength(LengthOp op);
  Value convertAddress(AddressOp op);
  Value emitAtomic(Combine kind, Type type, Value pointer, ValueRange inputs,
                   spirv::Scope scope);
  void convertBarrier(Operation *op);

  // Simd.cpp
  void convertSimd(Operation *op);
  void convertQuadShuffle(ShuffleOp op);
  Value ballot(Value condition);

  // StageInterface.cpp
  void declareInputs();
  void writeOutputs(ValueRange values);
  void writeBuiltin(const Info &info, Value value);
  void declarePushConstants(ArrayRef<Operation *> ops);
  Value readBuiltin(StringRef name, Type type);
  Value convertInterpolation(InterpolateOp op);

  // Textures.cpp
  Value convertTexture(TextureOp op);
  Value convertFiltered(TextureOp op, Value image, Value coordinate,
                        Type texel);
  Value convertQuery(TextureOp op, Value image);
  Value getHandlePointer(Value handle, Resource *resource = nullptr);
  Value loadHandle(Value handle, Resource *resource = nullptr);
  Value readColorInput(Value argument);
  Type getImageType(TextureType type, Resource &resource);

  EntryOp entry;
  const Options &options;
  Location loc;
  spirv::ModuleOp module;
  spirv::FuncOp function;
  Info reflection;
  bool isRefused = false;

  DenseMap<Value, Value> values;
  DenseMap<Attribute, Value> constants;
  DenseMap<std::pair<Type, int64_t>, Value> integers;
  DenseMap<Operation *, Value> addresses;
  llvm::StringMap<unsigned> symbols;

  /// Those of the reflection file come first, in its order.
  std::deque<Resource> resources;
  DenseMap<Value, Resource *> resourceOf;
  DenseMap<Operation *, Resource *> samplerOf;
  /// By the argument or the constexpr state, and by what Vulkan tells apart:
  /// whether it compares, and whether the texels are integers.
  DenseMap<std::tuple<Value, Attribute, unsigned>, Resource *> samplers;
  unsigned constexprSamplers = 0;
  unsigned reflectedResources = 0, nextSpecId = 0;
  bool writesBuffers = false, sharesDeviceMemory = false,
       sharesTextures = false;
  /// The widths of the floats whose infinities and NaNs matter.
  std::set<unsigned> preciseWidths;
  bool computesHalves = false;

  std::map<std::pair<unsigned, bool>, SmallVector<Operation *>> specConstants;
  SmallVector<Operation *> groupSize;
  llvm::StringMap<spirv::GlobalVariableOp> builtins;
  DenseMap<Value, spirv::GlobalVariableOp> varyings;
  spirv::GlobalVariableOp pushConstants;
  SmallVector<StringRef> pushedNames;
  /// The active lanes, while code is added to this block.
  std::pair<Block *, Value> activeLanes;
};

} // namespace mlir::air

#endif // AIR_CONVERSION_CONVERTER_H
