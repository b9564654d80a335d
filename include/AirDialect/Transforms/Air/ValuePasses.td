// The passes on numbers, matrices and textures.
include "AirDialect/PassBase.td"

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

def LegalizeTypes : AirPass<"legalize-types"> {
  let summary = "Compute with the number types that the device has";
  let description = [{
    Bfloat, and half where it is missing, is computed as float and rounded after
    each step. Integers of other widths are widened, or split into halves.
  }];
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
