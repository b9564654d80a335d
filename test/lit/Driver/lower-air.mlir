// RUN: air-opt %s --lower-air | FileCheck %s --check-prefixes=CHECK,GUARDED
// RUN: air-opt %s --lower-air=guard-division=false | FileCheck %s --implicit-check-not=spirv.Select
// RUN: air-opt %s --lower-air --descriptor-set=3 --binding-base=buffer=10 | FileCheck %s --check-prefix=MOVED
// RUN: air-opt %s --lower-air=buffers=addresses | FileCheck %s --check-prefix=ADDRESSES
// RUN: air-opt %s --set-options=settings=buffers=words | FileCheck %s --check-prefix=OPTIONS

#b = {kind = "buffer", name = "b", slot = 1}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK: spirv.module Logical GLSL450
// CHECK: spirv.GlobalVariable {{.*}} bind(0, 1)
// CHECK: spirv.func @main
// GUARDED: spirv.Select
// CHECK: spirv.UDiv
// MOVED: spirv.GlobalVariable {{.*}} bind(3, 11)
// ADDRESSES: PhysicalStorageBuffer
// OPTIONS: air.options = {{.*}}buffers=words
air.entry kernel @divide(%b: !device {air.info = #b}, %id: i32 {air.info = #id}) {
  %x = air.load %b align 4 : !device, i32
  %quotient = arith.divui %x, %id : i32
  air.store %quotient, %b align 4 : !device, i32
  air.return
}
