; particles.metal, written out by hand as Apple's compiler would.
target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-n8:16:32"
target triple = "air64_v26-apple-macosx14.0.0"

%Particle = type { <3 x float>, <3 x float> }
%Wells = type { [8 x <3 x float>], i32, float }

define void @attract(ptr addrspace(1) %particles, ptr addrspace(2) %wells, i32 %id) {
start:
  %index = zext i32 %id to i64
  %to.place = getelementptr %Particle, ptr addrspace(1) %particles, i64 %index, i32 0
  %to.speed = getelementptr %Particle, ptr addrspace(1) %particles, i64 %index, i32 1
  %place = load <3 x float>, ptr addrspace(1) %to.place, align 16
  %first = load <3 x float>, ptr addrspace(1) %to.speed, align 16
  %to.count = getelementptr %Wells, ptr addrspace(2) %wells, i64 0, i32 1
  %count = load i32, ptr addrspace(2) %to.count, align 16
  %none = icmp eq i32 %count, 0
  br i1 %none, label %move, label %pull

pull:
  %i = phi i32 [ 0, %start ], [ %next, %pull ]
  %speed = phi <3 x float> [ %first, %start ], [ %faster, %pull ]
  %wide = zext i32 %i to i64
  %to.center = getelementptr %Wells, ptr addrspace(2) %wells, i64 0, i32 0, i64 %wide
  %center = load <3 x float>, ptr addrspace(2) %to.center, align 16
  %toward = fsub fast <3 x float> %center, %place
  %square = call fast float @air.dot.v3f32(<3 x float> %toward, <3 x float> %toward)
  %soft = fadd fast float %square, 0x3FB99999A0000000
  %force = call fast float @air.fast_pow.f32(float %soft, float -1.5)
  %force.x = insertelement <3 x float> poison, float %force, i64 0
  %forces = shufflevector <3 x float> %force.x, <3 x float> poison, <3 x i32> zeroinitializer
  %gain = fmul fast <3 x float> %toward, %forces
  %faster = fadd fast <3 x float> %speed, %gain
  %next = add nuw i32 %i, 1
  %goes.on = icmp ult i32 %next, %count
  br i1 %goes.on, label %pull, label %move

move:
  %last = phi <3 x float> [ %first, %start ], [ %faster, %pull ]
  store <3 x float> %last, ptr addrspace(1) %to.speed, align 16
  %to.step = getelementptr %Wells, ptr addrspace(2) %wells, i64 0, i32 2
  %step = load float, ptr addrspace(2) %to.step, align 4
  %step.x = insertelement <3 x float> poison, float %step, i64 0
  %steps = shufflevector <3 x float> %step.x, <3 x float> poison, <3 x i32> zeroinitializer
  %way = fmul fast <3 x float> %last, %steps
  %moved = fadd fast <3 x float> %place, %way
  store <3 x float> %moved, ptr addrspace(1) %to.place, align 16
  ret void
}

declare float @air.dot.v3f32(<3 x float>, <3 x float>)
declare float @air.fast_pow.f32(float, float)

!air.version = !{!0}
!air.kernel = !{!1}
!0 = !{i32 2, i32 6, i32 0}
!1 = !{ptr @attract, !{}, !{!2, !3, !4}}
!2 = !{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write", !"air.address_space", i32 1, !"air.struct_type_info", !5, !"air.arg_type_size", i32 32, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"Particle", !"air.arg_name", !"particles"}
!3 = !{i32 1, !"air.buffer", !"air.buffer_size", i32 144, !"air.location_index", i32 1, i32 1, !"air.read", !"air.address_space", i32 2, !"air.struct_type_info", !6, !"air.arg_type_size", i32 144, !"air.arg_type_align_size", i32 16, !"air.arg_type_name", !"Wells", !"air.arg_name", !"wells"}
!4 = !{i32 2, !"air.thread_position_in_grid", !"air.arg_type_name", !"uint", !"air.arg_name", !"id"}
!5 = !{i32 0, i32 16, i32 0, !"float3", !"place", i32 16, i32 16, i32 0, !"float3", !"speed"}
!6 = !{i32 0, i32 16, i32 8, !"float3", !"centers", i32 128, i32 4, i32 0, !"uint", !"count", i32 132, i32 4, i32 0, !"float", !"step"}
