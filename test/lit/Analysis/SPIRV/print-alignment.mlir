// RUN: air-opt %s --print-alignment --verify-diagnostics -o /dev/null

!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<i32, stride=4> [0])>, StorageBuffer>
!records = !spirv.ptr<!spirv.struct<(i32 [0], !spirv.rtarray<!spirv.array<6 x i32, stride=4>, stride=24> [4])>, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>
!address = !spirv.ptr<i32, PhysicalStorageBuffer>
!local = !spirv.ptr<i32, Function>

spirv.module PhysicalStorageBuffer64 GLSL450 {
  spirv.GlobalVariable @a bind(0, 0) : !buffer
  spirv.GlobalVariable @records bind(0, 1) : !records

  spirv.func @one_base_in_two_spellings(%i: i32) "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %product = spirv.IMul %c4, %i : i32
    %sum = spirv.IAdd %product, %c1 : i32
    %p = spirv.AccessChain %a[%c0, %sum] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 0 + 4 is 4 modulo 16}}
    %x = spirv.Load "StorageBuffer" %p : i32
    %shifted = spirv.ShiftLeftLogical %i, %c2 : i32, i32
    %union = spirv.BitwiseOr %shifted, %c2 : i32
    %q = spirv.AccessChain %a[%c0, %union] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 0 + 8 is 8 modulo 16}}
    spirv.Store "StorageBuffer" %q, %x : i32
    spirv.Return
  }

  spirv.func @or_that_may_not_add(%i: i32) "None" {
    %c0 = spirv.Constant 0 : i32
    %c1 = spirv.Constant 1 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %p = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 0 + 0 is 0 modulo 4}}
    %x = spirv.Load "StorageBuffer" %p : i32
    %union = spirv.BitwiseOr %i, %c1 : i32
    %q = spirv.AccessChain %a[%c0, %union] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 1 + 0 is 0 modulo 4}}
    %y = spirv.Load "StorageBuffer" %q : i32
    spirv.Return
  }

  spirv.func @layout_of_the_buffer(%i: i32) "None" {
    %c1 = spirv.Constant 1 : i32
    %c2 = spirv.Constant 2 : i32
    %records = spirv.mlir.addressof @records : !records
    %p = spirv.AccessChain %records[%c1, %i, %c2] : !records, i32, i32, i32 -> !word
    // expected-remark @below {{base 0 + 12 is 4 modulo 8}}
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.Return
  }

  spirv.func @loop_counter(%again: i1) "None" {
    %c0 = spirv.Constant 0 : i32
    %c2 = spirv.Constant 2 : i32
    %c8 = spirv.Constant 8 : i32
    spirv.Branch ^loop(%c8 : i32)
  ^loop(%i: i32):
    %a = spirv.mlir.addressof @a : !buffer
    %p = spirv.AccessChain %a[%c0, %i] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 0 + 0 is 0 modulo 8}}
    %x = spirv.Load "StorageBuffer" %p : i32
    %next = spirv.IAdd %i, %c2 : i32
    spirv.BranchConditional %again, ^loop(%next : i32), ^done
  ^done:
    spirv.Return
  }

  spirv.func @clamped_under_its_guard(%i: i32, %last: i32) "None" {
    %c0 = spirv.Constant 0 : i32
    %c4 = spirv.Constant 4 : i32
    %a = spirv.mlir.addressof @a : !buffer
    %wanted = spirv.IMul %i, %c4 : i32
    %inside = spirv.ULessThanEqual %wanted, %last : i32
    %clamped = spirv.GL.UMin %wanted, %last : i32
    %unguarded = spirv.GL.UMin %last, %wanted : i32
    spirv.BranchConditional %inside, ^arm, ^done
  ^arm:
    %p = spirv.AccessChain %a[%c0, %clamped] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 0 + 0 is 0 modulo 16}}
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.Branch ^done
  ^done:
    %q = spirv.AccessChain %a[%c0, %unguarded] : !buffer, i32, i32 -> !word
    // expected-remark @below {{base 1 + 0 is 0 modulo 4}}
    %y = spirv.Load "StorageBuffer" %q : i32
    spirv.Return
  }

  spirv.func @declared_by_a_device_address(%bytes: i64) "None" {
    %p = spirv.ConvertUToPtr %bytes : i64 to !address
    // expected-remark @below {{base 0 + 0 is 0 modulo 8, as declared}}
    %x = spirv.Load "PhysicalStorageBuffer" %p ["Aligned", 8] : i32
    spirv.Return
  }

  spirv.func @pointer_from_a_caller(%p: !word) "None" {
    // expected-remark @below {{unknown address}}
    %x = spirv.Load "StorageBuffer" %p : i32
    spirv.Return
  }
}
