// RUN: air-opt %s --split-input-file --verify-diagnostics

air.entry kernel @side() {
  // expected-error @below {{a tile has 8 or 16 rows and columns}}
  %c = air.tile_zero : !air.tile<32, 8, f32, c>
  air.return
}

// -----

air.entry kernel @sizes() {
  %a = air.tile_zero : !air.tile<16, 8, f16, a>
  %b = air.tile_zero : !air.tile<16, 8, f16, b>
  %c = air.tile_zero : !air.tile<16, 8, f32, c>
  // expected-error @below {{has tiles whose sizes do not fit}}
  %d = air.tile_multiply %a, %b, %c : !air.tile<16, 8, f16, a>, !air.tile<16, 8, f16, b>, !air.tile<16, 8, f32, c>
  air.return
}

// -----

air.entry kernel @area() {
  %x = air.undef : vector<2xf16>
  // expected-error @below {{needs matrices and tiles that cover one area}}
  %a = air.tile_pack %x {columns = 8 : i32} : (vector<2xf16>) -> !air.tile<16, 8, f16, a>
  air.return
}

// -----

air.entry kernel @stride() {
  %memory = air.variable 512 : !air.ptr<threadgroup>
  // expected-error @below {{needs a stride that is a multiple of 16}}
  %a = air.tile_load %memory stride 24 : !air.ptr<threadgroup>, !air.tile<8, 8, f16, a>
  air.return
}

// -----

air.entry kernel @orders() {
  %small = air.undef : vector<2xf32>
  %large = air.undef : vector<8xf32>
  // expected-error @below {{needs matrices of one size}}
  %d = air.matrix_multiply %small, %large, %small : (vector<2xf32>, vector<8xf32>, vector<2xf32>) -> vector<2xf32>
  air.return
}
