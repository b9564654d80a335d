// RUN: air-opt %s --check-for-webgpu --split-input-file --verify-diagnostics -o /dev/null

// What WebGPU has.
spirv.module Logical GLSL450 {
  spirv.func @accepted(%x: si32, %y: i32) "None" {
    %0 = spirv.SDiv %x, %x : si32
    %1 = spirv.UDiv %y, %y : i32
    spirv.Return
  }
}

// -----

// What no pass replaces.
spirv.module Logical GLSL450 {
  // expected-error @below {{WebGPU has no clip distances but in WGSL}}
  spirv.GlobalVariable @clip built_in("ClipDistance") : !spirv.ptr<!spirv.array<1 x f32>, Output>
}

// -----

spirv.module Logical GLSL450 {
  // expected-note @below {{--flatten-interface replaces it}}
  // expected-error @below {{WebGPU has no inputs or outputs that are blocks, arrays or matrices}}
  spirv.GlobalVariable @varying {location = 0 : i32} : !spirv.ptr<!spirv.array<2 x f32>, Input>
}

// -----

!shadow = !spirv.sampled_image<!spirv.image<f32, Dim2D, IsDepth, NonArrayed, SingleSampled, NeedSampler, Unknown>>
spirv.module Logical GLSL450 {
  spirv.func @level(%image: !shadow, %uv: vector<2xf32>, %x: f32) "None" {
    // expected-error @below {{WebGPU has no depth comparison at a level other than the constant 0}}
    %0 = spirv.mlir.inst "OpImageSampleDrefExplicitLod"(%image, %uv, %x, %x) with [2]
        : (!shadow, vector<2xf32>, f32, f32) -> f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @atomic(%word: !spirv.ptr<i32, Workgroup>, %x: i32) "None" {
    // expected-error @below {{WebGPU has no atomic minimum or maximum whose signedness is not its buffer's}}
    %0 = spirv.AtomicSMin <Workgroup> <None> %word, %x : !spirv.ptr<i32, Workgroup>
    spirv.Return
  }
}

// -----

// What is left when a pass or a pattern has not run.
spirv.module Logical GLSL450 {
  spirv.func @nan(%x: f32) "None" {
    // expected-error @below {{WebGPU has no OpIsNan}}
    // expected-note @below {{--expand-nan-inf-tests replaces it}}
    %0 = spirv.IsNan %x : f32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @signedness(%x: i32) "None" {
    // expected-error @below {{WebGPU has no OpSDiv on integers of the other signedness}}
    // expected-note @below {{--fit-instructions-to-webgpu replaces it}}
    %0 = spirv.SDiv %x, %x : i32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @malformed(%x: i32) "None" {
    // expected-error @below {{WebGPU has no OpIAddCarry}}
    // expected-note @below {{--fit-instructions-to-webgpu replaces it}}
    %0 = spirv.mlir.inst "OpIAddCarry"(%x) : (i32) -> i32
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.func @two_labels(%selector: i32) "None" {
    spirv.mlir.header merge 1 control [0]
    // expected-error @below {{WebGPU has no switch of this shape}}
    // expected-note @below {{--fit-control-flow-to-webgpu replaces it}}
    spirv.Switch %selector : i32, [default: ^merge, 3: ^both, 5: ^both]
  ^both:
    spirv.Branch ^merge
  ^merge:
    spirv.mlir.label 1
    spirv.Return
  }
}

// -----

spirv.module Logical GLSL450 {
  spirv.GlobalVariable @word : !spirv.ptr<i32, Workgroup>
  spirv.func @swap(%x: i32) -> i32 "None" {
    %word = spirv.mlir.addressof @word : !spirv.ptr<i32, Workgroup>
    %unused = spirv.AtomicCompareExchange <Workgroup> <None> <None> %word, %x, %x : !spirv.ptr<i32, Workgroup>
    // expected-error @below {{WebGPU has no compare-and-swap whose result is used but in WGSL}}
    %old = spirv.AtomicCompareExchange <Workgroup> <None> <None> %word, %x, %x : !spirv.ptr<i32, Workgroup>
    spirv.ReturnValue %old : i32
  }
}
