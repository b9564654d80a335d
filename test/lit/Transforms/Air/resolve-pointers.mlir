// RUN: air-opt %s --pass-pipeline='builtin.module(resolve-pointers)' | FileCheck %s --implicit-check-not=unrealized_conversion_cast

#a = #air.buffer<slot = 0>
#b = #air.buffer<slot = 1>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!thread = !air.ptr<thread>
!image = !air.texture<"2d", float, sample>

//===-- Offsets -----------------------------------------------------------===//

// CHECK-LABEL: @offsets_add_up
// CHECK: %[[ROW:.*]] = arith.muli %arg1, %c64_i32 overflow<nsw>
// CHECK-NEXT: %[[CELL:.*]] = arith.muli %arg1, %c4_i32 overflow<nsw>
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[ROW]], %[[CELL]]
// CHECK-NEXT: %[[AT:.*]] = air.offset %arg0[%[[SUM]] * 1] : !air.ptr<device>
// CHECK-NEXT: air.store %arg1, %[[AT]]
air.entry kernel @offsets_add_up(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %row = air.offset %a[%id * 64] : !device, i32
  %generic = air.space_cast %row : !device to !thread
  %cell = air.offset %generic[%id * 4] : !thread, i32
  air.store %id, %cell align 4 : !thread, i32
  air.return
}

