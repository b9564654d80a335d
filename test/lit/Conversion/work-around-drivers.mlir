// RUN: air-opt %s --pass-pipeline='builtin.module(work-around-drivers)' | FileCheck %s
// RUN: air-opt %s --target=metal --pass-pipeline='builtin.module(work-around-drivers)' | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --assume-no-alias --disable-pattern=coherent-read-write --pass-pipeline='builtin.module(work-around-drivers)' \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=writable --implicit-check-not='coherent{{[^-]}}'

#first = #air.buffer<slot = 0>
#second = #air.buffer<slot = 1>
#read = #air.usage<uses = read>
#written = #air.usage<uses = written>
!device = !air.ptr<device>

// OFF: @byte_swap

// CHECK-LABEL: @byte_swap
//       CHECK: %[[HIGH:.*]] = arith.shli
//       CHECK: %[[LOW:.*]] = arith.shrui
//       CHECK: arith.addi %[[HIGH]], %[[LOW]]
// Bits that may meet must not be added.
//       CHECK: arith.ori
air.entry kernel @byte_swap(%a: !device {air.role = #first}) {
  %x = air.load %a align 2 : !device, i16
  %eight = arith.constant 8 : i16
  %high = arith.shli %x, %eight : i16
  %low = arith.shrui %x, %eight : i16
  %swapped = arith.ori %high, %low : i16
  %overlapping = arith.ori %high, %x : i16
  air.return
}

// CHECK-LABEL: @narrow_arithmetic
// CHECK-COUNT-2: arith.extsi %{{.*}} : i16 to i32
//  CHECK-NEXT: %[[MAX:.*]] = arith.maxsi %{{.*}} : i32
//  CHECK-NEXT: arith.trunci %[[MAX]] : i32 to i16
//  CHECK-NEXT: arith.muli %{{.*}} : i16

// METAL-LABEL: @narrow_arithmetic
//       METAL: arith.maxsi %{{.*}} : i16
// METAL-COUNT-2: arith.extui %{{.*}} : i16 to i32
//  METAL-NEXT: arith.muli %{{.*}} : i32
air.entry kernel @narrow_arithmetic(%a: !device {air.role = #first}) {
  %x = air.load %a align 2 : !device, i16
  %max = arith.maxsi %x, %x : i16
  %square = arith.muli %x, %x : i16
  air.return
}

// CHECK-LABEL: @sampled_layer
//       CHECK: %[[LAYER:.*]] = arith.minui %{{.*}}, %c65536_i32
//  CHECK-NEXT: air.texture sample {{.*}} layer %[[LAYER]]
// METAL-LABEL: @sampled_layer
//   METAL-NOT: arith.minui
air.entry fragment @sampled_layer(
    %t: !air.texture<"2d_array", float, sample> {air.role = #air.handle<slot = 0>},
    %s: !air.sampler {air.role = #air.handle<slot = 0>}) {
  %uv = arith.constant dense<0.5> : vector<2xf32>
  %layer = air.builtin primitive_id : i32
  %texel = air.texture sample %t with %s at %uv layer %layer
      : (!air.texture<"2d_array", float, sample>, !air.sampler, vector<2xf32>, i32) -> vector<4xf32>
  air.return
}

// CHECK-LABEL: @read_and_written
//  CHECK-SAME: uses = "read|written|coherent"
air.entry kernel @read_and_written(
    %a: !device {air.role = #first, air.usage = #air.usage<uses = "read|written">}) {
  %x = air.load %a align 4 : !device, i32
  air.store %x, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @updated_in_place_is_left_alone
//  CHECK-SAME: uses = "read|written">
air.entry kernel @updated_in_place_is_left_alone(
    %a: !device {air.role = #first, air.usage = #air.usage<uses = "read|written">}) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %x = air.load %a[%zero : i32] align 4 : !device, i32
  %y = arith.addi %x, %one : i32
  air.store %y, %a[%zero : i32] align 4 : !device, i32
  air.store %one, %a[%one : i32] align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @overwritten
//  CHECK-SAME: uses = "read|written|coherent"
air.entry kernel @overwritten(
    %a: !device {air.role = #first, air.usage = #air.usage<uses = "read|written">}) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %x = air.load %a[%zero : i32] align 4 : !device, i32
  air.store %one, %a[%zero : i32] align 4 : !device, i32
  air.store %x, %a[%one : i32] align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @read_without_an_alias_is_left_alone
//  CHECK-SAME: uses = read>
air.entry kernel @read_without_an_alias_is_left_alone(
    %a: !device {air.role = #air.buffer<slot = 0, no_alias = true>, air.usage = #read},
    %b: !device {air.role = #second, air.usage = #written}) {
  %zero = arith.constant 0 : i32
  air.store %zero, %b align 4 : !device, i32
  %x = air.load %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @read_after_a_store
//  CHECK-SAME: uses = "read|writable"
// METAL-LABEL: @read_after_a_store
//   METAL-NOT: writable
air.entry kernel @read_after_a_store(%a: !device {air.role = #first, air.usage = #read},
                                     %b: !device {air.role = #second, air.usage = #written}) {
  %zero = arith.constant 0 : i32
  air.store %zero, %b align 4 : !device, i32
  %x = air.load %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @read_before_every_store_is_left_alone
//  CHECK-SAME: uses = read>
//  CHECK-SAME: uses = written>
air.entry kernel @read_before_every_store_is_left_alone(
    %a: !device {air.role = #first, air.usage = #read},
    %b: !device {air.role = #second, air.usage = #written}) {
  %x = air.load %a align 4 : !device, i32
  air.store %x, %b align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @address_beside_a_descriptor
//  CHECK-SAME: uses = "read|coherent"
//       CHECK: air.store {{.*}} {coherent}
air.entry kernel @address_beside_a_descriptor(%a: !device {air.role = #first, air.usage = #read}) {
  %zero = air.address_zero : !device
  %address = air.load %a align 8 : !device, i64
  air.store %address, %zero[%address : i64] align 8 : !device, i64
  air.return
}
