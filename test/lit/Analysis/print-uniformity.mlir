// RUN: air-opt %s --print-uniformity -o /dev/null 2>&1 | FileCheck %s

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!constant = !air.ptr<constant>

// CHECK-LABEL: uniformity of @sources
// CHECK-NEXT: %arg0 of air.entry: uniform
// CHECK-NEXT: %arg1 of air.entry: divergent
air.entry kernel @sources(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  // CHECK-NEXT: air.builtin: uniform
  %group = air.builtin threadgroup_position_in_grid : i32
  // CHECK-NEXT: air.builtin: divergent
  %simd = air.builtin simdgroup_index_in_threadgroup : i32
  // CHECK-NEXT: arith.addi: divergent
  %sum = arith.addi %group, %id : i32
  // CHECK-NEXT: air.load: uniform
  %word = air.load %a align 4 : !device, i32
  // CHECK-NEXT: air.load: divergent
  %changing = air.load %a align 4 {is_volatile} : !device, i32
  // CHECK-NEXT: air.atomic: divergent
  %ticket = air.atomic add %a(%group) : !device, (i32) -> i32
  // CHECK-NEXT: air.scan: divergent
  %total = air.scan add all %group : i32
  // CHECK-NEXT: air.variable: uniform
  %own = air.variable 4 : !air.ptr<thread>
  // CHECK-NEXT: air.load: divergent
  %private = air.load %own align 4 : !air.ptr<thread>, i32
  air.return
}

// CHECK-LABEL: uniformity of @varying
// CHECK-NEXT: %arg0 of air.entry: divergent
air.entry fragment @varying(%v: f32 {air.role = #air.varying<key = "v">}) {
  air.return
}

// CHECK-LABEL: uniformity of @divergent_if
air.entry kernel @divergent_if(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id},
                               %n: !constant {air.role = #air.buffer<slot = 1, layout = <size = 4>>}) {
  %one = arith.constant 1 : i32
  %odd = arith.trunci %id : i32 to i1
  // CHECK: control of air.if: divergent
  // CHECK-NEXT: air.if: divergent
  %merged = air.if %odd -> i32 {
    // CHECK-NEXT: arith.addi: uniform
    %two = arith.addi %one, %one : i32
    // Other threads may not make this load, but they may read a reference.
    // CHECK-NEXT: air.load: divergent
    %masked = air.load %a align 4 : !device, i32
    // CHECK-NEXT: air.load: uniform
    %setting = air.load %n align 4 : !constant, i32
    air.yield %two : i32
  } else {
    air.yield %one : i32
  }
  air.return
}

// CHECK-LABEL: uniformity of @loops
air.entry kernel @loops(%id: i32 {air.role = #id}) {
  %one = arith.constant 1 : i32
  // CHECK: control of air.loop: uniform
  // CHECK-NEXT: #0 of air.loop: uniform
  // CHECK-NEXT: #1 of air.loop: divergent
  // CHECK-NEXT: %arg1 of air.loop: uniform
  // CHECK-NEXT: %arg2 of air.loop: divergent
  %first:2 = air.loop(%one, %one) : (i32, i32) -> (i32, i32) {
  ^bb0(%i: i32, %sum: i32):
    %next = arith.addi %i, %one : i32
    %more = arith.trunci %next : i32 to i1
    air.repeat %more with %next, %id : i32, i32
  }
  // Threads leave at different times, but share the counter while they are in.
  // CHECK: control of air.loop: divergent
  // CHECK-NEXT: air.loop: divergent
  // CHECK-NEXT: %arg1 of air.loop: uniform
  %second = air.loop(%one) : (i32) -> i32 {
  ^bb0(%i: i32):
    %next = arith.addi %i, %one : i32
    %more = arith.cmpi ult, %next, %id : i32
    air.repeat %more with %next : i32
  }
  air.return
}
