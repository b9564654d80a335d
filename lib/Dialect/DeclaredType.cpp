#include "Dialect/DeclaredType.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::air {

constexpr int64_t handleBytes = 8;
/// No type of a real source is larger, and no sum of these overflows.
constexpr int64_t maxBytes = INT32_MAX;

//===-- Spelling ----------------------------------------------------------===//

bool isMetalType(Type type, const Options &options) {
  Type scalar = getElementTypeOrSelf(type);
  if (getLanes(type) > 4)
    return false;
  if (scalar.isBF16())
    return options.has(Feature::Float16) && options.keepsBFloats();
  return scalar.isF32() || scalar.isInteger(32) || scalar.isInteger(1) ||
         (scalar.isF16() && options.has(Feature::Float16)) ||
         (scalar.isInteger(8) && options.has(Feature::Int8)) ||
         (scalar.isInteger(16) && options.has(Feature::Int16)) ||
         (scalar.isInteger(64) && options.has(Feature::Int64));
}

std::string spellNumber(Type type, bool isSigned) {
  Type scalar = getElementTypeOrSelf(type);
  unsigned bits = getBits(scalar);
  std::string name;
  if (!scalar.isInteger())
    name = scalar.isF32() ? "float" : scalar.isF16() ? "half" : "bfloat";
  else if (bits == 1)
    name = "bool";
  else
    name = std::string(isSigned ? "" : "u") + (bits == 8    ? "char"
                                               : bits == 16 ? "short"
                                               : bits == 32 ? "int"
                                                            : "long");
  return getLanes(type) > 1 ? name + std::to_string(getLanes(type)) : name;
}

Type getDeclaredTexel(TextureType type, StringRef declared) {
  Builder builder(type.getContext());
  if (type.getTexel() == Texel::Int || type.getTexel() == Texel::Uint)
    return builder.getIntegerType(declared.contains("short") ? 16 : 32);
  return declared.contains("half") ? builder.getF16Type()
                                   : builder.getF32Type();
}

std::string spellHandle(Type type, StringRef declared) {
  auto texture = dyn_cast<TextureType>(type);
  if (!texture)
    return "sampler";
  return llvm::formatv(
      "{0}{1}{2}<{3}{4}>",
      texture.getTexel() == Texel::Depth ? "depth" : "texture",
      texture.getShape() == Shape::Buffer ? "_" : "",
      stringifyShape(texture.getShape()),
      spellNumber(getDeclaredTexel(texture, declared),
                  texture.getTexel() == Texel::Int),
      texture.getAccess() == Access::Sample
          ? ""
          : (", access::" + stringifyAccess(texture.getAccess())).str());
}

std::string toIdentifier(StringRef text) {
  std::string name;
  for (char c : text.take_front(128))
    if (llvm::isAlnum(c))
      name += c;
    else if (!name.ends_with('_'))
      name += '_';
  return name;
}

std::string fillIn(StringRef spelling,
                   function_ref<std::string(unsigned, bool)> operand) {
  std::string text;
  while (!spelling.empty()) {
    StringRef rest = spelling;
    unsigned index = 0;
    if (rest.consume_front("{") && !rest.consumeInteger(10, index) &&
        rest.consume_front("}")) {
      text +=
          operand(index, (text.ends_with('(') || text.ends_with(", ")) &&
                             (rest.starts_with(")") || rest.starts_with(",")));
      spelling = rest;
    } else {
      text += spelling.front();
      spelling = spelling.drop_front();
    }
  }
  return text;
}

std::string DeclaredType::declare() const {
  std::string bounds;
  const DeclaredType *inner = this;
  for (; inner->spelling.empty(); inner = &inner->parts.front())
    bounds += "[" + std::to_string(inner->count) + "]";
  return (isAligned ? "alignas(" + std::to_string(align) + ") " : "") +
         inner->spelling + " {0}" +
         (id ? " [[id(" + std::to_string(*id) + ")]]" : "") +
         (id && !bounds.empty() ? " " : "") + bounds;
}

//===-- From the metadata -------------------------------------------------===//

static DeclaredType makeLeaf(DeclaredType::Kind kind, std::string spelling,
                             Type number, bool isSigned = false) {
  int64_t lane = getBits(number) / 8;
  bool isPacked = kind == DeclaredType::Packed;
  int64_t size = lane * int64_t(isPacked ? getLanes(number)
                                         : llvm::bit_ceil(getLanes(number)));
  return {kind,    std::move(spelling), size, isPacked ? lane : size, number,
          isSigned};
}

