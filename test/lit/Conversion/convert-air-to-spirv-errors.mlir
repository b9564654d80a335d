// RUN: air-opt %s --pass-pipeline='builtin.module(convert-air-to-spirv)' --split-input-file --verify-diagnostics

// expected-error @+1 {{--convert-air-to-spirv needs --structurize first}}
air.entry kernel @branches() {
  cf.br ^end
^end:
  air.return
}

// -----

air.entry kernel @merged_pointer() {
  %true = arith.constant true
  %a = air.variable 4 : !air.ptr<thread>
  %b = air.variable 4 : !air.ptr<thread>
  // expected-error @+1 {{--convert-air-to-spirv needs --resolve-pointers first}}
  %either = arith.select %true, %a, %b : !air.ptr<thread>
  air.return
}

// -----

air.entry kernel @access_by_bytes() {
  %a = air.variable 4 : !air.ptr<thread>
  // expected-error @+1 {{--convert-air-to-spirv needs --alias-raw-words first}}
  %x = air.load %a align 4 : !air.ptr<thread>, i32
  air.return
}

// -----

air.entry kernel @private_atomic() {
  %zero = arith.constant 0 : i32
  %a = air.variable 4 : !air.ptr<thread>
  // expected-error @+1 {{--convert-air-to-spirv needs --lower-private-atomics first}}
  %x = air.atomic add %a[%zero : i32](%zero) : !air.ptr<thread>, (i32) -> i32
  air.return
}

// -----

air.entry kernel @odd_width() {
  // expected-error @+1 {{--convert-air-to-spirv needs --legalize-types first}}
  %x = arith.constant 1 : i24
  air.return
}

// -----

// expected-error @+1 {{--convert-air-to-spirv needs --expand-builtins first}}
air.entry kernel @builtin_argument(%id: i32 {air.role = #air.builtin<thread_position_in_grid>}) {
  %x = arith.addi %id, %id : i32
  air.return
}

// -----

air.entry kernel @builtin_formula() {
  // expected-error @+1 {{the builtin input 'threads_per_grid' has no variable; --expand-builtins computes it}}
  %x = air.builtin threads_per_grid : i32
  air.return
}

// -----

air.entry kernel @builtin_of_another_stage() {
  // expected-error @+1 {{the builtin input 'vertex_id' is not supported in kernel functions}}
  %x = air.builtin vertex_id : i32
  air.return
}

// -----

// expected-error @+1 {{the builtin output 'depth' is not supported in vertex functions}}
air.entry vertex @output_of_another_stage() -> (f32 {air.role = #air.builtin<depth>}) {
  %x = arith.constant 0.0 : f32
  air.return %x : f32
}

// -----

air.entry kernel @precise_math() {
  %x = arith.constant 1.0 : f32
  // expected-error @+1 {{the function 'sin' is no instruction; --expand-math rewrites it}}
  %y = air.math sin(%x) : (f32) -> f32
  air.return
}

// -----

// Its user gets no zero in its place.
air.entry kernel @op_without_a_pattern() {
  %x = arith.constant 1.0 : f32
  // expected-error @+1 {{no pattern converts 'arith.remf' to SPIR-V}}
  %y = arith.remf %x, %x : f32
  %z = arith.addf %y, %y : f32
  air.return
}

// -----

module attributes {air.options = ["disable-pattern=convert-if"]} {
  air.entry kernel @pattern_switched_off() {
    %true = arith.constant true
    // expected-error @+1 {{no pattern converts 'air.if' to SPIR-V}}
    air.if %true {
      air.yield
    } else {
      air.yield
    }
    air.return
  }
}

// -----

air.entry kernel @two_word_types() {
  %zero = arith.constant 0 : i32
  %a = air.variable 4 : !air.ptr<thread>
  %x = air.load %a[%zero : i32] align 4 : !air.ptr<thread>, i32
  // expected-error @+1 {{a variable is accessed as words of two types}}
  %y = air.load %a[%zero : i32] align 4 : !air.ptr<thread>, f32
  air.return
}

// -----

air.entry kernel @narrow_atomic(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
  %zero = arith.constant 0 : i32
  // expected-error @+1 {{this atomic is not in a form that SPIR-V has}}
  %x = air.atomic load %a[%zero : i32]() : !air.ptr<device>, () -> i16
  air.return
}

// -----

air.entry kernel @address_in_vulkan(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>}) {
  // expected-error @+1 {{'air.address' is only for the buffer arguments of MSL}}
  %x = air.address %a : !air.ptr<device>
  air.return
}

// -----

module attributes {air.target = #air.target<api = webgpu>} {
  // expected-error @+1 {{WebGPU needs the threadgroup size at compile time: give --group-size}}
  air.entry kernel @open_group_size() {
    air.return
  }
}

// -----

module attributes {air.target = #air.target<api = webgpu>, air.options = ["group-size=1"]} {
  air.entry kernel @open_length(%a: !air.ptr<threadgroup> {air.role = #air.threadgroup_buffer<slot = 2>}) {
    // expected-error @+1 {{WebGPU needs the length of threadgroup buffer 2 at compile time}}
    %x = air.length %a : !air.ptr<threadgroup>
    air.return
  }
}

// -----

module attributes {air.options = ["group-size=64"]} {
  // expected-error @+1 {{--group-size is more than the kernel's limit of 32 threads}}
  air.entry kernel @large_group() attributes {max_threads = 32 : i32} {
    air.return
  }
}

// -----

module attributes {air.options = ["binding-base=texture=0"]} {
  // expected-error @+1 {{--binding-base puts a buffer and a texture on binding 0}}
  air.entry kernel @overlap(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>},
                            %t: !air.texture<"2d", float, read> {air.role = #air.handle<slot = 0>}) {
    air.return
  }
}

// -----

module attributes {air.target = #air.target<subgroup_size = 8>} {
  // expected-error @+1 {{subgroups of fewer than 32 lanes need --emulate-simd-groups}}
  air.entry kernel @narrow_subgroups() {
    %true = arith.constant true
    %x = air.ballot %true
    air.return
  }
}

// -----

module attributes {air.options = ["max-iterations=9"]} {
  // expected-error @+1 {{--max-iterations needs --limit-loops}}
  air.entry kernel @not_limited() {
    air.return
  }
}

// -----

module attributes {air.options = ["varying=other=0"]} {
  // expected-error @+1 {{the varying 'uv' has no location: --varying lacks the key user(uv)}}
  air.entry fragment @unlinked(%uv: f32 {air.role = #air.varying<key = "user(uv)">,
                                         air.declared = #air.declared<name = "uv">}) {
    %x = arith.negf %uv : f32
    air.return
  }
}

// -----

// expected-error @+1 {{the sample mask of a function that runs for each sample is not supported}}
air.entry fragment @mask_of_one_sample() {
  %sample = air.builtin sample_id : i32
  %mask = air.builtin sample_mask_in : i32
  air.return
}
