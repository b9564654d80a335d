// RUN: air-opt %s --emit=mlir --split-input-file --verify-diagnostics

// expected-error @below {{a resource has a set and a binding, or neither}}
module attributes {test.attribute = #air.resource<kind = buffer, set = 0>} {}

// -----

// expected-error @below {{spec_id and element_size go together, on a threadgroup buffer}}
module attributes {test.attribute = #air.resource<kind = buffer, spec_id = 3, element_size = 4>} {}

// -----

// expected-error @below {{only a texture or sampler is embedded, or a heap}}
module attributes {test.attribute = #air.resource<kind = buffer, heap = true>} {}

// -----

// expected-error @below {{the texel of a depth texture is float}}
module attributes {test.attribute = #air.resource<kind = texture, texel = depth>} {}

// -----

// expected-error @below {{only a sampler has a state}}
module attributes {test.attribute = #air.resource<kind = texture, state = <>>} {}

// -----

// expected-error @below {{spec_ids and spec_type go together}}
module attributes {test.attribute = #air.function_constant<index = 0, spec_ids = [3]>} {}

// -----

// expected-error @below {{a port is an attribute, a varying, a color or a builtin}}
module attributes {test.attribute = #air.port<role = #air.heap, component_type = int, components = 1>} {}

// -----

// expected-error @below {{a port has components of float, int or uint}}
module attributes {test.attribute = #air.port<role = #air.color<location = 0>, component_type = int, components = 0>} {}

// -----

// expected-error @below {{a group size cannot be both fixed and specialized}}
module attributes {test.attribute = #air.group_size<fixed = [1, 1, 1], spec_ids = [0, 1, 2]>} {}

// -----

// expected-error @below {{a group size has three axes}}
module attributes {test.attribute = #air.group_size<fixed = [8, 8]>} {}

// -----

// expected-error @below {{only a kernel, an object or a mesh function has threadgroups}}
module attributes {test.attribute = #air.reflection<stage = vertex, group_size = <>>} {}

// -----

// expected-error @below {{only a fragment function has early_fragment_tests}}
module attributes {test.attribute = #air.reflection<stage = kernel, early_fragment_tests = true>} {}

// -----

// expected-error @below {{air.reflection must be an #air.reflection}}
spirv.module Logical GLSL450 attributes {air.reflection = "{}"} {}
