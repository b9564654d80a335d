// RUN: air-opt %s --lift-embedded-resources | FileCheck %s

!image = !air.texture<"2d", float, sample>
#arguments = {kind = "buffer", name = "arguments", slot = 2, size = 16, type_size = 16, members = [
  {kind = "texture", name = "albedo", id = 7, offset = 0, size = 8, type = !image},
  {kind = "sampler", name = "filter", id = 9, offset = 8, size = 8}]}
#materials = {kind = "buffer", name = "materials", slot = 0, type_size = 8, members = [
  {kind = "texture", name = "albedo", id = 0, offset = 0, size = 8, type = !image}]}
#top = {kind = "texture", name = "top", slot = 4}
#id = {kind = "builtin", builtin = "sample_id", name = "id"}
#size = {kind = "color", name = "size", location = 0, index = 0}

// CHECK-LABEL: @numbered_after_the_top_level
// CHECK-SAME: embedded = {buffer = 2 : i64, id = 7 : i64, offset = 0 : i64}, kind = "texture", name = "arguments.albedo", slot = 5
// CHECK-SAME: embedded = {buffer = 2 : i64, id = 9 : i64, offset = 8 : i64}, kind = "sampler", name = "arguments.filter", slot = 0
// CHECK-NOT: air.load
// CHECK: air.texture size %arg2
air.entry fragment @numbered_after_the_top_level(
    %arguments: !air.ptr<constant> {air.info = #arguments}, %top: !image {air.info = #top})
    -> (vector<2xi32> {air.info = #size}) {
  %albedo = air.load %arguments align 8 : !air.ptr<constant>, !image
  %size = air.texture size %albedo : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}

// CHECK-LABEL: @place_known_at_run_time
// CHECK-SAME: heap
// CHECK: air.load {{.*}}, i32
air.entry fragment @place_known_at_run_time(
    %materials: !air.ptr<device> {air.info = #materials}, %id: i32 {air.info = #id})
    -> (vector<2xi32> {air.info = #size}) {
  %material = air.offset %materials[%id * 8] : !air.ptr<device>, i32
  %albedo = air.load %material align 8 : !air.ptr<device>, !image
  %size = air.texture size %albedo : (!image) -> vector<2xi32>
  air.return %size : vector<2xi32>
}
