// The air dialect and its types.
#ifndef AIRDIALECT_DIALECT_TD
#define AIRDIALECT_DIALECT_TD

include "AirDialect/Enums.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Air_Dialect : Dialect {
  let name = "air";
  let cppNamespace = "::mlir::air";
  let summary = "What a Metal shader means";
  let description = [{
    One `air.entry` holds a shader, with the functions that it calls. Arithmetic is the
    `arith` dialect's and branches are the `cf` dialect's. Memory has no types:
    a pointer is an address space and a byte position.

    The options of a compilation are the `air.options` attribute of the builtin
    module, so that printed IR continues to the same result.
  }];
  let dependentDialects = ["arith::ArithDialect", "cf::ControlFlowDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = "void registerAttributes();";
}

class Air_Type<string name, string keyword> : TypeDef<Air_Dialect, name> {
  let mnemonic = keyword;
}

class Air_Attr<string name, string keyword> : AttrDef<Air_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

// Parameters that the text leaves out while they say nothing.
def Air_Flag : DefaultValuedParameter<"bool", "false">;
def Air_Text : StringRefParameter<"", [{""}]>;
class Air_Optional<string type> : OptionalParameter<"std::optional<" # type # ">">;
class Air_List<string type> : OptionalArrayRefParameter<type> {
  let parser = "parseList<" # type # ">($_parser)";
  let printer = "printList($_printer, $_self)";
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

def Air_Callee : Air_Type<"Callee", "function"> {
  let summary = "function";
  let description = "Names an `air.function` to its calls, and has no other use.";
}

def Air_Tile : Air_Type<"Tile", "tile"> {
  let summary = "cooperative matrix";
  let description = [{
    A matrix that a subgroup of the device holds together. Which lane has which cell is
    unknown, so cells get in and out only through memory.
  }];
  let parameters = (ins "unsigned":$rows, "unsigned":$columns, "Type":$element,
                        EnumParameter<Air_TileUse>:$use);
  let assemblyFormat = "`<` $rows `,` $columns `,` $element `,` $use `>`";
  let genVerifyDecl = 1;
}

def Air_Reference : AnyTypeOf<[Air_Pointer, Air_Texture, Air_Sampler]>;
def Air_Scalar : AnyTypeOf<[AnySignlessInteger, F16, BF16, F32]>;
def Air_Vector : FixedVectorOfRankAndType<[1], [Air_Scalar]>;
def Air_Number : AnyTypeOf<[Air_Scalar, Air_Vector], "scalar or vector">;
def Air_Value : AnyTypeOf<[Air_Number, Air_Reference], "number, pointer or handle">;
def Air_Carried : AnyTypeOf<[Air_Value, Air_Tile], "number, pointer, handle or tile">;
def Air_Word : AnyTypeOf<[I32, F32]>;

#endif // AIRDIALECT_DIALECT_TD
