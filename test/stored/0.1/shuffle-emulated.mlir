// out[id] = max(simd_shuffle_up(in[id], 1), 2u);
// After --guard-bounds and --emulate-simd-groups.
module attributes {air.options = ["subgroup-size=8"]} {
  air.entry kernel @test(%arg0: !air.ptr<device> {air.info = {access = "read", address_space = "device", kind = "buffer", name = "in", slot = 0 : i64, type_align = 4 : i64, type_name = "uint", type_size = 4 : i64}}, %arg1: !air.ptr<device> {air.info = {access = "read_write", address_space = "device", kind = "buffer", name = "out", slot = 1 : i64, type_align = 4 : i64, type_name = "uint", type_size = 4 : i64}}, %arg2: i32 {air.info = {builtin = "thread_position_in_grid", kind = "builtin", name = "id", type_name = "uint"}}) attributes {air.converged, air.emulated, air.guarded} {
    %c-1_i32 = arith.constant -1 : i32
    %c1_i32 = arith.constant 1 : i32
    %c32_i32 = arith.constant 32 : i32
    %c-32_i32 = arith.constant -32 : i32
    %0 = air.variable 4 {per_thread} : !air.ptr<threadgroup>
    %c0_i32 = arith.constant 0 : i32
    %true = arith.constant true
    %1 = air.builtin "thread_index_in_threadgroup" : i32
    %2 = arith.andi %1, %c-32_i32 : i32
    %3 = air.builtin "threads_per_threadgroup" : vector<3xi32>
    %4 = air.extract %3[0] : vector<3xi32>
    %5 = air.extract %3[1] : vector<3xi32>
    %6 = arith.muli %4, %5 : i32
    %7 = air.extract %3[2] : vector<3xi32>
    %8 = arith.muli %6, %7 : i32
    %9 = arith.subi %8, %2 : i32
    %10 = arith.minui %9, %c32_i32 : i32
    %c0_i32_0 = arith.constant 0 : i32
    %c2_i32 = arith.constant 2 : i32
    %c31_i32 = arith.constant 31 : i32
    %c32_i32_1 = arith.constant 32 : i32
    %c-1_i32_2 = arith.constant -1 : i32
    %11 = air.offset %arg0[%arg2 * 4] : !air.ptr<device>, i32
    %12 = air.in_bounds %11, 4 : !air.ptr<device>
    %13 = air.if %12 -> i32 {
      %30 = air.load %11 align 4 : !air.ptr<device>, i32
      air.yield %30 : i32
    } else {
      air.yield %c0_i32_0 : i32
    }
    %14 = air.builtin "thread_index_in_simdgroup" : i32
    %15 = arith.addi %14, %c-1_i32_2 : i32
    %16 = arith.cmpi ult, %15, %c32_i32_1 : i32
    %17 = arith.select %16, %15, %14 : i32
    %18 = arith.andi %17, %c31_i32 : i32
    air.barrier threadgroup flags 0
    %19 = air.offset %0[%1 * 4] : !air.ptr<threadgroup>, i32
    air.store %13, %19 align 4 : !air.ptr<threadgroup>, i32
    air.barrier threadgroup flags 0
    %20 = arith.addi %10, %c-1_i32 : i32
    %21 = arith.minui %18, %20 : i32
    %22 = arith.addi %21, %2 : i32
    %23 = air.offset %0[%22 * 4] : !air.ptr<threadgroup>, i32
    %24 = air.load %23 align 4 : !air.ptr<threadgroup>, i32
    %25 = arith.cmpi ult, %18, %10 : i32
    %26 = arith.select %25, %24, %c0_i32 : i32
    %27 = air.offset %arg1[%arg2 * 4] : !air.ptr<device>, i32
    %28 = air.math "umax"(%26, %c2_i32) : (i32, i32) -> i32
    %29 = air.in_bounds %27, 4 : !air.ptr<device>
    air.if %29 {
      air.store %28, %27 align 4 : !air.ptr<device>, i32
      air.yield
    } else {
      air.yield
    }
    air.return
  }
}
