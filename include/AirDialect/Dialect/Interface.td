// What an entry's arguments and results are to the host and to other stages.
#ifndef AIRDIALECT_DIALECT_INTERFACE_TD
#define AIRDIALECT_DIALECT_INTERFACE_TD

include "AirDialect/Dialect.td"
include "AirDialect/OptionEnums.td"

def Air_EffectAttr : EnumAttr<Air_Dialect, Air_Effect, "effect"> {
  let assemblyFormat = "`<` $value `>`";
}

def Air_TensorLayoutAttr : EnumAttr<Air_Dialect, Air_TensorLayout, "tensor_layout"> {
  let assemblyFormat = "`<` $value `>`";
}

def Air_Mesh : Air_Attr<"Mesh", "mesh"> {
  let summary = "What one threadgroup of a mesh function may give";
  let parameters = (ins "Topology":$topology, "unsigned":$max_vertices,
                        "unsigned":$max_primitives);
}

def Air_Patch : Air_Attr<"Patch", "patch"> {
  let summary = "What a post-tessellation function is run on";
  let parameters = (ins "PatchDomain":$domain, Air_Optional<"unsigned">:$control_points);
}

//===-- air.declared ------------------------------------------------------===//

def Air_Gate : Air_Attr<"Gate", "gate"> {
  let summary = "The open function constants on which an argument's existence depends";
  let description = [{
    For the Metal target it has a `condition` in MSL, in which `{0}` stands for the first
    `#air.function_constant` that it `reads`.
  }];
  let parameters = (ins Air_Text:$name, Air_List<"StringAttr">:$constants,
                        Air_Text:$condition, Air_List<"Attribute">:$reads);
}

def Air_Declared : Air_Attr<"Declared", "declared"> {
  let summary = "How the source declares an argument or result";
  let description = "One that is `absent` was gated off by a function constant.";
  let parameters = (ins Air_Text:$name, Air_Text:$type_name,
                        OptionalParameter<"GateAttr">:$gate, Air_Flag:$absent);
  let builders = [AttrBuilder<(ins "StringRef":$name, CArg<"StringRef", "{}">:$typeName),
                              "return get($_ctxt, name, typeName, GateAttr(), false);">];
}

//===-- air.role ----------------------------------------------------------===//

def Air_Strides : Air_Attr<"Strides", "strides"> {
  let summary = "How SPIR-V lays out a member that is an array or a matrix";
  let parameters = (ins Air_Optional<"unsigned">:$array, Air_Optional<"unsigned">:$matrix,
                        Air_Flag:$row_major);
}

def Air_Member : Air_Attr<"Member", "member"> {
  let summary = "A member of a struct in a buffer";
  let description = [{
    With `count` it is an array of elements of `size` bytes. The members of an argument
    buffer have an `id` and, unless they are structs, a `kind`. Only one that
    describes SPIR-V has `strides`, or is an `empty_struct`.
  }];
  let parameters = (ins Air_Text:$name, Air_Text:$type_name, "int64_t":$offset,
                        "int64_t":$size, Air_Optional<"int64_t">:$count,
                        Air_Optional<"int64_t">:$id, Air_Optional<"MemberKind">:$kind,
                        OptionalParameter<"TextureType">:$texture,
                        Air_List<"MemberAttr">:$members,
                        OptionalParameter<"StridesAttr">:$strides, Air_Flag:$empty_struct);
  let builders = [
    AttrBuilder<(ins "StringRef":$name, "StringRef":$typeName, "int64_t":$offset,
                     "int64_t":$size, CArg<"std::optional<int64_t>", "{}">:$count,
                     CArg<"std::optional<int64_t>", "{}">:$id,
                     CArg<"std::optional<MemberKind>", "{}">:$kind,
                     CArg<"TextureType", "{}">:$texture,
                     CArg<"ArrayRef<MemberAttr>", "{}">:$members), [{
      return get($_ctxt, name, typeName, offset, size, count, id, kind, texture, members,
                 StridesAttr(), false);
    }]>];
  let genVerifyDecl = 1;
}

def Air_Layout : Air_Attr<"Layout", "layout"> {
  let summary = "What the source says of a buffer's content";
  let description = "Only a reference has a `size`; a pointer has that of its type.";
  let parameters = (ins Air_Optional<"int64_t">:$size, Air_Optional<"int64_t">:$type_size,
                        Air_Optional<"int64_t">:$type_align,
                        Air_List<"MemberAttr">:$members);
  let builders = [AttrBuilder<(ins), "return get($_ctxt, {}, {}, {}, {});">];
  let extraClassDeclaration = [{
    LayoutAttr withSize(std::optional<int64_t> size) const {
      return get(getContext(), size, getTypeSize(), getTypeAlign(), getMembers());
    }
  }];
}

def Air_LayoutParameter : DefaultValuedParameter<"LayoutAttr", "LayoutAttr::get($_ctxt)">;

def Air_Buffer : Air_Attr<"Buffer", "buffer"> {
  let summary = "Role: a buffer in device or constant memory";
  let description = "With `no_alias`, the source promises that no other pointer leads into it.";
  let parameters = (ins "unsigned":$slot,
                        DefaultValuedParameter<"Access", "Access::ReadWrite">:$access,
                        Air_LayoutParameter:$layout, Air_Flag:$no_alias);
  let genVerifyDecl = 1;
}

def Air_ThreadgroupBuffer : Air_Attr<"ThreadgroupBuffer", "threadgroup_buffer"> {
  let summary = "Role: threadgroup memory whose length the host gives";
  let parameters = (ins "unsigned":$slot, Air_LayoutParameter:$layout);
}

