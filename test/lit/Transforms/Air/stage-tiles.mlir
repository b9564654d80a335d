// RUN: air-opt %s --stage-tiles | FileCheck %s --implicit-check-not=air.tile_pack --implicit-check-not=air.tile_unpack
// RUN: air-opt %s --stage-tiles --disable-pattern=stage-unpacks | FileCheck %s --check-prefix=OFF

#out = #air.buffer<slot = 0>
!device = !air.ptr<device>
!h = vector<2xf16>
!f = vector<2xf32>
!a = !air.tile<16, 8, f16, a>
!c = !air.tile<16, 8, f32, c>

// CHECK-LABEL: @pack
// CHECK-COUNT-2: air.store {{.*}} !air.ptr<threadgroup>, vector<2xf16>
// CHECK: air.tile_load {{.*}} !air.tile<16, 8, f16, a>
air.entry kernel @pack(%p: !device {air.role = #out}) {
  %x = air.load %p align 4 : !device, !h
  %a = air.tile_pack %x, %x {columns = 8 : i32} : (!h, !h) -> !a
  %memory = air.variable 256 : !air.ptr<threadgroup>
  air.tile_store %a, %memory stride 16 : !air.ptr<threadgroup>, !a
  air.return
}

// CHECK-LABEL: @unpack
// CHECK: air.tile_store {{.*}} !air.tile<16, 8, f32, c>
// CHECK-COUNT-2: air.load {{.*}} !air.ptr<threadgroup>, vector<2xf32>
// OFF-LABEL: @unpack
// OFF: air.tile_unpack
air.entry kernel @unpack(%p: !device {air.role = #out}) {
  %c = air.tile_zero : !c
  %cells:2 = air.tile_unpack %c {columns = 8 : i32} : (!c) -> (!f, !f)
  air.store %cells#0, %p align 8 : !device, !f
  air.store %cells#1, %p align 8 : !device, !f
  air.return
}

// CHECK-LABEL: @no_memory_without_tiles
// CHECK-NEXT: air.return
air.entry kernel @no_memory_without_tiles() {
  air.return
}
