// examples/saxpy.ll, lowered for WebGPU, in the generic form.
"builtin.module"() ({
  "spirv.module"() <{addressing_model = #spirv.addressing_model<Logical>, memory_model = #spirv.memory_model<GLSL450>}> ({
    "spirv.GlobalVariable"() <{built_in = "GlobalInvocationId", sym_name = "global_id", type = !spirv.ptr<vector<3xi32>, Input>}> : () -> ()
    "spirv.GlobalVariable"() <{binding = 0 : i32, descriptor_set = 0 : i32, sym_name = "x", type = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>}> {air.resource = 0 : i64, non_writable} : () -> ()
    "spirv.GlobalVariable"() <{binding = 1 : i32, descriptor_set = 0 : i32, sym_name = "y", type = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>}> {air.resource = 1 : i64} : () -> ()
    "spirv.GlobalVariable"() <{binding = 2 : i32, descriptor_set = 0 : i32, sym_name = "a", type = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>}> {air.resource = 2 : i64, non_writable} : () -> ()
    "spirv.func"() <{function_control = #spirv.function_control<None>, function_type = () -> (), sym_name = "main"}> ({
      %0 = "spirv.mlir.addressof"() <{variable = @a}> : () -> !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
      %1 = "spirv.mlir.addressof"() <{variable = @y}> : () -> !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
      %2 = "spirv.Constant"() <{value = 0 : i32}> : () -> i32
      %3 = "spirv.mlir.addressof"() <{variable = @x}> : () -> !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
      %4 = "spirv.Constant"() <{value = 2 : i32}> : () -> i32
      %5 = "spirv.Constant"() <{value = 4 : i32}> : () -> i32
      %6 = "spirv.mlir.addressof"() <{variable = @global_id}> : () -> !spirv.ptr<vector<3xi32>, Input>
      %7 = "spirv.Load"(%6) : (!spirv.ptr<vector<3xi32>, Input>) -> vector<3xi32>
      %8 = "spirv.CompositeExtract"(%7) <{indices = [0 : i32]}> : (vector<3xi32>) -> i32
      %9 = "spirv.IMul"(%8, %5) : (i32, i32) -> i32
      %10 = "spirv.IMul"(%8, %5) : (i32, i32) -> i32
      %11 = "spirv.mlir.inst"(%9, %4) <{opcode = "OpShiftRightLogical"}> : (i32, i32) -> i32
      %12 = "spirv.AccessChain"(%3, %2, %11) : (!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32) -> !spirv.ptr<i32, StorageBuffer>
      %13 = "spirv.Load"(%12) : (!spirv.ptr<i32, StorageBuffer>) -> i32
      %14 = "spirv.Bitcast"(%13) : (i32) -> f32
      %15 = "spirv.mlir.inst"(%10, %4) <{opcode = "OpShiftRightLogical"}> : (i32, i32) -> i32
      %16 = "spirv.AccessChain"(%1, %2, %15) : (!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32) -> !spirv.ptr<i32, StorageBuffer>
      %17 = "spirv.Load"(%16) : (!spirv.ptr<i32, StorageBuffer>) -> i32
      %18 = "spirv.Bitcast"(%17) : (i32) -> f32
      %19 = "spirv.AccessChain"(%0, %2, %2) : (!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32) -> !spirv.ptr<i32, StorageBuffer>
      %20 = "spirv.Load"(%19) {air.align = 16 : i64} : (!spirv.ptr<i32, StorageBuffer>) -> i32
      %21 = "spirv.Bitcast"(%20) : (i32) -> f32
      %22 = "spirv.GL.Fma"(%21, %14, %18) : (f32, f32, f32) -> f32
      %23 = "spirv.mlir.inst"(%10, %4) <{opcode = "OpShiftRightLogical"}> : (i32, i32) -> i32
      %24 = "spirv.Bitcast"(%22) : (f32) -> i32
      %25 = "spirv.AccessChain"(%1, %2, %23) : (!spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>, i32, i32) -> !spirv.ptr<i32, StorageBuffer>
      "spirv.Store"(%25, %24) : (!spirv.ptr<i32, StorageBuffer>, i32) -> ()
      "spirv.Return"() : () -> ()
    }) : () -> ()
    "spirv.EntryPoint"() <{execution_model = #spirv.execution_model<GLCompute>, fn = @main, interface = []}> : () -> ()
    "spirv.ExecutionMode"() <{execution_mode = #spirv.execution_mode<LocalSize>, fn = @main, values = [3 : i32, 1 : i32, 1 : i32]}> : () -> ()
  }) {air.reflection = {constants = [], group_size = {fixed = [3, 1, 1], max_threads = 1024 : i64}, inputs = [{builtin = "thread_position_in_grid", component_type = "uint", components = 1 : i64, kind = "builtin", name = "i", type_name = "uint"}], layout = "0.0=0.0,0.1=0.1,0.2=0.2", name = "saxpy", outputs = [], push_constants = [], resources = [{access = "read", address_space = "device", binding = 0 : i64, descriptor = "storage_buffer", kind = "buffer", name = "x", read = true, set = 0 : i64, slot = 0 : i64, type_align = 4 : i64, type_name = "float", type_size = 4 : i64, used = true, written = false}, {access = "read_write", address_space = "device", binding = 1 : i64, descriptor = "storage_buffer", kind = "buffer", name = "y", read = true, set = 0 : i64, slot = 1 : i64, type_align = 4 : i64, type_name = "float", type_size = 4 : i64, used = true, written = true}, {access = "read", address_space = "constant", binding = 2 : i64, descriptor = "storage_buffer", kind = "buffer", name = "a", reachable_bytes = 4 : i64, read = true, set = 0 : i64, size = 4 : i64, slot = 2 : i64, type_align = 4 : i64, type_name = "float", type_size = 4 : i64, used = true, written = false}], stage = "kernel", threadgroup_memory = {bytes_per_thread = 0 : i64, static_bytes = 0 : i64}}} : () -> ()
}) {air.lowered_for = "webgpu", air.options = ["target=webgpu", "group-size=3"]} : () -> ()
