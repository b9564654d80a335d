// RUN: air-opt %s --fuse-wide-loads | FileCheck %s --check-prefixes=CHECK,PROVE
// RUN: air-opt %s --fuse-wide-loads=alignment=test | FileCheck %s --check-prefixes=CHECK,TEST
// RUN: air-opt %s --fuse-wide-loads --assume-no-alias | FileCheck %s --check-prefix=NOALIAS
// RUN: air-opt %s --fuse-wide-loads --target=metal | FileCheck %s --check-prefix=METAL
// RUN: air-opt %s --fuse-wide-loads --buffers=words | not grep vector
// RUN: air-opt %s --fuse-wide-loads --wide-alignment=assume | FileCheck %s --check-prefixes=CHECK,ASSUME
// RUN: air-opt %s --fuse-wide-loads=alignment=test --disable-pattern=tested-loads \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PROVE
// RUN: air-opt %s --fuse-wide-loads --disable-pattern=aligned-loads | not grep vector

// CHECK: spirv.GlobalVariable @a_as_16_bytes bind(0, 0) {aliased}
!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>
!halves = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i16, stride=2> [0])>, StorageBuffer>
!half = !spirv.ptr<i16, StorageBuffer>
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @a bind(0, 0) : !buffer
  spirv.GlobalVariable @halves bind(0, 0) : !halves
  spirv.GlobalVariable @b bind(0, 1) : !buffer

  // CHECK-LABEL: @any_order
  // CHECK: %[[WIDE:.*]] = spirv.Load "StorageBuffer" %{{.*}} : vector<4xi32>
  // CHECK: %[[THIRD:.*]] = spirv.CompositeExtract %[[WIDE]][2 : i32]
  // CHECK-NOT: spirv.Load
  // CHECK: spirv.ISub %arg1, %[[THIRD]]
  // METAL-LABEL: @any_order
  // METAL: spirv.mlir.packed_load %{{.*}} {lane = 2 : i32} {{.*}} -> vector<4xi32>
  spirv.func @any_order(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %c3 = spirv.Constant 3 : i32
    %c12 = spirv.Constant 12 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c12 : i32
    %i0 = spirv.IAdd %base, %c2 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    %v0 = spirv.Load "StorageBuffer" %p0 : i32
    %s0 = spirv.ISub %x, %v0 : i32
    %i1 = spirv.IAdd %base, %c0 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    %v1 = spirv.Load "StorageBuffer" %p1 : i32
    %s1 = spirv.ISub %s0, %v1 : i32
    %i2 = spirv.IAdd %base, %c3 : i32
    %p2 = spirv.AccessChain %a[%c0, %i2] : !buffer, i32, i32 -> !word
    %v2 = spirv.Load "StorageBuffer" %p2 : i32
    %s2 = spirv.ISub %s1, %v2 : i32
    %i3 = spirv.IAdd %base, %c1 : i32
    %p3 = spirv.AccessChain %a[%c0, %i3] : !buffer, i32, i32 -> !word
    %v3 = spirv.Load "StorageBuffer" %p3 : i32
    %s3 = spirv.ISub %s2, %v3 : i32
    spirv.ReturnValue %s3 : i32
  }

  // CHECK-LABEL: @unknown_alignment
  // PROVE-NOT: vector
  // ASSUME-NOT: spirv.mlir.selection
  // ASSUME: spirv.Load {{.*}} : vector<2xi32>
  // TEST: spirv.BitwiseAnd
  // TEST: spirv.mlir.selection
  // TEST: spirv.Load {{.*}} : vector<2xi32>
  // TEST-COUNT-2: spirv.Load {{.*}} : i32
  spirv.func @unknown_alignment(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c3 = spirv.Constant 3 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c3 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    %v0 = spirv.Load "StorageBuffer" %p0 : i32
    %s0 = spirv.ISub %x, %v0 : i32
    %i1 = spirv.IAdd %base, %c1 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    %v1 = spirv.Load "StorageBuffer" %p1 : i32
    %s1 = spirv.ISub %s0, %v1 : i32
    spirv.ReturnValue %s1 : i32
  }

  // CHECK-LABEL: @known_to_be_misaligned
  // CHECK-NOT: vector
  spirv.func @known_to_be_misaligned(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c4 : i32
    %i0 = spirv.IAdd %base, %c1 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    %v0 = spirv.Load "StorageBuffer" %p0 : i32
    %s0 = spirv.ISub %x, %v0 : i32
    %i1 = spirv.IAdd %base, %c2 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    %v1 = spirv.Load "StorageBuffer" %p1 : i32
    %s1 = spirv.ISub %s0, %v1 : i32
    spirv.ReturnValue %s1 : i32
  }

  // CHECK-LABEL: @declared_alignment
  // CHECK-NOT: spirv.mlir.selection
  // CHECK: spirv.Load {{.*}} : vector<2xi32>
  spirv.func @declared_alignment(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c3 = spirv.Constant 3 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c3 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    %v0 = spirv.Load "StorageBuffer" %p0 {air.align = 8} : i32
    %s0 = spirv.ISub %x, %v0 : i32
    %i1 = spirv.IAdd %base, %c1 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    %v1 = spirv.Load "StorageBuffer" %p1 : i32
    %s1 = spirv.ISub %s0, %v1 : i32
    spirv.ReturnValue %s1 : i32
  }

  // CHECK-LABEL: @two_halves
  // CHECK: spirv.Load {{.*}} : i32
  // CHECK-NOT: spirv.Load
  // CHECK-COUNT-2: spirv.UConvert {{.*}} to i16
  spirv.func @two_halves(%i: i32, %x: i16) -> i16 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %a = spirv.mlir.addressof @halves : !halves
    %base = spirv.IMul %i, %c2 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !halves, i32, i32 -> !half
    %v0 = spirv.Load "StorageBuffer" %p0 : i16
    %s0 = spirv.ISub %x, %v0 : i16
    %i1 = spirv.IAdd %base, %c1 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !halves, i32, i32 -> !half
    %v1 = spirv.Load "StorageBuffer" %p1 : i16
    %s1 = spirv.ISub %s0, %v1 : i16
    spirv.ReturnValue %s1 : i16
  }

  // CHECK-LABEL: @store_through_another_binding
  // CHECK-NOT: vector
  // NOALIAS-LABEL: @store_through_another_binding
  // NOALIAS: vector<2xi32>
  spirv.func @store_through_another_binding(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c4 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    %v0 = spirv.Load "StorageBuffer" %p0 : i32
    %s0 = spirv.ISub %x, %v0 : i32
    %b = spirv.mlir.addressof @b : !buffer
    %q = spirv.AccessChain %b[%c0, %i] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %q, %x : i32
    %i2 = spirv.IAdd %base, %c1 : i32
    %p2 = spirv.AccessChain %a[%c0, %i2] : !buffer, i32, i32 -> !word
    %v2 = spirv.Load "StorageBuffer" %p2 : i32
    %s2 = spirv.ISub %s0, %v2 : i32
    spirv.ReturnValue %s2 : i32
  }

  // CHECK-LABEL: @volatile
  // CHECK-NOT: vector
  spirv.func @volatile(%i: i32, %x: i32) -> i32 "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %base = spirv.IMul %i, %c4 : i32
    %i0 = spirv.IAdd %base, %c0 : i32
    %p0 = spirv.AccessChain %a[%c0, %i0] : !buffer, i32, i32 -> !word
    %v0 = spirv.Load "StorageBuffer" %p0 : i32
    %s0 = spirv.ISub %x, %v0 : i32
    %i1 = spirv.IAdd %base, %c1 : i32
    %p1 = spirv.AccessChain %a[%c0, %i1] : !buffer, i32, i32 -> !word
    %v1 = spirv.Load "StorageBuffer" %p1 ["Volatile"] : i32
    %s1 = spirv.ISub %s0, %v1 : i32
    spirv.ReturnValue %s1 : i32
  }
}
