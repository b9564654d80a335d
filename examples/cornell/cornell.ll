; A Cornell box, lit by 16 points of its lamp. Each two triangles share a colour.
;
;   air-run --frame=examples/cornell/frame.json --save-texture=picture=cornell.png

target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%Hit = type { i32, float, i32, i32, ptr addrspace(1) }

define internal %Hit @trace(ptr addrspace(1) %scene, <3 x float> %from, <3 x float> %way, float %most, i1 %any) {
  %hit = call %Hit @air.intersect(<3 x float> %from, <3 x float> %way, float 0x3F50000000000000, float %most,
      ptr addrspace(1) %scene, ptr addrspace(1) null, ptr null, i64 0,
      i32 0, i32 0, i32 0, i32 0, i32 0, i32 3, i32 -1, i32 -1, i32 0, i1 %any)
  ret %Hit %hit
}

define internal <3 x float> @element(ptr addrspace(1) %packed, i32 %index) {
  %place = getelementptr [3 x float], ptr addrspace(1) %packed, i32 %index
  %value = load <3 x float>, ptr addrspace(1) %place, align 4
  ret <3 x float> %value
}

define internal <3 x float> @corner(ptr addrspace(1) %points, ptr addrspace(1) %triangles, i32 %triangle, i32 %which) {
  %place = getelementptr [3 x i32], ptr addrspace(1) %triangles, i32 %triangle, i32 %which
  %index = load i32, ptr addrspace(1) %place
  %point = call <3 x float> @element(ptr addrspace(1) %points, i32 %index)
  ret <3 x float> %point
}

define internal <3 x float> @scale(<3 x float> %vector, float %factor) {
  %first = insertelement <3 x float> poison, float %factor, i32 0
  %all = shufflevector <3 x float> %first, <3 x float> poison, <3 x i32> zeroinitializer
  %scaled = fmul <3 x float> %vector, %all
  ret <3 x float> %scaled
}

; Of length 1, and against the ray.
define internal <3 x float> @normal(ptr addrspace(1) %points, ptr addrspace(1) %triangles, i32 %triangle, <3 x float> %way) {
  %a = call <3 x float> @corner(ptr addrspace(1) %points, ptr addrspace(1) %triangles, i32 %triangle, i32 0)
  %b = call <3 x float> @corner(ptr addrspace(1) %points, ptr addrspace(1) %triangles, i32 %triangle, i32 1)
  %c = call <3 x float> @corner(ptr addrspace(1) %points, ptr addrspace(1) %triangles, i32 %triangle, i32 2)
  %u = fsub <3 x float> %b, %a
  %v = fsub <3 x float> %c, %a
  %u.yzx = shufflevector <3 x float> %u, <3 x float> poison, <3 x i32> <i32 1, i32 2, i32 0>
  %v.yzx = shufflevector <3 x float> %v, <3 x float> poison, <3 x i32> <i32 1, i32 2, i32 0>
  %plus = fmul <3 x float> %u, %v.yzx
  %minus = fmul <3 x float> %v, %u.yzx
  %cross.zxy = fsub <3 x float> %plus, %minus
  %cross = shufflevector <3 x float> %cross.zxy, <3 x float> poison, <3 x i32> <i32 1, i32 2, i32 0>
  %square = call float @air.dot.v3f32(<3 x float> %cross, <3 x float> %cross)
  %inverse = call float @air.rsqrt.f32(float %square)
  %along = call float @air.dot.v3f32(<3 x float> %cross, <3 x float> %way)
  %is.behind = fcmp ogt float %along, 0.0
  %negated = fneg float %inverse
  %factor = select i1 %is.behind, float %negated, float %inverse
  %normal = call <3 x float> @scale(<3 x float> %cross, float %factor)
  ret <3 x float> %normal
}

; The light that one of the lamp's 4 by 4 points gives a surface.
define internal float @light(ptr addrspace(1) %scene, <3 x float> %at, <3 x float> %normal, i32 %number) {
  %column = and i32 %number, 3
  %row = lshr i32 %number, 2
  %cell.x = insertelement <3 x i32> zeroinitializer, i32 %column, i32 0
  %cell = insertelement <3 x i32> %cell.x, i32 %row, i32 2
  %steps = uitofp <3 x i32> %cell to <3 x float>
  %across = fmul <3 x float> %steps, splat (float 0.125)
  %lamp = fadd <3 x float> %across, <float -0.1875, float 0.875, float -0.1875>
  %way = fsub <3 x float> %lamp, %at
  %hit = call %Hit @trace(ptr addrspace(1) %scene, <3 x float> %at, <3 x float> %way, float 1.0, i1 true)
  %kind = extractvalue %Hit %hit, 0
  %is.lit = icmp eq i32 %kind, 0
  %facing = call float @air.dot.v3f32(<3 x float> %normal, <3 x float> %way)
  %toward = call float @air.fmax.f32(float %facing, float 0.0)
  %square = call float @air.dot.v3f32(<3 x float> %way, <3 x float> %way)
  %spread = fadd float %square, 0.5
  %amount = fdiv float %toward, %spread
  %light = select i1 %is.lit, float %amount, float 0.0
  ret float %light
}

