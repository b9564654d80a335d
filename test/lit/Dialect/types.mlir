// Every type prints as it is written, and can be read again.
// RUN: air-opt %s | air-opt - | FileCheck %s

// CHECK-LABEL: @types
air.entry kernel @types() {
  // CHECK-NEXT: air.null : !air.ptr<thread>
  air.null : !air.ptr<thread>
  // CHECK-NEXT: air.null : !air.ptr<device>
  air.null : !air.ptr<device>
  // CHECK-NEXT: air.null : !air.ptr<constant>
  air.null : !air.ptr<constant>
  // CHECK-NEXT: air.null : !air.ptr<threadgroup>
  air.null : !air.ptr<threadgroup>
  // CHECK-NEXT: air.null : !air.sampler
  air.null : !air.sampler
  // CHECK-NEXT: air.null : !air.texture<"1d", float, sample>
  air.null : !air.texture<"1d", float, sample>
  // CHECK-NEXT: air.null : !air.texture<"1d_array", int, read>
  air.null : !air.texture<"1d_array", int, read>
  // CHECK-NEXT: air.null : !air.texture<"2d", uint, write>
  air.null : !air.texture<"2d", uint, write>
  // CHECK-NEXT: air.null : !air.texture<"2d_array", float, read_write>
  air.null : !air.texture<"2d_array", float, read_write>
  // CHECK-NEXT: air.null : !air.texture<"2d_ms", depth, read>
  air.null : !air.texture<"2d_ms", depth, read>
  // CHECK-NEXT: air.null : !air.texture<"2d_ms_array", float, read>
  air.null : !air.texture<"2d_ms_array", float, read>
  // CHECK-NEXT: air.null : !air.texture<"3d", float, sample>
  air.null : !air.texture<"3d", float, sample>
  // CHECK-NEXT: air.null : !air.texture<cube, depth, sample>
  air.null : !air.texture<cube, depth, sample>
  // CHECK-NEXT: air.null : !air.texture<cube_array, float, sample>
  air.null : !air.texture<cube_array, float, sample>
  // CHECK-NEXT: air.null : !air.texture<buffer, uint, read>
  air.null : !air.texture<buffer, uint, read>
  air.return
}
