// The stage_in attributes that the shader itself fetches from the
// buffers that `--stage-in` describes:
//
//   --stage-in=0=3:uchar4_normalized:4:16
//   float4 color [[attribute(0)]]  ->  load(buffer 3 + 4 + 16 * thread.x) / 255
#include "Import/Importer.h"

namespace mlir::air {

namespace {
/// SLOT:FORMAT:OFFSET:STRIDE[:STEP]
struct Fetched {
  unsigned slot, offset, stride;
  Type element;
  unsigned lanes = 1;
  bool isSigned, isNormalized;
  /// What counts the records.
  StringRef step;
  unsigned rate = 1;
  /// Unless it is empty, the format is one word that `unpack` takes apart.
  StringRef packing;
};
} // namespace

/// Returns whether the stage has such a step.
static bool parseStep(StringRef step, Stage stage, Fetched &fetch) {
  if (stage != Stage::Kernel && step.consume_front("instance/")) {
    fetch.step = "instance";
    return !step.getAsInteger(10, fetch.rate) && fetch.rate;
  }
  fetch.step = step;
  return step == "constant" ||
         (stage == Stage::Kernel
              ? llvm::is_contained({"x", "y", "group_x", "group_y"}, step)
          : stage == Stage::Control
              ? llvm::is_contained({"point", "patch", "instance"}, step)
              : step == "vertex" || step == "instance");
}

static Fetched parseFetch(StringRef text, Stage stage, StringRef usualStep,
                          Builder &builder) {
  SmallVector<StringRef> parts;
  text.split(parts, ':');
  parts.resize(std::max<size_t>(parts.size(), 5), usualStep);
  StringRef format = parts[1];
  Fetched fetch;
  if (llvm::is_contained({"uchar4_normalized_bgra", "int1010102_normalized",
                          "uint1010102_normalized", "float_rg11b10",
                          "float_rgb9e5"},
                         format))
    fetch.packing = std::exchange(format, "uint");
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
      !parseStep(parts[4], stage, fetch))
    refuse("--stage-in: expected SLOT:FORMAT:OFFSET:STRIDE[:STEP], not '{0}'",
           text);
  return fetch;
}

static Term normalize(Term number, unsigned bits, bool isSigned) {
  double largest = std::ldexp(1, bits - isSigned) - 1;
  return (number.toF32(isSigned) * (1 / largest)).max(-1);
}

static Term unpack(Term word, StringRef packing) {
  Emitter &e = word.getEmitter();
  auto field = [&](unsigned first, unsigned bits, bool isSigned = false) {
    Term high = word << (32 - first - bits);
    return isSigned ? high.shiftSigned(32 - bits) : high >> (32 - bits);
  };
  if (packing == "float_rg11b10")
    return e.mapLanes(3, [&](unsigned lane) {
      unsigned bits = lane == 2 ? 10 : 11;
      return decodeSmallFloat(field(11 * lane, bits), bits - 5);
    });
  if (packing == "float_rgb9e5") {
    constexpr unsigned floatBias = 127, ownBias = 15, mantissaBits = 9;
    Term scale =
        ((field(27, 5) + (floatBias - ownBias - mantissaBits)) << 23).asF32();
    return e.mapLanes(
        3, [&](unsigned lane) { return field(9 * lane, 9).toF32() * scale; });
  }
  return e.mapLanes(4, [&](unsigned lane) {
    if (packing.ends_with("bgra"))
      return normalize(field(lane == 3 ? 24 : 16 - 8 * lane, 8), 8, false);
    unsigned bits = lane == 3 ? 2 : 10;
    bool isSigned = packing.starts_with("int");
    return normalize(field(10 * lane, bits, isSigned), bits, isSigned);
  });
}

Term Importer::getRecord(StringRef step, unsigned rate) {
  if (e.entry.getStage() == Stage::Kernel)
    return e.builtin(step.starts_with("group_")
                         ? Builtin::threadgroup_position_in_grid
                         : Builtin::thread_position_in_grid,
                     2)[step.ends_with("y")];
  if (step == "vertex")
    return e.builtin(Builtin::vertex_id);
  if (step != "instance")
    return step == "point" ? e(pointRecord) : e(patchIds)[0];
  Term id = patchIds ? e(patchIds)[1] : e.builtin(Builtin::instance_id);
  if (rate == 1)
    return id;
  Term base = patchIds ? e(patchIds)[2] : e.builtin(Builtin::base_instance);
  return base + e.term<arith::DivUIOp>(id - base, e.i32(rate));
}

bool Importer::isFetched(const Node &node) {
  return node.role() == "stage_in" ||
         (node.role() == "vertex_input" && !options.stageIn.empty() &&
          !readDeclared(node).getAbsent() &&
          options.stageIn.contains(std::to_string(getLocationIndex(node))));
}

Value Importer::getStageInBuffer(unsigned slot) {
  for (auto [argument, port] : llvm::zip(e.entry.getArguments(), inputPorts))
    if (auto buffer = dyn_cast<BufferAttr>(port.role);
        buffer && buffer.getSlot() == slot && !port.declared.getAbsent())
      return argument;
  return addHiddenBuffer(slot, "stage_in_" + std::to_string(slot),
                         Access::Read);
}

Value Importer::importStageIn(const Node &node, Type type) {
  unsigned attribute = getLocationIndex(node);
  auto given = options.stageIn.find(std::to_string(attribute));
  if (given == options.stageIn.end())
    refuse(
        "a {2}'s stage_in needs its layout: give "
        "--stage-in={0}=SLOT:FORMAT:OFFSET:STRIDE for '{1}', or attribute {0} "
        "in a description",
        attribute, node.name(), patchIds ? "patch" : "kernel");
  bool isOfPatch = node.role() == "patch_input";
  Fetched fetch = parseFetch(given->second, e.entry.getStage(),
                             e.entry.getStage() == Stage::Kernel ? "x"
                             : !patchIds                         ? "vertex"
                             : isOfPatch                         ? "patch"
                                                                 : "point",
                             e);
  if (isOfPatch && fetch.step == "point")
    refuse("--stage-in: '{0}' is one for a patch, and cannot step by point",
           node.name());

  Value pointer = e.offset(getStageInBuffer(fetch.slot), fetch.offset);
  if (fetch.step != "constant")
    pointer =
        e.offset(pointer, getRecord(fetch.step, fetch.rate), fetch.stride);
  Term fetched = e.load(withLanes(fetch.element, fetch.lanes), pointer,
                        llvm::MinAlign(16, fetch.offset | fetch.stride));
  if (!fetch.packing.empty())
    fetched = unpack(fetched, fetch.packing);
  else if (fetch.isNormalized && !fetched.isFloat())
    fetched = normalize(fetched, fetched.bits(), fetch.isSigned);
  Type element = getElementTypeOrSelf(type);
  fetched = convertNumber(fetched, fetch.isSigned, element,
                          isSignedName(node.typeName()));
  // What the format lacks is (0, 0, 0, 1).
  return e.mapLanes(getLanes(type), [&](unsigned lane) {
    return lane < getLanes(fetched.getType())
               ? fetched[lane]
               : e.constant(element, int(lane == 3));
  });
}

} // namespace mlir::air
