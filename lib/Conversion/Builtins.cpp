#include "Conversion/Builtins.h"

namespace mlir::air {

using spirv::BuiltIn;

enum : unsigned {
  InKernel = 1 << unsigned(Stage::Kernel) | 1 << unsigned(Stage::Object) |
             1 << unsigned(Stage::Mesh),
  InControl = 1 << unsigned(Stage::Control),
  InEvaluation = 1 << unsigned(Stage::Evaluation),
  InVertex = 1 << unsigned(Stage::Vertex),
  InFragment = 1 << unsigned(Stage::Fragment)
};

static BuiltinInput variable(BuiltIn name, unsigned lanes, unsigned stages) {
  return {BuiltinInput::Variable, lanes, name, stages};
}

/// Each has its place, whether or not the others are read.
static BuiltinInput pushed(unsigned offset, unsigned lanes) {
  return {
      .source = BuiltinInput::PushConstant, .lanes = lanes, .offset = offset};
}

/// The stages of a pipeline share their push constants, but have textures of
/// their own. Each takes a place that only the other kind of pipeline uses.
static unsigned getAlphaOffset(Stage stage) {
  switch (stage) {
  case Stage::Kernel:
    return 112;
  case Stage::Vertex:
  case Stage::Mesh:
  case Stage::Evaluation:
    return 0;
  case Stage::Object:
  case Stage::Control:
    return 48;
  case Stage::Fragment:
    return 16;
  }
  llvm_unreachable("unknown stage");
}

BuiltinInput describeInput(Builtin builtin, Stage stage) {
  switch (builtin) {
  case Builtin::thread_position_in_grid:
  case Builtin::threadgroup_position_in_grid:
  case Builtin::threads_per_grid:
  case Builtin::threadgroups_per_grid:
  case Builtin::dispatch_threads_per_threadgroup:
  case Builtin::stage_in_grid_origin:
  case Builtin::stage_in_grid_size:
    return {BuiltinInput::Formula, 3};
  case Builtin::thread_index_in_simdgroup:
  case Builtin::thread_index_in_quadgroup:
  case Builtin::simdgroup_index_in_threadgroup:
  case Builtin::quadgroup_index_in_threadgroup:
  case Builtin::simdgroups_per_threadgroup:
  case Builtin::dispatch_simdgroups_per_threadgroup:
  case Builtin::quadgroups_per_threadgroup:
  case Builtin::dispatch_quadgroups_per_threadgroup:
  case Builtin::threads_per_simdgroup:
  case Builtin::thread_execution_width:
  case Builtin::amplification_count:
    return {BuiltinInput::Formula, 1};
  case Builtin::threads_per_threadgroup:
    return {BuiltinInput::GroupSize, 3};

  case Builtin::thread_position_in_threadgroup:
    return variable(BuiltIn::LocalInvocationId, 3, InKernel);
  case Builtin::thread_index_in_threadgroup:
    return variable(BuiltIn::LocalInvocationIndex, 1, InKernel);
  case Builtin::global_id:
    return variable(BuiltIn::GlobalInvocationId, 3, InKernel);
  case Builtin::group_id:
    return variable(BuiltIn::WorkgroupId, 3, InKernel);
  case Builtin::group_count:
    return variable(BuiltIn::NumWorkgroups, 3, InKernel);
  case Builtin::subgroup:
    return variable(BuiltIn::SubgroupId, 1, InKernel);
  case Builtin::subgroup_lane:
    return variable(BuiltIn::SubgroupLocalInvocationId, 1,
                    InKernel | InVertex | InEvaluation | InFragment);
  case Builtin::vertex_id:
    return variable(BuiltIn::VertexIndex, 1, InVertex);
  case Builtin::instance_id:
    return variable(BuiltIn::InstanceIndex, 1, InVertex);
  case Builtin::base_vertex:
    return variable(BuiltIn::BaseVertex, 1, InVertex);
  case Builtin::base_instance:
    return variable(BuiltIn::BaseInstance, 1, InVertex);
  case Builtin::amplification_id:
    return variable(BuiltIn::ViewIndex, 1,
                    InVertex | InEvaluation | InFragment |
                        1 << unsigned(Stage::Mesh));
  case Builtin::position:
    return variable(BuiltIn::FragCoord, 4, InFragment);
  case Builtin::render_target_array_index:
    return variable(BuiltIn::Layer, 1, InFragment);
  case Builtin::viewport_array_index:
    return variable(BuiltIn::ViewportIndex, 1, InFragment);
  case Builtin::front_facing:
    return variable(BuiltIn::FrontFacing, 1, InFragment);
  case Builtin::helper_thread:
    return variable(BuiltIn::HelperInvocation, 1, InFragment);
  case Builtin::point_coord:
    return variable(BuiltIn::PointCoord, 2, InFragment);
  case Builtin::primitive_id:
    return variable(BuiltIn::PrimitiveId, 1, InFragment | InControl);
  case Builtin::control_point:
    return variable(BuiltIn::InvocationId, 1, InControl);
  case Builtin::position_in_patch:
    return variable(BuiltIn::TessCoord, 3, InEvaluation);
  case Builtin::barycentric_coord:
    return variable(BuiltIn::BaryCoordKHR, 3, InFragment);
  case Builtin::barycentric_coord_no_perspective:
    return variable(BuiltIn::BaryCoordNoPerspKHR, 3, InFragment);
  case Builtin::sample_id:
    return variable(BuiltIn::SampleId, 1, InFragment);
  case Builtin::sample_mask_in:
    return variable(BuiltIn::SampleMask, 0, InFragment);

  case Builtin::base_thread:
    return pushed(0, 3);
  case Builtin::base_group:
    return pushed(16, 3);
  case Builtin::grid_threads:
    return pushed(32, 3);
  case Builtin::grid_groups:
    return pushed(48, 3);
  case Builtin::group_size:
    return pushed(64, 3);
  case Builtin::stage_in_origin:
    return pushed(80, 3);
  case Builtin::stage_in_size:
    return pushed(96, 3);
  case Builtin::sample_count:
    return pushed(112, 1);
  case Builtin::view_count:
    return pushed(116, 1);
  case Builtin::textures_without_alpha:
    return pushed(getAlphaOffset(stage), 4);
  case Builtin::pixel_samplers:
    return pushed(stage == Stage::Fragment ? 124
                  : stage == Stage::Object ? 64
                                           : 120,
                  1);
  case Builtin::imageblock_width:
    return pushed(32, 1);
  case Builtin::factor_scale:
    return pushed(36, 1);
  case Builtin::factor_stride:
    return pushed(40, 1);

  case Builtin::point_size:
  case Builtin::clip_distance:
  case Builtin::sample_mask:
  case Builtin::depth:
  case Builtin::stencil:
  case Builtin::primitive_culled:
  case Builtin::primitive_indices:
  case Builtin::primitive_count:
  case Builtin::mesh_grid:
  case Builtin::edge_factors:
  case Builtin::inside_factors:
    return {};
  }
  llvm_unreachable("unknown builtin");
}

constexpr BuiltinOutput builtinOutputs[] = {
    {Builtin::position, Stage::Vertex, BuiltIn::Position},
    {Builtin::point_size, Stage::Vertex, BuiltIn::PointSize},
    {Builtin::clip_distance, Stage::Vertex, BuiltIn::ClipDistance, true},
    {Builtin::render_target_array_index, Stage::Vertex, BuiltIn::Layer},
    {Builtin::viewport_array_index, Stage::Vertex, BuiltIn::ViewportIndex},
    {Builtin::sample_mask, Stage::Fragment, BuiltIn::SampleMask, true},
    {Builtin::depth, Stage::Fragment, BuiltIn::FragDepth},
    {Builtin::stencil, Stage::Fragment, BuiltIn::FragStencilRefEXT},
    {Builtin::edge_factors, Stage::Control, BuiltIn::TessLevelOuter, true},
    {Builtin::inside_factors, Stage::Control, BuiltIn::TessLevelInner, true},
    {Builtin::position, Stage::Mesh, BuiltIn::Position},
    {Builtin::point_size, Stage::Mesh, BuiltIn::PointSize},
    {Builtin::render_target_array_index, Stage::Mesh, BuiltIn::Layer},
    {Builtin::viewport_array_index, Stage::Mesh, BuiltIn::ViewportIndex},
    {Builtin::primitive_id, Stage::Mesh, BuiltIn::PrimitiveId},
    {Builtin::primitive_culled, Stage::Mesh, BuiltIn::CullPrimitiveEXT},
    // Those of lines and triangles follow it.
    {Builtin::primitive_indices, Stage::Mesh,
     BuiltIn::PrimitivePointIndicesEXT},
    // These are operands of instructions.
    {Builtin::primitive_count, Stage::Mesh},
    {Builtin::mesh_grid, Stage::Object}};

const BuiltinOutput *findOutput(Builtin builtin, Stage stage) {
  if (stage == Stage::Evaluation)
    stage = Stage::Vertex;
  for (const BuiltinOutput &output : builtinOutputs)
    if (output.builtin == builtin && output.stage == stage)
      return &output;
  return nullptr;
}

} // namespace mlir::air
