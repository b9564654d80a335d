// RUN: air-opt %s --max-iterations=9 --limit-loops | FileCheck %s
// RUN: air-opt %s --max-iterations=9 --limit-loops --limit-loops | FileCheck %s
// RUN: air-opt %s --limit-loops | FileCheck %s --check-prefix=OPEN

// OPEN-NOT: arith.cmpi

// CHECK-LABEL: @second_loop_gets_what_is_left
//  CHECK-SAME: max_iterations = 9
//       CHECK: %[[LEFT:.*]] = air.loop(%c9_i32)
//  CHECK-NEXT: ^bb0(%[[COUNT:.*]]: i32):
//  CHECK-NEXT:   %[[AGAIN:.*]] = arith.cmpi ne, %[[COUNT]], %c0_i32
//       CHECK:   air.repeat %[[AGAIN]] with
//       CHECK: air.loop(%[[LEFT]])
air.entry kernel @second_loop_gets_what_is_left() {
  %true = arith.constant true
  air.loop() : () -> () {
    air.repeat %true
  }
  air.loop() : () -> () {
    air.repeat %true
  }
  air.return
}

// CHECK-LABEL: @count_leaves_an_if
//       CHECK: air.if {{.*}} -> i32
//  CHECK-NEXT:   %[[LEFT:.*]] = air.loop(%c9_i32)
//       CHECK:   air.yield %[[LEFT]]
//       CHECK:   air.yield %c9_i32
air.entry kernel @count_leaves_an_if() {
  %any = air.undef : i1
  air.if %any {
    air.loop() : () -> () {
      air.repeat %any
    }
    air.yield
  } else {
    air.yield
  }
  air.return
}

// CHECK-LABEL: @retry_is_left_alone
//       CHECK: air.loop() : () -> ()
air.entry kernel @retry_is_left_alone() {
  %spoiled = air.undef : i1
  air.loop() : () -> () {
    air.repeat %spoiled
  } {retries}
  air.return
}
