// The ops that we add to upstream's SPIR-V dialect.
include "mlir/Dialect/SPIRV/IR/SPIRVBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class ExtraOp<string mnemonic, list<Trait> traits = []>
    : Op<SPIRV_Dialect, "mlir." # mnemonic, traits> {
  let cppNamespace = "::mlir::air";
}

def SPIRV_InstOp : ExtraOp<"inst",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Any instruction inside a function";
  let description = [{
    The operands are the instruction's `<id>` operands and `literals` its other
    words, each in the specification's order. `GL.NMin` names an instruction of
    GLSL.std.450. `OpExtInst` reaches any other `set`, with the instruction's
    number as the literal. Effects follow from the opcode.

    ```mlir
    %texel = spirv.mlir.inst "OpImageSampleExplicitLod"(%sampled, %uv, %lod) with [2]
        : (!sampled, vector<2xf32>, f32) -> vector<4xf32>
    ```
  }];
  let arguments = (ins StrAttr:$opcode, Variadic<AnyType>:$ids,
                       OptionalAttr<DenseI32ArrayAttr>:$literals,
                       OptionalAttr<StrAttr>:$set);
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = [{
    $opcode `(` $ids `)` (`with` $literals^)? (`of` $set^)? attr-dict `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def SPIRV_ExitOp : ExtraOp<"exit", [Terminator]> {
  let summary = "Any instruction that ends a block and has no successor";
  let arguments = (ins StrAttr:$opcode, Variadic<AnyType>:$ids);
  let assemblyFormat = "$opcode (`(` $ids^ `:` type($ids) `)`)? attr-dict";
  let hasVerifier = 1;
}

def SPIRV_GlobalInstOp : ExtraOp<"global",
    [HasParent<"::mlir::spirv::ModuleOp">, Symbol]> {
  let summary = "Any instruction at module level";
  let description = [{
    A constant, a string, an execution mode or debug information. Among its
    `arguments`, a symbol or a type stands for that `<id>`, a number or vector
    for the `<id>` of that constant, and a string or `array<i32>` for those
    literal words. The first argument of `OpExtInst` is the name of its set.

    ```mlir
    spirv.mlir.global @area "OpSpecConstantOp" [array<i32: 132>, @x, @y] : i32
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrAttr:$opcode,
                       ArrayAttr:$arguments, OptionalAttr<TypeAttr>:$type);
  let assemblyFormat = "$sym_name $opcode $arguments attr-dict (`:` $type^)?";
  let hasVerifier = 1;
}

def SPIRV_ValueOfOp : ExtraOp<"valueof", [Pure]> {
  let summary = "The `<id>` of a `spirv.mlir.global` or of a function";
  let arguments = (ins FlatSymbolRefAttr:$symbol);
  let results = (outs AnyType:$result);
  let assemblyFormat = "$symbol attr-dict `:` type($result)";
}

def SPIRV_PackedLoadOp : ExtraOp<"packed_load", [MemoryEffects<[MemRead]>]> {
  let summary = "Reads a vector, given the address of one `lane` of it";
  let description = [{
    MSL's `packed_uintN` needs only the alignment of an element. SPIR-V cannot
    say that of a descriptor, so this op can only be written as MSL.
  }];
  let arguments = (ins SPIRV_AnyPtr:$pointer, DefaultValuedAttr<I32Attr, "0">:$lane);
  let results = (outs SPIRV_Vector:$value);
  let assemblyFormat = "$pointer attr-dict `:` type($pointer) `->` type($value)";
}

def SPIRV_PackedStoreOp : ExtraOp<"packed_store", [MemoryEffects<[MemWrite]>]> {
  let summary = "The counterpart of `spirv.mlir.packed_load`";
  let arguments = (ins SPIRV_AnyPtr:$pointer, SPIRV_Vector:$value,
                       DefaultValuedAttr<I32Attr, "0">:$lane);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

def SPIRV_MetalOp : ExtraOp<"metal", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "A call of Metal's library";
  let description = [{
    In `spelling`, `{0}` stands for the first input, and for what that points to if it is a
    pointer. A `pure` call may move to its use. One that MSL 3.1 brought is `since = 31`.
    This op can only be written as MSL.
  }];
  let arguments = (ins StrAttr:$spelling, Variadic<AnyType>:$inputs, UnitAttr:$pure,
                       OptionalAttr<I32Attr>:$since);
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = [{
    (`pure` $pure^)? $spelling `(` $inputs `)` attr-dict `:` functional-type(operands, results)
  }];
}

def SPIRV_UniformLoadOp : ExtraOp<"uniform_load", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "WGSL's `workgroupUniformLoad`";
  let description = [{
    A load between two barriers, whose result WGSL takes to be the same in all threads. This
    op can only be written as WGSL.
  }];
  let arguments = (ins SPIRV_AnyPtr:$pointer);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$pointer attr-dict `:` type($pointer) `->` type($value)";
}

def SPIRV_OpaqueOp : ExtraOp<"opaque", [AllTypesMatch<["constant", "value"]>]> {
  let summary = "A constant that WGSL must not compute with before the shader runs";
  let description = "This op can only be written as WGSL.";
  let arguments = (ins AnyType:$constant);
  let results = (outs AnyType:$value);
  let assemblyFormat = "$constant attr-dict `:` type($value)";
}

def SPIRV_TypeInfoOp : ExtraOp<"type_info",
    [HasParent<"::mlir::spirv::ModuleOp">]> {
  let summary = "What a type has no room for";
  let description = [{
    The names of a struct and its members, or the `ArrayStride` of a pointer. For MSL,
    `member_spellings` declare the members, with `{0}` for the name: `packed_float3 {0}[2]`.
  }];
  let arguments = (ins TypeAttr:$type, OptionalAttr<StrAttr>:$type_name,
                       OptionalAttr<StrArrayAttr>:$member_names,
                       OptionalAttr<I32Attr>:$stride,
                       OptionalAttr<StrArrayAttr>:$member_spellings);
  let assemblyFormat = "attr-dict $type";
}

def SPIRV_LabelOp : ExtraOp<"label"> {
  let summary = "Numbers its block, for `spirv.mlir.header`";
  let arguments = (ins I32Attr:$number);
  let assemblyFormat = "$number attr-dict";
}

def SPIRV_HeaderOp : ExtraOp<"header"> {
  let summary = "Makes its block the header of a selection or loop";
  let description = [{
    `spirv.mlir.selection` and `spirv.mlir.loop` cannot hold a break from a
    nested construct, so a function that was read from SPIR-V stays a flat
    graph. This op is its `OpSelectionMerge` or, with a continue target, its
    `OpLoopMerge`. It names blocks by label: an edge to them would change what
    dominates what. A label that no block has stands for an unreachable block.
  }];
  let arguments = (ins I32Attr:$merge, OptionalAttr<I32Attr>:$continue_target,
                       DenseI32ArrayAttr:$control);
  let assemblyFormat = [{
    `merge` $merge (`continue` $continue_target^)? `control` $control attr-dict
  }];
}
