// The passes on the SPIR-V dialect.
include "AirDialect/PassBase.td"

class FusionPass<string flag> : AirPass<flag> {
  let options = [
    Option<"alignment", "alignment", "std::string", "",
           "Overrides --wide-alignment: auto, prove, test or assume">,
    Option<"remarks", "remarks", "bool", "false",
           "Say what was fused, and why a run was not">
  ];
}

def FoldSpecConstants : AirPass<"fold-spec-constants"> {
  let summary = "Fix the specialization constants that --constant names";
  let description = [{
    In a module that was read from SPIR-V, each constant that `--constant`
    names, by its name or its `SpecId`, becomes an ordinary constant. So do the
    integer and boolean expressions, and the array lengths, that then depend on
    no other. A name that the module does not have gets a warning.

    | Pattern | What it does |
    |---|---|
    | `spec-operation` | Computes an operation on known values |
    | `spec-composite` | Makes a composite of ordinary constants an ordinary one |
    | `fixed-arguments` | Gives what cannot be folded the values that are known |
  }];
  let options = [
    Option<"structural", "structural", "bool", "false",
           "Also fix, at its default, each constant that an array length, the "
           "workgroup size or a composite depends on; functions compute the other "
           "operations">
  ];
}

def FuseWideLoads : FusionPass<"fuse-wide-loads"> {
  let summary = "Read neighbouring elements of a buffer as one vector";
  let description = [{
    Loads from one buffer, at neighbouring offsets from a common value, become
    vector loads of up to 16 bytes. Loads of 8 and 16 bits are joined into words
    in the same way. [Fusion](fusion.md) says what the pass sees through, what
    stops it, and when it tests alignment.

    The first three patterns act on modules that were read from SPIR-V.

    | Pattern | What it makes |
    |---|---|
    | `short-circuit` | One condition of the branches of an "and" or an "or" |
    | `inline-helper` | A copy of a small function that accesses a buffer, or computes an address or its test |
    | `known-load` | The value that a variable holds, where an address or its test is made of it |
    | `guarded-loads` | Vectors behind one test, of loads that each had a bounds test |
    | `tested-loads` | Vectors behind a test of their alignment |
    | `aligned-loads` | Vectors of one to four words, whose alignment is proved or assumed |
    | `packed-loads` | A packed vector, for MSL |
  }];
}

def FuseWideStores : FusionPass<"fuse-wide-stores"> {
  let summary = "Write neighbouring elements of a buffer as one vector";
  let description = [{
    The counterpart of `--fuse-wide-loads`: stores that cover 4, 8 or 16
    neighbouring bytes become one, at the place of the last. No store moves past
    an access that may touch the same bytes. The bindings of a module from AIR
    start at multiples of 16, so there a load and a store whose offsets differ
    modulo 16 are apart even if the kernel runs in place.

    Its own patterns are `guarded-stores`, `tested-stores`, `aligned-stores` and
    `packed-stores`.
  }];
}

def GuardDivision : AirPass<"guard-division"> {
  let summary = "Keep integer division defined for every divisor";
  let description = [{
    SPIR-V leaves `x / 0` and `INT_MIN / -1` undefined. In both cases this pass
    divides by one, lane by lane: the quotient is `x` and the remainder zero.
    Divisors that are known to be safe are left alone.

    | Pattern | What it guards |
    |---|---|
    | `unsigned-division` | `OpUDiv` and `OpUMod`, against zero |
    | `signed-division` | `OpSDiv`, `OpSRem` and `OpSMod`, against zero and overflow |
    | `spec-constant-division` | The same, in expressions of specialization constants |
  }];
}

def UseVulkanMemoryModel : AirPass<"use-vulkan-memory-model"> {
  let summary = "Move a module with cooperative matrices to Vulkan's memory model";
  let description = [{
    SPIR-V allows them under no other. Accesses of memory that threads share become
    non-private, and barriers make them available and visible. It runs by itself just before
    such a module is written, since fusion takes no access that is marked so.
  }];
}

def PrintAlignment : AirPass<"print-alignment"> {
  let summary = "Show what is known of the address of each buffer access";
  let description = [{
    A remark at each load and store of a buffer gives what `AlignmentAnalysis`
    has found, in bytes: `base 0 + 20 is 4 modulo 16`. Accesses
    with the same base are as far apart as their constants say.
  }];
}
