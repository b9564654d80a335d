// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s
// RUN: air-opt %s --target=metal --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --flip-y --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s --check-prefix=FLIP

// CHECK-LABEL: name = "vertex"
//       CHECK: spirv.GlobalVariable @id {location = 2 : i32} : !spirv.ptr<si32, Input>
//       CHECK: spirv.GlobalVariable @position built_in("Position")
//       CHECK: spirv.GlobalVariable @index {flat, location = 0 : i32} : !spirv.ptr<i32, Output>
//       CHECK: spirv.GlobalVariable @point_size built_in("PointSize")
//       CHECK: %[[SIGNED:.*]] = spirv.Load "Input" %id_addr
//  CHECK-NEXT: %[[ID:.*]] = spirv.Bitcast %[[SIGNED]]
//   CHECK-NOT: spirv.FNegate
//       CHECK: spirv.Store "Output" %index_addr, %[[ID]]

// METAL-LABEL: name = "vertex"
//   METAL-NOT: PointSize

//  FLIP-LABEL: name = "vertex"
//        FLIP: spirv.FNegate
air.entry vertex @vertex(
    %id: i32 {air.role = #air.attribute<location = 2>,
              air.declared = #air.declared<name = "id", type_name = "int">})
    -> (vector<4xf32> {air.role = #air.builtin<position>},
        i32 {air.role = #air.varying<key = "index">,
             air.declared = #air.declared<name = "index", type_name = "uint">}) {
  %position = arith.constant dense<1.0> : vector<4xf32>
  air.return %position, %id : vector<4xf32>, i32
}

// CHECK-LABEL: name = "fragment"
//       CHECK: spirv.GlobalVariable @uv {centroid, location = 0 : i32, no_perspective}
//       CHECK: spirv.GlobalVariable @color {index = 1 : i32, location = 0 : i32}
//       CHECK: spirv.GlobalVariable @sample_mask built_in("SampleMask") : !spirv.ptr<!spirv.array<1 x i32>, Output>
//       CHECK: %[[AT:.*]] = spirv.mlir.inst "GL.InterpolateAtSample"(%uv_addr, %cst1_i32)
//       CHECK: spirv.Store "Output" %color_addr, %[[AT]]
air.entry fragment @fragment(
    %uv: f32 {air.role = #air.varying<key = "uv", interpolation = centroid_no_perspective>,
              air.declared = #air.declared<name = "uv">})
    -> (f32 {air.role = #air.color<location = 0, index = 1>},
        i32 {air.role = #air.builtin<sample_mask>}) {
  %one = arith.constant 1 : i32
  %at = air.interpolate %uv at sample %one : i32 -> f32
  air.return %at, %one : f32, i32
}

// CHECK-LABEL: name = "color_input"
//       CHECK: bind(1, 193) {{.*}}input_attachment_index = 1
//       CHECK: %[[TEXEL:.*]] = spirv.mlir.inst "OpImageRead"
//  CHECK-NEXT: spirv.CompositeExtract %[[TEXEL]][0 : i32]
air.entry fragment @color_input(%old: f32 {air.role = #air.color_input<slot = 1>})
    -> (f32 {air.role = #air.color<location = 1>}) {
  air.return %old : f32
}

// CHECK-LABEL: name = "builtins"
//       CHECK: spirv.GlobalVariable @thread_position_in_threadgroup built_in("LocalInvocationId")
//       CHECK: spirv.mlir.referenceof @group_size_z

// METAL-LABEL: name = "builtins"
//       METAL: {air.builtin = "thread_position_in_threadgroup"}
//       METAL: {air.builtin = "threads_per_threadgroup"}
air.entry kernel @builtins() {
  %id = air.builtin thread_position_in_threadgroup : vector<3xi32>
  %size = air.builtin threads_per_threadgroup : vector<3xi32>
  air.return
}

// CHECK-LABEL: name = "push_constants_have_fixed_places"
//       CHECK: !spirv.struct<(vector<3xi32> [0], vector<3xi32> [48])>, PushConstant>
//       CHECK: spirv.AccessChain %dispatch_addr[%cst1_i32]
//       CHECK: spirv.AccessChain %dispatch_addr[%cst0_i32]
air.entry kernel @push_constants_have_fixed_places() {
  %groups = air.builtin grid_groups : vector<3xi32>
  %base = air.builtin base_thread : vector<3xi32>
  air.return
}
