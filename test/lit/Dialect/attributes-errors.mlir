// The verifiers of the attributes, and of an entry's interface.
// RUN: air-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{argument 0 needs an air.role}}
air.entry kernel @no_role(%a: i32) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs an air.role that is a role}}
air.entry kernel @not_a_role(%a: i32 {air.role = "buffer"}) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs no attribute of air but its role}}
air.entry kernel @misspelt(%a: !air.ptr<device> {air.role = #air.buffer<slot = 0>, air.usgae}) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs a pointer into the memory of its role}}
air.entry kernel @buffer(%a: !air.ptr<threadgroup> {air.role = #air.buffer<slot = 0>}) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs a pointer into the memory of its role}}
air.entry kernel @threadgroup_buffer(%a: !air.ptr<device> {air.role = #air.threadgroup_buffer<slot = 0>}) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs a texture or sampler type}}
air.entry kernel @handle(%a: i32 {air.role = #air.handle<slot = 0>}) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs a type of 32-bit numbers}}
air.entry vertex @narrow(%a: f16 {air.role = #air.attribute<location = 0>}) {
  air.return
}

// -----

// expected-error @below {{argument 0 needs a role that its stage has}}
air.entry kernel @stage(%a: f32 {air.role = #air.varying<key = "v">}) {
  air.return
}

// -----

// expected-error @below {{result 0 needs a role that its stage has}}
air.entry vertex @result() -> (f32 {air.role = #air.color<location = 0>}) {
  %x = air.undef : f32
  air.return %x : f32
}

// -----

// expected-error @below {{only a member of the kind texture has a texture}}
#bad = #air.member<offset = 0, size = 8, texture = <"2d", float, sample>>

// -----

// expected-error @below {{a buffer cannot be sampled}}
#bad = #air.buffer<slot = 0, access = sample>

// -----

// expected-error @below {{an array of handles cannot be empty}}
#bad = #air.handle<slot = 0, count = 0>

// -----

// expected-error @below {{the count must be a multiple of the levels}}
#bad = #air.handle<slot = 0, count = 5, levels = 2>

// -----

// expected-error @below {{only depth has a depth_qualifier}}
#bad = #air.builtin<position, depth_qualifier = less>

// -----

// expected-error @below {{only sample_mask_in has post_depth_coverage}}
#bad = #air.builtin<position, post_depth_coverage = true>

// -----

// expected-error @below {{max_anisotropy must be from 1 to 16}}
#bad = #air.sampler_state<max_anisotropy = 17>

// -----

// expected-error @below {{levels of detail must be finite}}
#bad = #air.sampler_state<max_lod = 0x7FF0000000000000>

// -----

// expected-error @below {{subgroup_size must be a power of two up to 128}}
#bad = #air.target<subgroup_size = 24>

// -----

// expected-error @below {{buffer_offset_alignment must be a power of two}}
#bad = #air.target<buffer_offset_alignment = 12>

// -----

// expected-error @below {{air.target must be an #air.target}}
module attributes {air.target = "vulkan1.2"} {}

// -----

// expected-error @below {{air.options must be a list of strings}}
module attributes {air.options = "flip-y"} {}

// -----

// expected-error @below {{in air.options:}}
module attributes {air.options = ["flip-z"]} {}

// -----

// expected-error @below {{has the unknown attribute "air.optoins"}}
module attributes {air.format_version = "0.2", air.optoins = ["flip-y"]} {
}

// -----

// expected-error @below {{has the unknown attribute "air.options"}}
air.entry kernel @options_belong_to_the_module() attributes {air.options = ["flip-y"]} {
  air.return
}
