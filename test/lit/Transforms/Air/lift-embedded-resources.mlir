// RUN: air-opt %s --lift-embedded-resources --mlir-print-local-scope | FileCheck %s
// RUN: air-opt %s --lift-embedded-resources --disable-pattern=lift-fixed-handle | FileCheck %s --check-prefix=HEAP

!image = !air.texture<"2d", float, sample>
!constant = !air.ptr<constant>
#albedo = #air.member<name = "albedo", offset = 0, size = 8, id = 7, kind = texture, texture = !image>
#filter = #air.member<name = "filter", offset = 8, size = 8, id = 9, kind = sampler>
#maps = #air.member<name = "maps", offset = 16, size = 8, count = 4, id = 10, kind = texture, texture = !image>
#material = #air.buffer<slot = 2, layout = <type_size = 48, members = [#albedo, #filter, #maps]>>
#named = #air.declared<name = "m">
#top = #air.handle<slot = 4>
#id = #air.builtin<sample_id>
#out = #air.color<location = 0>

// CHECK-LABEL: @numbered_after_the_top_level
// CHECK-SAME: "m.albedo">, air.role = #air.handle<slot = 5, embedded = <buffer = 2, offset = 0, id = 7>>
// CHECK-SAME: "m.filter">, air.role = #air.handle<slot = 0, embedded = <buffer = 2, offset = 8, id = 9>>
// CHECK-SAME: "m.maps">, air.role = #air.handle<slot = 6, count = 4, embedded = <buffer = 2, offset = 16, id = 10>>
// CHECK-NEXT: air.texture size %m.albedo
// HEAP-LABEL: @numbered_after_the_top_level
// HEAP-SAME: #air.heap
air.entry fragment @numbered_after_the_top_level(
    %m: !constant {air.role = #material, air.declared = #named}, %top: !image {air.role = #top})
    -> (vector<2xi32> {air.role = #out}) {
  %albedo = air.load %m align 8 : !constant, !image
  %size = air.texture size %albedo : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}

// CHECK-LABEL: @element_of_an_array
// CHECK-NEXT: %[[MAP:.*]] = air.offset %.maps[%arg1 * 1]
// CHECK-NEXT: air.texture size %[[MAP]]
air.entry fragment @element_of_an_array(%m: !constant {air.role = #material}, %id: i32 {air.role = #id})
    -> (vector<2xi32> {air.role = #out}) {
  %start = arith.constant 16 : i32
  %maps = air.offset %m[%start * 1] : !constant, i32
  %at = air.offset %maps[%id * 8] : !constant, i32
  %map = air.load %at align 8 : !constant, !image
  %size = air.texture size %map : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}

// CHECK-LABEL: @place_known_at_run_time
// CHECK-SAME: %[[ALL:texture_heap]]: {{.*}}#air.heap
// CHECK: %[[INDEX:.*]] = air.load {{.*}}, i32
// CHECK-NEXT: air.offset %[[ALL]][%[[INDEX]] * 1]
air.entry fragment @place_known_at_run_time(%m: !constant {air.role = #material}, %id: i32 {air.role = #id})
    -> (vector<2xi32> {air.role = #out}) {
  %at = air.offset %m[%id * 48] : !constant, i32
  %albedo = air.load %at align 8 : !constant, !image
  %size = air.texture size %albedo : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}

// CHECK-LABEL: @declared_type_wins
// CHECK-NEXT: air.texture size %.albedo : (!air.texture<"2d", float, sample>)
air.entry fragment @declared_type_wins(%m: !constant {air.role = #material})
    -> (vector<2xi32> {air.role = #out}) {
  %albedo = air.load %m align 8 : !constant, !air.texture<"2d", uint, read>
  %size = air.texture size %albedo : (!air.texture<"2d", uint, read>) -> vector<2xi32>
  air.return %size : vector<2xi32>
}

// CHECK-LABEL: @handle_in_a_variable_is_left_alone
// CHECK-NOT: heap
// CHECK: air.load {{.*}} !air.texture
air.entry fragment @handle_in_a_variable_is_left_alone(%top: !image {air.role = #top})
    -> (vector<2xi32> {air.role = #out}) {
  %cell = air.variable 8 : !air.ptr<thread>
  air.store %top, %cell align 8 : !air.ptr<thread>, !image
  %again = air.load %cell align 8 : !air.ptr<thread>, !image
  %size = air.texture size %again : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}
