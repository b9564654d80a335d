; RUN: air-opt %s --entry=vertex | FileCheck %s --check-prefix=VERTEX
; RUN: air-opt %s --entry=fragment | FileCheck %s --check-prefix=FRAGMENT

; The interface has 32-bit numbers, which the body narrows and widens.
; VERTEX: air.entry vertex @vertex(
; VERTEX-SAME: : i32 {{.*}}#air.builtin<vertex_id>
; VERTEX-SAME: : vector<4xf32> {{.*}}#air.attribute<location = 3>
; VERTEX-SAME: -> (vector<4xf32> {{.*}}#air.builtin<position, invariant = true>
; VERTEX-SAME: i32 {{.*}}#air.varying<key = "user(n)", location = 0>
; VERTEX: %[[NARROW:.*]] = arith.trunci %arg0 : i32 to i16
; VERTEX: arith.extsi %[[NARROW]] : i16 to i32
define <{ <4 x float>, i16 }> @vertex(i16 %id, <4 x float> %place) {
  %first = insertvalue <{ <4 x float>, i16 }> poison, <4 x float> %place, 0
  %both = insertvalue <{ <4 x float>, i16 }> %first, i16 %id, 1
  ret <{ <4 x float>, i16 }> %both
}

; An integer is flat, whatever it is declared as.
; FRAGMENT: air.entry fragment @fragment(
; FRAGMENT-SAME: #air.varying<key = "user(n)", interpolation = flat, location = 0>
; FRAGMENT-SAME: #air.varying<key = "user(shade)", interpolation = centroid_no_perspective
; FRAGMENT-SAME: #air.color_input<slot = 2>
; FRAGMENT-SAME: #air.color<location = 0, index = 1>
; FRAGMENT-SAME: #air.builtin<depth, depth_qualifier = less>
define <{ float, float }> @fragment(i16 %n, float %shade, float %under) {
  %first = insertvalue <{ float, float }> poison, float %under, 0
  %both = insertvalue <{ float, float }> %first, float %shade, 1
  ret <{ float, float }> %both
}

!air.vertex = !{!0}
!0 = !{ptr @vertex, !{!1, !2}, !{!3, !4}}
!1 = !{!"air.position", !"air.invariant"}
!2 = !{!"air.vertex_output", !"user(n)", !"air.arg_type_name", !"short", !"air.arg_name", !"n"}
!3 = !{i32 0, !"air.vertex_id"}
!4 = !{i32 1, !"air.vertex_input", !"air.location_index", i32 3, i32 1}

!air.fragment = !{!5}
!5 = !{ptr @fragment, !{!6, !7}, !{!8, !9, !10}}
!6 = !{!"air.render_target", i32 0, i32 1}
!7 = !{!"air.depth", !"air.depth_qualifier", !"air.less"}
!8 = !{i32 0, !"air.fragment_input", !"user(n)", !"air.center", !"air.arg_type_name", !"short", !"air.arg_name", !"n"}
!9 = !{i32 1, !"air.fragment_input", !"user(shade)", !"air.centroid", !"air.no_perspective"}
!10 = !{i32 2, !"air.render_target", i32 2}
