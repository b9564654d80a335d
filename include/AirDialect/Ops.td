// The operations of the air dialect.
include "AirDialect/Dialect/Convergence.td"
include "AirDialect/Dialect/Interface.td"
include "AirDialect/Dialect/Sampler.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Air_Op<string mnemonic, list<Trait> traits = []>
    : Op<Air_Dialect, mnemonic, traits>;

defvar HasEffects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;

//===-- Structure ---------------------------------------------------------===//

def Air_EntryOp : Air_Op<"entry", [FunctionOpInterface, IsolatedFromAbove]> {
  let summary = "The function of one stage";
  let description = [{
    Each argument and result has an `air.role`, such as `#air.buffer` or
    `#air.varying`, and may have an `air.declared` and an `air.usage`. Numbers in
    the interface are 32 bits wide, or `i1` for a builtin; the body narrows them.

    `guarantees` says what passes have made true of the body, and `max_iterations`
    is the bound that `--limit-loops` has put on its loops. A fragment function that
    was made around a visible function says which `effect` that is. A kernel that takes
    the slots of a cooperative tensor to lie in a known way has that `tensor_layout`.

    With `raster_order`, the fragments of a pixel access memory in the order of their
    primitives. `intersection_functions` names those that its tables can hold.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
                       TypeAttrOf<FunctionType>:$function_type,
                       Air_Stage:$stage,
                       OptionalAttr<I32Attr>:$max_threads,
                       UnitAttr:$early_fragment_tests,
                       DefaultValuedOptionalAttr<Air_Guarantee,
                                                 "Guarantee::None">:$guarantees,
                       OptionalAttr<I64Attr>:$max_iterations,
                       OptionalAttr<DictArrayAttr>:$arg_attrs,
                       OptionalAttr<DictArrayAttr>:$res_attrs,
                       OptionalAttr<Air_EffectAttr>:$effect,
                       OptionalAttr<Air_TensorLayoutAttr>:$tensor_layout,
                       UnitAttr:$raster_order, OptionalAttr<Air_Mesh>:$mesh,
                       OptionalAttr<Air_Patch>:$patch, OptionalAttr<I32Attr>:$payload_size,
                       OptionalAttr<StrArrayAttr>:$intersection_functions);
  let regions = (region MinSizedRegion<1>:$body);
  let builders = [OpBuilder<(ins "StringRef":$name, "Stage":$stage), [{
    Properties &properties = $_state.getOrAddProperties<Properties>();
    properties.sym_name = $_builder.getStringAttr(name);
    properties.function_type = TypeAttr::get($_builder.getFunctionType({}, {}));
    properties.stage = StageAttr::get($_builder.getContext(), stage);
    $_state.addRegion();
  }]>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    bool has(Guarantee guarantee) { return bitEnumContainsAll(getGuarantees(), guarantee); }
    void add(Guarantee guarantee) { setGuarantees(getGuarantees() | guarantee); }
    bool isLimitedTo(uint64_t iterations) {
      return getMaxIterations() && *getMaxIterations() <= iterations;
    }
    Region *getCallableRegion() { return &getBody(); }
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
}

def Air_ReturnOp : Air_Op<"return", [Pure, ReturnLike, Terminator, HasParent<"EntryOp">]> {
  let summary = "Ends the thread with the stage's outputs, unless `air.output` gives those";
  let arguments = (ins Variadic<Air_Number>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
  let hasVerifier = 1;
}

def Air_FunctionOp : Air_Op<"function", [Pure, HasParent<"EntryOp">]> {
  let summary = "A function that an entry calls";
  let description = [{
    It stands in the first block of its entry, and may use every value before it: the
    entry's resources, constants and variables, and the functions that it calls. So
    there is no recursion. Its last block, and no other, ends in `air.yield`.

    Its local variables are the entry's too. They keep their place from call to call.
    With `no_inline`, the driver is asked to leave it a function too.
  }];
  let arguments = (ins StrAttr:$function_name, UnitAttr:$no_inline);
  let results = (outs Air_Callee:$result);
  let regions = (region MinSizedRegion<1>:$body);
  let assemblyFormat = "$function_name (`no_inline` $no_inline^)? $body attr-dict";
  let extraClassDeclaration = [{
    YieldOp getYield();
    SmallVector<CallOp> getCalls();
  }];
  let hasRegionVerifier = 1;
}

def Air_CallOp : Air_Op<"call", [Air_Convergent,
    MemoryEffects<[MemRead<Air_ActiveThreads>, MemWrite<Air_ActiveThreads>, MemRead, MemWrite]>]> {
  let summary = "Runs a function with the threads that are here; they meet again after it";
  let description = [{
    Its effects are all that a function may have. `removeDeadCode` looks at the body.
  }];
  let arguments = (ins Air_Callee:$callee, Variadic<Air_Value>:$arguments);
  let results = (outs Variadic<Air_Value>:$results);
  let assemblyFormat = [{
    $callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)
  }];
  let extraClassDeclaration = "FunctionOp getFunction();";
}

def Air_IfOp : Air_Op<"if", [RecursiveMemoryEffects, NoRegionArguments,
    DeclareOpInterfaceMethods<RegionBranchOpInterface,
                              ["getEntrySuccessorRegions", "getRegionInvocationBounds"]>]> {
  let summary = "Runs one of two regions; threads meet again after it";
  let arguments = (ins I1:$condition);
  let results = (outs Variadic<Air_Carried>:$results);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition (`->` type($results)^)? $thenRegion `else` $elseRegion attr-dict
  }];
  let hasCanonicalizeMethod = 1;
  let hasRegionVerifier = 1;
}