static DeclaredType makeArray(DeclaredType element, int64_t count,
                              std::string spelling = "") {
  DeclaredType array{DeclaredType::Array, std::move(spelling),
                     element.size * count, element.align};
  array.count = count;
  array.parts.push_back(std::move(element));
  return array;
}

static DeclaredType makeBytes(int64_t size, MLIRContext *context) {
  DeclaredType byte{DeclaredType::Bytes, "char", 1, 1,
                    IntegerType::get(context, 8)};
  return makeArray(std::move(byte), size);
}

std::optional<DeclaredType> DeclaredType::ofNumber(StringRef name,
                                                   MLIRContext *context) {
  name.consume_front("metal::");
  Builder builder(context);
  StringRef rest = name;
  bool isPacked = rest.consume_front("packed_");
  StringRef scalar = rest.take_while(llvm::isAlpha);
  rest = rest.drop_front(scalar.size());
  bool isBool = scalar == "bool";
  Type element = llvm::StringSwitch<Type>(scalar)
                     .Cases({"bool", "char", "uchar"}, builder.getI8Type())
                     .Cases({"short", "ushort"}, builder.getI16Type())
                     .Cases({"int", "uint"}, builder.getI32Type())
                     .Cases({"long", "ulong"}, builder.getI64Type())
                     .Case("half", builder.getF16Type())
                     .Case("bfloat", builder.getBF16Type())
                     .Case("float", builder.getF32Type())
                     .Default(nullptr);
  auto isLanes = [](char digit) { return digit >= '2' && digit <= '4'; };
  if (!element)
    return std::nullopt;
  if (rest.size() == 3 && rest[1] == 'x' && isLanes(rest[0]) &&
      isLanes(rest[2]) && !isPacked && (element.isF16() || element.isF32())) {
    Type column = withLanes(element, rest[2] - '0');
    return makeArray(makeLeaf(Plain, spellNumber(column), column),
                     rest[0] - '0', name.str());
  }
  if (rest.empty()
          ? isPacked
          : rest.size() > 1 || !isLanes(rest[0]) || (isPacked && isBool))
    return std::nullopt;
  return makeLeaf(isBool     ? Bool
                  : isPacked ? Packed
                             : Plain,
                  name.str(),
                  withLanes(element, rest.empty() ? 1 : rest[0] - '0'),
                  element.isInteger() && !isBool && !scalar.starts_with("u"));
}

namespace {
class Reader {
public:
  Reader(MLIRContext *context, const Options &options)
      : context(context), options(options) {}

  /// None unless the type has exactly `size` bytes, where that is known.
  std::optional<DeclaredType> read(StringRef name, std::optional<int64_t> size,
                                   ArrayRef<MemberAttr> members) {
    std::optional<DeclaredType> type;
    if (size && (*size <= 0 || *size > maxBytes))
      return std::nullopt;
    if (members.empty())
      type = readNumber(name);
    else if (name.ends_with("_atomic") && members.size() == 1)
      type = readAtomic(members[0].getTypeName());
    else if (size)
      type = readStruct(name, *size, members);
    return type && type->size == size.value_or(type->size) ? type
                                                           : std::nullopt;
  }

private:
  std::optional<DeclaredType> readNumber(StringRef name) {
    std::optional<DeclaredType> type = DeclaredType::ofNumber(name, context);
    if (type &&
        !isMetalType(type->isLeaf() ? type->number : type->parts[0].number,
                     options))
      return std::nullopt;
    return type;
  }

  std::optional<DeclaredType> readAtomic(StringRef name) {
    if (!llvm::is_contained({"int", "uint", "float", "ulong"}, name))
      return std::nullopt;
    std::optional<DeclaredType> value = readNumber(name);
    if (!value)
      return std::nullopt;
    return makeLeaf(DeclaredType::Atomic, ("atomic_" + name).str(),
                    value->number);
  }

