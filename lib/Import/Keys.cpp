// The keys of AIR's metadata that import follows, or that mean nothing outside
// Metal. Any other may change what the shader does.
#include "Import/Metadata.h"

using namespace llvm;

namespace mlir::air {

constexpr StringLiteral argumentKeys[] = {
    "address_space", "any", "arg_type_align_size", "arg_type_size",
    "arg_unused", "buffer_size", "center", "centroid",
    "clip_distance_array_size", "depth_qualifier", "flat", "greater",
    "interpolation_function", "invariant", "less", "location_index",
    "no_perspective", "perspective", "post_depth_coverage",
    "imageblock_data_size", "raster_order_group", "vertex_value", "read",
    "read_write", "sample",
    // Promises that a value is the same for all views of an amplified vertex.
    "shared", "struct_type_info", "write"};

constexpr StringLiteral entryAttributes[] = {
    "early_fragment_tests", "air.max_work_group_size", "air.patch",
    // Of a fragment function that linking has made.
    "air.effect",
    // Hints, and a size that the host must dispatch anyway.
    "air.vec_type_hint", "air.work_group_size", "air.work_group_size_hint"};

void checkAttributes(const EntryNode &entry) {
  for (unsigned position = 3; position < entry.node.size(); ++position) {
    StringRef key = entry.node.text(position);
    if (key.empty())
      key = entry.node.child(position).text(0);
    if (!key.empty() && !is_contained(entryAttributes, key))
      refuse("the entry attribute '{0}' is not supported", key);
  }
}

void checkKeys(const Node &node) {
  for (unsigned position = node.afterRole(); position < node.size();
       ++position) {
    StringRef key = node.text(position);
    if (key == "air.arg_name" || key == "air.arg_type_name")
      ++position;
    else if (key.consume_front("air.") && !is_contained(argumentKeys, key))
      refuse("the attribute '{0}' of '{1}' is not supported", key, node.name());
  }
}

} // namespace mlir::air
