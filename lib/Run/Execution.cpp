#include "Run/Execution.h"
#include "Link/Link.h"
#include "Run/Numbers.h"
#include "air-c/AirReflection.h"

using namespace llvm;

namespace mlir::air {

Expected<std::unique_ptr<Module>>
loadLinked(const Source &source, const Request &request, LLVMContext &context) {
  auto module = source.library->loadModule(*source.entry, context);
  if (!module)
    return module;
  auto linked = linkEntry(**module, {source.library, source.entry},
                          request.libraries, request.options);
  if (!linked)
    return makeRefusal("{0}", toString(linked.takeError()));
  return module;
}

void report(Error error, RunResult &result) {
  handleAllErrors(std::move(error), [&](const ErrorInfoBase &info) {
    result.status = info.isA<StatusError>()
                        ? static_cast<const StatusError &>(info).status
                        : Status::Error;
    result.message = info.message();
  });
}

Expected<Grid> Grid::of(const Job &job) {
  if (!job.threads && !job.groups)
    return makeError("a kernel needs --threads or --groups");
  Grid grid{.groupSize = job.groupSize};
  for (unsigned axis = 0; axis < 3; ++axis) {
    grid.threads[axis] = job.threads
                             ? (*job.threads)[axis]
                             : (*job.groups)[axis] * job.groupSize[axis];
    grid.groups[axis] = divideCeil(grid.threads[axis], job.groupSize[axis]);
  }
  return grid;
}

bool RenderTargets::isTarget(StringRef key) {
  unsigned index;
  return key == "depth" || key == "stencil" ||
         (key.consume_front("color") && !key.getAsInteger(10, index) &&
          index < maxColors);
}

Expected<RenderTargets> RenderTargets::of(const Job &job) {
  if (!job.drawing.vertices && !job.drawing.indices && !job.groups)
    return makeError("drawing needs --vertices or --indices, --patches, or a "
                     "mesh's --groups");
  std::optional<RenderTargets> targets;
  for (const auto &[key, texture] : job.storage.textures) {
    if (!isTarget(key))
      continue;
    if (texture.shape.axes != 2 ||
        (texture.format.kind == TexelFormat::Kind::Depth) != (key == "depth") ||
        (texture.format.kind == TexelFormat::Kind::Stencil) !=
            (key == "stencil"))
      return makeError(
          "the shape or format of texture {0} does not suit that target", key);
    if (targets &&
        (targets->size != texture.size || targets->samples != texture.samples))
      return makeError("the render targets differ in size or samples");
    targets = {texture.size, texture.samples};
  }
  if (!targets)
    return makeError(
        "drawing needs a target, such as --texture=color0=size=64x64");
  const Drawing &drawing = job.drawing;
  const auto &textures = job.storage.textures;
  if (textures.contains("stencil") && textures.contains("depth") &&
      textures.at("depth").format.element != Element::F32)
    return makeError("beside a stencil target, the depth format is depth32f");
  if (drawing.stencil && !textures.contains("stencil"))
    return makeError("--stencil needs a target: --texture=stencil=...");
  if (drawing.depthBias && !textures.contains("depth"))
    return makeError("--depth-bias needs a target: --texture=depth=...");
  auto [width, height, layers] = targets->size;
  targets->viewport =
      drawing.viewport.value_or(Viewport{0, 0, float(width), float(height)});
  Scissor scissor = targets->scissor =
      drawing.scissor.value_or(Scissor{0, 0, width, height});
  if (uint64_t(scissor.x) + scissor.width > width ||
      uint64_t(scissor.y) + scissor.height > height)
    return makeError(
        "--scissor: expected a part of the targets' {0}x{1} pixels", width,
        height);
  return *targets;
}

StringRef getReservedKey(unsigned slot) {
  constexpr StringLiteral keys[] = {"imageblock", "factors",
                                    "control_point_indices", "candidates"};
  slot -= AIR_SLOT_IMAGEBLOCK;
  return slot < std::size(keys) ? keys[slot] : "";
}

unsigned countSamples(const Job &job, const Options &options) {
  for (const auto &[key, texture] : job.storage.textures)
    if (RenderTargets::isTarget(key))
      return texture.samples;
  return options.sampleCount;
}

Error checkImageblock(const Job &job, uint64_t count, uint64_t structBytes) {
  for (const auto &[key, texture] : job.storage.textures)
    if (RenderTargets::isTarget(key) && texture.size[2] > 1)
      return makeRefusal("an imageblock is not supported beside targets of "
                         "several layers");
  uint64_t bytes = SaturatingMultiply(count, structBytes);
  std::optional<Place> place = job.findBuffer("imageblock");
  if (place &&
      job.storage.buffers.at(place->buffer).bytes.size() - place->offset >=
          bytes)
    return Error::success();
  return makeError("the imageblock takes {0} bytes; give it with "
                   "--buffer=imageblock=zeros:{0}",
                   bytes);
}

void restoreEmbedded(const Job &job, const Embedding &embedding, uint64_t value,
                     Storage &storage) {
  Place owner = *job.findBuffer(embedding.owner);
  uint64_t offset = owner.offset + embedding.offset;
  char *bytes = &storage.buffers[owner.buffer].bytes[offset];
  if (readBits(bytes, 8) == value)
    std::memcpy(bytes, &job.storage.buffers.at(owner.buffer).bytes[offset], 8);
}

std::optional<std::string> findConstant(const NamedValues &values,
                                        StringRef name, unsigned index) {
  auto found = values.find(name.str());
  if (found == values.end())
    found = values.find(std::to_string(index));
  if (found == values.end() || found->second == "undefined")
    return std::nullopt;
  return found->second;
}

} // namespace mlir::air
