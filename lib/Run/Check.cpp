#include "Run/Check.h"
#include "Run/Numbers.h"
#include "Run/Reference/Reference.h"

using namespace llvm;

namespace mlir::air {
namespace {

/// A buffer, or a level of a texture.
struct Region {
  std::string key;
  std::optional<unsigned> level;

  StringRef getBytes(const Execution &run) const {
    return level ? run.storage.textures.at(key).levels[*level]
                 : run.storage.buffers.at(key).bytes;
  }
};

struct Difference {
  const Region *region;
  uint64_t offset;
  Element element;
};

class Checker {
public:
  Checker(const Job &job, const Execution &reference, const Execution &device);
  /// Drops the differences that a variant's own difference accounts for.
  void excuse(const Execution &variant);
  std::string describeDifferences() const;

  std::vector<Difference> differences;

private:
  void compareBuffer(const Region &region);
  void compareTexture(const Region &region);
  bool agree(const Difference &at, double slack) const;
  bool pointAlike(StringRef expected, StringRef actual) const;

  const Job &job;
  const Execution &reference, &device;
  std::vector<Region> regions;
};

} // namespace

Checker::Checker(const Job &job, const Execution &reference,
                 const Execution &device)
    : job(job), reference(reference), device(device) {
  for (const auto &[key, buffer] : job.storage.buffers)
    regions.push_back({key});
  for (const auto &[key, texture] : job.storage.textures)
    for (unsigned level = 0; level < texture.levels.size(); ++level)
      regions.push_back({key, level});
  for (const Region &region : regions)
    if (region.getBytes(reference) != region.getBytes(device))
      region.level ? compareTexture(region) : compareBuffer(region);
}

bool Checker::agree(const Difference &at, double slack) const {
  const ElementInfo &info = describe(at.element);
  const char *expected = at.region->getBytes(reference).data() + at.offset;
  const char *actual = at.region->getBytes(device).data() + at.offset;
  if (!std::memcmp(expected, actual, info.bytes))
    return true;
  double x = readNumber(at.element, expected),
         y = readNumber(at.element, actual);
  if (!info.isFloat)
    return at.region->level &&
           job.storage.textures.at(at.region->key).format.getTexelType() ==
               "float" &&
           std::abs(x - y) <= slack + job.tolerance.value_or(2.0 / 255) *
                                          maskTrailingOnes<uint64_t>(
                                              8 * info.bytes - info.isSigned);
  if (!std::isfinite(x) || !std::isfinite(y))
    return std::isnan(x) && std::isnan(y);
  double tolerance =
      job.tolerance.value_or(at.element == Element::F32   ? 1e-4
                             : at.element == Element::F16 ? 4e-3
                                                          : 3e-2);
  return std::abs(x - y) <= slack + tolerance * std::max(1.0, std::abs(x));
}

/// Whether both words are the address of one byte, each in its own run.
bool Checker::pointAlike(StringRef expected, StringRef actual) const {
  return expected.size() >= 8 &&
         any_of(device.addresses, [&](const auto &entry) {
           uint64_t offset = readBits(expected.data(), 8) -
                             reference.addresses.at(entry.first);
           return isInt<33>(offset) &&
                  readBits(actual.data(), 8) == entry.second + offset;
         });
}

void Checker::compareBuffer(const Region &region) {
  StringRef expected = region.getBytes(reference),
            actual = region.getBytes(device);
  const std::string &key = region.key;
  bool isGiven = job.elements.contains(key);
  Element usual =
      isGiven ? job.elements.at(key)
      : reference.declaredElements.contains(key)
          ? reference.declaredElements.at(key)
          : job.storage.buffers.at(key).element.value_or(Element::U8);
  ArrayRef<Element> stored = reference.storedFloats.at(key);
  for (uint64_t offset = 0; offset < expected.size();) {
    if (offset % 8 == 0 &&
        pointAlike(expected.substr(offset), actual.substr(offset))) {
      offset += 8;
      continue;
    }
    Element element = usual;
    unsigned size = describe(usual).bytes;
    if (!isGiven && stored[offset] != Element::U8)
      element = stored[offset];
    else if (offset % size || offset + size > expected.size() ||
             (!isGiven && any_of(stored.slice(offset, size),
                                 [](Element e) { return e != Element::U8; })))
      element = Element::U8;
    if (!agree({&region, offset, element}, 0))
      differences.push_back({&region, offset, element});
    offset += describe(element).bytes;
  }
}

void Checker::compareTexture(const Region &region) {
  Element element = job.storage.textures.at(region.key).format.element;
  for (uint64_t offset = 0, size = region.getBytes(device).size();
       offset < size; offset += describe(element).bytes)
    if (!agree({&region, offset, element}, 0))
      differences.push_back({&region, offset, element});
}

void Checker::excuse(const Execution &variant) {
  erase_if(differences, [&](const Difference &at) {
    const char *first = at.region->getBytes(reference).data() + at.offset;
    const char *second = at.region->getBytes(variant).data() + at.offset;
    if (!std::memcmp(first, second, describe(at.element).bytes))
      return false;
    double x = readNumber(at.element, first),
           y = readNumber(at.element, second);
    if (std::isnan(x) && std::isnan(y))
      return false;
    // A few runs show only part of the spread.
    return !describe(at.element).isFloat || !std::isfinite(x - y) ||
           agree(at, 8 * std::abs(x - y));
  });
}

std::string Checker::describeDifferences() const {
  std::string text = formatv("{0} element{1}", differences.size(),
                             differences.size() == 1 ? " differs" : "s differ");
  for (const Difference &at : ArrayRef(differences).take_front(8)) {
    const Region &region = *at.region;
    if (region.level) {
      const Texture &texture = job.storage.textures.at(region.key);
      auto [width, height, depth] = texture.getSize(*region.level);
      uint64_t texel = at.offset / texture.format.getBytes();
      text += formatv(
          "\n  texture {0}, level {1}, texel ({2}, {3}, {4}), channel {5}",
          region.key, *region.level, texel % width, texel / width % height,
          texel / width / height,
          at.offset / describe(at.element).bytes % texture.format.channels);
    } else {
      text += formatv("\n  buffer {0}, byte {1} ({2})", region.key, at.offset,
                      describe(at.element).name);
    }
    text += formatv(
        ": reference {0}, device {1}",
        printNumber(at.element, region.getBytes(reference).data() + at.offset),
        printNumber(at.element, region.getBytes(device).data() + at.offset));
  }
  return text;
}

void check(const Job &job, const Execution &reference, const Execution &device,
           function_ref<Expected<Execution>(unsigned)> runVariant,
           RunResult &result) {
  Checker checker(job, reference, device);
  result.status = reference.wrote ? Status::Equal : Status::Unwritten;
  if (checker.differences.empty())
    return;
  std::string first = checker.describeDifferences(), reason;
  for (unsigned index = 1; index <= reference::variantCount && reason.empty();
       ++index) {
    Expected<Execution> variant = runVariant(index);
    if (!variant) {
      reason = "with other uninitialized data, order or rounding, " +
               toString(variant.takeError());
      break;
    }
    checker.excuse(*variant);
    reason = variant->race;
    if (reason.empty() && checker.differences.empty())
      reason = "the result depends on uninitialized data, the order of threads "
               "or rounding";
  }
  result.status = reason.empty() ? Status::Different : Status::Undetermined;
  result.message =
      reason.empty() ? checker.describeDifferences() : reason + "; " + first;
}

} // namespace mlir::air
