// The passes that WGSL needs beyond those of WebGPU, in the order of their pipeline.
include "AirDialect/PassBase.td"

def KeepOneEntry : AirPass<"keep-one-entry"> {
  let summary = "Drop all that the chosen entry point does not reach";
  let description = [{
    The entry is the one that `--entry-point` names, or else the first. It keeps its outputs,
    written or not, since the next stage may read them.
  }];
}

def SpillWorkgroupMemory : AirPass<"spill-workgroup-memory"> {
  let summary = "Move what does not fit in workgroup memory to a storage buffer";
  let description = [{
    Metal has twice the threadgroup memory that WebGPU promises. The largest arrays of words go
    first, to a buffer with a part for each workgroup, and every barrier then orders storage too.
  }];
}

def FitInstructionsToWGSL : AirPass<"fit-instructions-to-wgsl"> {
  let summary = "Replace the instructions that WGSL has no spelling for";
  let description = [{
    | Pattern | What it replaces |
    |---|---|
    | `skip-nan` | `NMin`, `NMax` and `NClamp`, since WGSL's `min` of a NaN may be anything |
    | `ordered-unequal` | `OpFOrdNotEqual` |
    | `float-modulo` | `OpFMod` |
    | `outer-product`, `matrix-inverse` | `OpOuterProduct`, `MatrixInverse` |
    | `projective-sample` | `OpImageSampleProjImplicitLod` and the like |
    | `subgroup-booleans` | Exchanges and reductions of booleans, which go as words |
    | `pack-any-floats` | `PackHalf2x16`, since WGSL's gives anything for what a half cannot hold |
    | `fence-into-barriers` | `OpMemoryBarrier`, whose memories every barrier then orders. One that may order atomics by itself is left, and refused |
  }];
}

def EndLoopsAfterKill : AirPass<"end-loops-after-kill"> {
  let summary = "Keep the callers of a function that kills from looping for ever";
  let description = [{
    After WGSL's `discard` a thread runs on without effects, and a function can only return.
    So a kill outside the entry sets a flag, which each loop and each compare-and-swap tests.
  }];
}

def HideConstants : AirPass<"hide-constants"> {
  let summary = "Keep WGSL from computing with constants that it would reject";
  let description = [{
    What is undefined or infinite when a shader runs is an error in a constant expression: a
    division by zero, an overflow, a wide shift, an index out of range. Such an operand goes
    through `spirv.mlir.opaque`.

    Its patterns are `all-constant` and `constant-out-of-range`.
  }];
}

def MakeBarriersUniform : AirPass<"make-barriers-uniform"> {
  let summary = "Let WGSL's analysis see that all threads reach each barrier";
  let description = [{
    WGSL takes all that is read from shared memory to differ between threads. Where such a
    condition leads to a barrier, the first thread stores it, and all read it back with
    `spirv.mlir.uniform_load`.

    That is right if the threads agree, which `--converge-barriers` has seen to for AIR. In
    SPIR-V input, a condition that depends on which thread asks is refused.
  }];
}

def CheckForWGSL : AirPass<"check-for-wgsl"> {
  let summary = "Refuse, by name, what a browser would reject";
  let description = [{
    It changes nothing. It refuses features that `--webgpu-feature` does not name, and what
    exceeds a default limit, `--webgpu-limit` or the size of a variable. The writer refuses types and instructions.
  }];
}
