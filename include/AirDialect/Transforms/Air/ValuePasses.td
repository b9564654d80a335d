// The passes on numbers, matrices and textures.
include "AirDialect/PassBase.td"

def ExpandMath : AirPass<"expand-math"> {
  let summary = "Build Metal's math functions from instructions that Vulkan has";
  let description = [{
    Precise functions get their own range reduction and series, since Vulkan
    promises too little of its instructions. `Math.def` gives each function's family.

    | Pattern | What it rewrites |
    |---|---|
    | `metal-functions` | For MSL, a function that Metal has becomes an `air.metal_call` |
    | `math-instructions` | A function whose instruction is good enough is marked `fast` |
    | `narrow-math-instructions` | The same on half or bfloat is computed as float |
    | `precise-division` | A float division gets a correction step |
    | `exponentials`, `logarithms`, `powers` | `exp`, `log`, `pow` and their variants |
    | `half-exponentials` | `exp` and `exp2` whose result is only rounded to half use the instruction |
    | `circular-functions`, `hyperbolic-functions` | `sin`, `tanh` and the like, and their inverses |
    | `exponent-functions` | `ldexp`, `frexp` and `ilogb` |
    | `float-bit-functions` | `copysign` and `nextafter` |
    | `float-functions` | `round`, `fract`, `fmod`, `divide`, `mix`, `clamp` and the rest |
    | `dot-products` | `dot` becomes a chain of `fma` |
    | `saturating-conversions` | A conversion to an integer saturates, and a NaN gives zero |
    | `integer-functions` | Saturating, halving and high arithmetic; minima and maxima |
    | `bit-functions` | Counts, fields, rotations and reversals of bits |
  }];
}

def JoinMatrices : AirPass<"join-matrices"> {
  let summary = "Multiply SIMD-group matrices as the device's cooperative matrices";
  let description = [{
    Products that share operands and accumulate in turn are joined into tiles of a shape that
    `--device-profile` lists. Operands are loaded straight from threadgroup memory where the
    lanes' loads amount to a tile, and accumulators stay tiles across loops and ifs. A product
    that no shape computes as precisely is left; a remark says why.

    It needs `--structurize` and `--resolve-pointers`.
  }];
}

def StageTiles : AirPass<"stage-tiles"> {
  let summary = "Move cells between lanes and tiles through threadgroup memory";
  let description = [{
    Each SIMD-group gets room for one area. `--keep-lockstep` then adds the barriers.

    Its patterns are `stage-packs` and `stage-unpacks`.
  }];
}

def ExpandMatrices : AirPass<"expand-matrices"> {
  let summary = "Multiply SIMD-group matrices lane by lane";
  let description = [{
    Each lane fetches its rows of one matrix and its columns of the other, once for all the
    products in a block that share them. Many 16x16 products of one kind become calls of a
    function. It needs `--structurize` first.

    | Pattern | Where the cells come from |
    |---|---|
    | `metal-matrices` | For MSL, an 8x8 product stays one of `simdgroup_matrix` |
    | `matrix-loads` | Threadgroup memory, for a matrix that the lanes of a loop have just loaded from there |
    | `matrix-shuffles` | The lanes that hold them |
  }];
}

def KeepRoundTrips : AirPass<"keep-round-trips"> {
  let summary = "Keep the rounding of a float that becomes a half and a float again";
  let description = [{
    Vulkan drivers drop such a round trip, so the float is first rounded in float
    arithmetic. It needs `--structurize` first.

    Its pattern is `round-trips`.
  }];
}

def LegalizeTypes : AirPass<"legalize-types"> {
  let summary = "Compute with the number types that the device has";
  let description = [{
    Bfloat, and half where it is missing, is kept as its bits, computed as float and
    rounded after each step. Integers of other widths are widened, and those that are
    too wide are split into halves. Each of these is a dialect conversion, and an op
    that it leaves with a missing type is refused. It needs `--structurize` first.

    | Conversion | Patterns |
    |---|---|
    | Each | `retype-constants`, `retype-undefs`, `retype-vectors`, `retype-selects`, `retype-ifs`, `retype-loops`, `retype-calls` |
    | Soft floats | `soft-float-arithmetic`, `soft-float-extension`, `soft-float-narrowing`, `soft-float-negation`, `soft-float-bitcasts` |
    | Widening | `widen-logic`, `widen-unsigned`, `widen-signed`, `widen-comparisons`, `widen-casts` |
    | Splitting | `split-addition`, `split-subtraction`, `split-multiplication`, `split-division`, `split-logic`, `split-shifts`, `split-comparisons`, `split-min-max`, `split-casts`, `split-to-float`, `split-from-float` |
  }];
}

def LowerTextures : AirPass<"lower-textures"> {
  let summary = "Rewrite the texture operations that Vulkan has no form of";
  let description = [{
    Each pattern is tried once on each texture operation, in this order, and a form
    that the target lacks is refused if it is left. It needs `--resolve-pointers`
    first, unless each handle is an argument or an element of one.

    | Pattern | What it does |
    |---|---|
    | `guard-handles` | After `--guard-bounds`, clamps an index into an array of textures or samplers |
    | `pixel-coordinates`, `late-samplers` | Divides them by the size |
    | `level-queries` | Keeps the fraction of a clamped level |
    | `explicit-level` | Has stages without derivatives sample level 0 |
    | `min-level` | Applies a least level to an explicit one |
    | `offset-coordinates` | Adds an offset that is not constant to the coordinate, where the level is known |
    | `offset-branches` | Elsewhere, chooses among samples with constant offsets |
    | `level-zero` | Drops the level 0 of a storage texture |
    | `level-sizes` | Computes the size of a storage texture's level from that of the first |
    | `level-views` | Makes a storage texture whose levels are used an array with a view of each |
    | `cube-reads` | Reads a cube by sampling it |
    | `guard-texels` | After `--guard-bounds`, skips an access outside the texture |
  }];
}

def PrintLevelViews : AirPass<"print-level-views"> {
  let summary = "Print how many views of its mip levels each texture needs";
  let description = [{
    This is the analysis that `--lower-textures` consults. The IR stays as it is.
  }];
}
