; An entry that is cut out of a module of two keeps its source lines, and those of its helper.
; RUN: air-opt %s --entry=second --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
; RUN: llvm-as %s -o - | air-opt --entry=second --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

; CHECK-NOT: @first
; CHECK: air.entry kernel @second
; CHECK: air.store {{.*}}shared.metal":3:5

define internal void @put(ptr addrspace(1) %to, i32 %value) !dbg !10 {
  store i32 %value, ptr addrspace(1) %to, !dbg !DILocation(line: 3, column: 5, scope: !10)
  ret void
}

define void @first(ptr addrspace(1) %out) !dbg !11 {
  call void @put(ptr addrspace(1) %out, i32 1), !dbg !DILocation(line: 7, column: 3, scope: !11)
  ret void
}

define void @second(ptr addrspace(1) %out) !dbg !12 {
  call void @put(ptr addrspace(1) %out, i32 2), !dbg !DILocation(line: 11, column: 3, scope: !12)
  ret void
}

!air.kernel = !{!0, !1}
!0 = !{ptr @first, !{}, !{!2}}
!1 = !{ptr @second, !{}, !{!2}}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.arg_name", !"out"}

!llvm.module.flags = !{!3}
!llvm.dbg.cu = !{!4}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !5, emissionKind: LineTablesOnly)
!5 = !DIFile(filename: "shared.metal", directory: "")
!6 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "put", file: !5, type: !6, spFlags: DISPFlagDefinition, unit: !4)
!11 = distinct !DISubprogram(name: "first", file: !5, type: !6, spFlags: DISPFlagDefinition, unit: !4)
!12 = distinct !DISubprogram(name: "second", file: !5, type: !6, spFlags: DISPFlagDefinition, unit: !4)
