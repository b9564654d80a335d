// RUN: air-opt %s --set-storage-formats --storage-format=0=rgb9 --split-input-file --verify-diagnostics

spirv.module Logical GLSL450 {
  // expected-error @below {{--storage-format: there is no format 'rgb9'}}
  spirv.GlobalVariable @image bind(0, 0) : !spirv.ptr<!spirv.image<f32, Dim2D, NoDepth, NonArrayed, SingleSampled, NoSampler, Unknown>, UniformConstant>
}