  std::optional<DeclaredType> readElement(MemberAttr member) {
    Type address = IntegerType::get(context, 64);
    bool isAddress =
        member.getSize() == handleBytes && isMetalType(address, options);
    if (member.getKind() == MemberKind::Buffer && isAddress) {
      std::optional<DeclaredType> pointee = readNumber(member.getTypeName());
      return makeLeaf(DeclaredType::Pointer,
                      "device " + (pointee ? pointee->spelling : "void") + "*",
                      address);
    }
    if (isAddress &&
        (member.getTexture() || member.getKind() == MemberKind::Sampler))
      return makeLeaf(DeclaredType::Handle,
                      member.getTexture() ? spellHandle(member.getTexture(),
                                                        member.getTypeName())
                                          : "sampler",
                      address);
    if (auto type =
            read(member.getTypeName(), member.getSize(), member.getMembers()))
      return type;
    // An enumeration has only a name and a size.
    if (member.getMembers().empty() &&
        llvm::is_contained({1, 2, 4, 8}, member.getSize()))
      return readNumber(
          spellNumber(IntegerType::get(context, 8 * member.getSize())));
    return std::nullopt;
  }

  std::optional<DeclaredType> readMember(MemberAttr member) {
    std::optional<DeclaredType> type = readElement(member);
    int64_t count = member.getCount().value_or(0);
    if (!type || count < 0 || count > maxBytes / type->size)
      return std::nullopt;
    if (count) {
      std::string spelling;
      if (type->kind == DeclaredType::Handle)
        spelling = llvm::formatv("array<{0}, {1}>", type->spelling, count);
      type = makeArray(std::move(*type), count, spelling);
    }
    type->name = toIdentifier(member.getName());
    type->offset = member.getOffset();
    type->id = member.getId();
    return type;
  }

  /// A member that C++ would lay out elsewhere, as in a union, is left out.
  std::optional<DeclaredType> readStruct(StringRef name, int64_t size,
                                         ArrayRef<MemberAttr> members) {
    DeclaredType type{DeclaredType::Struct,
                      StringRef(toIdentifier(name)).trim('_').str(), size};
    if (type.spelling.empty() || llvm::isDigit(type.spelling[0]))
      type.spelling.insert(0, "Struct");
    int64_t end = 0;
    // In an argument buffer, each byte of padding would take an id.
    bool hasIds = llvm::any_of(
        members, [](MemberAttr each) { return each.getId().has_value(); });
    auto padTo = [&](int64_t offset, int64_t align, DeclaredType &aligned) {
      if (int64_t(llvm::alignTo(end, align)) == offset)
        return;
      if (int64_t more = llvm::NextPowerOf2(offset - end);
          hasIds && offset % more == 0 && size % more == 0) {
        aligned.align = more;
        aligned.isAligned = true;
        return;
      }
      type.parts.push_back(makeBytes(offset - end, context));
      type.parts.back().name = "padding_" + std::to_string(end);
      type.parts.back().offset = end;
    };
    for (MemberAttr each : members) {
      std::optional<DeclaredType> member = readMember(each);
      if (!member || member->offset < end ||
          member->offset > size - member->size ||
          member->offset % member->align || size % member->align)
        continue;
      padTo(member->offset, member->align, *member);
      end = member->offset + member->size;
      type.align = std::max(type.align, member->align);
      type.parts.push_back(std::move(*member));
    }
    if (type.parts.empty())
      return std::nullopt;
    padTo(size, type.align, type.parts.front());
    type.align = std::max(type.align, type.parts.front().align);
    return type;
  }

  MLIRContext *context;
  const Options &options;
};
} // namespace

std::optional<DeclaredType> DeclaredType::of(Value buffer,
                                             const Options &options) {
  if (!getRole<BufferAttr>(buffer) && !getRole<ThreadgroupBufferAttr>(buffer))
    return std::nullopt;
  LayoutAttr layout = getLayout(buffer);
  std::optional<DeclaredType> type =
      Reader(buffer.getContext(), options)
          .read(getDeclared(buffer).getTypeName(), layout.getTypeSize(),
                layout.getMembers());
  if (!type || (getRole<BufferAttr>(buffer) && layout.getSize() == type->size))
    return type;
  return makeArray(std::move(*type), 0);
}

const DeclaredType *DeclaredType::findMember(int64_t byte) const {
  auto after = llvm::partition_point(
      parts, [&](const DeclaredType &part) { return part.offset <= byte; });
  if (after == parts.begin() || byte - after[-1].offset >= after[-1].size)
    return nullptr;
  return &after[-1];
}

} // namespace mlir::air
