// RUN: air-opt %s --emulate-simd-groups | FileCheck %s --implicit-check-not=air.scan
// RUN: air-opt %s --emulate-simd-groups=if-needed | FileCheck %s --check-prefix=NATIVE
// RUN: air-opt %s --emulate-simd-groups=if-needed --subgroup-size=8 | FileCheck %s

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @sum
// CHECK: air.variable {{.*}} !air.ptr<threadgroup>
// CHECK: air.store {{.*}} !air.ptr<threadgroup>
// CHECK: air.barrier threadgroup
// CHECK: air.load {{.*}} !air.ptr<threadgroup>
// NATIVE-NOT: air.variable
// NATIVE: air.scan add all
air.entry kernel @sum(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %sum = air.scan add all %id : i32
  air.store %sum, %a align 4 : !device, i32
  air.return
}
