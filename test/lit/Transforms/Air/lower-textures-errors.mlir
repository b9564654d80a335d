// RUN: air-opt %s --pass-pipeline='builtin.module(lower-textures)' --disable-pattern=cube-reads --split-input-file --verify-diagnostics

!image = !air.texture<"2d", float, sample>

air.entry kernel @unresolved(
    %image: !image {air.role = #air.handle<slot = 0>},
    %other: !image {air.role = #air.handle<slot = 1>},
    %index: i32 {air.role = #air.builtin<thread_index_in_threadgroup>}) {
  %c = arith.trunci %index : i32 to i1
  %either = arith.select %c, %image, %other : !image
  // expected-error @+1 {{--lower-textures needs --resolve-pointers first}}
  %n = air.texture levels %either : (!image) -> i32
  air.return
}

// -----

!image = !air.texture<"2d", float, sample>

air.entry kernel @level_query_in_a_kernel(
    %image: !image {air.role = #air.handle<slot = 0>},
    %sampler: !air.sampler {air.role = #air.handle<slot = 0>}) {
  %uv = arith.constant dense<0.5> : vector<2xf32>
  // expected-error @+1 {{LOD queries are only for fragment functions}}
  %r = air.texture lod %image with %sampler at %uv : (!image, !air.sampler, vector<2xf32>) -> vector<2xf32>
  air.return
}

// -----

!image = !air.texture<"2d", float, sample>

module attributes {air.options = ["pixel-sampler=5"]} {
  air.entry kernel @part_of_an_array_takes_pixels(
      %image: !image {air.role = #air.handle<slot = 0>},
      %sampler: !air.sampler {air.role = #air.handle<slot = 4, count = 2>}) {
    %uv = arith.constant dense<0.5> : vector<2xf32>
    // expected-error @+1 {{--pixel-sampler must name all the samplers of an array, or none}}
    %r = air.texture sample %image with %sampler at %uv : (!image, !air.sampler, vector<2xf32>) -> vector<4xf32>
    air.return
  }
}

// -----

!image = !air.texture<"2d", float, sample>

air.entry kernel @guarded_heap(
    %heap: !image {air.role = #air.heap},
    %index: i32 {air.role = #air.builtin<thread_index_in_threadgroup>})
    attributes {guarantees = "guarded_memory"} {
  %image = air.offset %heap[%index * 1] : !image, i32
  // expected-error @+1 {{--guard-bounds does not support descriptor heaps}}
  %n = air.texture levels %image : (!image) -> i32
  air.return
}

// -----

!image = !air.texture<"2d", float, write>

air.entry kernel @levels_in_a_heap(
    %heap: !image {air.role = #air.heap}) {
  // expected-error @+1 {{mip levels of a texture in a descriptor heap that is written are not supported}}
  %n = air.texture levels %heap : (!image) -> i32
  air.return
}

// -----

!image = !air.texture<"3d", float, sample>

air.entry kernel @three_open_axes(
    %image: !image {air.role = #air.handle<slot = 0>},
    %sampler: !air.sampler {air.role = #air.handle<slot = 0>},
    %index: i32 {air.role = #air.builtin<thread_index_in_threadgroup>}) {
  %uv = arith.constant dense<0.5> : vector<3xf32>
  %offset = air.compose %index, %index, %index : vector<3xi32>
  // expected-error @+1 {{a texel offset that varies on three axes}}
  %r = air.texture sample %image with %sampler at %uv offset %offset
      : (!image, !air.sampler, vector<3xf32>, vector<3xi32>) -> vector<4xf32>
  air.return
}

// -----

!image = !air.texture<cube, float, sample>

air.entry kernel @disabled_pattern(
    %image: !image {air.role = #air.handle<slot = 0>},
    %index: i32 {air.role = #air.builtin<thread_index_in_threadgroup>}) {
  %at = arith.constant dense<0> : vector<2xi32>
  // expected-error @+1 {{no pattern has lowered a read of a cube, which this target lacks}}
  %r = air.texture read %image at %at layer %index : (!image, vector<2xi32>, i32) -> vector<4xf32>
  air.return
}