def Air_YieldOp : Air_Op<"yield", [Pure, ReturnLike, Terminator,
    ParentOneOf<["IfOp", "FunctionOp"]>]> {
  let summary = "Gives the results of an `air.if` or an `air.function`";
  let arguments = (ins Variadic<Air_Carried>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Air_LoopOp : Air_Op<"loop", [RecursiveMemoryEffects,
    DeclareOpInterfaceMethods<RegionBranchOpInterface, ["getEntrySuccessorOperands"]>]> {
  let summary = "Runs its body at least once; threads meet again after it";
  let description = [{
    The values of `air.repeat` are the body's next arguments while its condition
    holds, and then the loop's results. A loop that `retries` only repeats a
    compare-and-swap which another thread spoiled.

    As in Metal's C++, a loop without effects is taken to end: it is dead if its
    results are unused.

    The condition of a `counted` loop compares one of those values with a bound, and
    holds of the initial value too. So it can be tested before the body.
  }];
  let arguments = (ins Variadic<Air_Carried>:$initial, UnitAttr:$retries, UnitAttr:$counted);
  let results = (outs Variadic<Air_Carried>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    `(` $initial `)` `:` functional-type($initial, $results) $body attr-dict
  }];
  let extraClassDeclaration = "RepeatOp getRepeat();";
  let hasCanonicalizeMethod = 1;
  let hasRegionVerifier = 1;
}

def Air_RepeatOp : Air_Op<"repeat", [Pure, Terminator, HasParent<"LoopOp">,
    DeclareOpInterfaceMethods<RegionBranchTerminatorOpInterface, ["getSuccessorRegions"]>]> {
  let summary = "Ends an iteration of an `air.loop`";
  let arguments = (ins I1:$condition, Variadic<Air_Carried>:$values);
  let assemblyFormat = "$condition attr-dict (`with` $values^ `:` type($values))?";
}

//===-- Values ------------------------------------------------------------===//

def Air_UndefOp : Air_Op<"undef", [Pure]> {
  let summary = "A value that no thread uses";
  let results = (outs Air_Carried:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Air_ComposeOp : Air_Op<"compose", [Pure, TypesMatchWith<
    "one operand per lane", "result", "lanes",
    "SmallVector<Type>(cast<VectorType>($_self).getNumElements(), "
    "cast<VectorType>($_self).getElementType())", "llvm::equal">]> {
  let summary = "Makes a vector of its lanes";
  let arguments = (ins Variadic<Air_Scalar>:$lanes);
  let results = (outs Air_Vector:$result);
  let assemblyFormat = "$lanes attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Air_ExtractOp : Air_Op<"extract", [Pure, TypesMatchWith<
    "the result is a lane", "vector", "result",
    "cast<VectorType>($_self).getElementType()">]> {
  let summary = "Gives one lane of a vector";
  let arguments = (ins Air_Vector:$vector, I32Attr:$lane);
  let results = (outs Air_Scalar:$result);
  let assemblyFormat = "$vector `[` $lane `]` attr-dict `:` type($vector)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Air_MathOp : Air_Op<"math", [Pure]> {
  let summary = "A function of Metal's standard library";
  let description = [{
    A function that is `fast` may be the device's own
    instruction, with that instruction's precision and domain.
  }];
  let arguments = (ins Air_MathFunction:$function, Variadic<Air_Number>:$inputs,
                       UnitAttr:$fast);
  let results = (outs Air_Number:$result);
  let assemblyFormat = [{
    (`fast` $fast^)? $function `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
}

def Air_MetalCallOp : Air_Op<"metal_call", [HasEffects,
    DeclareOpInterfaceMethods<Air_ConditionallyConvergent>]> {
  let summary = "A function of Metal's library that MSL calls as it is";
  let description = [{
    In `spelling`, `{0}` stands for the first input. A call that `exchanges` takes values
    from the other lanes of the SIMD-group. Only the Metal target has this op.
  }];
  let arguments = (ins StrAttr:$spelling, Variadic<Air_Number>:$inputs, UnitAttr:$exchanges);
  let results = (outs Air_Number:$result);
  let assemblyFormat = [{
    $spelling `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)
  }];
}

def Air_BuiltinOp : Air_Op<"builtin", [Pure]> {
  let summary = "Reads a builtin input that need not be an argument";
  let arguments = (ins Air_Builtin:$builtin);
  let results = (outs Air_Number:$result);
  let assemblyFormat = "$builtin attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Air_FunctionConstantOp : Air_Op<"function_constant", [Pure]> {
  let summary = "A function constant that stays open, or whether it is `defined`";
  let arguments = (ins I32Attr:$index, StrAttr:$constant_name, StrAttr:$type_name,
                       UnitAttr:$required, UnitAttr:$defined);
  let results = (outs Air_Number:$result);
  let assemblyFormat = [{
    (`defined` $defined^)? $index $constant_name attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
}

//===-- Pointers and handles ----------------------------------------------===//

def Air_NullOp : Air_Op<"null", [Pure]> {
  let summary = "The null pointer or handle";
  let results = (outs Air_Reference:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Air_VariableOp : Air_Op<"variable"> {
  let summary = "Thread, threadgroup or constant memory";
  let description = [{
    It has `size` bytes, or that many for each thread of the group if it is
    `per_thread`. `data` is the content of a constant. The `payload` is the threadgroup
    memory that an object function hands to its meshes.
  }];
  let arguments = (ins I32Attr:$size, UnitAttr:$per_thread,
                       OptionalAttr<DenseI8ArrayAttr>:$data, UnitAttr:$payload);
  let results = (outs Res<Air_Pointer, "", [MemAlloc]>:$result);
  let assemblyFormat = "$size attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Air_AddressZeroOp : Air_Op<"address_zero", [Pure]> {
  let summary = "The pointer whose offsets are device addresses";
  let results = (outs Air_Pointer:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Air_ElementOp : Air_Op<"element", [Pure, AllTypesMatch<["buffer", "result"]>]> {
  let summary = "A number inside the type that the source declares for a buffer";
  let description = [{
    Each index picks an element of an array, a member of a struct or a lane of a vector.
    The result is a root with one word, which is that number.
  }];
  let arguments = (ins Air_Pointer:$buffer, Variadic<AnySignlessInteger>:$indices);
  let results = (outs Air_Pointer:$result);
  let assemblyFormat = [{
    $buffer `[` ($indices^ `:` type($indices))? `]` attr-dict `:` qualified(type($result))
  }];
}

def Air_SamplerOp : Air_Op<"sampler", [Pure]> {
  let summary = "A constexpr sampler";
  let description = "Its state may also be written as the two words that AIR has for it.";
  let arguments = (ins Air_SamplerState:$state);
  let results = (outs Air_Sampler:$result);
  let assemblyFormat = "custom<SamplerState>($state) attr-dict";
}

def Air_OffsetOp : Air_Op<"offset", [Pure, AllTypesMatch<["base", "result"]>]> {
  let summary = "Moves a pointer by bytes, or a handle within its array";
  let description = [{
    It moves by `index * stride`; the index is signed. With `count`, it picks one of
    that many elements of an array.
  }];
  let arguments = (ins Air_Reference:$base, AnySignlessInteger:$index, I64Attr:$stride,
                       OptionalAttr<I32Attr>:$count);
  let results = (outs Air_Reference:$result);
  let assemblyFormat = [{
    $base `[` $index `*` $stride `]` attr-dict `:` type($base) `,` type($index)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Air_SpaceCastOp : Air_Op<"space_cast", [Pure]> {
  let summary = "The same place, as a pointer of another address space";
  let description = "A `thread` pointer is generic: it may point into any memory.";
  let arguments = (ins Air_Pointer:$input);
  let results = (outs Air_Pointer:$result);
  let assemblyFormat = [{
    $input attr-dict `:` qualified(type($input)) `to` qualified(type($result))
  }];
  let hasFolder = 1;
}

def Air_CompareOp : Air_Op<"compare", [Pure, SameTypeOperands]> {
  let summary = "Compares two pointers or handles";
  let arguments = (ins Arith_CmpIPredicateAttr:$predicate, Air_Reference:$lhs,
                       Air_Reference:$rhs);
  let results = (outs I1:$result);
  let assemblyFormat = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def Air_ToIntegerOp : Air_Op<"to_integer", [Pure]> {
  let summary = "The 8 bytes of a pointer or handle";
  let arguments = (ins Air_Reference:$input);
  let results = (outs I64:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Air_FromIntegerOp : Air_Op<"from_integer", [Pure]> {
  let summary = "The pointer or handle that 8 bytes stand for";
  let arguments = (ins I64:$input);
  let results = (outs Air_Reference:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Air_InBoundsOp : Air_Op<"in_bounds", [Pure]> {
  let summary = "Whether `size` bytes at a pointer lie inside its object";
  let description = [{
    Where a misplaced access could be rounded out of its object or fault, the pointer
    must also be a multiple of `align`. An `atomic` one is never split into smaller words.
  }];
  let arguments = (ins Air_Pointer:$pointer, I32Attr:$size,
                       DefaultValuedOptionalAttr<I32Attr, "1">:$align, UnitAttr:$atomic);
  let results = (outs I1:$result);
  let assemblyFormat = "$pointer `,` $size attr-dict `:` qualified(type($pointer))";
  let hasVerifier = 1;
}

def Air_LengthOp : Air_Op<"length", [Pure]> {
  let summary = "The bytes of a threadgroup buffer that the host sizes";
  let arguments = (ins Air_Pointer:$root);
  let results = (outs I32:$result);
  let assemblyFormat = "$root attr-dict `:` qualified(type($root))";
  let hasVerifier = 1;
}

def Air_AddressOp : Air_Op<"address", [Pure]> {
  let summary = "The address of a buffer argument, on a target that has pointers";
  let arguments = (ins Air_Pointer:$root);
  let results = (outs I64:$result);
  let assemblyFormat = "$root attr-dict `:` qualified(type($root))";
  let hasVerifier = 1;
}

//===-- Memory ------------------------------------------------------------===//

def Air_LoadOp : Air_Op<"load", [HasEffects]> {
  let summary = "Reads a value of any type at a byte position";
  let description = [{
    With a `word` index the pointer is a root, seen as an array of the result's
    type. The index into `air.address_zero` is an address. With `is_bool`, the byte is 0 or 1.
  }];
  let arguments = (ins Air_Pointer:$pointer, Optional<AnySignlessInteger>:$word,
                       I32Attr:$align, UnitAttr:$is_volatile, UnitAttr:$coherent,
                       UnitAttr:$is_bool);
  let results = (outs Air_Value:$result);
  let assemblyFormat = [{
    $pointer (`[` $word^ `:` type($word) `]`)? `align` $align attr-dict
    `:` qualified(type($pointer)) `,` type($result)
  }];
  let hasVerifier = 1;
}

def Air_StoreOp : Air_Op<"store"> {
  let summary = "Writes a value of any type at a byte position";
  let description = "A `word` index is as in `air.load`.";
  let arguments = (ins Arg<Air_Pointer, "", [MemWrite]>:$pointer,
                       Optional<AnySignlessInteger>:$word, Air_Value:$value,
                       I32Attr:$align, UnitAttr:$is_volatile, UnitAttr:$coherent);
  let assemblyFormat = [{
    $value `,` $pointer (`[` $word^ `:` type($word) `]`)? `align` $align attr-dict
    `:` qualified(type($pointer)) `,` type($value)
  }];
  let hasVerifier = 1;
}

def Air_AtomicOp : Air_Op<"atomic", [AttrSizedOperandSegments]> {
  let summary = "A relaxed atomic operation, which gives the old value";
  let description = [{
    `load` takes no input, `compare_exchange` the new value and then the expected
    one, and the others one. The result of `store` means nothing. A `word` index
    is as in `air.load`.
  }];
  let arguments = (ins Air_Combine:$kind, Arg<Air_Pointer, "", [MemRead, MemWrite]>:$pointer,
                       Optional<AnySignlessInteger>:$word, Variadic<Air_Scalar>:$inputs);
  let results = (outs AnyTypeOf<[I8, I16, I32, I64, F32]>:$result);
  let assemblyFormat = [{
    $kind $pointer (`[` $word^ `:` type($word) `]`)? `(` $inputs `)` attr-dict
    `:` qualified(type($pointer)) `,` functional-type($inputs, $result)
  }];
  let hasVerifier = 1;
}

def Air_BarrierOp : Air_Op<"barrier", [Air_Convergent,
    MemoryEffects<[MemRead<Air_ActiveThreads>, MemRead, MemWrite]>]> {
  let summary = "Waits for the threads that reach it together";
  let description = "It orders threadgroup memory, and the others that `flags` name.";
  let arguments = (ins Air_Scope:$scope, Air_Memories:$flags);
  let assemblyFormat = "$scope `flags` custom<Memories>($flags) attr-dict";
}

def Air_FenceOp : Air_Op<"fence", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders the accesses of the memories that `flags` name";
  let arguments = (ins Air_Scope:$scope, Air_Memories:$flags);
  let assemblyFormat = "$scope `flags` custom<Memories>($flags) attr-dict";
}

//===-- SIMD-groups -------------------------------------------------------===//

def Air_ShuffleOp : Air_Op<"shuffle", [Air_Exchange]> {
  let summary = "Reads a value from other lanes of the SIMD-group";
  let description = [{
    There is one result for each lane, which is below 32. A lane that is not active
    gives zero; `all_active` promises that there is none. With `quad`, lanes count from
    the first of a fragment's quad, helpers take part, and an inactive lane gives anything.
  }];
  let arguments = (ins Air_Word:$value, Variadic<I32>:$lanes, UnitAttr:$all_active,
                       UnitAttr:$quad);
  let results = (outs Variadic<Air_Word>:$results);
  let assemblyFormat = "$value `from` $lanes attr-dict `:` type($value) `->` type($results)";
  let hasVerifier = 1;
}

def Air_ScanOp : Air_Op<"scan", [Air_Exchange, SameOperandsAndResultType]> {
  let summary = "Combines the values of the active lanes: all, or those up to this one";
  let arguments = (ins Air_Combine:$kind, Air_Extent:$extent, Air_Word:$value);
  let results = (outs Air_Word:$result);
  let assemblyFormat = "$kind $extent $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Air_BallotOp : Air_Op<"ballot", [Air_Exchange]> {
  let summary = "One bit for each active lane whose operand is true";
  let description = [{
    With `quad`, only the bits of this lane's quad are used, so any subgroup size will do.
  }];
  let arguments = (ins I1:$value, UnitAttr:$quad);
  let results = (outs I32:$result);
  let assemblyFormat = "$value attr-dict";
}

//===-- Matrices ----------------------------------------------------------===//

defvar Air_Cells = FixedVectorOfLengthAndType<[2, 8], [F16, BF16, F32]>;

def Air_MatrixMultiplyOp : Air_Op<"matrix_multiply", [Air_Exchange]> {
  let summary = "`a * b + c` on square matrices that lie across the lanes as on Apple's GPUs";
  let description = [{
    Of an 8x8 matrix a lane holds two neighbouring cells. Of a 16x16 one it holds four
    neighbours, or with `split` two pairs that are eight columns apart, and then the
    same eight rows down. `Lanes.h` says which.
  }];
  let arguments = (ins Air_Cells:$a, Air_Cells:$b, Air_Cells:$c, UnitAttr:$transpose_a,
                       UnitAttr:$transpose_b, UnitAttr:$split);
  let results = (outs Air_Cells:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, $result)";
  let hasVerifier = 1;
}

def Air_TileZeroOp : Air_Op<"tile_zero", [Pure]> {
  let summary = "A tile of zeros";
  let results = (outs Air_Tile:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Air_TileMultiplyOp : Air_Op<"tile_multiply", [Air_Exchange, AllTypesMatch<["c", "result"]>]> {
  let summary = "`a * b + c` on tiles";
  let arguments = (ins Air_Tile:$a, Air_Tile:$b, Air_Tile:$c);
  let results = (outs Air_Tile:$result);
  let assemblyFormat = [{
    operands attr-dict `:` qualified(type($a)) `,` qualified(type($b)) `,` qualified(type($c))
  }];
  let hasVerifier = 1;
}

def Air_TilePackOp : Air_Op<"tile_pack", [Air_Exchange]> {
  let summary = "Makes tiles of matrices that lie across the lanes";
  let description = [{
    Both cover one area that is `columns` wide, row after row. The matrices are as
    `air.matrix_multiply` takes them; with `transposed`, the lanes hold the transposition of each.
  }];
  let arguments = (ins Variadic<Air_Cells>:$matrices, I32Attr:$columns, UnitAttr:$transposed,
                       UnitAttr:$split);
  let results = (outs Variadic<Air_Tile>:$tiles);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Air_TileUnpackOp : Air_Op<"tile_unpack", [Air_Exchange]> {
  let summary = "The inverse of `air.tile_pack`";
  let arguments = (ins Variadic<Air_Tile>:$tiles, I32Attr:$columns, UnitAttr:$transposed,
                       UnitAttr:$split);
  let results = (outs Variadic<Air_Cells>:$matrices);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Air_TileLoadOp : Air_Op<"tile_load", [Air_Convergent,
    MemoryEffects<[MemRead<Air_ActiveThreads>, MemRead]>]> {
  let summary = "Reads a tile from threadgroup memory";
  let description = [{
    Its rows, or with `transposed` its columns, are `stride` bytes apart. The pointer is the
    same in all lanes, and it and the stride are multiples of 16. A `word` index is as in
    `air.load`, into words of `word_type`.
  }];
  let arguments = (ins Air_Pointer:$pointer, Optional<I32>:$word, I32Attr:$stride,
                       UnitAttr:$transposed, OptionalAttr<TypeAttr>:$word_type);
  let results = (outs Air_Tile:$result);
  let assemblyFormat = [{
    $pointer (`[` $word^ `]`)? `stride` $stride attr-dict
    `:` qualified(type($pointer)) `,` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Air_TileStoreOp : Air_Op<"tile_store", [Air_Convergent,
    MemoryEffects<[MemRead<Air_ActiveThreads>, MemWrite]>]> {
  let summary = "Writes a tile as `air.tile_load` reads it";
  let arguments = (ins Air_Pointer:$pointer, Optional<I32>:$word, Air_Tile:$value,
                       I32Attr:$stride, UnitAttr:$transposed,
                       OptionalAttr<TypeAttr>:$word_type);
  let assemblyFormat = [{
    $value `,` $pointer (`[` $word^ `]`)? `stride` $stride attr-dict
    `:` qualified(type($pointer)) `,` qualified(type($value))
  }];
  let hasVerifier = 1;
}

//===-- Graphics ----------------------------------------------------------===//

def Air_TextureOp : Air_Op<"texture", [HasEffects, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<Air_ConditionallyConvergent>]> {
  let summary = "Samples, reads, writes or measures a texture";
  let description = [{
    Texels are four 32-bit lanes; a comparison's and an atomic's are one. The
    `layer` of a cube that is read or written counts faces. `level` is the sample
    of a multisampled texture. `size` gives the sizes and then the layers, and
    `lod` the clamped and the unclamped level. With `normalized`, `--lower-textures`
    has already adapted the operands to the sampler. With `presence`, all that matters of a size
    is whether it is zero, as that of a null texture is.
  }];
  let arguments = (ins Air_TextureVerb:$verb, Air_Texture:$texture,
                       Optional<Air_Sampler>:$sampler, Optional<Air_Number>:$coordinate,
                       Optional<I32>:$layer, Optional<F32>:$reference,
                       Optional<Air_Number>:$offset, Optional<F32>:$bias,
                       Optional<Air_Word>:$level, Optional<F32>:$min_level,
                       Variadic<Air_Number>:$gradients, Variadic<Air_Number>:$inputs,
                       OptionalAttr<I32Attr>:$component, OptionalAttr<Air_Combine>:$kind,
                       UnitAttr:$normalized, UnitAttr:$presence);
  let results = (outs Optional<Air_Number>:$result);
  let assemblyFormat = [{
    $verb ($kind^)? $texture oilist(
        `with` $sampler | `at` $coordinate | `layer` $layer | `reference` $reference
      | `offset` $offset | `bias` $bias | `level` $level | `min_level` $min_level
      | `gradients` `(` $gradients `)` | `inputs` `(` $inputs `)`)
    attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Air_DerivativeOp : Air_Op<"derivative", [Air_Exchange, SameOperandsAndResultType]> {
  let summary = "The difference of a value across the quad";
  let arguments = (ins Air_Direction:$direction, Air_Number:$value);
  let results = (outs Air_Number:$result);
  let assemblyFormat = "$direction $value attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Air_InterpolateOp : Air_Op<"interpolate", [Pure, AllTypesMatch<["varying", "result"]>]> {
  let summary = "Evaluates a varying argument away from the pixel's centre";
  let description = "`where` is a sample's number, or an offset from the centre.";
  let arguments = (ins Air_Site:$site, Air_Number:$varying, Optional<Air_Number>:$where);
  let results = (outs Air_Number:$result);
  let assemblyFormat = [{
    $varying `at` $site ($where^ `:` type($where))? attr-dict `->` type($varying)
  }];
  let hasVerifier = 1;
}

def Air_DiscardOp : Air_Op<"discard", [MemoryEffects<[MemWrite<Air_ActiveThreads>, MemWrite]>]> {
  let summary = "Drops the fragment; the thread runs on without side effects";
  let assemblyFormat = "attr-dict";
}

def Air_InterlockOp : Air_Op<"interlock", [MemoryEffects<[MemRead, MemWrite]>,
    HasParent<"EntryOp">]> {
  let summary = "Begins or `ends` what the fragments of a pixel run in order";
  let arguments = (ins UnitAttr:$ends);
  let assemblyFormat = "(`ends` $ends^)? attr-dict";
}

//===-- Patches, meshes and rays ------------------------------------------===//

def Air_InputOp : Air_Op<"input", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "The value that an argument has at one control point or vertex";
  let arguments = (ins Air_Number:$input, I32:$index);
  let results = (outs Air_Number:$result);
  let assemblyFormat = "$input `[` $index `]` attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def Air_OutputOp : Air_Op<"output", [MemoryEffects<[MemWrite]>]> {
  let summary = "Sets a result of a stage whose threads share their results";
  let description = [{
    `index` picks the vertex, primitive or control point. With `by_lane` it counts the
    lanes of them all, and the value may have any number of lanes.
  }];
  let arguments = (ins I32Attr:$number, Optional<I32>:$index, Air_Number:$value,
                       UnitAttr:$by_lane);
  let assemblyFormat = "$value `to` $number (`[` $index^ `]`)? attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Air_RayQueryOp : Air_Op<"ray_query", [HasEffects]> {
  let summary = "A step of one of the thread's ray queries, as Vulkan has them";
  let description = [{
    `start` takes a structure's address as two words, the flags, the mask, the origin, the
    least distance, the direction and the greatest distance. `generate` takes a distance.
    A transform gives the `column` of that number. The verbs from `kind` on ask about the
    candidate, or about the hit that is `committed`.
  }];
  let arguments = (ins I32Attr:$query, Air_RayVerb:$verb, UnitAttr:$committed,
                       Variadic<Air_Number>:$inputs, OptionalAttr<I32Attr>:$column);
  let results = (outs Optional<Air_Number>:$result);
  let assemblyFormat = [{
    $query (`committed` $committed^)? $verb `(` $inputs `)` attr-dict
    `:` functional-type($inputs, results)
  }];
  let hasVerifier = 1;
}
