// What upstream's SPIR-V dialect lacks, and how to build it. The ops behind
// these functions are in ExtraOps.td.
#ifndef AIRDIALECT_SPIRV_EXTRAS_H
#define AIRDIALECT_SPIRV_EXTRAS_H

#include "mlir/Dialect/SPIRV/IR/SPIRVTypes.h"
#include "mlir/IR/Builders.h"

namespace mlir::air {

/// Registers the SPIR-V dialect together with our ops in it.
void registerSPIRVExtras(DialectRegistry &registry);

/// Creates any instruction of the SPIR-V grammar, and returns its result, or
/// null if `type` is null.
///
/// `operands` are its <id> operands in the specification's order; a scope or
/// memory semantics is an i32 constant among them. `literals` are its other
/// words in order: numbers, enumerators and masks.
///
///   createInst(b, loc, "OpImageSampleExplicitLod", float4,
///              {sampledImage, coordinate, lod, offset}, {Lod | ConstOffset});
///
/// Effects follow from the opcode. Arithmetic and explicit-level samples are
/// pure. Derivatives, implicit-level samples, subgroup operations and
/// OpSampledImage, which must be in the block of its users, are neither merged
/// nor moved.
Value createInst(OpBuilder &builder, Location loc, StringRef opcode, Type type,
                 ValueRange operands, ArrayRef<uint32_t> literals = {});

/// Creates an instruction of GLSL.std.450, such as "NMin".
Value createGLInst(OpBuilder &builder, Location loc, StringRef name, Type type,
                   ValueRange operands);

/// The stand-in for OpTypeSampler: an empty identified struct.
Type getSamplerType(MLIRContext *context);

/// Decorates a global variable, a module-level constant of ours or an op's
/// result. As upstream, the decoration is an attribute of its name in snake
/// case. `value` is an integer, the name of an enumerator, or null for none.
/// Members of a struct take theirs from `spirv::StructType::get`.
void decorate(Operation *op, spirv::Decoration decoration,
              Attribute value = {});
void decorate(Operation *op, spirv::Decoration decoration, uint32_t value);
void decorateParameter(Operation *function, unsigned index,
                       spirv::Decoration decoration);
/// The decoration's value, a UnitAttr if it takes none, or null if absent.
Attribute getDecoration(Operation *op, spirv::Decoration decoration);

/// Gives a global variable its first value: a scalar or dense attribute, an
/// ArrayAttr with one such value per element or member, a UnitAttr for all
/// zeros, or the symbol of a constant. A dense attribute also fills an array of
/// scalars.
void setInitializer(Operation *globalVariable, Attribute value);

/// Creates, at module level, the specialization constant `name` that applies
/// `opcode` ("OpIMul") to symbols of other such constants, or to numbers given
/// as typed attributes.
Operation *createSpecOp(OpBuilder &builder, Location loc, StringRef name,
                        StringRef opcode, Type type,
                        ArrayRef<Attribute> operands);

/// Creates, at module level, the WorkgroupSize built-in from the symbols of
/// three specialization constants. The entry point still needs a LocalSize.
Operation *createWorkgroupSize(OpBuilder &builder, Location loc, StringRef name,
                               ArrayRef<Attribute> components);

/// The value, inside a function, of a global variable or of any module-level
/// constant.
Value createReference(OpBuilder &builder, Location loc, Operation *symbol);

/// An array whose length is the specialization constant `length`. Upstream's
/// array type holds only a number, so counts from `firstSpecLength` up stand
/// for the symbols in the `air.array_lengths` attribute of `spirvModule`.
spirv::ArrayType getSpecArrayType(Operation *spirvModule, Type element,
                                  FlatSymbolRefAttr length,
                                  unsigned stride = 0);
/// The constant that gives the array's length, or null if that is a number.
FlatSymbolRefAttr getSpecLength(Operation *spirvModule, spirv::ArrayType type);
constexpr unsigned firstSpecLength = 2'000'000'000;

/// On a module that was lowered from AIR: the target's name.
constexpr StringLiteral loweredForAttrName = "air.lowered_for";
/// On a spirv.module: the name of the composite that is the WorkgroupSize.
constexpr StringLiteral workgroupSizeAttrName = "air.workgroup_size";
/// On an Input variable, for the Metal target: the MSL attribute that fills it.
constexpr StringLiteral builtinAttrName = "air.builtin";
/// On a resource's variable, for the Metal target: the type that the source
/// declares for a handle, or for what a buffer holds.
constexpr StringLiteral spellingAttrName = "air.spelling";
/// On a load or store: the alignment that the source promises, in bytes.
constexpr StringLiteral alignAttrName = "air.align";
/// On a buffer's variable, or on a pointer that is made from its address: a
/// number that stands for a buffer which no other overlaps.
constexpr StringLiteral noAliasAttrName = "air.no_alias";
/// On any op or parameter: its OpName. A symbol without one has its own name.
constexpr StringLiteral nameAttrName = "air.name";

} // namespace mlir::air

#endif // AIRDIALECT_SPIRV_EXTRAS_H
