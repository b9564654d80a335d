// What the metadata says of a buffer's content. A struct is one flat list, in
// which each member takes five items and may have keys before and after them:
//
//   !{i32 0, i32 4, i32 0, !"float", !"scale",       offset, size, count, ...
//     !"air.struct_type_info", !inner,                the next one's members
//     i32 16, i32 8, i32 2, !"Light", !"lights",
//     !"air.indirect_argument", i32 1}                the last one's [[id]]
#include "AirDialect/Limits.h"
#include "Import/Importer.h"

namespace mlir::air {

constexpr StringLiteral structKey = "air.struct_type_info";
constexpr int64_t handleBytes = 8;

namespace {
/// The fields of a `MemberAttr`, while they are read.
struct Member {
  StringRef name, typeName;
  int64_t offset, size;
  std::optional<int64_t> count, id;
  std::optional<MemberKind> kind;
  TextureType texture;
  SmallVector<MemberAttr> members;
};

class StructReader {
public:
  StructReader(MLIRContext *context, bool ordersTextures)
      : context(context), ordersTextures(ordersTextures) {}

  SmallVector<MemberAttr> read(const Node &list, unsigned depth) {
    SmallVector<MemberAttr> members;
    for (unsigned at = 0; at < list.size();) {
      if (depth > limits::nesting || ++total > limits::resources)
        refuse("a struct is past the limit of {0} members or {1} levels",
               limits::resources, limits::nesting);
      Member member = readMember(list, at, depth);
      members.push_back(MemberAttr::get(context, member.name, member.typeName,
                                        member.offset, member.size,
                                        member.count, member.id, member.kind,
                                        member.texture, member.members));
    }
    return members;
  }

private:
  /// Moves `at` to the next member.
  Member readMember(const Node &list, unsigned &at, unsigned depth) {
    Member member;
    bool isStruct = list.text(at) == structKey;
    if (isStruct) {
      member.members = read(list.child(at + 1), depth + 1);
      at += 2;
    }
    if (!list.number(at) || !list.number(at + 1) || !list.number(at + 2))
      refuse("malformed metadata: a struct member has no offset or size");
    member.offset = *list.number(at);
    member.size = *list.number(at + 1);
    if (int64_t length = *list.number(at + 2))
      member.count = length;
    member.typeName = list.text(at + 3);
    member.name = list.text(at + 4);
    bool isOrdered = false;
    for (at += 5; !list.text(at).empty() && list.text(at) != structKey;
         at += 2) {
      Node argument = list.child(at + 1);
      isOrdered |= list.text(at) == "air.raster_order_group" ||
                   argument.has("air.raster_order_group");
      if (list.text(at) != "air.indirect_argument")
        continue;
      member.id = argument.size()
                      ? argument.number(argument.after("air.location_index"))
                      : list.number(at + 1);
      classify(member, argument.role(), isStruct);
    }
    if (isOrdered && ordersTextures && member.texture)
      member.texture = makeOrdered(member.texture, member.name);
    return member;
  }

  /// Gives a member of an argument buffer its kind.
  void classify(Member &member, StringRef role, bool isStruct) const {
    if (role != "texture" && role != "sampler") {
      if (!role.empty() && !isStruct)
        member.kind = role == "indirect_constant" ? MemberKind::Constant
                                                  : MemberKind::Buffer;
      return;
    }
    // metal::array is one member, a struct of the whole array's size.
    int64_t handles = std::max<int64_t>(member.size / handleBytes, 1) *
                      member.count.value_or(1);
    if (handles > 1) {
      member.count = handles;
      member.size = handleBytes;
    }
    member.members.clear();
    member.kind = role == "texture" ? MemberKind::Texture : MemberKind::Sampler;
    member.texture =
        role == "texture"
            ? parseTextureType(member.typeName, context).value_or(TextureType())
            : TextureType();
  }

  MLIRContext *context;
  bool ordersTextures;
  uint64_t total = 0;
};
} // namespace

LayoutAttr readLayout(const Node &buffer, MLIRContext *context,
                      bool ordersTextures) {
  auto bytes = [&](StringRef key) {
    std::optional<int64_t> number = buffer.number(buffer.after(key));
    return number >= 0 ? number : std::nullopt;
  };
  return LayoutAttr::get(context, bytes("air.buffer_size"),
                         bytes("air.arg_type_size"),
                         bytes("air.arg_type_align_size"),
                         StructReader(context, ordersTextures)
                             .read(buffer.child(buffer.after(structKey)), 0));
}

} // namespace mlir::air
