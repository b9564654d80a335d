// RUN: air-opt %s -o %t.spv --reflect=%t.json
// RUN: spirv-dis %t.spv | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.json

// CHECK-DAG: OpCapability Int8
// CHECK-DAG: OpCapability StorageBuffer8BitAccess
// CHECK-DAG: OpCapability GroupNonUniformArithmetic
// CHECK-DAG: OpCapability AtomicFloat32AddEXT
// CHECK:     OpExtension "SPV_EXT_shader_atomic_float_add"
// CHECK:     OpEntryPoint GLCompute %main "main" %index %shared %bytes %floats %table
// CHECK-DAG: OpDecorate %bytes Aliased
// CHECK-DAG: OpDecorate %{{.*}} Block
// CHECK-DAG: OpDecorate %{{.*}} BuiltIn WorkgroupSize
// CHECK-DAG: OpDecorate %{{.*}} NoContraction
// CHECK:     %twice = OpSpecConstantOp %uint IMul %x %uint_2
// CHECK:     OpTypeArray %uint %twice
// CHECK:     %table = OpVariable %{{.*}} Private %{{.*}}

// JSON:      "features": [
// JSON-NEXT:   "shaderBufferFloat32AtomicAdd",
// JSON-NEXT:   "shaderInt8",
// JSON-NEXT:   "storageBuffer8BitAccess"
!bytes = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i8, stride=1> [0])>, StorageBuffer>
!floats = !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>
!shared = !spirv.ptr<!spirv.array<2000000000 x i32>, Workgroup>
!table = !spirv.ptr<!spirv.array<2 x f32>, Private>
spirv.module Logical GLSL450 attributes {air.array_lengths = [@twice]} {
  spirv.SpecConstant @x spec_id(0) = 1 : i32
  spirv.mlir.global @size "OpSpecConstantComposite" [@x, 1 : i32, 1 : i32] {built_in = "WorkgroupSize"} : vector<3xi32>
  spirv.mlir.global @twice "OpSpecConstantOp" [array<i32: 132>, @x, 2 : i32] : i32
  spirv.GlobalVariable @index built_in("LocalInvocationIndex") : !spirv.ptr<i32, Input>
  spirv.GlobalVariable @bytes bind(0, 0) {aliased} : !bytes
  spirv.GlobalVariable @floats bind(0, 0) {aliased} : !floats
  spirv.GlobalVariable @shared : !shared
  spirv.GlobalVariable @table {air.initializer = dense<[1.0, 2.0]> : tensor<2xf32>} : !table

  // A selection in a loop's header must not come between the back edge and OpLoopMerge.
  // CHECK:      %main = OpFunction
  // CHECK-NEXT: OpLabel
  // CHECK-NEXT: OpVariable
  // CHECK:      OpPhi
  // CHECK-NEXT: OpLoopMerge
  // CHECK:      OpSelectionMerge
  // CHECK:      OpGroupNonUniformIAdd %uint %uint_3 Reduce
  // CHECK:      OpExtInst %float %{{.*}} NMin
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    %input = spirv.mlir.addressof @index : !spirv.ptr<i32, Input>
    %i = spirv.Load "Input" %input : i32
    %last = spirv.mlir.loop -> i32 {
      spirv.Branch ^header(%zero : i32)
    ^header(%k: i32):
      %more = spirv.ULessThan %k, %i : i32
      %step = spirv.mlir.selection -> i32 {
        spirv.BranchConditional %more, ^then, ^merge(%one : i32)
      ^then:
        %sum = spirv.GroupNonUniformIAdd <Subgroup> <Reduce> %one : i32 -> i32
        spirv.Branch ^merge(%sum : i32)
      ^merge(%chosen: i32):
        spirv.mlir.merge %chosen : i32
      }
      spirv.BranchConditional %more, ^continue, ^exit(%k : i32)
    ^continue:
      %next = spirv.IAdd %k, %step : i32
      spirv.Branch ^header(%next : i32)
    ^exit(%result: i32):
      spirv.mlir.merge %result : i32
    }
    %local = spirv.Variable : !spirv.ptr<i32, Function>
    %shared = spirv.mlir.addressof @shared : !shared
    %slot = spirv.AccessChain %shared[%i] : !shared, i32 -> !spirv.ptr<i32, Workgroup>
    spirv.Store "Workgroup" %slot, %last : i32
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    %bytes = spirv.mlir.addressof @bytes : !bytes
    %byte = spirv.AccessChain %bytes[%zero, %i] : !bytes, i32, i32 -> !spirv.ptr<i8, StorageBuffer>
    %narrow = spirv.UConvert %last : i32 to i8
    spirv.Store "StorageBuffer" %byte, %narrow ["Volatile"] : i8
    %floats = spirv.mlir.addressof @floats : !floats
    %total = spirv.AccessChain %floats[%zero, %one] : !floats, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
    %table = spirv.mlir.addressof @table : !table
    %entry = spirv.AccessChain %table[%i] : !table, i32 -> !spirv.ptr<f32, Private>
    %f = spirv.Load "Private" %entry : f32
    %square = spirv.FMul %f, %f {no_contraction} : f32
    %least = spirv.mlir.inst "GL.NMin"(%f, %square) : (f32, f32) -> f32
    %old = spirv.EXT.AtomicFAdd <Device> <None> %total, %least : !spirv.ptr<f32, StorageBuffer>
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
