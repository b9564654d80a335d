// RUN: air-opt %s --structurize | FileCheck %s --implicit-check-not=cf.

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @diamond
// CHECK: %[[MERGED:.*]] = air.if
// CHECK: air.load
// CHECK: air.store %[[MERGED]], %arg0
air.entry kernel @diamond(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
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
air.entry kernel @irreducible_loop_copies_no_block(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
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
air.entry kernel @code_before_a_break_stays_in_the_loop(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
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
