// The verifiers of the ops.
// RUN: air-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{has a mesh if and only if it is a mesh function}}
air.entry mesh @stage() {
  air.return
}

// -----

air.entry fragment @missing_result() -> (f32 {air.role = #air.color<location = 0>}) {
  // expected-error @below {{the values must have the types of the results}}
  air.return
}

// -----

air.entry kernel @double() {
  // expected-error @below {{has a value of type 'f64', which no shader has}}
  arith.constant 1.0 : f64
  air.return
}

// -----

air.entry kernel @index() {
  // expected-error @below {{has a value of type 'index', which no shader has}}
  arith.constant 1 : index
  air.return
}

// -----

air.entry kernel @no_bits() {
  // expected-error @below {{has a value of type 'i0', which no shader has}}
  air.undef : i0
  air.return
}

// -----

air.entry kernel @one_lane() {
  // expected-error @below {{has a value of type 'vector<1xf32>', which no shader has}}
  air.undef : vector<1xf32>
  air.return
}

// -----

air.entry kernel @foreign_region() {
  // expected-error @below {{has regions, and is no air.if or air.loop}}
  builtin.module {}
  air.return
}

// -----

air.entry kernel @foreign_end() {
  // expected-error @below {{cannot end a block of an entry}}
  spirv.Return
}

// -----

air.entry kernel @arms_differ() {
  %c = air.undef : i1
  %x = air.undef : f32
  // expected-error @below {{along control flow edge}}
  air.if %c -> i1 {
    air.yield %c : i1
  } else {
    // expected-note @below {{region branch point}}
    air.yield %x : f32
  }
  air.return
}

// -----

air.entry kernel @arm_without_yield() {
  %c = air.undef : i1
  // expected-error @below {{regions must end in air.yield}}
  air.if %c {
    spirv.Return
  } else {
    air.yield
  }
  air.return
}

// -----

air.entry kernel @loop_without_argument() {
  %c = air.undef : i1
  // expected-error @below {{along control flow edge}}
  // expected-note @below {{region branch point}}
  air.loop(%c) : (i1) -> i1 {
    air.repeat %c with %c : i1
  }
  air.return
}

// -----

air.entry kernel @loop_without_repeat() {
  // expected-error @below {{regions must end in air.repeat}}
  air.loop() : () -> () {
    spirv.Return
  }
  air.return
}

// -----

air.entry kernel @compose() {
  %x = air.undef : f32
  // expected-error @below {{number of operands and types do not match}}
  air.compose %x : vector<2xf32>
  air.return
}

// -----

air.entry kernel @extract() {
  %x = air.undef : vector<2xf32>
  // expected-error @below {{reads past the last lane}}
  air.extract %x[2] : vector<2xf32>
  air.return
}

// -----

air.entry kernel @math_count() {
  %x = air.undef : f32
  // expected-error @below {{has the wrong types for its function}}
  air.math fma(%x) : (f32) -> f32
  air.return
}

// -----

air.entry kernel @math_kind() {
  %x = air.undef : f32
  // expected-error @below {{has the wrong types for its function}}
  air.math clz(%x) : (f32) -> f32
  air.return
}

// -----

air.entry kernel @math_mixed() {
  %x = air.undef : f32
  // expected-error @below {{has the wrong types for its function}}
  air.math ldexp(%x, %x) : (f32, f32) -> f32
  air.return
}

// -----

air.entry kernel @builtin() {
  // expected-error @below {{gives a boolean, or up to four numbers of 32 bits}}
  air.builtin vertex_id : i64
  air.return
}

// -----

air.entry kernel @function_constant() {
  // expected-error @below {{gives an i1 if it asks whether the constant is defined}}
  air.function_constant defined 0 "n" {type_name = "int"} : i32
  air.return
}

// -----

air.entry kernel @variable_data() {
  // expected-error @below {{with data must be constant and of the data's size}}
  air.variable 4 {data = array<i8: 1>} : !air.ptr<constant>
  air.return
}

// -----

air.entry kernel @variable_per_thread() {
  // expected-error @below {{must be in threadgroup memory to be sized per thread}}
  air.variable 4 {per_thread} : !air.ptr<thread>
  air.return
}

// -----

air.entry kernel @variable_space() {
  // expected-error @below {{cannot be in device memory}}
  air.variable 4 : !air.ptr<device>
  air.return
}

// -----

air.entry kernel @sampler_words() {
  // expected-error @below {{a sampler has a state that Metal does not}}
  air.sampler 7, 0
  air.return
}

// -----

air.entry kernel @offset() {
  %p = air.undef : !air.ptr<device>
  %i = air.undef : i32
  // expected-error @below {{cannot pick one of no elements}}
  air.offset %p[%i * 4] {count = 0 : i32} : !air.ptr<device>, i32
  air.return
}

// -----

air.entry kernel @in_bounds() {
  %p = air.undef : !air.ptr<device>
  // expected-error @below {{needs a power of two as its alignment}}
  air.in_bounds %p, 4 {align = 0 : i32} : !air.ptr<device>
  air.return
}

// -----

air.entry kernel @length() {
  %p = air.undef : !air.ptr<device>
  // expected-error @below {{takes a threadgroup buffer}}
  air.length %p : !air.ptr<device>
  air.return
}

// -----

air.entry kernel @address() {
  %p = air.undef : !air.ptr<threadgroup>
  // expected-error @below {{takes a buffer}}
  air.address %p : !air.ptr<threadgroup>
  air.return
}

// -----

air.entry kernel @load() {
  %p = air.undef : !air.ptr<device>
  // expected-error @below {{needs a power of two as its alignment}}
  air.load %p align 3 : !air.ptr<device>, i32
  air.return
}

// -----

air.entry kernel @store() {
  %p = air.undef : !air.ptr<device>
  %i = air.undef : i32
  // expected-error @below {{needs a power of two as its alignment}}
  air.store %i, %p align 0 : !air.ptr<device>, i32
  air.return
}

// -----

air.entry kernel @atomic_count() {
  %p = air.undef : !air.ptr<device>
  // expected-error @below {{has the wrong inputs for its kind}}
  air.atomic add %p() : !air.ptr<device>, () -> i32
  air.return
}

// -----

air.entry kernel @atomic_type() {
  %p = air.undef : !air.ptr<device>
  %x = air.undef : f32
  // expected-error @below {{has the wrong inputs for its kind}}
  air.atomic xor %p(%x) : !air.ptr<device>, (f32) -> f32
  air.return
}

// -----

air.entry kernel @barrier() {
  // expected-error @below {{expected none, device, threadgroup or texture}}
  air.barrier threadgroup flags cache
  air.return
}

// -----

air.entry kernel @shuffle() {
  %i = air.undef : i32
  // expected-error @below {{needs one result of the value's type for each lane}}
  air.shuffle %i from %i, %i : i32 -> i32
  air.return
}

// -----

air.entry kernel @scan() {
  %i = air.undef : i32
  // expected-error @below {{cannot combine lanes in that way}}
  air.scan sub all %i : i32
  air.return
}

// -----

air.entry kernel @no_sampler() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %uv = air.undef : vector<2xf32>
  // expected-error @below {{needs a sampler exactly if it samples}}
  air.texture sample %t at %uv : (!air.texture<"2d", float, sample>, vector<2xf32>) -> vector<4xf32>
  air.return
}