define void @cornell(<2 x i32> %pixel, <2 x i32> %size, ptr addrspace(1) %scene, ptr addrspace(1) %points,
                     ptr addrspace(1) %triangles, ptr addrspace(1) %colours, ptr addrspace(1) %picture) {
start:
  %corner = uitofp <2 x i32> %pixel to <2 x float>
  %centre = fadd <2 x float> %corner, <float 0.5, float 0.25>
  %extent = uitofp <2 x i32> %size to <2 x float>
  %unit = fdiv <2 x float> %centre, %extent
  %screen = fsub <2 x float> %unit, splat (float 0.5)
  %upright = fmul <2 x float> %screen, <float 2.0, float -2.0>
  %way = shufflevector <2 x float> %upright, <2 x float> splat (float 3.0), <3 x i32> <i32 0, i32 1, i32 2>
  %hit = call %Hit @trace(ptr addrspace(1) %scene, <3 x float> <float 0.0, float 0.0, float -4.0>, <3 x float> %way, float 2.0, i1 false)
  %distance = extractvalue %Hit %hit, 1
  %triangle = extractvalue %Hit %hit, 2
  %path = call <3 x float> @scale(<3 x float> %way, float %distance)
  %at = fadd <3 x float> %path, <float 0.0, float 0.0, float -4.0>
  %normal = call <3 x float> @normal(ptr addrspace(1) %points, ptr addrspace(1) %triangles, i32 %triangle, <3 x float> %way)
  br label %lamp

lamp:
  %number = phi i32 [ 0, %start ], [ %next, %lamp ]
  %before = phi float [ 1.5, %start ], [ %sum, %lamp ]
  %light = call float @light(ptr addrspace(1) %scene, <3 x float> %at, <3 x float> %normal, i32 %number)
  %sum = fadd float %before, %light
  %next = add i32 %number, 1
  %has.more = icmp ult i32 %next, 16
  br i1 %has.more, label %lamp, label %done

done:
  %face = lshr i32 %triangle, 1
  %colour = call <3 x float> @element(ptr addrspace(1) %colours, i32 %face)
  %brightness = fmul float %sum, 0.09375
  %lit = call <3 x float> @scale(<3 x float> %colour, float %brightness)
  %shown = call <3 x float> @air.sqrt.v3f32(<3 x float> %lit)
  %texel = shufflevector <3 x float> %shown, <3 x float> splat (float 1.0), <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  call void @air.write_texture_2d.v4f32(ptr addrspace(1) %picture, <2 x i32> %pixel, <4 x float> %texel, i32 0, i32 2)
  ret void
}

declare %Hit @air.intersect(<3 x float>, <3 x float>, float, float, ptr addrspace(1), ptr addrspace(1), ptr, i64,
    i32, i32, i32, i32, i32, i32, i32, i32, i32, i1)
declare float @air.dot.v3f32(<3 x float>, <3 x float>)
declare float @air.fmax.f32(float, float)
declare float @air.rsqrt.f32(float)
declare <3 x float> @air.sqrt.v3f32(<3 x float>)
declare void @air.write_texture_2d.v4f32(ptr addrspace(1), <2 x i32>, <4 x float>, i32, i32)

!air.version = !{!0}
!air.kernel = !{!1}

!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @cornell, !{}, !{!2, !3, !4, !5, !6, !7, !8}}
!2 = !{i32 0, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"pixel"}
!3 = !{i32 1, !"air.threads_per_grid", !"air.arg_type_name", !"uint2", !"air.arg_name", !"size"}
!4 = !{i32 2, !"air.primitive_acceleration_structure", !"air.location_index", i32 0, i32 1, !"air.read", !"air.arg_type_name", !"acceleration_structure<>", !"air.arg_name", !"scene"}
!5 = !{i32 3, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"packed_float3", !"air.arg_name", !"points"}
!6 = !{i32 4, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"uint", !"air.arg_name", !"triangles"}
!7 = !{i32 5, !"air.buffer", !"air.location_index", i32 3, i32 1, !"air.read", !"air.address_space", i32 1, !"air.arg_type_name", !"packed_float3", !"air.arg_name", !"colours"}
!8 = !{i32 6, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.write", !"air.arg_type_name", !"texture2d<float, write>", !"air.arg_name", !"picture"}
