// A word that version 0.1 did not know is no default.
// RUN: air-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{unknown interpolation "falt"}}
air.entry fragment @varying(%a: f32 {air.info = {kind = "varying", key = "a", interpolation = "falt"}}) {
  air.return
}

// -----

// expected-error @below {{unknown access "raed"}}
air.entry kernel @buffer(%a: !air.ptr<device> {air.info = {kind = "buffer", slot = 0, access = "raed"}}) {
  air.return
}

// -----

// expected-error @below {{unknown kind "texure"}}
spirv.module Logical GLSL450 attributes {air.reflection = {resources = [{kind = "texure"}]}} {
}

// -----

// expected-error @below {{unknown addressModeU "VK_SAMPLER_ADDRESS_MODE_REPAET"}}
spirv.module Logical GLSL450 attributes {air.reflection = {resources = [
    {kind = "sampler", state = {addressModeU = "VK_SAMPLER_ADDRESS_MODE_REPAET"}}]}} {
}

// -----

air.entry kernel @word_of_65_bits() {
  // expected-error @below {{a sampler has a state that Metal does not}}
  %0 = air.sampler 27705017908165345353, 0
  air.return
}
