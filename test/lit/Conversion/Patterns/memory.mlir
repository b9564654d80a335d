// RUN: air-opt %s --skip-pass=work-around-drivers -p work-around-drivers,convert-air-to-spirv | FileCheck %s

#buffer = #air.buffer<slot = 0>
#named = #air.declared<name = "a">
!device = !air.ptr<device>
!shared = !air.ptr<threadgroup>

// CHECK-LABEL: name = "view_for_each_word"
//       CHECK: spirv.GlobalVariable @a bind(0, 0) {{.*}}!spirv.rtarray<f32, stride=4>
//       CHECK: spirv.GlobalVariable @a_1 bind(0, 0) {{.*}}!spirv.rtarray<i16, stride=2>
//       CHECK: %[[WORD:.*]] = spirv.AccessChain %a_addr[%cst0_i32, %cst5_i32]
//  CHECK-NEXT: spirv.Load "StorageBuffer" %[[WORD]] {air.align = 16 : i64} : f32
//       CHECK: spirv.Load "StorageBuffer" %{{.*}} ["Volatile"] : i16
air.entry kernel @view_for_each_word(%a: !device {air.role = #buffer, air.declared = #named}) {
  %i = arith.constant 5 : i32
  %x = air.load %a[%i : i32] align 16 : !device, f32
  %y = air.load %a[%i : i32] align 2 {is_volatile} : !device, i16
  air.return
}

// CHECK-LABEL: name = "uniform_buffer_has_rows"
//       CHECK: !spirv.array<2 x vector<4xi32>, stride=16> [0])>, Uniform>
//       CHECK: spirv.AccessChain %a_addr[%cst0_i32, %cst1_i32, %cst2_i32]
air.entry kernel @uniform_buffer_has_rows(%a: !air.ptr<constant> {
    air.role = #air.buffer<slot = 0, layout = <size = 28>>, air.declared = #named,
    air.usage = #air.usage<uses = uniform>}) {
  %i = arith.constant 6 : i32
  %x = air.load %a[%i : i32] align 4 : !air.ptr<constant>, i32
  air.return
}

// CHECK-LABEL: spirv.module PhysicalStorageBuffer64
//       CHECK: %[[POINTER:.*]] = spirv.ConvertUToPtr
//  CHECK-NEXT: spirv.Load "PhysicalStorageBuffer" %[[POINTER]] ["Aligned", 8] : i32
air.entry kernel @device_address() {
  %address = arith.constant 4096 : i64
  %zero = air.address_zero : !device
  %x = air.load %zero[%address : i64] align 8 : !device, i32
  air.return
}

// CHECK-LABEL: name = "thread_array_has_a_spare_word"
//       CHECK: %[[ARRAY:.*]] = spirv.Variable : !spirv.ptr<!spirv.array<5 x i32>, Function>
//       CHECK: %[[INDEX:.*]] = spirv.GL.UMin %{{.*}}, %cst4_i32
//  CHECK-NEXT: spirv.AccessChain %[[ARRAY]][%[[INDEX]]]
air.entry kernel @thread_array_has_a_spare_word() {
  %array = air.variable 16 : !air.ptr<thread>
  %i = air.builtin thread_index_in_threadgroup : i32
  air.store %i, %array[%i : i32] align 4 : !air.ptr<thread>, i32
  air.return
}

// CHECK-LABEL: name = "constant_table"
//       CHECK: spirv.GlobalVariable @table {air.initializer = dense<[1, 2]> : tensor<2xi16>}
air.entry kernel @constant_table() {
  %table = air.variable 3 {data = array<i8: 1, 0, 2>} : !air.ptr<constant>
  %i = arith.constant 1 : i32
  %x = air.load %table[%i : i32] align 2 : !air.ptr<constant>, i16
  air.return
}

// CHECK-LABEL: name = "host_gives_the_length"
//  CHECK-SAME: spec_id = 3, element_size = 8
//       CHECK: spirv.SpecConstant @a_length spec_id(3)
//       CHECK: %[[WORDS:.*]] = spirv.mlir.referenceof @a_length
//  CHECK-NEXT: spirv.IMul %[[WORDS]], %cst8_i32
air.entry kernel @host_gives_the_length(
    %a: !shared {air.role = #air.threadgroup_buffer<slot = 0>, air.declared = #named}) {
  %bytes = air.length %a : !shared
  %x = air.load %a[%bytes : i32] align 8 : !shared, i64
  air.return
}

// CHECK-LABEL: name = "atomics"
//       CHECK: spirv.AtomicUMax <Device> <None>
//       CHECK: spirv.mlir.inst "OpAtomicLoad"
//       CHECK: spirv.AtomicCompareExchange <Workgroup> <None> <None>
air.entry kernel @atomics(%a: !device {air.role = #buffer}) {
  %i = arith.constant 0 : i32
  %shared = air.variable 4 : !shared
  %x = air.atomic umax %a[%i : i32](%i) : !device, (i32) -> i32
  %y = air.atomic load %a[%i : i32]() : !device, () -> i32
  %z = air.atomic compare_exchange %shared[%i : i32](%x, %y) : !shared, (i32, i32) -> i32
  air.return
}

// CHECK-LABEL: name = "barriers"
//       CHECK: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
//  CHECK-NEXT: spirv.MemoryBarrier <Device>, <AcquireRelease|UniformMemory>
//  CHECK-NEXT: spirv.Return
air.entry kernel @barriers() {
  air.barrier threadgroup flags none
  air.fence device flags device
  air.fence device flags none
  air.return
}
