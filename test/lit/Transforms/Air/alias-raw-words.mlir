// RUN: air-opt %s --alias-raw-words | FileCheck %s --check-prefixes=CHECK,VIEWS
// RUN: air-opt %s --alias-raw-words=buffers=words | FileCheck %s --check-prefixes=CHECK,WORDS

#a = {kind = "buffer", name = "a", slot = 0}
#b = {kind = "buffer", name = "b", slot = 1}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @byte_store
// VIEWS-NOT: atomic
// VIEWS: store {{.*}}i8
// WORDS: atomic and
// WORDS: atomic or
air.entry kernel @byte_store(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %byte = arith.trunci %id : i32 to i8
  %at = air.offset %a[%id * 1] : !device, i32
  air.store %byte, %at align 1 : !device, i8
  air.return
}

// CHECK-LABEL: @misaligned_load
// VIEWS-COUNT-2: load {{.*}}i16
// WORDS-COUNT-2: load {{.*}}i32
// CHECK: arith.ori
air.entry kernel @misaligned_load(%a: !device {air.info = #a}, %b: !device {air.info = #b}, %id: i32 {air.info = #id}) {
  %at = air.offset %a[%id * 2] : !device, i32
  %value = air.load %at align 2 : !device, i32
  air.store %value, %b align 4 : !device, i32
  air.return
}
