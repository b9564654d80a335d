// A pass whose absence would go unnoticed is asked for by a later one.
// DEFINE: %{convert} = expand-builtins,convert-air-to-spirv

// RUN: not air-opt %s --entry=lanes -p emulate-simd-groups 2>&1 | FileCheck %s --check-prefix=LOCKSTEP
// RUN: air-opt %s --entry=lanes -p keep-lockstep,emulate-simd-groups --skip-pass=keep-lockstep
// LOCKSTEP: error: --emulate-simd-groups needs --keep-lockstep first

// RUN: not air-opt %s --entry=lanes --subgroup-size=8 -p expand-builtins 2>&1 | FileCheck %s --check-prefix=EMULATE
// RUN: air-opt %s --entry=lanes --subgroup-size=8 --expand-builtins 2>&1 | FileCheck %s --check-prefix=EMULATE --implicit-check-not=subgroup_lane
// EMULATE: --expand-builtins needs --emulate-simd-groups first

// RUN: not air-opt %s --entry=lanes --expand-builtins --emulate-simd-groups 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: error: --emulate-simd-groups must come before --expand-builtins

// A lane's number stays divergent when it is the device's.
// RUN: air-opt %s --entry=lanes --expand-builtins --print-uniformity 2>&1 | FileCheck %s --check-prefix=NATIVE
// NATIVE: air.builtin: divergent

// RUN: not air-opt %s --entry=lanes --max-iterations=9 -p keep-lockstep,emulate-simd-groups 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: not air-opt %s --entry=lanes --max-iterations=9 -p converge-barriers 2>&1 | FileCheck %s --check-prefix=LIMIT
// RUN: air-opt %s --entry=lanes --max-iterations=9 --converge-barriers 2>&1 | FileCheck %s --check-prefix=LIMIT
// LIMIT: needs --limit-loops first
air.entry kernel @lanes(%lane: i32 {air.role = #air.builtin<thread_index_in_simdgroup>}) {
  %shared = air.variable 4 : !air.ptr<threadgroup>
  %sum = air.scan add all %lane : i32
  air.store %sum, %shared align 4 : !air.ptr<threadgroup>, i32
  air.barrier threadgroup flags threadgroup
  air.return
}

// RUN: not air-opt %s --entry=round_trip -p %{convert} 2>&1 | FileCheck %s --check-prefix=TRIP
// RUN: air-opt %s --entry=round_trip -p keep-round-trips,%{convert}
// RUN: air-opt %s --entry=round_trip --skip-pass=keep-round-trips -o %t.spv
// TRIP: error: --convert-air-to-spirv needs --keep-round-trips first
air.entry fragment @round_trip(%x: f32 {air.role = #air.varying<key = "x">}) -> (f32 {air.role = #air.color<location = 0>}) {
  %half = arith.truncf %x : f32 to f16
  %float = arith.extf %half : f16 to f32
  air.return %float : f32
}

// RUN: not air-opt %s --entry=narrow_maximum -p %{convert} 2>&1 | FileCheck %s --check-prefix=DRIVERS
// RUN: air-opt %s --entry=narrow_maximum -p work-around-drivers,%{convert}
// RUN: air-opt %s --entry=narrow_maximum --skip-pass=work-around-drivers --lower-air | FileCheck %s --check-prefix=SKIPPED
// DRIVERS: error: --convert-air-to-spirv needs --work-around-drivers first
// SKIPPED: UMax{{.*}}i16
air.entry fragment @narrow_maximum(%x: i32 {air.role = #air.builtin<primitive_id>}) -> (i32 {air.role = #air.color<location = 0>}) {
  %narrow = arith.trunci %x : i32 to i16
  %nine = arith.constant 9 : i16
  %most = arith.maxui %narrow, %nine : i16
  %wide = arith.extui %most : i16 to i32
  air.return %wide : i32
}
