// RUN: air-opt %s --fuse-wide-stores | FileCheck %s

// Variables of one binding share a view only if they promise the same.

!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!pairs = !spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<2xi32>, stride=8> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>
spirv.module Logical GLSL450 {
  // CHECK: spirv.GlobalVariable @written_as_8_bytes bind(0, 0) {aliased}
  // CHECK: spirv.mlir.addressof @written_as_8_bytes
  spirv.GlobalVariable @read bind(0, 0) {non_writable} : !pairs
  spirv.GlobalVariable @written bind(0, 0) : !buffer

  spirv.func @two_words(%x: i32) "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %written = spirv.mlir.addressof @written : !buffer
    %p0 = spirv.AccessChain %written[%c0, %c0] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p0, %x : i32
    %p1 = spirv.AccessChain %written[%c0, %c1] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p1, %x : i32
    spirv.Return
  }
}
