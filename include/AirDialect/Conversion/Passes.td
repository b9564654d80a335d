// The conversion to the SPIR-V dialect, and the passes that go with it.
include "AirDialect/PassBase.td"

def ConvertAirToSPIRV : AirPass<"convert-air-to-spirv"> {
  let summary = "Convert a lowered entry to a SPIR-V module";
  let description = [{
    It binds resources, declares the stage's interface, and records both in
    `air.reflection`. Patterns then convert the body, and an op that is left is
    refused. Pointers must be resolved, accesses by words, types legal and builtins
    expanded. It needs `--keep-round-trips` and `--work-around-drivers` where they
    would change something.

    | Family | Labels of its patterns, after `convert-` |
    |---|---|
    | Constants | `constant`, `undef`, `function-constant` |
    | Arithmetic | the name of each `arith` op, such as `addi`, `remsi` or `cmpf`; `fast-math`, `precise-math`, `extract`, `compose` |
    | Arithmetic on `i1` | `logical`, `not`, `boolean-compare`, `boolean-division`, `from-boolean`, `to-boolean` |
    | Control flow | `if`, `loop`, `function`, `discard` |
    | Memory | `load`, `store`, `atomic`, `length`, `address`, `barrier`, `fence` |
    | SIMD-groups | `ballot`, `shuffle`, `quad-shuffle`, `scan`, `derivative` |
    | Textures | `texture-size`, `texture-count`, `texture-sample`, `texture-access`, `texture-atomic` |
    | Stage interface | `inputs`, `outputs`, `arrayed-input`, `shared-output`, `interlock`, `builtin`, `push-constant`, `group-size`, `interpolate` |
    | Rays | `ray-query` |
  }];
}

def ExpandBuiltins : AirPass<"expand-builtins"> {
  let summary = "Compute Metal's builtins from those that the target has";
  let description = [{
    Each builtin is read or computed once, at the top of the entry, and no builtin
    argument stays in use. What Vulkan lacks is made of its own builtins, of push
    constants and of the threadgroup size. Where SIMD-groups are emulated, it needs
    `--emulate-simd-groups` first.

    The pattern for a builtin has its name as its label, with dashes:
    `thread-position-in-grid`, `simdgroups-per-threadgroup`, `amplification-count`.
    `position` gives the pixel's centre in a function that runs for each sample, and
    `read-builtin-once` takes the builtins that the target has.
  }];
}

def WorkAroundDrivers : AirPass<"work-around-drivers"> {
  let summary = "Avoid what drivers are known to miscompile";
  let description = [{
    Nothing here changes what an entry means. It runs last before the conversion,
    since other passes make the ops that it looks for.

    | Label | Fault | What it does |
    |---|---|---|
    | `join-bytes-by-addition` | NVIDIA gives garbage for a 16-bit byte swap | Adds the bytes |
    | `widen-narrow-min-max` | NVIDIA miscounts a loop that a 16-bit maximum bounds | Takes narrow minima and maxima in 32 bits |
    | `widen-ushort-product` | In MSL a product of ushorts is one of ints, and may overflow | Multiplies in 32 unsigned bits |
    | `clamp-sampled-layer` | Drivers round a layer to a signed integer before they clamp it | Clamps it first |
    | `coherent-read-write` | NVIDIA moves a load past an overlapping store to the same buffer | Makes a buffer `coherent` if a read and a write of it might overlap and could change places |
    | `coherent-beside-addresses` | NVIDIA takes an address and a descriptor never to alias | Makes both `coherent` in an entry that mixes them |
    | `writable-after-store` | NVIDIA moves a `NonWritable` load past any store | Makes a buffer that is read after a store `writable`, unless it has no alias |

    The last two do nothing with `--assume-no-alias`.
  }];
}
