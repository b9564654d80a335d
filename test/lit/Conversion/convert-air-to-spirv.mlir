// RUN: air-opt %s --skip-pass=work-around-drivers -p work-around-drivers,convert-air-to-spirv | FileCheck %s
// RUN: air-opt %s --target=metal --skip-pass=work-around-drivers -p work-around-drivers,convert-air-to-spirv | FileCheck %s --check-prefix=METAL

//      CHECK: air.lowered_for = "vulkan1.2"
//  CHECK-NOT: air.entry
//      CHECK: spirv.module Logical GLSL450
// CHECK-SAME: air.reflection = #air.reflection<name = "copy", stage = kernel
//      CHECK: spirv.GlobalVariable @from bind(0, 0)
//      CHECK: spirv.GlobalVariable @to bind(0, 1)
//      CHECK: spirv.func @main() "None" {
//      CHECK:   %[[X:.*]] = spirv.Load "StorageBuffer"
//      CHECK:   spirv.Store "StorageBuffer" %{{.*}}, %[[X]] : f32
// CHECK-NEXT:   spirv.Return
//      CHECK: spirv.EntryPoint "GLCompute" @main
//  CHECK-NOT: air.entry

// Only MSL keeps the entry's name.
// METAL: air.lowered_for = "metal"
// METAL: spirv.EntryPoint "GLCompute" @copy
air.entry kernel @copy(
    %from: !air.ptr<device> {air.role = #air.buffer<slot = 0>,
                             air.declared = #air.declared<name = "from">},
    %to: !air.ptr<device> {air.role = #air.buffer<slot = 1>,
                           air.declared = #air.declared<name = "to">,
                           air.usage = #air.usage<uses = written>}) {
  %i = arith.constant 3 : i32
  %x = air.load %from[%i : i32] align 4 : !air.ptr<device>, f32
  air.store %x, %to[%i : i32] align 4 : !air.ptr<device>, f32
  air.return
}

// The conversion expands no builtin, and works around no driver.
// CHECK-LABEL: name = "no_other_pass_runs"
//   CHECK-NOT: spirv.UConvert
//       CHECK: spirv.GL.UMax %{{.*}} : i16
air.entry kernel @no_other_pass_runs() {
  %a = arith.constant 1 : i16
  %max = arith.maxui %a, %a : i16
  air.return
}
