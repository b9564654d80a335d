; RUN: air-opt %s | FileCheck %s

; CHECK: layout = <size = 48, type_size = 48, type_align = 8, members = [
; CHECK-SAME: <name = "scale", type_name = "float", offset = 0, size = 4, id = 0, kind = constant>,
; CHECK-SAME: <name = "lights", type_name = "Light", offset = 8, size = 8, count = 3, id = 1, members = [<name = "data", {{.*}}kind = buffer>]>,

; A metal::array of handles is declared as one member of the whole size.
; CHECK-SAME: <name = "maps", {{.*}}offset = 32, size = 8, count = 2, id = 4, kind = texture, texture = <"2d", float, sample>>]
define void @test(ptr addrspace(2) %scene) {
  ret void
}

!air.kernel = !{!0}
!0 = !{ptr @test, !{}, !{!1}}
!1 = !{i32 0, !"air.indirect_buffer", !"air.buffer_size", i32 48, !"air.location_index", i32 0, i32 1, !"air.read", !"air.struct_type_info", !2, !"air.arg_type_size", i32 48, !"air.arg_type_align_size", i32 8}
!2 = !{i32 0, i32 4, i32 0, !"float", !"scale", !"air.indirect_argument", !3,
       !"air.struct_type_info", !4, i32 8, i32 8, i32 3, !"Light", !"lights", !"air.indirect_argument", i32 1,
       i32 32, i32 16, i32 0, !"array<texture2d<float, sample>, 2>", !"maps", !"air.indirect_argument", !6}
!3 = !{i32 0, !"air.indirect_constant", !"air.location_index", i32 0, i32 1}
!4 = !{i32 0, i32 8, i32 0, !"float", !"data", !"air.indirect_argument", !5}
!5 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1}
!6 = !{i32 2, !"air.texture", !"air.location_index", i32 4, i32 2}
