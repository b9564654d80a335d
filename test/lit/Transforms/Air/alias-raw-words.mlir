// RUN: air-opt %s --alias-raw-words | FileCheck %s --check-prefixes=CHECK,VIEWS
// RUN: air-opt %s --alias-raw-words=buffers=words | FileCheck %s --check-prefixes=CHECK,WORDS
// RUN: air-opt %s --alias-raw-words=buffers=addresses | FileCheck %s --check-prefix=ADDRESSES
// RUN: air-opt %s --alias-raw-words --buffer-offset-alignment=4 | FileCheck %s --check-prefix=BASE
// The general patterns take over from the fast ones.
// RUN: air-opt %s --alias-raw-words --disable-pattern=load-covering-words,atomic-float-add | FileCheck %s --check-prefix=SLOW

#a = #air.buffer<slot = 0>
#b = #air.buffer<slot = 1>
#id = #air.builtin<thread_position_in_grid>
!device = !air.ptr<device>
!thread = !air.ptr<thread>

//===-- Loads -------------------------------------------------------------===//

// CHECK-LABEL: @aligned_load
// VIEWS: air.load %arg0[%{{.*}} : i32] align 16 : !air.ptr<device>, vector<4xi32>
// WORDS-COUNT-4: air.load %arg0[{{.*}}, i32
// ADDRESSES-LABEL: @aligned_load
// ADDRESSES-SAME: #air.table<buffer_table>
// ADDRESSES: %[[ZERO:.*]] = air.address_zero
// ADDRESSES-NEXT: air.load %[[ZERO]][%{{.*}} : i64]
// BASE-LABEL: @aligned_load
// BASE: %[[BASE:.*]] = air.load %buffer_table[
// BASE: arith.addi %[[BASE]], %arg2
// BASE-COUNT-4: air.load %arg0[{{.*}}, i32
// SLOW-LABEL: @aligned_load
// SLOW-COUNT-16: air.load %arg0[{{.*}}, i8
air.entry kernel @aligned_load(%a: !device {air.role = #a}, %b: !device {air.role = #b}, %id: i32 {air.role = #id}) {
  %at = air.offset %a[%id * 1] : !device, i32
  %value = air.load %at align 16 : !device, vector<4xf32>
  air.store %value, %b align 16 : !device, vector<4xf32>
  air.return
}

// CHECK-LABEL: @misaligned_load
// VIEWS-COUNT-2: air.load %arg0[{{.*}}, i16
// WORDS: %[[SHIFT:.*]] = arith.shli
// WORDS-COUNT-2: air.load %arg0[{{.*}}, i32
// WORDS: arith.shrui %{{.*}}, %[[SHIFT]]
// CHECK: arith.ori
air.entry kernel @misaligned_load(%a: !device {air.role = #a}, %b: !device {air.role = #b}, %id: i32 {air.role = #id}) {
  %at = air.offset %a[%id * 1] : !device, i32
  %value = air.load %at align 2 : !device, i32
  air.store %value, %b align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @proven_alignment_beats_the_declared
// CHECK: %[[VALUE:.*]] = air.load %arg0[{{.*}}, i32
// CHECK-NEXT: air.store %[[VALUE]]
air.entry kernel @proven_alignment_beats_the_declared(%a: !device {air.role = #a}, %b: !device {air.role = #b}, %id: i32 {air.role = #id}) {
  %four = arith.constant 4 : i32
  %offset = arith.muli %id, %four : i32
  %at = air.offset %a[%offset * 1] : !device, i32
  %value = air.load %at align 1 : !device, i32
  air.store %value, %b align 4 : !device, i32
  air.return
}

//===-- Stores ------------------------------------------------------------===//

// CHECK-LABEL: @byte_in_a_buffer
// VIEWS-NOT: air.atomic
// VIEWS: air.store {{.*}}, i8
// WORDS: air.atomic and %arg0[%[[WORD:.*]] : i32]
// WORDS-NEXT: air.atomic or %arg0[%[[WORD]] : i32]
air.entry kernel @byte_in_a_buffer(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %byte = arith.trunci %id : i32 to i8
  %at = air.offset %a[%id * 1] : !device, i32
  air.store %byte, %at align 1 : !device, i8
  air.return
}

// CHECK-LABEL: @byte_in_a_variable_of_words
// CHECK-NOT: air.atomic
// CHECK: %[[OLD:.*]] = air.load
// CHECK-NEXT: %[[KEPT:.*]] = arith.andi %[[OLD]], %c-256_i32
// CHECK-NEXT: %[[NEW:.*]] = arith.ori %[[KEPT]]
// CHECK-NEXT: air.store %[[NEW]]
air.entry kernel @byte_in_a_variable_of_words(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %cell = air.variable 4 : !thread
  %byte = arith.trunci %id : i32 to i8
  air.store %id, %cell align 4 : !thread, i32
  air.store %byte, %cell align 4 : !thread, i8
  %value = air.load %cell align 4 : !thread, i32
  air.store %value, %a align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @variable_that_is_never_read
// CHECK-NEXT: air.return
air.entry kernel @variable_that_is_never_read(%id: i32 {air.role = #id}) {
  %cell = air.variable 4 : !thread
  air.store %id, %cell align 4 : !thread, i32
  air.return
}

// CHECK-LABEL: @matrices_keep_two_cells_each
// CHECK: air.variable 32
air.entry kernel @matrices_keep_two_cells_each(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %matrices = air.variable 1024 : !thread
  %bytes = arith.constant 256 : i32
  %offset = arith.muli %id, %bytes : i32
  %at = air.offset %matrices[%offset * 1] : !thread, i32
  %cells = air.load %at align 8 : !thread, vector<2xf32>
  air.store %cells, %a align 8 : !device, vector<2xf32>
  air.return
}

//===-- Atomics -----------------------------------------------------------===//

// CHECK-LABEL: @integer_atomic
// CHECK: air.atomic umax %arg0[%c0_i32 : i32] (%arg1)
air.entry kernel @integer_atomic(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %old = air.atomic umax %a (%id) : !device, (i32) -> i32
  air.return
}

// CHECK-LABEL: @float_exchange
// CHECK: air.atomic exchange {{.*}} -> i32
air.entry kernel @float_exchange(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %float = arith.uitofp %id : i32 to f32
  %old = air.atomic exchange %a (%float) : !device, (f32) -> f32
  air.return
}

// CHECK-LABEL: @float_add
// VIEWS: air.atomic add {{.*}} -> f32
// WORDS: air.loop
// WORDS: arith.addf
// WORDS: air.atomic compare_exchange
// SLOW-LABEL: @float_add
// SLOW: air.atomic compare_exchange
air.entry kernel @float_add(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %float = arith.uitofp %id : i32 to f32
  %old = air.atomic add %a (%float) : !device, (f32) -> f32
  air.return
}

// CHECK-LABEL: @byte_atomic
// SLOW-LABEL: @byte_atomic
// CHECK: air.loop
// CHECK: arith.addi {{.*}} : i8
// CHECK: air.atomic compare_exchange {{.*}} -> i32
air.entry kernel @byte_atomic(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %byte = arith.trunci %id : i32 to i8
  %at = air.offset %a[%id * 1] : !device, i32
  %old = air.atomic add %at (%byte) : !device, (i8) -> i8
  air.return
}

//===-- What is recorded, and what is left alone --------------------------===//

// CHECK-LABEL: @usage
// CHECK-SAME: #air.usage<uses = {{.*}}written{{.*}}, reachable_bytes = 12>
air.entry kernel @usage(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  %eight = arith.constant 8 : i32
  %at = air.offset %a[%eight * 1] : !device, i32
  air.store %id, %at align 4 : !device, i32
  air.return
}

// CHECK-LABEL: @word_is_left_alone
// CHECK-NEXT: air.store %arg1, %arg0[%arg1 : i32]
air.entry kernel @word_is_left_alone(%a: !device {air.role = #a}, %id: i32 {air.role = #id}) {
  air.store %id, %a[%id : i32] align 4 : !device, i32
  air.return
}
