// A sample at uv + (1.0625, 0), with a constexpr sampler that filters and repeats.
// After --lower-textures, in the generic form.
"builtin.module"() ({
  "air.entry"() <{arg_attrs = [{air.info = {builtin = "position", kind = "builtin", name = "position", type_name = "float4"}}, {air.info = {interpolation = "center_perspective", key = "generated(2uvDv2_f)", kind = "varying", name = "uv", type_name = "float2"}}, {air.info = {kind = "texture", name = "image", slot = 0 : i64, type_name = "texture2d<float, sample>"}}], function_type = (vector<4xf32>, vector<2xf32>, !air.texture<"2d", float, sample>) -> vector<4xf32>, res_attrs = [{air.info = {index = 0 : i64, kind = "color", location = 0 : i64, name = "color0_0", type_name = "float4"}}], stage = 2 : i32, sym_name = "shade"}> ({
  ^bb0(%arg0: vector<4xf32>, %arg1: vector<2xf32>, %arg2: !air.texture<"2d", float, sample>):
    %0 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %1 = "arith.constant"() <{value = dense<[1.062500e+00, 0.000000e+00]> : vector<2xf32>}> : () -> vector<2xf32>
    %2 = "air.sampler"() <{extra_state = 0 : i64, state = -9188470239253755246 : i64}> : () -> !air.sampler
    %3 = "arith.addf"(%arg1, %1) <{fastmath = #arith.fastmath<none>}> : (vector<2xf32>, vector<2xf32>) -> vector<2xf32>
    %4 = "air.texture"(%arg2, %2, %3) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0>, verb = 0 : i32}> : (!air.texture<"2d", float, sample>, !air.sampler, vector<2xf32>) -> vector<4xf32>
    "air.return"(%4) : (vector<4xf32>) -> ()
  }) : () -> ()
}) : () -> ()
