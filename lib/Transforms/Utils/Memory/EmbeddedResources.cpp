// Flattens the structs of argument buffers into a list of handles, and makes an
// argument of each. Their slots follow those that the entry has already.
//
//   struct Material { texture2d<float> maps[2]; sampler filter; };
//   constant Material &m          ==>   m.maps (two textures), m.filter
#include "AirDialect/Transforms/Utils/Memory/EmbeddedResources.h"
#include "AirDialect/Limits.h"

namespace mlir::air {

static bool isHandleMember(MemberAttr member) {
  return member.getKind() == MemberKind::Texture ||
         member.getKind() == MemberKind::Sampler;
}

static bool holdsHandles(MemberAttr member) {
  return isHandleMember(member) ||
         llvm::any_of(member.getMembers(), holdsHandles);
}

/// How many `[[id]]`s a struct with these members takes.
static int64_t countIds(ArrayRef<MemberAttr> members) {
  int64_t end = 0;
  for (MemberAttr member : members) {
    int64_t each = std::max<int64_t>(countIds(member.getMembers()), 1);
    end = std::max(end, member.getId().value_or(0) +
                            member.getCount().value_or(1) * each);
  }
  return end;
}

namespace {
/// Where a member lies in its buffer.
struct Position {
  int64_t offset, id;
  std::string name;
};

struct Handle {
  Position position;
  Type type;
  MemberAttr member;
};

/// Lists the handles of buffers by the number of the buffer and their offset.
struct Flattener {
  /// Fails once more members were visited than an entry may have resources.
  LogicalResult flatten(unsigned buffer, ArrayRef<MemberAttr> members,
                        const Position &owner);

  std::map<std::pair<unsigned, int64_t>, Handle> handles;
  uint64_t visited = 0;
};
} // namespace

LogicalResult Flattener::flatten(unsigned buffer, ArrayRef<MemberAttr> members,
                                 const Position &owner) {
  for (MemberAttr member : llvm::make_filter_range(members, holdsHandles)) {
    if (++visited > limits::resources)
      return failure();
    Position position{owner.offset + member.getOffset(),
                      owner.id + member.getId().value_or(0),
                      owner.name + "." + member.getName().str()};
    if (isHandleMember(member)) {
      Type type = member.getTexture();
      if (member.getKind() == MemberKind::Sampler)
        type = SamplerType::get(member.getContext());
      if (type)
        handles.insert({{buffer, position.offset}, {position, type, member}});
      continue;
    }
    int64_t ids = countIds(member.getMembers());
    for (int64_t index = 0; index < member.getCount().value_or(1); ++index) {
      Position element{position.offset + index * member.getSize(),
                       position.id + index * ids, position.name};
      if (member.getCount())
        element.name += "[" + std::to_string(index) + "]";
      if (failed(flatten(buffer, member.getMembers(), element)))
        return failure();
    }
  }
  return success();
}

static Port makePort(const Handle &handle, Value buffer, unsigned slot) {
  MLIRContext *context = buffer.getContext();
  std::optional<unsigned> count;
  if (handle.member.getCount() > 1)
    count = *handle.member.getCount();
  auto place = EmbeddedAttr::get(context, getRole<BufferAttr>(buffer).getSlot(),
                                 handle.position.offset, handle.position.id);
  return {handle.type,
          HandleAttr::get(context, slot, count, /*levels=*/std::nullopt, place),
          DeclaredAttr::get(context, handle.position.name,
                            handle.member.getTypeName(),
                            getDeclared(buffer).getGate(), /*absent=*/false)};
}

FailureOr<EmbeddedResources> EmbeddedResources::declare(EntryOp entry) {
  Flattener flattener;
  unsigned nextTexture = 0, nextSampler = 0;
  auto getNextSlot = [&](Type type) -> unsigned & {
    return isa<SamplerType>(type) ? nextSampler : nextTexture;
  };
  for (BlockArgument argument : entry.getArguments()) {
    if (auto handle = getRole<HandleAttr>(argument)) {
      unsigned &next = getNextSlot(argument.getType());
      next = std::max(next, handle.getSlot() + countHandles(argument));
    }
    auto buffer = getRole<BufferAttr>(argument);
    if (!buffer || getDeclared(argument).getAbsent())
      continue;
    Position start{0, 0, getDeclared(argument).getName().str()};
    if (failed(flattener.flatten(argument.getArgNumber(),
                                 buffer.getLayout().getMembers(), start)))
      return entry.emitError("argument buffers hold more than the limit of ")
             << limits::resources << " textures and samplers";
  }

  EmbeddedResources resources(entry);
  if (flattener.handles.empty())
    return resources;
  SmallVector<Port> ports;
  for (const auto &[place, handle] : flattener.handles) {
    unsigned &next = getNextSlot(handle.type);
    ports.push_back(makePort(handle, entry.getArgument(place.first), next));
    next += handle.member.getCount().value_or(1);
  }
  for (auto [place, argument] :
       llvm::zip(llvm::make_first_range(flattener.handles),
                 addArguments(entry, ports)))
    resources.arguments[place] = argument;
  return resources;
}

std::optional<EmbeddedResources::Element>
EmbeddedResources::find(BlockArgument buffer, int64_t offset) const {
  auto after = arguments.upper_bound({buffer.getArgNumber(), offset});
  if (after == arguments.begin())
    return std::nullopt;
  const auto &[place, argument] = *std::prev(after);
  int64_t index = (offset - place.second) / handleBytes;
  if (place.first != buffer.getArgNumber() || index >= countHandles(argument))
    return std::nullopt;
  return Element{argument, index};
}

Value EmbeddedResources::getHeap(Type type) {
  Value &heap = heaps[type];
  if (!heap) {
    MLIRContext *context = type.getContext();
    StringRef name = isa<SamplerType>(type) ? "sampler_heap" : "texture_heap";
    Port port{type, HeapAttr::get(context), DeclaredAttr::get(context, name)};
    heap = addArguments(entry, port).front();
  }
  return heap;
}

} // namespace mlir::air
