// RUN: air-opt %s --pass-pipeline='builtin.module(expand-builtins)' | FileCheck %s
// RUN: air-opt %s --group-size=8,8 --pass-pipeline='builtin.module(expand-builtins)' | FileCheck %s --check-prefix=FIXED
// RUN: air-opt %s --target=metal --pass-pipeline='builtin.module(expand-builtins)' | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --disable-pattern=thread-position-in-grid --pass-pipeline='builtin.module(expand-builtins)' | FileCheck %s --check-prefix=METAL

#out = #air.buffer<slot = 0>
!device = !air.ptr<device>

// CHECK-LABEL: @position_is_in_a_region
//       CHECK: %[[GLOBAL:.*]] = air.builtin global_id : vector<3xi32>
//  CHECK-NEXT: %[[BASE:.*]] = air.builtin base_thread : vector<3xi32>
//  CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[GLOBAL]], %[[BASE]]
//  CHECK-NEXT: %[[X:.*]] = air.extract %[[SUM]][0]
//  CHECK-NEXT: air.store %[[X]]

// FIXED-LABEL: @position_is_in_a_region
//       FIXED: %[[GLOBAL:.*]] = air.builtin global_id
//  FIXED-NEXT: air.extract %[[GLOBAL]][0]

// METAL-LABEL: @position_is_in_a_region
//       METAL: air.builtin thread_position_in_grid
air.entry kernel @position_is_in_a_region(
    %out: !device {air.role = #out},
    %id: i32 {air.role = #air.builtin<thread_position_in_grid>}) {
  air.store %id, %out align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @simdgroups_are_counted
//       CHECK: air.builtin threads_per_threadgroup
//       CHECK: arith.shrui %{{.*}}, %c5_i32

// FIXED-LABEL: @simdgroups_are_counted
//       FIXED: air.store %c2_i32
air.entry kernel @simdgroups_are_counted(%out: !device {air.role = #out}) {
  %count = air.builtin simdgroups_per_threadgroup : i32
  air.store %count, %out align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @lane_without_subgroups
//       CHECK: %[[INDEX:.*]] = air.builtin thread_index_in_threadgroup
//  CHECK-NEXT: arith.andi %[[INDEX]], %c31_i32
air.entry kernel @lane_without_subgroups(%out: !device {air.role = #out}) {
  %lane = air.builtin thread_index_in_simdgroup : i32
  air.store %lane, %out align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @lane_with_subgroups
//       CHECK: %[[LANE:.*]] = air.builtin subgroup_lane
//  CHECK-NEXT: arith.andi %[[LANE]], %c31_i32
air.entry kernel @lane_with_subgroups(%out: !device {air.role = #out}) {
  %lane = air.builtin thread_index_in_simdgroup : i32
  %sum = air.scan add all %lane : i32
  air.store %sum, %out align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @width_is_32
//       CHECK: air.store %c32_i32
// METAL-LABEL: @width_is_32
//       METAL: air.store %c32_i32
air.entry kernel @width_is_32(%out: !device {air.role = #out}) {
  %width = air.builtin threads_per_simdgroup : i32
  air.store %width, %out align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @read_once
//       CHECK: %[[ID:.*]] = air.builtin vertex_id
//  CHECK-NEXT: arith.muli %[[ID]], %[[ID]]
air.entry vertex @read_once(%out: !device {air.role = #out},
                            %id: i32 {air.role = #air.builtin<vertex_id>}) {
  %again = air.builtin vertex_id : i32
  %square = arith.muli %id, %again : i32
  air.store %square, %out align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @position_per_sample_is_the_centre
// CHECK-COUNT-2: air.math fast floor
air.entry fragment @position_per_sample_is_the_centre(
    %position: vector<4xf32> {air.role = #air.builtin<position>},
    %sample: i32 {air.role = #air.builtin<sample_id>})
    -> (vector<4xf32> {air.role = #air.color<location = 0>}) {
  air.return %position : vector<4xf32>
}

// CHECK-LABEL: @position_per_pixel_is_left_alone
//       CHECK: %[[POSITION:.*]] = air.builtin position
//  CHECK-NEXT: air.return %[[POSITION]]
air.entry fragment @position_per_pixel_is_left_alone(
    %position: vector<4xf32> {air.role = #air.builtin<position>})
    -> (vector<4xf32> {air.role = #air.color<location = 0>}) {
  air.return %position : vector<4xf32>
}
