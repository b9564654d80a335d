// RUN: air-opt %s --structurize | FileCheck %s --implicit-check-not=cf.

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @diamond
// CHECK: %[[MERGED:.*]] = air.if
// CHECK: air.load
// CHECK: air.store %[[MERGED]], %arg0
air.entry kernel @diamond(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  cf.cond_br %odd, ^then, ^merge(%id : i32)
^then:
  %loaded = air.load %a align 4 : !device, i32
  cf.br ^merge(%loaded : i32)
^merge(%value: i32):
  air.store %value, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @irreducible_loop_copies_no_block
// CHECK: air.loop
// CHECK-COUNT-2: air.atomic
// CHECK-NOT: air.atomic
// CHECK: air.return
air.entry kernel @irreducible_loop_copies_no_block(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  cf.cond_br %odd, ^left, ^right
^left:
  %first = air.atomic add %a (%id) : !device, (i32) -> i32
  cf.br ^right
^right:
  %second = air.atomic add %a (%id) : !device, (i32) -> i32
  %again = arith.trunci %second : i32 to i1
  cf.cond_br %again, ^left, ^done
^done:
  air.return
}

// CHECK-LABEL: @code_before_a_break_stays_in_the_loop
// CHECK: air.loop
// CHECK: air.scan
// CHECK: air.repeat
air.entry kernel @code_before_a_break_stays_in_the_loop(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  cf.br ^header
^header:
  %ticket = air.atomic add %a (%id) : !device, (i32) -> i32
  %leaves = arith.trunci %ticket : i32 to i1
  cf.cond_br %leaves, ^break, ^latch
^break:
  %sum = air.scan add all %id : i32
  air.store %sum, %a align 4 : !device, i32
  cf.br ^done
^latch:
  %again = arith.cmpi ult, %ticket, %id : i32
  cf.cond_br %again, ^header, ^done
^done:
  air.return
}

// CHECK-LABEL: @block_that_two_arms_reach_runs_once
// CHECK: %[[REACHED:.*]] = air.if
// CHECK: air.if %[[REACHED]] {
// CHECK-NEXT: air.barrier
// CHECK-NOT: air.barrier
air.entry kernel @block_that_two_arms_reach_runs_once(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  %odd = arith.trunci %id : i32 to i1
  cf.cond_br %odd, ^second, ^shared
^second:
  %wanted = air.load %a align 1 : !device, i1
  %both = arith.andi %wanted, %odd : i1
  cf.cond_br %both, ^shared, ^done
^shared:
  air.barrier threadgroup flags none
  cf.br ^done
^done:
  air.return
}

// CHECK-LABEL: @cases_with_one_target_share_an_if
// CHECK: %[[EITHER:.*]] = arith.ori
// CHECK: air.if %[[EITHER]] {
// CHECK-NEXT: air.store
// CHECK-NOT: air.if
air.entry kernel @cases_with_one_target_share_an_if(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  cf.switch %id : i32, [default: ^done, 1: ^store, 5: ^store]
^store:
  air.store %id, %a align 4 : !device, i32
  cf.br ^done
^done:
  air.return
}

// CHECK-LABEL: @value_of_a_loop_becomes_its_result
// CHECK: %[[LAST:.*]] = air.loop
// CHECK: air.store %[[LAST]]
air.entry kernel @value_of_a_loop_becomes_its_result(%a: !device {air.role = #buffer}, %id: i32 {air.role = #id}) {
  cf.br ^loop
^loop:
  %ticket = air.atomic add %a (%id) : !device, (i32) -> i32
  %again = arith.trunci %ticket : i32 to i1
  cf.cond_br %again, ^loop, ^done
^done:
  air.store %ticket, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @one_block_is_left_alone
// CHECK-NEXT: air.load
// CHECK-NEXT: air.return
air.entry kernel @one_block_is_left_alone(%a: !device {air.role = #buffer}) {
  %unused = air.load %a align 4 : !device, i32
  air.return
}
