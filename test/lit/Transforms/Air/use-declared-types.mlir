// RUN: air-opt %s --target=metal --use-declared-types | FileCheck %s
// RUN: air-opt %s --use-declared-types | FileCheck %s --check-prefix=OTHER
// RUN: air-opt %s --target=metal --buffers=views --use-declared-types | FileCheck %s --check-prefix=OTHER
// OTHER-NOT: air.element

#body = #air.buffer<slot = 0, layout = <type_size = 48, members = [
  <name = "place", type_name = "float3", offset = 0, size = 16>,
  <name = "weights", type_name = "half", offset = 16, size = 2, count = 8>,
  <name = "hits", type_name = "metal::_atomic", offset = 32, size = 4,
   members = [<name = "__s", type_name = "uint", offset = 0, size = 4>]>]>>
#name = #air.declared<name = "all", type_name = "Body">
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @lane_of_a_member
// CHECK: %[[Y:.*]] = air.element %all[%arg0, %c0_i32{{.*}}, %c1_i32
// CHECK: air.load %[[Y]][{{.*}}, f32
air.entry kernel @lane_of_a_member(%a: !device {air.role = #body, air.declared = #name}, %id: i32 {air.role = #id}) {
  %wide = arith.extui %id : i32 to i64
  %body = air.offset %a[%wide * 48] : !device, i64
  %c4 = arith.constant 4 : i64
  %y = air.offset %body[%c4 * 1] : !device, i64
  %x = air.load %y align 4 : !device, f32
  air.store %x, %body align 16 : !device, f32
  air.return
}

// CHECK-LABEL: @word_of_two_elements
// CHECK: air.element %all[%c0_i32{{.*}}, %c1_i32{{.*}}, %c0_i32
// CHECK: air.store {{.*}}, f16
// CHECK: air.element %all[%c0_i32{{.*}}, %c1_i32{{.*}}, %c1_i32
// CHECK: air.store {{.*}}, f16
air.entry kernel @word_of_two_elements(%a: !device {air.role = #body, air.declared = #name}, %id: i32 {air.role = #id}) {
  %c16 = arith.constant 16 : i64
  %weights = air.offset %a[%c16 * 1] : !device, i64
  air.store %id, %weights align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @atomic
// CHECK: %[[HITS:.*]] = air.element %all[%c0_i32{{.*}}, %c2_i32
// CHECK: air.atomic add %[[HITS]]
air.entry kernel @atomic(%a: !device {air.role = #body, air.declared = #name}, %id: i32 {air.role = #id}) {
  %c32 = arith.constant 32 : i64
  %hits = air.offset %a[%c32 * 1] : !device, i64
  %old = air.atomic add %hits (%id) : !device, (i32) -> i32
  air.return
}

// CHECK-LABEL: @padding_stays_bytes
// CHECK-NOT: air.element
air.entry kernel @padding_stays_bytes(%a: !device {air.role = #body, air.declared = #name}, %id: i32 {air.role = #id}) {
  %c12 = arith.constant 12 : i64
  %padding = air.offset %a[%c12 * 1] : !device, i64
  air.store %id, %padding align 4 : !device, i32
  air.return
}
