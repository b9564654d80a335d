// The passes that fit SPIR-V to WebGPU, in the order of their pipeline.
include "AirDialect/PassBase.td"

def SplitBindingArrays : AirPass<"split-binding-arrays"> {
  let summary = "Give each element of an array of descriptors its own binding";
  let description = [{
    A constant index picks one binding. A dynamic index becomes a switch around
    the use, and one that is out of range picks the last element. Derivatives
    are taken before the switch; where a sample has no form with gradients,
    every element is sampled and the switch picks a result.

    Its patterns are `binding-array` and `switch-on-element`.
  }];
}

def FetchIntegerTextures : AirPass<"fetch-integer-textures"> {
  let summary = "Read integer textures where they are sampled";
  let description = [{
    WebGPU has no sampling of integers, so the shader picks the nearest level
    and texel itself. It follows a constexpr sampler's state. The first level
    of a 2D texture is gathered through a bound sampler; for the rest, the host
    gives that sampler's state in an overridable constant.

    Its pattern is `integer-sample`.
  }];
}

def SplitCombinedSamplers : AirPass<"split-combined-samplers"> {
  let summary = "Make a combined image sampler a texture and a sampler";
  let description = [{
    The texture keeps the binding, and the sampler takes the next free one of
    the set.

    Its patterns are `combined-sampler`, and `sampler-on-image-binding` for two
    variables on one binding.
  }];
}

def SplitDepthResources : AirPass<"split-depth-resources"> {
  let summary = "Keep depth comparison apart from other sampling";
  let description = [{
    In WebGPU, comparison is part of the type of a texture and of a sampler. One
    that is used both ways gets a second binding, for the comparisons.

    Its pattern is `comparison-binding`.
  }];
}

def StorageCubesToArrays : AirPass<"storage-cubes-to-arrays"> {
  let summary = "Make storage cubes and cube arrays 2D arrays";
  let description = [{
    Their coordinates are already a texel and a layer, six to a cube. Size
    queries keep their results.

    Its pattern is `storage-cube`.
  }];
}

def TexturesTo2D : AirPass<"textures-to-2d"> {
  let summary = "Make the textures that WebGPU lacks 2D ones";
  let description = [{
    | Pattern | What becomes a 2D texture |
    |---|---|
    | `one-row` | A 1D texture that is an array, or is sampled with a bias. For WGSL, any 1D texture |
    | `texture-buffer` | A texture buffer, row after row |
    | `attachment-copy` | An input attachment, which the host then copies into it |
  }];
}

def PruneUnusedResources : AirPass<"prune-unused-resources"> {
  let summary = "Drop the textures and samplers that nothing uses";
  let description = [{
    Loading a handle, or passing it to a function, is not a use.

    Its pattern is `unused-handle`.
  }];
}

def SetStorageFormats : AirPass<"set-storage-formats"> {
  let summary = "Give storage textures the formats of --storage-format";
  let description = [{
    It changes only textures that have no format. WebGPU needs one, so there the
    rest get four 32-bit channels of their texel type, with a warning.

    Its patterns are `given-format` and `default-format`.
  }];
}

def PushConstantsToUniform : AirPass<"push-constants-to-uniform"> {
  let summary = "Put push constants in a uniform buffer";
  let description = [{
    The buffer is in the set that `--push-constant-set` gives, or in the next
    free one. It holds the same bytes as the push constants did: where a uniform
    buffer cannot have their layout, it is declared as vectors of words.

    Its pattern is `push-constant-block`.
  }];
}

def FitResourcesToWebGPU : AirPass<"fit-resources-to-webgpu"> {
  let summary = "Give resources the types, access and bindings of WebGPU";
  let description = [{
    Each storage texture gets the narrowest access, and no buffer stays
    write-only. A buffer whose layout WebGPU lacks becomes an array of words.
    So does a coherent or volatile one that is read and written, and each access
    to it is atomic. Buffers on one binding become one variable. Except for WGSL,
    the layer count of a texture becomes a constant that the host sets. Bindings move to agree with `--shared-layout`.

    Its patterns are `texture-access`, `buffer-access` and `layer-count`.
  }];
}

def FitAtomicsToWebGPU : AirPass<"fit-atomics-to-webgpu"> {
  let summary = "Make being atomic a property of memory";
  let description = [{
    | Pattern | What it does |
    |---|---|
    | `read-only-atomic` | An atomic load from a buffer that nothing writes becomes a plain one |
    | `split-access` | Memory that has atomics is loaded and stored part by part |
    | `plain-access` | For WGSL, each other access of an integer there becomes atomic |
    | `extreme-by-swap` | For WGSL, a minimum or maximum of the other signedness becomes a loop that swaps |
  }];
}

