; RUN: air-opt %s | FileCheck %s --check-prefix=OPEN
; RUN: air-opt %s --constant=wanted=1 | FileCheck %s --check-prefix=ON --implicit-check-not=gate
; RUN: air-opt %s --constant=wanted=0 | FileCheck %s --check-prefix=OFF

@given.MTL_FC_INIT_7_b = internal addrspace(2) externally_initialized constant i8 undef, section "air.fc_initializer"
@wanted = internal addrspace(2) global i8 undef

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @initialize, ptr null }]
define internal void @initialize() section "air.static_init" {
  %value = load i8, ptr addrspace(2) @given.MTL_FC_INIT_7_b
  store i8 %value, ptr addrspace(2) @wanted
  ret void
}

; OPEN: gate = <name = "wanted", constants = ["wanted{{.*}}"]>
; OPEN: air.function_constant 7 "wanted"
; ON: air.store %c1_i8, %arg0
; The buffer is gated off, and so null.
; OFF: absent = true
; OFF: %[[NULL:.*]] = air.null
; OFF: air.store %c0_i8, %[[NULL]]
define void @test(ptr addrspace(1) %out) {
  %value = load i8, ptr addrspace(2) @wanted
  store i8 %value, ptr addrspace(1) %out
  ret void
}

!air.function_constants = !{!0}
!0 = !{ptr addrspace(2) @given.MTL_FC_INIT_7_b, !"bool", !"wanted", i32 7, i1 false}
!air.kernel = !{!1}
!1 = !{ptr @test, !{}, !{!2}}
!2 = !{i32 0, !"air.function_constant", !3, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}
!3 = !{ptr addrspace(2) @wanted, !"bool", !"wanted"}
