// RUN: air-opt %s --max-iterations=9 --limit-loops | FileCheck %s
// RUN: air-opt %s --limit-loops | FileCheck %s --check-prefix=OPEN
// RUN: not air-opt %s --max-iterations=9 --convert-air-to-spirv 2>&1 | FileCheck %s --check-prefix=SKIPPED

// The second loop gets what the first has left.
//      CHECK: %[[LEFT:.*]] = air.loop(%c9_i32)
// CHECK-NEXT: ^bb0(%[[COUNT:.*]]: i32):
// CHECK-NEXT:   %[[AGAIN:.*]] = arith.cmpi ne, %[[COUNT]], %c0_i32
//      CHECK:   air.repeat %[[AGAIN]] with
//      CHECK: air.loop(%[[LEFT]])
// OPEN-COUNT-2: air.loop()
// SKIPPED: error: --max-iterations needs --limit-loops
air.entry kernel @endless() {
  %true = arith.constant true
  air.loop() : () -> () {
    air.repeat %true
  }
  air.loop() : () -> () {
    air.repeat %true
  }
  air.return
}
