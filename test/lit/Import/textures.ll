; RUN: air-opt %s | FileCheck %s

; CHECK: %[[SAMPLER:.*]] = air.sampler <s_address = repeat, mag_filter = linear>
@sampler = internal addrspace(2) constant i64 u0x807BFF000008024A

define <4 x float> @test(ptr addrspace(1) %first, ptr addrspace(1) %second, <2 x float> %uv, i1 %front) {
  ; In AIR a handle is a pointer. It takes the type of the arguments that flow into it.
  ; CHECK: %[[MAP:.*]] = arith.select %arg3, %arg0, %arg1 : !air.texture<"2d", float, sample>
  %map = select i1 %front, ptr addrspace(1) %first, ptr addrspace(1) %second
  ; CHECK: air.texture sample %[[MAP]] with %[[SAMPLER]] at %arg2 level
  %sampled = call { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1) %map, ptr addrspace(2) @sampler, <2 x float> %uv, i1 true, <2 x i32> zeroinitializer, i1 true, float 2.0, float 0.0, i32 0)
  %texel = extractvalue { <4 x float>, i8 } %sampled, 0
  ; CHECK: air.derivative dfdx
  %slope = call <4 x float> @air.dfdx.v4f32(<4 x float> %texel)
  ; CHECK: air.discard
  call void @air.discard_fragment()
  ret <4 x float> %slope
}

declare { <4 x float>, i8 } @air.sample_texture_2d.v4f32(ptr addrspace(1), ptr addrspace(2), <2 x float>, i1, <2 x i32>, i1, float, float, i32)
declare <4 x float> @air.dfdx.v4f32(<4 x float>)
declare void @air.discard_fragment()

!air.sampler_states = !{!0}
!0 = !{!"air.sampler_state", ptr addrspace(2) @sampler}
!air.fragment = !{!1}
!1 = !{ptr @test, !{!2}, !{!3, !4, !5, !6}}
!2 = !{!"air.render_target", i32 0, i32 0}
!3 = !{i32 0, !"air.texture", !"air.location_index", i32 0, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>"}
!4 = !{i32 1, !"air.texture", !"air.location_index", i32 1, i32 1, !"air.sample", !"air.arg_type_name", !"texture2d<float, sample>"}
!5 = !{i32 2, !"air.fragment_input", !"user(uv)", !"air.center", !"air.perspective"}
!6 = !{i32 3, !"air.front_facing"}