def Air_TableRole : Air_Attr<"TableRole", "table"> {
  let summary = "Role: a buffer in which the host describes the others";
  let parameters = (ins EnumParameter<Air_Table>:$table);
  let assemblyFormat = "`<` $table `>`";
}

def Air_ConstantDataRole : Air_Attr<"ConstantDataRole", "constant_data"> {
  let summary = "Role: a buffer that the host fills with these bytes";
  let parameters = (ins "DenseI8ArrayAttr":$bytes);
  let assemblyFormat = "`<` $bytes `>`";
}

def Air_Embedded : Air_Attr<"Embedded", "embedded"> {
  let summary = "Where a handle lay in an argument buffer";
  let parameters = (ins "unsigned":$buffer, "int64_t":$offset, "int64_t":$id);
}

def Air_Handle : Air_Attr<"Handle", "handle"> {
  let summary = "Role: a texture or sampler, as its type says";
  let description = [{
    With `count` it is an array. With `levels`, each texture takes that many elements
    of the array, one for each mip level.
  }];
  let parameters = (ins "unsigned":$slot, Air_Optional<"unsigned">:$count,
                        Air_Optional<"unsigned">:$levels,
                        OptionalParameter<"EmbeddedAttr">:$embedded);
  let genVerifyDecl = 1;
}

def Air_Heap : Air_Attr<"Heap", "heap"> {
  let summary = "Role: all the textures or samplers of one type that buffers can name";
  let assemblyFormat = ?;
}

def Air_VertexAttribute : Air_Attr<"VertexAttribute", "attribute"> {
  let summary = "Role: a vertex attribute";
  let parameters = (ins "unsigned":$location);
}

def Air_Varying : Air_Attr<"Varying", "varying"> {
  let summary = "Role: a value that passes from vertices to fragments";
  let description = [{
    The stages link by `key`, and `location` is the one that the library gives that key.
    A mesh may give one `per_primitive`.
  }];
  let parameters = (ins Air_Text:$key, Air_Optional<"Interpolation">:$interpolation,
                        Air_Optional<"unsigned">:$location, Air_Flag:$per_primitive);
  let builders = [
    AttrBuilder<(ins "StringRef":$key, "std::optional<Interpolation>":$interpolation,
                     "std::optional<unsigned>":$location),
                "return get($_ctxt, key, interpolation, location, false);">];
  let extraClassDeclaration = [{
    bool isPerSample() const {
      return getInterpolation() == Interpolation::SamplePerspective ||
             getInterpolation() == Interpolation::SampleNoPerspective;
    }
  }];
}

def Air_PatchValue : Air_Attr<"PatchValue", "patch_value"> {
  let summary = "Role: what passes between the stages of a patch, once or `per_point`";
  let parameters = (ins "unsigned":$location, Air_Flag:$per_point);
}

def Air_Color : Air_Attr<"Color", "color"> {
  let summary = "Role: a render target; `index` 1 is the second source of blending";
  let parameters = (ins "unsigned":$location, DefaultValuedParameter<"unsigned", "0">:$index);
}

def Air_ColorInput : Air_Attr<"ColorInput", "color_input"> {
  let summary = "Role: what a render target holds already";
  let description = "With the type of a texture it is the whole target, as a storage image.";
  let parameters = (ins "unsigned":$slot);
}

def Air_BuiltinRole : Air_Attr<"BuiltinRole", "builtin"> {
  let summary = "Role: a builtin input or output";
  let parameters = (ins EnumParameter<Air_Builtin>:$builtin, Air_Flag:$invariant,
                        Air_Flag:$post_depth_coverage,
                        Air_Optional<"DepthQualifier">:$depth_qualifier);
  let builders = [AttrBuilder<(ins "Builtin":$builtin),
                              "return get($_ctxt, builtin, false, false, {});">];
  let assemblyFormat = [{
    `<` $builtin (`,` struct($invariant, $post_depth_coverage, $depth_qualifier)^)? `>`
  }];
  let genVerifyDecl = 1;
}

//===-- air.usage ---------------------------------------------------------===//

def Air_Usage : Air_Attr<"Usage", "usage"> {
  let summary = "What passes have found an entry to do with a buffer";
  let description = [{
    It records what can no longer be seen once accesses go by address. A buffer
    `escapes` if its address is handed on, has an `address` if the buffer table must
    give one, at `table_index`, and is `uniform` if it is bound as a uniform buffer.
    For a driver's sake it may be declared `coherent`, or `writable` though it is only read.
    Those that are `shared` have one binding, and an offset each in the buffer table.
  }];
  let parameters = (ins DefaultValuedParameter<"BufferUse", "BufferUse::None">:$uses,
                        Air_Optional<"unsigned">:$table_index,
                        Air_Optional<"int64_t">:$reachable_bytes);
  let extraClassDeclaration = [{
    bool has(BufferUse use) const { return bitEnumContainsAll(getUses(), use); }
    UsageAttr with(BufferUse use) const {
      return get(getContext(), getUses() | use, getTableIndex(), getReachableBytes());
    }
    UsageAttr withTableIndex(unsigned index) const {
      return get(getContext(), getUses(), index, getReachableBytes());
    }
    UsageAttr withReachableBytes(int64_t bytes) const {
      return get(getContext(), getUses(), getTableIndex(), bytes);
    }
  }];
}

#endif // AIRDIALECT_DIALECT_INTERFACE_TD
