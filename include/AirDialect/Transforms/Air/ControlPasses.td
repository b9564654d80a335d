// The passes on control flow, and on where threads meet.
include "AirDialect/PassBase.td"

def ConvergeBarriers : AirPass<"converge-barriers"> {
  let summary = "Make the whole threadgroup reach every barrier";
  let description = [{
    Apple's GPUs tolerate a barrier that only some threads reach, and Vulkan does
    not. Every thread runs the divergent ifs and loops around such a barrier, with
    their effects under a mask, and a divergent loop ends on a vote. Uniform code
    is left as it is.

    It needs `--structurize` and `--limit-loops`.
  }];
}

def EmulateSimdGroups : AirPass<"emulate-simd-groups"> {
  let summary = "Exchange values between SIMD lanes through threadgroup memory";
  let description = [{
    For devices whose subgroups have fewer than 32 lanes. It takes one word for
    each thread of the group, and masks the enclosing regions as
    `--converge-barriers` does.

    It needs `--structurize`, `--limit-loops`, `--expand-matrices` and `--keep-lockstep`,
    and must come before `--expand-builtins`. Patterns: `emulate-shuffle`, `emulate-scan`,
    `emulate-ballot` and `emulate-simd-barrier`, and then `merge-barriers`.
  }];
  let options = [Option<"ifNeeded", "if-needed", "bool", "false",
                        "Only if the target's subgroups are narrower, or it has none">];
}

def KeepLockstep : AirPass<"keep-lockstep"> {
  let summary = "Order the lanes' accesses of threadgroup memory, as lockstep does";
  let description = [{
    The lanes of Apple's SIMD-groups take each step together, and real kernels pass
    values between them with no barrier. This pass puts a SIMD-group barrier between
    two accesses of one variable, if one of them writes.

    With subgroups of 32 lanes or more a kernel that has neither SIMD operations nor
    volatile accesses gets fences instead, which require no subgroup size.

    It needs `--structurize` and `--resolve-pointers`.
  }];
}

def LimitLoops : AirPass<"limit-loops"> {
  let summary = "End a thread's loops after `--max-iterations` iterations in all";
  let description = [{
    Each thread has one count for all of its loops, copies of variable length among
    them. Once that is spent, no loop repeats. Without the option nothing changes.

    It needs `--structurize`.
  }];
}

def PairBarriers : AirPass<"pair-barriers"> {
  let summary = "Let SIMD-groups that take different sides of a branch meet at its barriers";
  let description = [{
    If both sides have threadgroup barriers in the same nest of loops and ifs, they become one
    nest whose pieces choose a side. Sides of different shapes get a warning.

    It needs `--structurize`.
  }];
}

def PrintUniformity : AirPass<"print-uniformity"> {
  let summary = "Print which values all threads of a group share";
  let description = [{
    On standard error, each value and the control of each if and loop is `uniform` or
    `divergent`. This is what `--converge-barriers` and `--emulate-simd-groups` go by.

    It needs `--structurize`.
  }];
}

def Structurize : AirPass<"structurize"> {
  let summary = "Turn any control-flow graph into ifs and loops";
  let description = [{
    No block is copied, threads meet again as `docs/convergence.md` says, and the
    time is linear in the graph.
  }];
}

def GatherMeshOutputs : AirPass<"gather-mesh-outputs"> {
  let summary = "Give the results of a mesh or object function at its end";
  let description = [{
    In Metal any thread sets any result at any time. Vulkan wants the count first, from all
    threads at once. So each `air.output` becomes a store to threadgroup memory, and after a
    barrier the threads copy that out. An index past the mesh's size writes nothing, and a
    culled triangle gets three equal corners.

    It needs `--structurize`.
  }];
}

def InterlockAccesses : AirPass<"interlock-accesses"> {
  let summary = "Put the accesses of a function with raster order groups in an interlock";
  let description = [{
    Vulkan has one interlock, which must begin and end exactly once. So it spans all accesses
    of device memory and storage textures, and the whole of the ifs and loops around them.

    It needs `--resolve-pointers`.
  }];
}

def DeferDiscards : AirPass<"defer-discards"> {
  let summary = "Discard at the end, on a device that cannot demote a fragment";
  let description = [{
    A discarded fragment goes on as a helper, so that its neighbours keep their derivatives.
    Where `--device-profile` lacks `shaderDemoteToHelperInvocation`, a discard sets a flag
    instead. The flag stops writes to buffers and textures, and ends the fragment on return.

    It needs `--resolve-pointers`.
  }];
}

def FindCountedLoops : AirPass<"find-counted-loops"> {
  let summary = "For MSL, mark the loops that can be written with `for`";
  let description = [{
    LLVM moves a loop's test to its end, and guards the loop with a copy. Where constants or
    the ifs around a loop prove that its test holds of the counter's first value, the loop is
    marked `counted`. It does nothing for other targets, and needs `--structurize` first.
  }];
}
