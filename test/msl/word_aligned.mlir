// Copies four words between two device addresses that are only aligned to a word.
!addresses = !spirv.ptr<!spirv.struct<(i64 [0], i64 [8])>, StorageBuffer>
!words = !spirv.ptr<vector<4xi32>, PhysicalStorageBuffer>
spirv.module PhysicalStorageBuffer64 GLSL450 {
  spirv.GlobalVariable @addresses bind(0, 0) : !addresses
  spirv.func @copy() "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    %addresses = spirv.mlir.addressof @addresses : !addresses
    %first = spirv.AccessChain %addresses[%zero] : !addresses, i32 -> !spirv.ptr<i64, StorageBuffer>
    %second = spirv.AccessChain %addresses[%one] : !addresses, i32 -> !spirv.ptr<i64, StorageBuffer>
    %from = spirv.Load "StorageBuffer" %first : i64
    %to = spirv.Load "StorageBuffer" %second : i64
    %source = spirv.ConvertUToPtr %from : i64 to !words
    %target = spirv.ConvertUToPtr %to : i64 to !words
    %value = spirv.Load "PhysicalStorageBuffer" %source ["Aligned", 4] : vector<4xi32>
    spirv.Store "PhysicalStorageBuffer" %target, %value ["Aligned", 4] : vector<4xi32>
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @copy
  spirv.ExecutionMode @copy "LocalSize", 1, 1, 1
}
