// Questions about the SPIR-V dialect, with one answer for upstream's ops and
// for our generic ones.
#ifndef AIR_SPIRV_QUERIES_H
#define AIR_SPIRV_QUERIES_H

#include "AirDialect/SPIRV/Instructions.h"
#include "SPIRV/ExtraOps.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::air {

/// The one spirv.module in `module`; otherwise null, after an error.
spirv::ModuleOp getSPIRVModule(ModuleOp module);

/// The instruction that `op` is written as, or null.
const grammar::Instruction *getInstruction(Operation *op);
bool isAccessChain(Operation *op);
/// Whether `op` only informs a debugger.
bool isNonSemantic(Operation *op);
/// The symbol whose address or value `op` gives, or null.
FlatSymbolRefAttr getReferencedSymbol(Operation *op);

/// The words of `op` that are not <id>s, in order.
SmallVector<uint32_t, 4> getLiterals(Operation *op);
/// The scopes, then the memory semantics, that an upstream op has as
/// attributes.
SmallVector<uint32_t, 4> getScopesAndSemantics(Operation *op);

/// The same, of an atomic or a barrier in either form. What is no constant is
/// all ones.
SmallVector<uint32_t, 4> getSynchronization(Operation *op);
/// The access chains and copies that lead to a pointer, taken away.
Value getBasePointer(Value pointer);
/// Whether it leads to what WebGPU can make atomic: an integer that is no lane.
bool isAtomicWord(Value pointer);

/// The operands that follow the mask of an image instruction, or null.
struct ImageArguments {
  explicit ImageArguments(Operation *op);

  OpOperand *bias = nullptr, *lod = nullptr, *dx = nullptr, *dy = nullptr,
            *constOffset = nullptr, *offset = nullptr, *offsets = nullptr,
            *sample = nullptr, *minLod = nullptr;
};

/// The bits of an IntegerAttr or FloatAttr.
APInt getBits(Attribute number);
/// The words of such bits, as a literal of `type`.
SmallVector<uint32_t, 2> getNumberWords(const APInt &bits, Type type);

std::optional<uint32_t> getDecorationNumber(Operation *op,
                                            spirv::Decoration decoration);
Attribute getMemberDecoration(spirv::StructType type, unsigned member,
                              spirv::Decoration decoration);
std::optional<spirv::BuiltIn> getBuiltIn(spirv::GlobalVariableOp variable);
bool hasDecoratedMember(Type pointer, spirv::Decoration decoration);
/// Whether the variable, or every member of its block, has the decoration.
bool isDecoratedThroughout(spirv::GlobalVariableOp variable,
                           spirv::Decoration decoration);

/// Whether the variable, or any member of its block, has it.
bool isDecoratedAnywhere(spirv::GlobalVariableOp variable,
                         spirv::Decoration decoration);
/// The MatrixStride of a member, or zero.
unsigned getMatrixStride(spirv::StructType type, unsigned member);

/// Whether a symbol was read without a name, and is called after its <id>.
bool isNumberedName(StringRef name);
/// The strings in an array attribute; none if `list` is anything else.
SmallVector<StringRef> getStrings(Attribute list);
/// The OpName of a symbol or other op; empty if it has none.
StringRef getDebugName(Operation *op);
/// The entry points, each with its name.
SmallVector<std::pair<spirv::EntryPointOp, StringRef>>
getEntryPoints(spirv::ModuleOp module);
/// The one that --entry-point names, or else the first; null if there is none.
std::pair<spirv::EntryPointOp, StringRef>
getChosenEntryPoint(spirv::ModuleOp module);
/// Whether the module was lowered from AIR, and so has Metal's interface.
bool isFromAir(spirv::ModuleOp module);

/// The numbers or symbols that give the workgroup size; none if it has none.
SmallVector<Attribute> findGroupSize(spirv::ModuleOp module,
                                     spirv::EntryPointOp entry);

/// The element of an array or runtime array; null for any other type.
Type getArrayElement(Type type);
/// The stride of an array or runtime array, or zero.
unsigned getArrayStride(Type type);
/// The value of a module-level integer constant, or the default of a
/// specialization constant; `constant` may be null.
std::optional<uint32_t> getDefaultNumber(Operation *constant);
/// The same for a number or a symbol.
std::optional<uint32_t> getDefaultNumber(Attribute argument,
                                         SymbolTable &symbols);
/// The length, with specialization constants at their defaults.
std::optional<uint32_t> getArrayLength(spirv::ModuleOp module,
                                       spirv::ArrayType type);
/// The lanes, columns, elements or members; zero for a runtime array.
unsigned countParts(spirv::ModuleOp module, spirv::CompositeType type);
/// The bytes of a scalar, vector or pointer; zero for any other type.
unsigned getPlainSize(Type type);
/// `type` without the arrays around it.
Type stripArrays(Type type);
Type getPointee(Type pointer);
spirv::StorageClass getStorageClass(Type pointer);
Type getSampledImageType(spirv::ImageType image);
/// The image of an image or sampled image; null for any other type.
spirv::ImageType getImageType(Type type);
/// Whether `type` is an image, a sampler or both.
bool isHandleType(Type type);
bool isStorageImage(spirv::ImageType type);
/// Whether a variable of this pointer type is a storage buffer, or an array of
/// them, in either of the two spellings.
bool isStorageBuffer(Type pointer);

} // namespace mlir::air

#endif // AIR_SPIRV_QUERIES_H
