// RUN: air-opt %s --null-unbound-buffers --unbound-buffer=1 | FileCheck %s
// RUN: air-opt %s --null-unbound-buffers | FileCheck %s --check-prefix=BOUND
// RUN: air-opt %s --null-unbound-buffers --unbound-buffer=1 --disable-pattern=null-unbound-buffer | FileCheck %s --check-prefix=BOUND
// RUN: not air-opt %s --pass-pipeline='builtin.module(resolve-pointers)' --unbound-buffer=1 2>&1 | FileCheck %s --check-prefix=MISSING

#a = #air.buffer<slot = 0>
#b = #air.buffer<slot = 1>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>

// CHECK-LABEL: @only_that_slot
// CHECK-NEXT: %[[NULL:.*]] = air.null
// CHECK-NEXT: %[[VALUE:.*]] = air.load %[[NULL]]
// CHECK-NEXT: air.store %[[VALUE]], %arg0
// BOUND: air.load %arg1
// MISSING: error: --resolve-pointers needs --null-unbound-buffers first
air.entry kernel @only_that_slot(%a: !device {air.role = #a}, %b: !device {air.role = #b}) {
  %value = air.load %b align 4 : !device, i32
  air.store %value, %a align 4 : !device, i32
  air.return
}
