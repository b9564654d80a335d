// RUN: air-opt %s --fuse-wide-loads=remarks --verify-diagnostics -o /dev/null
// RUN: not air-opt %s --fuse-wide-loads=alignment=hope 2>&1 | FileCheck %s

// CHECK: --wide-alignment: expected one of prove, test, assume, auto, not 'hope'

!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>

spirv.module Logical GLSL450 {
  spirv.GlobalVariable @a bind(0, 0) : !buffer

  spirv.func @first_lane_is_misaligned() "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %c3 = spirv.Constant 3 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %p1 = spirv.AccessChain %a[%c0, %c1] : !buffer, i32, i32 -> !word
    %p2 = spirv.AccessChain %a[%c0, %c2] : !buffer, i32, i32 -> !word
    %p3 = spirv.AccessChain %a[%c0, %c3] : !buffer, i32, i32 -> !word
    %x = spirv.Load "StorageBuffer" %p1 : i32
    // expected-remark @below {{fused 2 loads into one of 8 bytes}}
    %y = spirv.Load "StorageBuffer" %p2 : i32
    %z = spirv.Load "StorageBuffer" %p3 : i32
    spirv.Return
  }

  spirv.func @unknown_alignment(%i: i32) "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %j = spirv.IAdd %i, %c1 : i32
    %p = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    %q = spirv.AccessChain %a[%c0, %j] : !buffer, i32, i32 -> !word
    // expected-remark @below {{not fused with its neighbour: no vector is known to be aligned there}}
    %x = spirv.Load "StorageBuffer" %p : i32
    %y = spirv.Load "StorageBuffer" %q : i32
    spirv.Return
  }

  spirv.func @barrier() "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %p = spirv.AccessChain %a[%c0, %c0] : !buffer, i32, i32 -> !word
    %q = spirv.AccessChain %a[%c0, %c1] : !buffer, i32, i32 -> !word
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|UniformMemory>
    // expected-remark @below {{not fused with its neighbour: a barrier comes between them}}
    %y = spirv.Load "StorageBuffer" %q : i32
    spirv.Return
  }
}
