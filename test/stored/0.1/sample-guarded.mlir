// sample.mlir after --structurize --guard-bounds --resolve-pointers --lower-textures.
module {
  air.entry fragment @shade(%arg0: vector<4xf32> {air.info = {builtin = "position", kind = "builtin", name = "position", type_name = "float4"}}, %arg1: vector<2xf32> {air.info = {interpolation = "center_perspective", key = "generated(2uvDv2_f)", kind = "varying", name = "uv", type_name = "float2"}}, %arg2: !air.texture<"2d", float, sample> {air.info = {kind = "texture", name = "image", slot = 0 : i64, type_name = "texture2d<float, sample>"}}) -> (vector<4xf32> {air.info = {index = 0 : i64, kind = "color", location = 0 : i64, name = "color0_0", type_name = "float4"}}) attributes {air.guarded} {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense<[1.062500e+00, 0.000000e+00]> : vector<2xf32>
    %0 = air.sampler -9188470239253755246, 0
    %1 = arith.addf %arg1, %cst_0 : vector<2xf32>
    %2 = air.texture sample %arg2 with %0 at %1 : (!air.texture<"2d", float, sample>, !air.sampler, vector<2xf32>) -> vector<4xf32>
    air.return %2 : vector<4xf32>
  }
}