def ExpandNanInfTests : AirPass<"expand-nan-inf-tests"> {
  let summary = "Test for NaN and infinity by looking at the bits";
  let description = [{
    It handles floats of every width with 32-bit integers. Its patterns are
    `nan-test` and `infinity-test`.
  }];
}

def FlattenInterface : AirPass<"flatten-interface"> {
  let summary = "Give each part of an input or output a variable of its own";
  let description = [{
    A block, an array or a matrix becomes a private variable, which is copied from its parts
    when the entry starts, or to them when it returns. They keep the locations that they had.
    For WGSL, so does an input that a helper function reads, and a builtin with a sign.

    Its pattern is `shadow-variable`.
  }];
}

def FitInterfaceToWebGPU : AirPass<"fit-interface-to-webgpu"> {
  let summary = "Give execution modes and builtins the forms of WebGPU";
  let description = [{
    The workgroup size becomes a `LocalSize`, a sample mask becomes one word, and
    promises about depth are dropped. A primitive is drawn only if its layer and
    viewport outputs equal overridable constants.

    The view, layer and viewport that are read are such constants too. An output gets the
    interpolation that `--interpolation` gives it, and the position of SPIR-V input follows `--flip-y`.
    For WGSL, a point is one pixel.

    Its patterns are `sample-mask`, `depth-promise`, `layer-output`, `drawn-input`,
    `output-interpolation`, `flip-position` and `one-pixel-points`.
  }];
}

def FitTypesToWebGPU : AirPass<"fit-types-to-webgpu"> {
  let summary = "Declare only the types that wgpu reads";
  let description = [{
    It follows `--fit-resources-to-webgpu`, after which no buffer has a matrix
    layout that WebGPU lacks: values lose such layouts too.
  }];
}

def DeclareCoordinateTypes : AirPass<"declare-coordinate-types"> {
  let summary = "Declare the vectors that wgpu cuts coordinates to";
  let description = "It looks for them among the types of any module with a texture.";
}

def FitInstructionsToWebGPU : AirPass<"fit-instructions-to-webgpu"> {
  let summary = "Replace the instructions that WebGPU lacks";
  let description = [{
    | Pattern | What it replaces |
    |---|---|
    | `match-signedness` | An operation whose types have another signedness than its opcode |
    | `signed-modulo` | `OpSMod` |
    | `add-carry`, `subtract-borrow` | `OpIAddCarry`, `OpISubBorrow` |
    | `wide-product` | `OpUMulExtended` and `OpSMulExtended` |
    | `unordered-comparison` | `OpFUnordLessThan` and the like |
    | `split-modf`, `split-frexp` | `modf` and `frexp` |
    | `non-finite-constant` | A constant or an initializer with an infinity or a NaN in it, which is made from bits |
    | `logical-copy` | `OpCopyLogical` |
    | `composite-select` | `OpSelect` of structs, arrays and matrices |
    | `quantize` | `OpQuantizeToF16` |
    | `fetch-offset` | The offset of `OpImageFetch` |
    | `demote-by-kill`, `terminate-by-kill` | `OpDemoteToHelperInvocation`, `OpTerminateInvocation` |
    | `continued-source` | `OpSourceContinued`, with nothing |
    | `drop-decorations` | `NonUniform`, `NoContraction` and other hints, with nothing |

    WGSL needs neither `match-signedness` nor `demote-by-kill`.
  }];
}

def FitControlFlowToWebGPU : AirPass<"fit-control-flow-to-webgpu"> {
  let summary = "Replace the control flow that wgpu misreads";
  let description = [{
    | Pattern | What it does |
    |---|---|
    | `switch-on-chains` | Cases that fall into one another become one case, which holds a row of ifs, and each case gets a single label. No code is copied |
    | `repeat-pointer` | A pointer or handle that is used outside its block is made again at the use |
  }];
}

def HideOverrides : AirPass<"hide-overrides"> {
  let summary = "Keep wgpu from computing with specialization constants";
  let description = [{
    It would reject a division by zero, or an index out of range, that a test of the constant
    guards. The pattern `copy-override` passes each through a variable.
  }];
}

def CheckForWebGPU : AirPass<"check-for-webgpu"> {
  let summary = "Refuse, by name, what WebGPU lacks";
  let description = [{
    It changes nothing. Where an instruction is left that another pass replaces,
    a note names that pass. What a capability stands for is refused by the writer.
  }];
}
