// A kernel's stage_in attributes, which the shader itself fetches from the
// buffers that `--stage-in` describes:
//
//   --stage-in=0=3:uchar4_normalized:4:16
//   float4 color [[attribute(0)]]  ->  load(buffer 3 + 4 + 16 * thread.x) / 255
#include "Import/Importer.h"

namespace mlir::air {

namespace {
/// SLOT:FORMAT:OFFSET:STRIDE[:STEP]
struct Fetch {
  unsigned slot, offset, stride;
  Type element;
  unsigned lanes = 1;
  bool isSigned, isNormalized;
  /// What counts the records, if anything does.
  std::optional<Builtin> position;
  unsigned axis;
};
} // namespace

static Fetch parseFetch(StringRef text, Builder &builder) {
  SmallVector<StringRef> parts;
  text.split(parts, ':');
  parts.resize(std::max<size_t>(parts.size(), 5), "x");
  StringRef format = parts[1], step = parts[4];
  Fetch fetch;
  fetch.isNormalized = format.consume_back("_normalized");
  if (!format.empty() && format.back() >= '2' && format.back() <= '4') {
    fetch.lanes = format.back() - '0';
    format = format.drop_back();
  }
  fetch.isSigned = !format.consume_front("u");
  fetch.element = llvm::StringSwitch<Type>(format)
                      .Case("char", builder.getI8Type())
                      .Case("short", builder.getI16Type())
                      .Case("int", builder.getI32Type())
                      .Case("half", builder.getF16Type())
                      .Case("float", builder.getF32Type())
                      .Default(nullptr);
  if (parts.size() > 5 || !fetch.element ||
      parts[0].getAsInteger(10, fetch.slot) ||
      parts[2].getAsInteger(10, fetch.offset) ||
      parts[3].getAsInteger(10, fetch.stride) ||
      !llvm::is_contained({"x", "y", "group_x", "group_y", "constant"}, step))
    refuse("--stage-in: expected SLOT:FORMAT:OFFSET:STRIDE[:STEP], not '{0}'",
           text);
  if (step != "constant")
    fetch.position = step.starts_with("group")
                         ? Builtin::threadgroup_position_in_grid
                         : Builtin::thread_position_in_grid;
  fetch.axis = step.ends_with("y");
  return fetch;
}

Value Importer::getStageInBuffer(unsigned slot) {
  for (auto [argument, port] : llvm::zip(e.entry.getArguments(), inputPorts))
    if (auto buffer = dyn_cast<BufferAttr>(port.role);
        buffer && buffer.getSlot() == slot && !port.declared.getAbsent())
      return argument;
  MLIRContext *context = e.getContext();
  return addArgument(
      {PointerType::get(context, Space::Device),
       BufferAttr::get(context, slot, Access::Read, LayoutAttr::get(context),
                       /*no_alias=*/false),
       DeclaredAttr::get(context, "stage_in_" + std::to_string(slot))});
}

Value Importer::importStageIn(const Node &node, Type type) {
  unsigned attribute = getLocationIndex(node);
  auto given = options.stageIn.find(std::to_string(attribute));
  if (given == options.stageIn.end())
    refuse("a kernel's stage_in needs its layout: give "
           "--stage-in={0}=SLOT:FORMAT:OFFSET:STRIDE for '{1}'",
           attribute, node.name());
  Fetch fetch = parseFetch(given->second, e);

  Value pointer = e.offset(getStageInBuffer(fetch.slot), fetch.offset);
  if (fetch.position)
    pointer = e.offset(pointer, e.builtin(*fetch.position, 2)[fetch.axis],
                       fetch.stride);
  Term fetched = e.load(withLanes(fetch.element, fetch.lanes), pointer,
                        llvm::MinAlign(16, fetch.offset | fetch.stride));
  if (fetch.isNormalized && !fetched.isFloat()) {
    double largest = std::ldexp(1, fetched.bits() - fetch.isSigned) - 1;
    fetched = (fetched.toF32(fetch.isSigned) * (1 / largest)).max(-1);
  }
  Type element = getElementTypeOrSelf(type);
  fetched = convertNumber(fetched, fetch.isSigned, element,
                          isSignedName(node.typeName()));
  // What the format lacks is (0, 0, 0, 1).
  return e.mapLanes(getLanes(type), [&](unsigned lane) {
    return lane < fetch.lanes ? fetched[lane]
                              : e.constant(element, int(lane == 3));
  });
}

} // namespace mlir::air