// -----

air.entry kernel @read_only() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %xy = air.undef : vector<2xi32>
  %texel = air.undef : vector<4xf32>
  // expected-error @below {{writes a texture that cannot be written}}
  air.texture write %t at %xy inputs(%texel) : (!air.texture<"2d", float, sample>, vector<2xi32>, vector<4xf32>) -> ()
  air.return
}

// -----

air.entry kernel @coordinate() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %uv = air.undef : vector<2xf32>
  // expected-error @below {{needs a coordinate of type 'vector<2xi32>'}}
  air.texture read %t at %uv : (!air.texture<"2d", float, sample>, vector<2xf32>) -> vector<4xf32>
  air.return
}

// -----

air.entry kernel @position_of_size() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %xy = air.undef : vector<2xi32>
  // expected-error @below {{takes no position to measure a texture}}
  air.texture size %t at %xy : (!air.texture<"2d", float, sample>, vector<2xi32>) -> vector<2xi32>
  air.return
}

// -----

air.entry kernel @layer() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %xy = air.undef : vector<2xi32>
  %i = air.undef : i32
  // expected-error @below {{needs a layer exactly if the texture has layers}}
  air.texture read %t at %xy layer %i : (!air.texture<"2d", float, sample>, vector<2xi32>, i32) -> vector<4xf32>
  air.return
}

