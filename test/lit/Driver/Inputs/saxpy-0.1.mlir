module {
  air.entry kernel @saxpy(%arg0: !air.ptr<device> {air.info = {access = "read", address_space = "device", kind = "buffer", name = "x", slot = 0 : i64, type_align = 4 : i64, type_name = "float", type_size = 4 : i64}}, %arg1: !air.ptr<device> {air.info = {access = "read_write", address_space = "device", kind = "buffer", name = "y", slot = 1 : i64, type_align = 4 : i64, type_name = "float", type_size = 4 : i64}}, %arg2: !air.ptr<constant> {air.info = {access = "read", address_space = "constant", kind = "buffer", name = "a", size = 4 : i64, slot = 2 : i64, type_align = 4 : i64, type_name = "float", type_size = 4 : i64}}, %arg3: i32 {air.info = {builtin = "thread_position_in_grid", kind = "builtin", name = "i", type_name = "uint"}}) {
    %0 = arith.extui %arg3 : i32 to i64
    %1 = air.offset %arg0[%0 * 4] : !air.ptr<device>, i64
    %2 = air.offset %arg1[%0 * 4] : !air.ptr<device>, i64
    %3 = air.load %1 align 4 : !air.ptr<device>, f32
    %4 = air.load %2 align 4 : !air.ptr<device>, f32
    %5 = air.load %arg2 align 4 : !air.ptr<constant>, f32
    %6 = air.math "fma"(%5, %3, %4) : (f32, f32, f32) -> f32
    air.store %6, %2 align 4 : !air.ptr<device>, f32
    air.return
  }
}
