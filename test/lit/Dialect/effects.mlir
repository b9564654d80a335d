// An unused op goes exactly if it has no effect, in MLIR's passes and in ours.
// RUN: air-opt %s --canonicalize | FileCheck %s
// RUN: air-opt %s --structurize | FileCheck %s

#buffer = #air.buffer<slot = 0>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!storage = !air.texture<"1d", uint, read_write>

// CHECK-LABEL: @dead
// CHECK-NOT: = air.
// CHECK: air.return
air.entry fragment @dead(%a: !device {air.role = #buffer}, %t: !storage {air.role = #air.handle<slot = 0>}) {
  cf.br ^body
^body:
  %variable = air.variable 4 : !air.ptr<thread>
  %word = air.load %a align 4 : !device, i32
  %odd = arith.trunci %word : i32 to i1
  %other = air.shuffle %word from %word : i32 -> i32
  %sum = air.scan add all %word : i32
  %votes = air.ballot %odd
  %real = arith.bitcast %word : i32 to f32
  %slope = air.derivative dfdx %real : f32
  %texel = air.texture read %t at %word : (!storage, i32) -> vector<4xi32>
  %last = air.loop(%word) : (i32) -> i32 {
  ^bb0(%i: i32):
    air.repeat %odd with %i : i32
  }
  air.return
}

// CHECK-LABEL: @live
// CHECK: air.load {{.*}} {is_volatile}
// CHECK-NEXT: air.load {{.*}} {coherent}
// CHECK-NEXT: air.atomic load
// CHECK-NEXT: air.texture atomic
// CHECK-NEXT: air.barrier
// CHECK-NEXT: air.fence
// CHECK-NEXT: air.discard
air.entry fragment @live(%a: !device {air.role = #buffer}, %t: !storage {air.role = #air.handle<slot = 0>}) {
  cf.br ^body
^body:
  %word = air.load %a align 4 {is_volatile} : !device, i32
  %shared = air.load %a align 4 {coherent} : !device, i32
  %seen = air.atomic load %a() : !device, () -> i32
  %old = air.texture atomic add %t at %word inputs(%word) : (!storage, i32, i32) -> i32
  air.barrier simdgroup flags none
  air.fence device flags device
  air.discard
  air.return
}