// -----

air.entry kernel @no_texel() {
  %t = air.undef : !air.texture<"2d", float, write>
  %xy = air.undef : vector<2xi32>
  // expected-error @below {{has the wrong operands or results for its verb}}
  air.texture write %t at %xy : (!air.texture<"2d", float, write>, vector<2xi32>) -> ()
  air.return
}

// -----

air.entry kernel @narrow_texel() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %xy = air.undef : vector<2xi32>
  // expected-error @below {{needs 4 lanes of 32 bits in its inputs and result}}
  air.texture read %t at %xy : (!air.texture<"2d", float, sample>, vector<2xi32>) -> vector<4xf16>
  air.return
}

// -----

air.entry kernel @biased_read() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %xy = air.undef : vector<2xi32>
  %x = air.undef : f32
  // expected-error @below {{has an operand that is only for sampling}}
  air.texture read %t at %xy bias %x : (!air.texture<"2d", float, sample>, vector<2xi32>, f32) -> vector<4xf32>
  air.return
}

// -----

air.entry kernel @texel_offset() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %s = air.undef : !air.sampler
  %uv = air.undef : vector<2xf32>
  %i = air.undef : i32
  // expected-error @below {{needs offsets and gradients shaped like its coordinate}}
  air.texture sample %t with %s at %uv offset %i : (!air.texture<"2d", float, sample>, !air.sampler, vector<2xf32>, i32) -> vector<4xf32>
  air.return
}

// -----

air.entry kernel @level() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %s = air.undef : !air.sampler
  %uv = air.undef : vector<2xf32>
  %i = air.undef : i32
  // expected-error @below {{needs an f32 as the level to sample}}
  air.texture sample %t with %s at %uv level %i : (!air.texture<"2d", float, sample>, !air.sampler, vector<2xf32>, i32) -> vector<4xf32>
  air.return
}

// -----

air.entry kernel @component() {
  %t = air.undef : !air.texture<"2d", float, sample>
  %s = air.undef : !air.sampler
  %uv = air.undef : vector<2xf32>
  // expected-error @below {{gathers a component that no texel has}}
  air.texture gather %t with %s at %uv {component = 4 : i32} : (!air.texture<"2d", float, sample>, !air.sampler, vector<2xf32>) -> vector<4xf32>
  air.return
}

// -----

air.entry fragment @derivative() {
  %i = air.undef : i32
  // expected-error @below {{takes floats}}
  air.derivative dfdx %i : i32
  air.return
}

// -----

air.entry fragment @no_varying() {
  %x = air.undef : f32
  // expected-error @below {{takes a varying argument}}
  air.interpolate %x at centroid -> f32
  air.return
}

// -----

air.entry fragment @centroid(%v: f32 {air.role = #air.varying<key = "v">}) {
  // expected-error @below {{takes no operand for the centroid}}
  air.interpolate %v at centroid %v : f32 -> f32
  air.return
}

// -----

air.entry fragment @sample(%v: f32 {air.role = #air.varying<key = "v">}) {
  // expected-error @below {{needs an i32 as the sample}}
  air.interpolate %v at sample -> f32
  air.return
}

// -----

air.entry fragment @site_offset(%v: f32 {air.role = #air.varying<key = "v">}) {
  // expected-error @below {{needs a vector<2xf32> as the offset}}
  air.interpolate %v at offset %v : f32 -> f32
  air.return
}
