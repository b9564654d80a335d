#include "AirDialect/Error.h"
#include "Run/Numbers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace mlir::air {

constexpr StringLiteral npyMagic = "\x93NUMPY";

/// The text after a key of the Python dictionary that heads a .npy file.
static StringRef findNpyValue(StringRef header, StringRef key) {
  return header.split(key).second.ltrim("'\": ");
}

static Expected<Element> parseNpyType(StringRef descriptor) {
  StringRef name = descriptor.ltrim("<|=");
  if (name == "b1")
    return Element::U8;
  if (name == "c8")
    return Element::F32;
  for (int index = 0; index <= int(Element::F32); ++index)
    if (describe(Element(index)).numpyName == name)
      return Element(index);
  return makeError(
      "the .npy type '{0}' is not a little-endian type that Metal has",
      descriptor.take_front(20));
}

Expected<Array> Array::fromNpy(StringRef file) {
  if (!file.consume_front(npyMagic) || file.size() < 6)
    return makeError("not a .npy file");
  unsigned lengthBytes = file[0] == 1 ? 2 : 4;
  uint64_t length = readBits(file.data() + 2, lengthBytes);
  file = file.drop_front(2 + lengthBytes);
  if (length > file.size())
    return makeError("the .npy header is truncated");
  StringRef header = file.take_front(length);

  Array array;
  StringRef descriptor = findNpyValue(header, "descr").take_until([](char c) {
    return c == '\'' || c == '"';
  });
  if (!findNpyValue(header, "fortran_order").starts_with("False"))
    return makeError("the .npy array is not in C order");
  // Records, and types that NumPy does not know, such as bfloat.
  if (descriptor.starts_with("[") || descriptor.ltrim("<|=").starts_with("V"))
    return Array{file.drop_front(length).str()};
  if (Error error = parseNpyType(descriptor).moveInto(array.element))
    return error;
  StringRef shape = findNpyValue(header, "shape");
  if (!shape.consume_front("(") || !shape.contains(')'))
    return makeError("the .npy header has no shape");
  for (StringRef axis : split(shape.split(')').first, ','))
    if (!axis.trim().empty() &&
        axis.trim().getAsInteger(10, array.shape.emplace_back()))
      return makeError("the .npy header has a bad shape");
  if (array.shape.size() > 64)
    return makeError("the .npy array has more than 64 axes");
  if (descriptor.ends_with("c8"))
    array.shape.push_back(2);

  uint64_t bytes = describe(*array.element).bytes;
  for (uint64_t axis : array.shape)
    bytes = SaturatingMultiply(bytes, axis);
  if (bytes != file.size() - length)
    return makeError("the .npy shape needs {0} bytes, but the file holds {1}",
                     bytes, file.size() - length);
  array.bytes = file.drop_front(length);
  return array;
}

std::string Array::toNpy() const {
  const ElementInfo *info = &describe(element.value_or(Element::U8));
  if (bytes.size() % info->bytes)
    info = &describe(Element::U8);
  std::string axes;
  uint64_t count = 1;
  for (uint64_t axis : shape) {
    axes += utostr(axis) + ",";
    count *= axis;
  }
  if (shape.empty() || count * info->bytes != bytes.size())
    axes = utostr(bytes.size() / info->bytes) + ",";
  std::string header = "{'descr': '<" + info->numpyName.str() +
                       "', 'fortran_order': False, 'shape': (" + axes + ")}";
  std::string start = npyMagic.str() + std::string("\1\0\0\0", 4);
  header.resize(alignTo(start.size() + header.size() + 1, 64) - start.size(),
                ' ');
  header.back() = '\n';
  writeBits(&start[8], 2, header.size());
  return start + header + bytes;
}

std::string Array::toText() const {
  Element type = element.value_or(Element::U8);
  std::string text;
  for (size_t at = 0, size = describe(type).bytes; at + size <= bytes.size();
       at += size)
    text += (at ? " " : "") + printNumber(type, &bytes[at]);
  return text;
}

static Expected<Array> makeZeros(StringRef countText, unsigned elementBytes) {
  uint64_t count;
  if (countText.getAsInteger(10, count) || count > maxArrayBytes / elementBytes)
    return makeError("'{0}' is not a size of at most 4 GiB", countText);
  return Array{std::string(count * elementBytes, 0)};
}

static Expected<Array> makeRandom(StringRef text) {
  SmallVector<StringRef> fields(split(text, ':'));
  uint64_t seed = 0;
  if (!is_contained({2, 3, 5}, int(fields.size())) ||
      (fields.size() > 2 && fields[2].getAsInteger(10, seed)))
    return makeError("expected random:TYPE:COUNT[:SEED[:LOW:HIGH]]");
  Expected<Element> element = parseElement(fields[0]);
  if (!element)
    return element.takeError();
  const ElementInfo &info = describe(*element);
  uint64_t bounds[2] = {0, ~uint64_t(0)};
  if (info.isFloat && fields.size() < 5)
    fields = {fields[0], fields[1], "", "-1", "1"};
  for (size_t side = 0; side + 3 < fields.size(); ++side)
    if (Error error =
            parseNumber(*element, fields[side + 3]).moveInto(bounds[side]))
      return error;
  uint64_t span =
      ((bounds[1] - bounds[0]) & maskTrailingOnes<uint64_t>(8 * info.bytes)) +
      1;

  Expected<Array> array = makeZeros(fields[1], info.bytes);
  if (!array)
    return array;
  array->element = *element;
  seed = scramble(seed);
  for (size_t at = 0; at < array->bytes.size(); at += info.bytes) {
    uint64_t bits = scramble(seed++);
    if (info.isFloat)
      bits = encodeFloat(*element, std::lerp(decodeFloat(*element, bounds[0]),
                                             decodeFloat(*element, bounds[1]),
                                             bits * 0x1p-64));
    else if (span)
      bits = bounds[0] + bits % span;
    writeBits(&array->bytes[at], info.bytes, bits);
  }
  return array;
}

static Expected<Array> makeList(StringRef text, Element element) {
  Array array{"", element};
  for (StringRef value : split(text, ',')) {
    if (value.contains(':')) {
      if (Error error = parseElement(value.split(':').first).moveInto(element))
        return error;
      value = value.split(':').second;
    }
    Expected<uint64_t> bits = parseNumber(element, value);
    if (!bits)
      return bits.takeError();
    array.bytes.append(reinterpret_cast<char *>(&*bits),
                       describe(element).bytes);
  }
  return array;
}

Expected<Array> Array::load(StringRef data) {
  if (data.consume_front("zeros:"))
    return makeZeros(data, 1);
  if (data.consume_front("random:"))
    return makeRandom(data);
  if (data.contains(':'))
    if (auto element = expectedToOptional(parseElement(data.split(':').first)))
      return makeList(data, *element);
  auto file = MemoryBuffer::getFile(data);
  if (!file)
    return makeError("cannot read '{0}': {1}", data, file.getError().message());
  StringRef bytes = (*file)->getBuffer();
  if (bytes.starts_with(npyMagic))
    return fromNpy(bytes);
  if (bytes.starts_with("\x89PNG\r\n"))
    return fromPng(bytes);
  return Array{bytes.str()};
}

} // namespace mlir::air
