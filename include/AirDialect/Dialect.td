// The air dialect, its enumerations and its types.
#ifndef AIRDIALECT_DIALECT_TD
#define AIRDIALECT_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Air_Dialect : Dialect {
  let name = "air";
  let cppNamespace = "::mlir::air";
  let summary = "What a Metal shader means";
  let description = [{
    One `air.entry` holds a shader with every call inlined. Arithmetic is the
    `arith` dialect's and branches are the `cf` dialect's. Memory has no types:
    a pointer is an address space and a byte position.

    The options of a compilation are the `air.options` attribute of the builtin
    module, so that printed IR continues to the same result.
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect"];
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

// Each case is its C++ name and its spelling.
class Air_Enum<string name, string summary, list<list<string>> cases>
    : I32EnumAttr<name, summary,
                  !foreach(i, !range(cases),
                           I32EnumAttrCase<cases[i][0], i, cases[i][1]>)> {
  let cppNamespace = "::mlir::air";
}

def Air_Stage : Air_Enum<"Stage", "shader stage", [
  ["Kernel", "kernel"], ["Vertex", "vertex"], ["Fragment", "fragment"]]>;

// In the order of AIR's numbers.
def Air_Space : Air_Enum<"Space", "address space", [
  ["Thread", "thread"], ["Device", "device"], ["Constant", "constant"],
  ["Threadgroup", "threadgroup"]]>;

def Air_Shape : Air_Enum<"Shape", "texture shape", [
  ["D1", "1d"], ["D1Array", "1d_array"], ["D2", "2d"], ["D2Array", "2d_array"],
  ["D2Multisample", "2d_ms"], ["D2MultisampleArray", "2d_ms_array"],
  ["D3", "3d"], ["Cube", "cube"], ["CubeArray", "cube_array"],
  ["Buffer", "buffer"]]>;

def Air_Texel : Air_Enum<"Texel", "texel kind", [
  ["Float", "float"], ["Int", "int"], ["Uint", "uint"], ["Depth", "depth"]]>;

// In the order of AIR's numbers.
def Air_Access : Air_Enum<"Access", "texture access", [
  ["Sample", "sample"], ["Read", "read"], ["Write", "write"],
  ["ReadWrite", "read_write"]]>;

def Air_Combine : Air_Enum<"Combine", "atomic or SIMD-group operation", [
  ["Add", "add"], ["Sub", "sub"], ["Mul", "mul"], ["And", "and"], ["Or", "or"],
  ["Xor", "xor"], ["Min", "min"], ["Max", "max"], ["UMin", "umin"],
  ["UMax", "umax"], ["Load", "load"], ["Store", "store"],
  ["Exchange", "exchange"], ["CompareExchange", "compare_exchange"]]>;

def Air_Extent : Air_Enum<"Extent", "the lanes that a scan takes in", [
  ["All", "all"], ["Inclusive", "inclusive"], ["Exclusive", "exclusive"]]>;

def Air_Scope : Air_Enum<"Scope", "set of threads", [
  ["Simdgroup", "simdgroup"], ["Threadgroup", "threadgroup"],
  ["Device", "device"]]>;

def Air_Direction : Air_Enum<"Direction", "derivative", [
  ["X", "dfdx"], ["Y", "dfdy"], ["Width", "fwidth"]]>;

def Air_Site : Air_Enum<"Site", "where in the pixel to interpolate", [
  ["Centroid", "centroid"], ["Sample", "sample"], ["Offset", "offset"]]>;

def Air_TextureVerb : Air_Enum<"TextureVerb", "texture operation", [
  ["Sample", "sample"], ["Gather", "gather"], ["Read", "read"],
  ["Write", "write"], ["Atomic", "atomic"], ["Size", "size"],
  ["Levels", "levels"], ["Samples", "samples"], ["Lod", "lod"]]>;

class Air_Type<string name, string keyword> : TypeDef<Air_Dialect, name> {
  let mnemonic = keyword;
}

def Air_Pointer : Air_Type<"Pointer", "ptr"> {
  let summary = "byte pointer";
  let description = "A byte position in one address space; 8 bytes in memory.";
  let parameters = (ins EnumParameter<Air_Space>:$space);
  let assemblyFormat = "`<` $space `>`";
}

def Air_Texture : Air_Type<"Texture", "texture"> {
  let summary = "texture handle";
  let description = "A texture, or the first of an array of them.";
  let parameters = (ins EnumParameter<Air_Shape>:$shape,
                        EnumParameter<Air_Texel>:$texel,
                        EnumParameter<Air_Access>:$access);
  let assemblyFormat = "`<` custom<Shape>($shape) `,` $texel `,` $access `>`";
  let extraClassDeclaration = [{
    bool isArray() const;
    bool isCube() const;
    bool isMultisampled() const;
    bool isStorage() const { return getAccess() >= Access::Write; }
    /// How many numbers give the size of a level, without its layers.
    unsigned getRank() const;
  }];
}

def Air_Sampler : Air_Type<"Sampler", "sampler"> {
  let summary = "sampler handle";
  let description = "A sampler, or the first of an array of them.";
}

def Air_Reference : AnyTypeOf<[Air_Pointer, Air_Texture, Air_Sampler]>;
def Air_Scalar : AnyTypeOf<[AnySignlessInteger, F16, BF16, F32]>;
def Air_Vector : FixedVectorOfRankAndType<[1], [Air_Scalar]>;
def Air_Number : AnyTypeOf<[Air_Scalar, Air_Vector], "scalar or vector">;
def Air_Value : AnyTypeOf<[Air_Number, Air_Reference], "number, pointer or handle">;
def Air_Word : AnyTypeOf<[I32, F32]>;

#endif // AIRDIALECT_DIALECT_TD
