// The passes on the air dialect. Each runs on the builtin module.
include "mlir/Pass/PassBase.td"

class AirPass<string flag> : Pass<flag, "ModuleOp">;

def AliasRawWords : AirPass<"alias-raw-words"> {
  let summary = "Turn byte-addressed accesses into accesses of word arrays";
  let description = [{
    A buffer is seen as arrays of words on one binding: one for each size in use
    (`views`), 32-bit words alone (`words`), or through its device address
    (`addresses`). A variable gets the one word size that its stores need.

    Each access takes the widest words that its alignment allows. A misaligned
    load is assembled from neighbouring words. A store narrower than a word uses
    an atomic and, then or, so that other threads' bytes survive. A float atomic
    that the device lacks becomes a compare-and-swap loop.

    Pointers are resolved first if they are not yet.
  }];
  let options = [Option<"buffers", "buffers", "std::string", "",
                        "views, words or addresses">];
}

def ConvergeBarriers : AirPass<"converge-barriers"> {
  let summary = "Make the whole threadgroup reach every barrier";
  let description = [{
    Apple's GPUs tolerate a barrier that only some threads reach, and Vulkan does
    not. Every thread runs the divergent ifs and loops around such a barrier, with
    their effects under a mask, and a divergent loop ends on a vote. Uniform code
    is left as it is.
  }];
}

def ConvertAirToSPIRV : AirPass<"convert-air-to-spirv"> {
  let summary = "Convert a lowered entry to a SPIR-V module";
  let description = [{
    The last step of `--lower-air` but `--guard-division`. It binds resources,
    declares the stage's interface, and records both in `air.reflection`.
  }];
}

def EmulateSimdGroups : AirPass<"emulate-simd-groups"> {
  let summary = "Exchange values between SIMD lanes through threadgroup memory";
  let description = [{
    For devices whose subgroups have fewer than 32 lanes. It takes one word for
    each thread of the group, and masks the enclosing regions as
    `--converge-barriers` does.
  }];
  let options = [Option<"ifNeeded", "if-needed", "bool", "false",
                        "Only if the target's subgroups are narrower, or it has none">];
}

def ExpandMath : AirPass<"expand-math"> {
  let summary = "Build Metal's math functions from instructions that Vulkan has";
  let description = [{
    Precise functions get their own range reduction and series, since Vulkan
    promises too little of its instructions. Conversions to integers saturate.
  }];
}

def ExpandMatrices : AirPass<"expand-matrices"> {
  let summary = "Multiply SIMD-group matrices with shuffles";
  let description = [{
    Each lane fetches its row of one matrix and its two columns of the other, once
    for all the products in a block that share them.
  }];
}

def GuardBounds : AirPass<"guard-bounds"> {
  let summary = "Keep every access inside its object";
  let description = [{
    For shaders from an untrusted guest. A load outside gives zero, and a store or
    atomic does nothing. A driver that runs an access although its test failed finds
    its position moved inside. Lengths come from the buffer table, and a pointer loaded
    from memory is checked against the host's address ranges. Indices into arrays
    of textures and samplers are clamped, and texel positions are checked.

    It must come before `--lower-air`, or be given as its option.
  }];
}

def KeepLockstep : AirPass<"keep-lockstep"> {
  let summary = "Order the lanes' accesses of threadgroup memory, as lockstep does";
  let description = [{
    The lanes of Apple's SIMD-groups take each step together, and real kernels pass
    values between them with no barrier. This pass puts a SIMD-group barrier between
    two accesses of one variable, if one of them writes.

    With subgroups of 32 lanes or more it leaves a kernel alone that has neither
    SIMD operations nor volatile accesses. Pointers must be resolved.
  }];
}

def LegalizeTypes : AirPass<"legalize-types"> {
  let summary = "Compute with the number types that the device has";
  let description = [{
    Bfloat, and half where it is missing, is computed as float and rounded after
    each step. Integers of other widths are widened, or split into halves.
  }];
}

def LiftEmbeddedResources : AirPass<"lift-embedded-resources"> {
  let summary = "Bind the textures and samplers inside argument buffers";
  let description = [{
    Each becomes an argument, numbered by parameter and then by byte offset. Where
    a handle's place is only known at run time, its bytes index a descriptor heap.
  }];
}

def LimitLoops : AirPass<"limit-loops"> {
  let summary = "End a thread's loops after `--max-iterations` iterations in all";
  let description = [{
    Each thread has one count for all of its loops, copies of variable length among
    them. Once that is spent, no loop repeats. Without the option nothing changes.
  }];
}

def LowerPrivateAtomics : AirPass<"lower-private-atomics"> {
  let summary = "Turn atomics on thread memory into load, operate and store";
  let description = "No other thread sees that memory, and Vulkan has no atomics on it.";
}

def LowerTextures : AirPass<"lower-textures"> {
  let summary = "Rewrite the texture operations that Vulkan has no form of";
  let description = [{
    Pixel coordinates are divided by the size, a cube is read by sampling it, and
    stages without derivatives sample level 0. An offset that is not constant is added
    to the coordinate where the level is known, and otherwise chooses among samples
    with constant offsets. A storage texture whose levels are used becomes an array
    with a view of each.
  }];
}

def NeutralizeNullChains : AirPass<"neutralize-null-chains"> {
  let summary = "Define accesses through null pointers";
  let description = [{
    An offset from null is null, a load through it gives zero, and a store or
    atomic does nothing. Where a pointer may be null, only its other values access
    memory. Only provable nulls count, among them the buffers that a function
    constant gates off or `--unbound-buffer` names.
  }];
}

def ResolvePointers : AirPass<"resolve-pointers"> {
  let summary = "Turn every pointer and handle into a root and an offset";
  let description = [{
    Afterwards each access names an argument, a variable or `air.address_zero`,
    with at most one `air.offset`. A merge of pointers becomes a merge of offsets,
    with a selector if there are several roots.
  }];
}

def SetOptions : AirPass<"set-options"> {
  let summary = "Add settings to the module's `air.options`";
  let description = "This is how the options of `--lower-air` reach its passes.";
  let options = [ListOption<"settings", "settings", "std::string",
                            "Options as on the command line, without the dashes">];
}

def Structurize : AirPass<"structurize"> {
  let summary = "Turn any control-flow graph into ifs and loops";
  let description = [{
    No block is copied, threads meet again as `docs/convergence.md` says, and the
    time is linear in the graph.
  }];
}
