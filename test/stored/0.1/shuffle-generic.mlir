// out[id] = max(simd_shuffle_up(in[id], 1), 2u);
// As imported, in the generic form.
"builtin.module"() ({
  "air.entry"() <{arg_attrs = [{air.info = {access = "read", address_space = "device", kind = "buffer", name = "in", slot = 0 : i64, type_align = 4 : i64, type_name = "uint", type_size = 4 : i64}}, {air.info = {access = "read_write", address_space = "device", kind = "buffer", name = "out", slot = 1 : i64, type_align = 4 : i64, type_name = "uint", type_size = 4 : i64}}, {air.info = {builtin = "thread_position_in_grid", kind = "builtin", name = "id", type_name = "uint"}}], function_type = (!air.ptr<device>, !air.ptr<device>, i32) -> (), stage = 0 : i32, sym_name = "test"}> ({
  ^bb0(%arg0: !air.ptr<device>, %arg1: !air.ptr<device>, %arg2: i32):
    %0 = "arith.constant"() <{value = 2 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 31 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = 32 : i32}> : () -> i32
    %3 = "arith.constant"() <{value = -1 : i32}> : () -> i32
    %4 = "air.offset"(%arg0, %arg2) <{stride = 4 : i64}> : (!air.ptr<device>, i32) -> !air.ptr<device>
    %5 = "air.load"(%4) <{align = 4 : i32}> : (!air.ptr<device>) -> i32
    %6 = "air.builtin"() <{builtin = "thread_index_in_simdgroup"}> : () -> i32
    %7 = "arith.addi"(%6, %3) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
    %8 = "arith.cmpi"(%7, %2) <{predicate = 6 : i64}> : (i32, i32) -> i1
    %9 = "arith.select"(%8, %7, %6) : (i1, i32, i32) -> i32
    %10 = "arith.andi"(%9, %1) : (i32, i32) -> i32
    %11 = "air.shuffle"(%5, %10) : (i32, i32) -> i32
    %12 = "air.offset"(%arg1, %arg2) <{stride = 4 : i64}> : (!air.ptr<device>, i32) -> !air.ptr<device>
    %13 = "air.math"(%11, %0) <{function = "umax"}> : (i32, i32) -> i32
    "air.store"(%12, %13) <{align = 4 : i32}> : (!air.ptr<device>, i32) -> ()
    "air.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