// CHECK-LABEL: @index_is_computed_in_32_bits
// CHECK-NOT: i64
// CHECK: arith.muli %arg1, %arg1 : i32
// CHECK-NOT: i64
// CHECK: air.return
air.entry kernel @index_is_computed_in_32_bits(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %wide = arith.extui %id : i32 to i64
  %square = arith.muli %wide, %wide : i64
  %at = air.offset %a[%square * 4] : !device, i64
  air.store %id, %at align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @root_is_left_alone
// CHECK-NEXT: air.store %arg1, %arg0
air.entry kernel @root_is_left_alone(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  air.store %id, %a align 4 : !device, i32
  air.return
}

//===-- Merges and accesses -----------------------------------------------===//

// CHECK-LABEL: @one_root_needs_no_selector
// CHECK: %[[OFFSET:.*]] = arith.select %{{.*}}, %c0_i32, %{{.*}} : i32
// CHECK-NEXT: %[[AT:.*]] = air.offset %arg0[%[[OFFSET]] * 1]
// CHECK-NEXT: air.store %arg1, %[[AT]]
air.entry kernel @one_root_needs_no_selector(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %far = air.offset %a[%id * 4] : !device, i32
  %either = arith.select %odd, %a, %far : !device
  air.store %id, %either align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @two_roots
// CHECK: %[[PARTS:.*]]:2 = air.if %{{.*}} -> i32, i32
// CHECK: %[[IS_A:.*]] = arith.cmpi ult, %[[PARTS]]#0
// CHECK-NEXT: air.if %[[IS_A]]
// CHECK-NEXT: air.offset %arg0[%[[PARTS]]#1 * 1]
// CHECK-NEXT: air.store
// CHECK: else
// CHECK-NEXT: air.offset %arg1[%[[PARTS]]#1 * 1]
// CHECK-NEXT: air.store
air.entry kernel @two_roots(%a: !device {air.role = #a}, %b: !device {air.role = #b}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %either = air.if %odd -> !device {
    air.yield %a : !device
  } else {
    %far = air.offset %b[%id * 4] : !device, i32
    air.yield %far : !device
  }
  air.store %id, %either align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @loop_carries_the_offset
// CHECK: air.loop(%c0_i32) : (i32) -> i32
// CHECK-NEXT: ^bb0(%[[OFFSET:.*]]: i32):
// CHECK-NEXT: air.offset %arg0[%[[OFFSET]] * 1]
// CHECK: %[[NEXT:.*]] = arith.addi %[[OFFSET]]
// CHECK: air.repeat %{{.*}} with %[[NEXT]] : i32
air.entry kernel @loop_carries_the_offset(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %end = air.loop(%a) : (!device) -> !device {
  ^bb0(%at: !device):
    %more = air.load %at align 1 : !device, i8
    %next = air.offset %at[%id * 1] : !device, i32
    %again = arith.trunci %more : i8 to i1
    air.repeat %again with %next : !device
  }
  air.store %id, %end align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @undefined_pointer_adds_no_root
// CHECK: %[[UNDEF:.*]] = air.undef : i32
// CHECK: arith.select %{{.*}}, %c0_i32, %[[UNDEF]]
// CHECK-NOT: air.if
air.entry kernel @undefined_pointer_adds_no_root(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %undefined = air.undef : !device
  %either = arith.select %odd, %a, %undefined : !device
  air.store %id, %either align 4 : !device, i32
  air.return
}

//===-- Bytes -------------------------------------------------------------===//

// CHECK-LABEL: @pointer_from_the_host_is_an_address
// CHECK-NEXT: {{arith.constant|air.load}}
// CHECK: %[[ZERO:.*]] = air.address_zero
// CHECK-NEXT: %[[AT:.*]] = air.offset %[[ZERO]][%{{.*}} * 1] : !air.ptr<device>, i64
// CHECK-NEXT: air.store %arg1, %[[AT]]
air.entry kernel @pointer_from_the_host_is_an_address(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %pointer = air.load %a align 8 : !device, !device
  air.store %id, %pointer align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @pointer_in_a_variable_keeps_its_root
// CHECK-NOT: air.address_zero
// CHECK: air.store {{.*}} vector<2xi32>
// CHECK-NEXT: air.load {{.*}} vector<2xi32>
// CHECK: air.offset %arg0
air.entry kernel @pointer_in_a_variable_keeps_its_root(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %cell = air.variable 8 : !thread
  air.store %a, %cell align 8 : !thread, !device
  %again = air.load %cell align 8 : !thread, !device
  air.store %id, %again align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @pointer_in_a_buffer_escapes
// CHECK-SAME: escapes
// CHECK-SAME: #air.table<buffer_table>
air.entry kernel @pointer_in_a_buffer_escapes(%a: !device {air.role = #a}, %b: !device {air.role = #b}) {
  air.store %a, %b align 8 : !device, !device
  air.return
}

// CHECK-LABEL: @difference_needs_no_address
// CHECK-NOT: buffer_table
// CHECK: arith.subi
air.entry kernel @difference_needs_no_address(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %far = air.offset %a[%id * 4] : !device, i32
  %end = air.to_integer %far : !device
  %start = air.to_integer %a : !device
  %bytes = arith.subi %end, %start : i64
  air.store %bytes, %a align 8 : !device, i64
  air.return
}

//===-- Comparisons -------------------------------------------------------===//

// CHECK-LABEL: @guarded_against_null
// CHECK: %[[SELECTOR:.*]] = arith.select
// CHECK: arith.cmpi eq, %[[SELECTOR]], %c0_i32
// CHECK: air.if
// CHECK-NEXT: air.offset %arg0
air.entry kernel @guarded_against_null(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  %null = air.null : !device
  %maybe = arith.select %odd, %a, %null : !device
  %real = air.compare ne, %maybe, %null : !device
  air.if %real {
    air.store %id, %maybe align 4 : !device, i32
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @order_within_a_root_is_signed
// CHECK: arith.cmpi slt, %{{.*}}, %c0_i64
air.entry kernel @order_within_a_root_is_signed(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %far = air.offset %a[%id * 4] : !device, i32
  %before = air.compare ult, %far, %a : !device
  %number = arith.extui %before : i1 to i32
  air.store %number, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @two_buffers_may_be_one
// CHECK-SAME: #air.table<buffer_table>
// CHECK: arith.cmpi eq, %{{.*}}, %{{.*}} : i64
air.entry kernel @two_buffers_may_be_one(%a: !device {air.role = #a}, %b: !device {air.role = #b}) {
  %same = air.compare eq, %a, %b : !device
  %number = arith.extui %same : i1 to i32
  air.store %number, %a align 4 : !device, i32
  air.return
}

//===-- Bounds ------------------------------------------------------------===//

// CHECK-LABEL: @guarded_load_is_confined
// CHECK: %[[INSIDE:.*]] = arith.andi
// CHECK: %[[SAFE:.*]] = arith.minui
// CHECK-NEXT: air.if %[[INSIDE]]
// CHECK-NEXT: air.offset %arg0[%[[SAFE]] * 1]
air.entry kernel @guarded_load_is_confined(%a: !device {air.role = #a}, %b: !device {air.role = #b}, %id: i32 {air.role = #id}) {
  %at = air.offset %a[%id * 4] : !device, i32
  %inside = air.in_bounds %at, 4 : !device
  %value = air.if %inside -> i32 {
    %loaded = air.load %at align 4 : !device, i32
    air.yield %loaded : i32
  } else {
    air.yield %id : i32
  }
  air.store %value, %b align 4 : !device, i32
  air.return
}

//===-- Handles -----------------------------------------------------------===//

// CHECK-LABEL: @texture_is_chosen_in_a_branch
// CHECK: air.if
// CHECK: air.offset %arg0
// CHECK: else
// CHECK: air.offset %arg1
air.entry fragment @texture_is_chosen_in_a_branch(
    %s: !image {air.role = #air.handle<slot = 0>}, %t: !image {air.role = #air.handle<slot = 1>},
    %front: i1 {air.role = #air.builtin<front_facing>})
    -> (vector<2xi32> {air.role = #air.color<location = 0>}) {
  %either = arith.select %front, %s, %t : !image
  %size = air.texture size %either : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}

// CHECK-LABEL: @derivatives_forbid_a_branch
// CHECK-NOT: air.if
// CHECK-COUNT-4: air.texture sample
// CHECK-NOT: air.if
air.entry fragment @derivatives_forbid_a_branch(
    %s: !image {air.role = #air.handle<slot = 0>}, %t: !image {air.role = #air.handle<slot = 1>},
    %f: !air.sampler {air.role = #air.handle<slot = 0>}, %g: !air.sampler {air.role = #air.handle<slot = 1>},
    %front: i1 {air.role = #air.builtin<front_facing>},
    %at: vector<2xf32> {air.role = #air.builtin<point_coord>})
    -> (vector<4xf32> {air.role = #air.color<location = 0>}) {
  %texture = arith.select %front, %s, %t : !image
  %sampler = arith.select %front, %f, %g : !air.sampler
  %color = air.texture sample %texture with %sampler at %at : (!image, !air.sampler, vector<2xf32>) -> vector<4xf32>
  air.return %color : vector<4xf32>
}

// CHECK-LABEL: @null_texture_gives_zero
// CHECK-NEXT: %[[ZERO:.*]] = arith.constant dense<0>
// CHECK-NEXT: air.return %[[ZERO]]
air.entry fragment @null_texture_gives_zero() -> (vector<2xi32> {air.role = #air.color<location = 0>}) {
  %null = air.null : !image
  %size = air.texture size %null : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}
