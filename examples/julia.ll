; AIR, written by hand: a vertex function that covers the screen, and a fragment function that
; draws a Julia set.
;
;   air-run examples/julia.ll --vertex=screen --entry=julia --vertices=3 \
;     --buffer=0=f32:-0.7269,0.1889 --texture=color0=size=560x300 --save-texture=color0=julia.png

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

define <{ <4 x float>, <2 x float> }> @screen(i32 %vertex) {
  %is.right = icmp eq i32 %vertex, 1
  %is.top = icmp eq i32 %vertex, 2
  %left = select i1 %is.top, <2 x float> <float -1.0, float 3.0>, <2 x float> splat (float -1.0)
  %corner = select i1 %is.right, <2 x float> <float 3.0, float -1.0>, <2 x float> %left
  %position = shufflevector <2 x float> %corner, <2 x float> <float 0.0, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %point = fmul <2 x float> %corner, <float 1.75, float 0.9375>
  %first = insertvalue <{ <4 x float>, <2 x float> }> undef, <4 x float> %position, 0
  %both = insertvalue <{ <4 x float>, <2 x float> }> %first, <2 x float> %point, 1
  ret <{ <4 x float>, <2 x float> }> %both
}

define <4 x float> @julia(<2 x float> %point, ptr addrspace(2) %c) {
entry:
  %shift = load <2 x float>, ptr addrspace(2) %c, align 8
  br label %step

step:
  %z = phi <2 x float> [ %point, %entry ], [ %next, %again ]
  %count = phi float [ 0.0, %entry ], [ %more, %again ]
  %norm = call float @air.dot.v2f32(<2 x float> %z, <2 x float> %z)
  %escaped = fcmp ogt float %norm, 16.0
  br i1 %escaped, label %shade, label %again

again:
  %xx = shufflevector <2 x float> %z, <2 x float> poison, <2 x i32> <i32 0, i32 0>
  %yy = shufflevector <2 x float> %z, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %yx = shufflevector <2 x float> %z, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %turned = fmul <2 x float> %yx, <float -1.0, float 1.0>
  %part = call <2 x float> @air.fma.v2f32(<2 x float> %xx, <2 x float> %z, <2 x float> %shift)
  %next = call <2 x float> @air.fma.v2f32(<2 x float> %yy, <2 x float> %turned, <2 x float> %part)
  %more = fadd float %count, 1.0
  %goes.on = fcmp olt float %more, 512.0
  br i1 %goes.on, label %step, label %shade

shade:
  %level = fdiv float %count, 512.0
  %single = insertelement <4 x float> poison, float %level, i32 0
  %levels = shufflevector <4 x float> %single, <4 x float> poison, <4 x i32> zeroinitializer
  %color = call <4 x float> @air.pow.v4f32(<4 x float> %levels, <4 x float> <float 1.25, float 0.625, float 0.375, float 0.0>)
  ret <4 x float> %color
}

declare float @air.dot.v2f32(<2 x float>, <2 x float>)
declare <2 x float> @air.fma.v2f32(<2 x float>, <2 x float>, <2 x float>)
declare <4 x float> @air.pow.v4f32(<4 x float>, <4 x float>)

!air.version = !{!0}
!air.language_version = !{!1}
!air.vertex = !{!2}
!air.fragment = !{!6}

!0 = !{i32 2, i32 6, i32 0}
!1 = !{!"Metal", i32 3, i32 1, i32 0}
!2 = !{ptr @screen, !{!3, !4}, !{!5}}
!3 = !{!"air.position", !"air.arg_type_name", !"float4", !"air.arg_name", !"position"}
!4 = !{!"air.vertex_output", !"generated(5pointDv2_f)", !"air.arg_type_name", !"float2", !"air.arg_name", !"point"}
!5 = !{i32 0, !"air.vertex_id", !"air.arg_type_name", !"uint", !"air.arg_name", !"vertex"}
!6 = !{ptr @julia, !{!7}, !{!8, !9}}
!7 = !{!"air.render_target", i32 0, i32 0, !"air.arg_type_name", !"float4"}
!8 = !{i32 0, !"air.fragment_input", !"generated(5pointDv2_f)", !"air.center", !"air.perspective", !"air.arg_type_name", !"float2", !"air.arg_name", !"point"}
!9 = !{i32 1, !"air.buffer", !"air.buffer_size", i32 8, !"air.location_index", i32 0, i32 1, !"air.read", !"air.address_space", i32 2, !"air.arg_type_size", i32 8, !"air.arg_type_align_size", i32 8, !"air.arg_type_name", !"float2", !"air.arg_name", !"c"}
