// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s
// RUN: air-opt %s --descriptor-set=3 --binding-base=buffer=300 --pass-pipeline='builtin.module(convert-air-to-spirv)' | FileCheck %s --check-prefix=MOVED

!device = !air.ptr<device>
!depth = !air.texture<"2d", depth, sample>

// CHECK-LABEL: name = "usage_gives_decorations"
//       CHECK: bind(0, 0) {air.resource = 0 : i64, aliased, non_writable}
//       CHECK: bind(0, 1) {air.resource = 1 : i64, aliased}
//       CHECK: bind(0, 2) {air.resource = 2 : i64, aliased, coherent}
// MOVED-LABEL: name = "usage_gives_decorations"
//       MOVED: bind(3, 300)
air.entry kernel @usage_gives_decorations(
    %a: !device {air.role = #air.buffer<slot = 0>},
    %b: !device {air.role = #air.buffer<slot = 1>, air.usage = #air.usage<uses = writable>},
    %c: !device {air.role = #air.buffer<slot = 2>, air.usage = #air.usage<uses = "written|coherent">}) {
  %zero = arith.constant 0 : i32
  %x = air.load %a[%zero : i32] align 4 : !device, i32
  %y = air.load %b[%x : i32] align 4 : !device, i32
  air.store %y, %c[%x : i32] align 4 : !device, i32
  air.return
}

// CHECK-LABEL: name = "unused_buffer_has_no_variable"
//  CHECK-SAME: slot = 7, set = 0, binding = 7
//   CHECK-NOT: spirv.GlobalVariable
air.entry kernel @unused_buffer_has_no_variable(%a: !device {air.role = #air.buffer<slot = 7>}) {
  air.return
}

// CHECK-LABEL: name = "sampler_for_each_use"
//       CHECK: spirv.GlobalVariable @t bind(1, 32)
//       CHECK: spirv.GlobalVariable @s bind(1, 160)
//       CHECK: spirv.GlobalVariable @s_1 bind(1, 200)
//       CHECK: spirv.GlobalVariable @constexpr_sampler_0 bind(1, 176)
air.entry fragment @sampler_for_each_use(
    %t: !depth {air.role = #air.handle<slot = 0>, air.declared = #air.declared<name = "t">},
    %s: !air.sampler {air.role = #air.handle<slot = 0>, air.declared = #air.declared<name = "s">}) {
  %uv = arith.constant dense<0.5> : vector<2xf32>
  %z = arith.constant 0.5 : f32
  %fixed = air.sampler <mag_filter = linear>
  %a = air.texture sample %t with %s at %uv : (!depth, !air.sampler, vector<2xf32>) -> vector<4xf32>
  %b = air.texture sample %t with %s at %uv reference %z : (!depth, !air.sampler, vector<2xf32>, f32) -> f32
  %c = air.texture sample %t with %fixed at %uv : (!depth, !air.sampler, vector<2xf32>) -> vector<4xf32>
  air.return
}
