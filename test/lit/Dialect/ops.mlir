// Every op prints as it is written, also after a trip through the generic form.
// RUN: air-opt %s | FileCheck %s
// RUN: air-opt %s --mlir-print-op-generic | air-opt - | FileCheck %s

!device = !air.ptr<device>
!shared = !air.ptr<threadgroup>
!image = !air.texture<"2d_array", float, sample>
!depth = !air.texture<"2d", depth, sample>
!storage = !air.texture<"1d", uint, read_write>

// CHECK-LABEL: air.entry kernel @structure(
// CHECK-SAME: attributes {guarantees = "guarded_memory|converged_barriers", max_iterations = 9 : i64, max_threads = 64 : i32}
air.entry kernel @structure(%id: i32 {air.role = #air.builtin<thread_position_in_grid>})
    attributes {guarantees = "guarded_memory|converged_barriers", max_iterations = 9, max_threads = 64 : i32} {
  // CHECK: %[[ANY:.*]] = air.undef : i1
  %any = air.undef : i1
  // CHECK: %[[MERGED:.*]] = air.if %[[ANY]] -> i32 {
  // CHECK-NEXT: air.yield %arg0 : i32
  // CHECK-NEXT: } else {
  %merged = air.if %any -> i32 {
    air.yield %id : i32
  } else {
    air.yield %id : i32
  }
  // CHECK: air.loop(%[[MERGED]]) : (i32) -> i32 {
  // CHECK-NEXT: ^bb0(%[[I:.*]]: i32):
  // CHECK-NEXT: air.repeat %[[ANY]] with %[[I]] : i32
  // CHECK-NEXT: } {retries}
  %last = air.loop(%merged) : (i32) -> i32 {
  ^bb0(%i: i32):
    air.repeat %any with %i : i32
  } {retries}
  // CHECK-NEXT: air.return
  air.return
}

// CHECK-LABEL: @values
air.entry kernel @values() {
  // CHECK-NEXT: %0 = air.function_constant 3 "scale" {type_name = "float"} : f32
  %0 = air.function_constant 3 "scale" {type_name = "float"} : f32
  // CHECK-NEXT: %1 = air.function_constant defined 3 "scale" {type_name = "float"} : i1
  %1 = air.function_constant defined 3 "scale" {type_name = "float"} : i1
  // CHECK-NEXT: %2 = air.compose %0, %0 : vector<2xf32>
  %2 = air.compose %0, %0 : vector<2xf32>
  // CHECK-NEXT: %3 = air.extract %2[1] : vector<2xf32>
  %3 = air.extract %2[1] : vector<2xf32>
  // CHECK-NEXT: %4 = air.math fast sqrt(%3) : (f32) -> f32
  %4 = air.math fast sqrt(%3) : (f32) -> f32
  // CHECK-NEXT: %5 = air.math dot(%2, %2) : (vector<2xf32>, vector<2xf32>) -> f32
  %5 = air.math dot(%2, %2) : (vector<2xf32>, vector<2xf32>) -> f32
  // CHECK-NEXT: %6 = air.builtin threads_per_threadgroup : vector<3xi32>
  %6 = air.builtin threads_per_threadgroup : vector<3xi32>
  air.return
}

// CHECK-LABEL: @pointers
air.entry kernel @pointers(%a: !device {air.role = #air.buffer<slot = 0>},
                           %b: !shared {air.role = #air.threadgroup_buffer<slot = 0>}) {
  // CHECK-NEXT: %0 = air.null : !air.ptr<device>
  %0 = air.null : !device
  // CHECK-NEXT: %1 = air.variable 4 {per_thread} : !air.ptr<threadgroup>
  %1 = air.variable 4 {per_thread} : !shared
  // CHECK-NEXT: %2 = air.variable 2 {data = array<i8: 1, 2>} : !air.ptr<constant>
  %2 = air.variable 2 {data = array<i8: 1, 2>} : !air.ptr<constant>
  // CHECK-NEXT: %3 = air.address_zero : !air.ptr<device>
  %3 = air.address_zero : !device
  // CHECK-NEXT: %4 = air.length %arg1 : !air.ptr<threadgroup>
  %4 = air.length %b : !shared
  // CHECK-NEXT: %5 = air.offset %arg0[%4 * 16] {count = 8 : i32} : !air.ptr<device>, i32
  %5 = air.offset %a[%4 * 16] {count = 8 : i32} : !device, i32
  // CHECK-NEXT: %6 = air.space_cast %5 : !air.ptr<device> to !air.ptr<thread>
  %6 = air.space_cast %5 : !device to !air.ptr<thread>
  // CHECK-NEXT: %7 = air.compare ne, %5, %0 : !air.ptr<device>
  %7 = air.compare ne, %5, %0 : !device
  // CHECK-NEXT: %8 = air.to_integer %5 : !air.ptr<device>
  %8 = air.to_integer %5 : !device
  // CHECK-NEXT: %9 = air.from_integer %8 : !air.sampler
  %9 = air.from_integer %8 : !air.sampler
  // CHECK-NEXT: %10 = air.in_bounds %5, 8 {align = 8 : i32, atomic} : !air.ptr<device>
  %10 = air.in_bounds %5, 8 {align = 8 : i32, atomic} : !device
  // CHECK-NEXT: %11 = air.address %arg0 : !air.ptr<device>
  %11 = air.address %a : !device
  air.return
}

// CHECK-LABEL: @memory
air.entry kernel @memory(%a: !device {air.role = #air.buffer<slot = 0>}) {
  // CHECK-NEXT: %0 = air.load %arg0 align 4 {is_volatile} : !air.ptr<device>, i32
  %0 = air.load %a align 4 {is_volatile} : !device, i32
  // CHECK-NEXT: %1 = air.load %arg0[%0 : i32] align 4 : !air.ptr<device>, i32
  %1 = air.load %a[%0 : i32] align 4 : !device, i32
  // CHECK-NEXT: air.store %1, %arg0[%0 : i32] align 4 {coherent} : !air.ptr<device>, i32
  air.store %1, %a[%0 : i32] align 4 {coherent} : !device, i32
  // CHECK-NEXT: %2 = air.atomic compare_exchange %arg0 (%0, %1) : !air.ptr<device>, (i32, i32) -> i32
  %2 = air.atomic compare_exchange %a(%0, %1) : !device, (i32, i32) -> i32
  // CHECK-NEXT: air.barrier threadgroup flags device|threadgroup
  air.barrier threadgroup flags device | threadgroup
  // CHECK-NEXT: air.fence device flags texture
  air.fence device flags texture
  // AIR's number is read too.
  // CHECK-NEXT: air.barrier simdgroup flags threadgroup
  air.barrier simdgroup flags 2
  air.return
}

// CHECK-LABEL: @simd_groups
air.entry kernel @simd_groups(%id: i32 {air.role = #air.builtin<thread_index_in_simdgroup>}) {
  // CHECK-NEXT: %0:2 = air.shuffle %arg0 from %arg0, %arg0 {all_active} : i32 -> i32, i32
  %0:2 = air.shuffle %id from %id, %id {all_active} : i32 -> i32, i32
  // CHECK-NEXT: %1 = air.scan umax exclusive %0#1 : i32
  %1 = air.scan umax exclusive %0#1 : i32
  %2 = air.undef : i1
  // CHECK: %3 = air.ballot %2
  %3 = air.ballot %2
  %4 = air.undef : vector<2xf16>
  // CHECK: air.matrix_multiply %4, %4, %4 : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> vector<2xf32>
  %5 = air.matrix_multiply %4, %4, %4 : (vector<2xf16>, vector<2xf16>, vector<2xf16>) -> vector<2xf32>
  air.return
}

// CHECK-LABEL: air.entry fragment @graphics
air.entry fragment @graphics(%uv: vector<2xf32> {air.role = #air.varying<key = "uv">},
                             %image: !image {air.role = #air.handle<slot = 0>},
                             %depth: !depth {air.role = #air.handle<slot = 1>},
                             %storage: !storage {air.role = #air.handle<slot = 2>})
    -> (vector<4xf32> {air.role = #air.color<location = 0>}) {
  // CHECK-NEXT: %0 = air.sampler <mag_filter = linear>
  %0 = air.sampler <mag_filter = linear>
  %1 = air.undef : i32
  %2 = air.undef : f32
  %3 = air.undef : vector<2xi32>
  // CHECK: %4 = air.derivative dfdx %arg0 : vector<2xf32>
  %4 = air.derivative dfdx %uv : vector<2xf32>
  // CHECK-NEXT: %5 = air.interpolate %arg0 at sample %1 : i32 -> vector<2xf32>
  %5 = air.interpolate %uv at sample %1 : i32 -> vector<2xf32>
  // CHECK-NEXT: %6 = air.texture sample %arg1 with %0 at %5 layer %1 offset %3 min_level %2 gradients(%4, %4) :
  %6 = air.texture sample %image with %0 at %5 layer %1 offset %3 min_level %2 gradients(%4, %4)
      : (!image, !air.sampler, vector<2xf32>, i32, vector<2xi32>, f32, vector<2xf32>, vector<2xf32>)
      -> vector<4xf32>
  // CHECK-NEXT: %7 = air.texture sample %arg2 with %0 at %5 reference %2 bias %2 :
  %7 = air.texture sample %depth with %0 at %5 reference %2 bias %2
      : (!depth, !air.sampler, vector<2xf32>, f32, f32) -> f32
  // CHECK-NEXT: %8 = air.texture atomic add %arg3 at %1 inputs(%1) :
  %8 = air.texture atomic add %storage at %1 inputs(%1) : (!storage, i32, i32) -> i32
  // CHECK-NEXT: %9 = air.texture size %arg1 level %1 :
  %9 = air.texture size %image level %1 : (!image, i32) -> vector<3xi32>
  // CHECK-NEXT: air.discard
  air.discard
  // CHECK-NEXT: air.return %6 : vector<4xf32>
  air.return %6 : vector<4xf32>
}
