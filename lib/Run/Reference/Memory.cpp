#include "Run/Reference/Memory.h"
#include "Run/Numbers.h"

using namespace llvm;

namespace mlir::air::reference {

/// A history takes 60 times the memory of its object.
constexpr uint64_t maxTrackedBytes = 8 << 20;

Memory::Memory(const Job &job, Execution &execution, Variant variant)
    : job(job), execution(execution), tracksHistory(variant.findsRaces()) {
  execution.storage = job.storage;
  for (auto &[key, array] : execution.storage.buffers) {
    std::vector<Element> &floats = execution.storedFloats[key];
    floats.resize(array.bytes.size() + 1);
    Object object{.name = "buffer " + key,
                  .bytes = array.bytes.data(),
                  .size = array.bytes.size(),
                  .storedFloats = floats.data()};
    execution.writers[key].resize(array.bytes.size());
    object.writers = execution.writers[key].data();
    trackHistory(object);
    if (!object.history.empty()) {
      object.contested = &execution.contested[key];
      object.contested->resize(object.size);
    }
    execution.addresses[key] = add(std::move(object));
  }
  for (const Embedding &embedding : job.embeddings) {
    Place owner = *job.findBuffer(embedding.owner);
    writeBits(&execution.storage.buffers[owner.buffer]
                   .bytes[owner.offset + embedding.offset],
              8, getEmbedded(embedding));
  }
}

void Memory::finish() {
  for (const Embedding &embedding : job.embeddings)
    restoreEmbedded(job, embedding, getEmbedded(embedding), execution.storage);
}

uint64_t Memory::getEmbedded(const Embedding &embedding) {
  if (embedding.kind == Embedding::Kind::Texture)
    return getTexture(embedding.target);
  if (embedding.kind == Embedding::Kind::Sampler)
    return getSampler(embedding.target);
  if (embedding.kind == Embedding::Kind::Structure)
    return 1 + std::distance(job.scene.instances.begin(),
                             job.scene.instances.find(embedding.target));
  Place target = *job.findBuffer(embedding.target);
  return execution.addresses[target.buffer] + target.offset +
         embedding.targetOffset;
}

uint64_t Memory::add(Object object) {
  objects.push_back(std::make_unique<Object>(std::move(object)));
  return uint64_t(objects.size()) << offsetBits | middle;
}

uint64_t Memory::allocate(std::string name, uint64_t size, unsigned lanes) {
  char *bytes = allocations.emplace_back(size * std::max(lanes, 1u), 0).data();
  return add({.name = std::move(name),
              .bytes = bytes,
              .size = size,
              .isPerLane = lanes != 0});
}

void Memory::trackHistory(Object &object) {
  if (tracksHistory && object.size <= maxTrackedBytes)
    object.history = histories.emplace_back(object.size);
}

uint64_t Memory::getBuffer(const std::string &key) {
  std::optional<Place> place = job.findBuffer(key);
  if (!place)
    return add({.name = "buffer " + key + " (not given)"});
  uint64_t whole = execution.addresses[place->buffer];
  if (!place->offset)
    return whole;
  Object bound = *find(whole);
  bound.name = "buffer " + key;
  bound.start = place->offset;
  return add(std::move(bound)) + place->offset;
}

uint64_t Memory::getTexture(const std::string &key) {
  uint64_t &address = bindings["texture " + key];
  auto found = execution.storage.textures.find(key);
  if (!address)
    address = add({.name = "texture " + key,
                   .texture = found == execution.storage.textures.end()
                                  ? nullptr
                                  : &found->second});
  return address;
}

uint64_t Memory::getSampler(const std::string &key) {
  uint64_t &address = bindings["sampler " + key];
  if (!address)
    address = add({.name = "sampler " + key,
                   .sampler = job.samplers.contains(key)
                                  ? std::optional(job.samplers.at(key))
                                  : std::nullopt});
  return address;
}

} // namespace mlir::air::reference
