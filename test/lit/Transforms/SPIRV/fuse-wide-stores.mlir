// RUN: air-opt %s --fuse-wide-stores | FileCheck %s
// RUN: air-opt %s --fuse-wide-stores --wide-alignment=test | FileCheck %s --check-prefixes=CHECK,TEST
// RUN: air-opt %s --fuse-wide-stores --target=metal | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --fuse-wide-stores --disable-pattern=aligned-stores | not grep vector

!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>
!halves = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i16, stride=2> [0])>, StorageBuffer>
!half = !spirv.ptr<i16, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @a bind(0, 0) : !buffer
  spirv.GlobalVariable @halves bind(0, 0) : !halves
  spirv.GlobalVariable @b bind(0, 1) : !buffer

  // CHECK-LABEL: @three_words
  // CHECK-NOT: spirv.Store
  // CHECK: spirv.Store {{.*}} : vector<3xi32>
  // CHECK-NOT: spirv.Store
  // METAL-LABEL: @three_words
  // METAL-NOT: spirv.Store
  // METAL: spirv.mlir.packed_store %{{.*}} {lane = 2 : i32} {{.*}} vector<3xi32>
  spirv.func @three_words(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c4 : i32
    %i0 = spirv.IAdd %base, %c1 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p0, %x : i32
    %i1 = spirv.IAdd %base, %c0 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p1, %x : i32
    %i2 = spirv.IAdd %base, %c2 : i32
    %p2 = spirv.AccessChain %a[%c0, %i2] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p2, %x : i32
    spirv.ReturnValue %x : i32
  }

  // CHECK-LABEL: @unknown_alignment
  // TEST: spirv.mlir.selection
  // TEST: spirv.Store {{.*}} : vector<2xi32>
  // CHECK-COUNT-2: spirv.Store {{.*}} : i32
  // CHECK-NOT: spirv.Store
  spirv.func @unknown_alignment(%i: i32, %x: i32) "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %p0 = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p0, %x : i32
    %i1 = spirv.IAdd %i, %c1 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p1, %x : i32
    spirv.Return
  }

  // CHECK-LABEL: @two_halves
  // CHECK: spirv.BitwiseOr
  // CHECK: spirv.Store {{.*}} : i32
  // CHECK-NOT: spirv.Store
  spirv.func @two_halves(%i: i32, %x: i16) -> i16 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %a = spirv.mlir.addressof @halves : !halves
    %base = spirv.IMul %i, %c2 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !halves, i32, i32 -> !half
    spirv.Store "StorageBuffer" %p0, %x : i16
    %i1 = spirv.IAdd %base, %c1 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !halves, i32, i32 -> !half
    spirv.Store "StorageBuffer" %p1, %x : i16
    spirv.ReturnValue %x : i16
  }

  // CHECK-LABEL: @load_through_another_binding
  // CHECK-NOT: vector
  spirv.func @load_through_another_binding(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c4 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p0, %x : i32
    %b = spirv.mlir.addressof @b : !buffer
    %q = spirv.AccessChain %b[%c0, %i] : !buffer, i32, i32 -> !word
    %y = spirv.Load "StorageBuffer" %q : i32
    %i2 = spirv.IAdd %base, %c1 : i32
    %p2 = spirv.AccessChain %a[%c0, %i2] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p2, %x : i32
    spirv.ReturnValue %x : i32
  }

  // CHECK-LABEL: @stored_twice
  // CHECK: spirv.Store {{.*}} : i32
  // CHECK: spirv.Store {{.*}} : vector<2xi32>
  spirv.func @stored_twice(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c4 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p0, %x : i32
    %i1 = spirv.IAdd %base, %c0 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p1, %x : i32
    %i2 = spirv.IAdd %base, %c1 : i32
    %p2 = spirv.AccessChain %a[%c0, %i2] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %p2, %x : i32
    spirv.ReturnValue %x : i32
  }
}
