// RUN: air-opt %s --alias-raw-words --legalize-types | FileCheck %s --implicit-check-not=bf16 --implicit-check-not=i24
// RUN: air-opt %s --alias-raw-words --legalize-types --disable-feature=int64 | FileCheck %s --check-prefix=SPLIT

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @bfloat_is_computed_as_float_and_rounded
// CHECK: arith.mulf {{.*}} : f32
// CHECK: arith.addi
air.entry kernel @bfloat_is_computed_as_float_and_rounded(%a: !device {air.info = #a}) {
  %x = air.load %a align 2 : !device, bf16
  %square = arith.mulf %x, %x : bf16
  air.store %square, %a align 2 : !device, bf16
  air.return
}

// CHECK-LABEL: @odd_width_is_widened
// CHECK: arith.constant 16777215 : i32
// CHECK: arith.muli {{.*}} : i32
air.entry kernel @odd_width_is_widened(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %narrow = arith.trunci %id : i32 to i24
  %square = arith.muli %narrow, %narrow : i24
  %wide = arith.extui %square : i24 to i32
  air.store %wide, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @long_is_split_where_it_is_missing
// CHECK: arith.addi {{.*}} : i64
// SPLIT-LABEL: @long_is_split_where_it_is_missing
// SPLIT-NOT: arith.{{.*}}i64
// SPLIT: air.return
air.entry kernel @long_is_split_where_it_is_missing(%a: !device {air.info = #a}) {
  %x = air.load %a align 8 : !device, i64
  %twice = arith.addi %x, %x : i64
  air.store %twice, %a align 8 : !device, i64
  air.return
}
