// The objects that the reference's pointers and handles lead to.
#ifndef AIR_RUN_REFERENCE_MEMORY_H
#define AIR_RUN_REFERENCE_MEMORY_H

#include "Run/Reference/Reference.h"

#include <deque>

namespace mlir::air::reference {

/// When a thread touched a byte, counted in barriers and in instructions.
struct Moment {
  uint32_t group = 0, lane = 0, groupBarriers = 0, simdBarriers = 0, step = 0;
};

struct ByteHistory {
  Moment write;
  /// By two different threads, so that one is not the next writer.
  std::array<Moment, 2> reads;
};

struct Object {
  /// For messages: "buffer 2".
  std::string name;
  char *bytes = nullptr;
  /// A thread variable has this many bytes for each lane.
  uint64_t size = 0;
  /// A binding starts here; the bytes before it are outside.
  uint64_t start = 0;
  bool isPerLane = false, isThreadgroup = false;
  /// Set for a buffer of the job; see Execution::storedFloats.
  Element *storedFloats = nullptr;
  /// See Execution::writers.
  uint16_t *writers = nullptr;
  /// Empty unless races are looked for.
  llvm::MutableArrayRef<ByteHistory> history;
  /// See Execution::contested.
  std::vector<bool> *contested = nullptr;
  Texture *texture = nullptr;
  std::optional<Sampler> sampler;
};

/// An address holds an object's number and a signed offset, so that a stray
/// pointer never reaches another object.
class Memory {
public:
  static constexpr unsigned offsetBits = 44;
  /// A null that was read from a buffer or made from an integer. The compiler
  /// cannot prove it null, so an access through it is a fault.
  static constexpr uint64_t unprovenNull = ~uint64_t(0) << (offsetBits - 1);

  /// Puts the storage, samplers and embeddings of the job into `execution`.
  Memory(const Job &job, Execution &execution, Variant variant);
  /// Takes the embeddings out again.
  void finish();

  uint64_t add(Object object);
  /// An object with zeroed bytes of its own, for each of `lanes` if not 0.
  uint64_t allocate(std::string name, uint64_t size, unsigned lanes = 0);
  void trackHistory(Object &object);

  /// What the job has under a key, or else an object with nothing in it.
  uint64_t getBuffer(const std::string &key);
  uint64_t getTexture(const std::string &key);
  uint64_t getSampler(const std::string &key);

  Object *find(uint64_t address) {
    uint64_t index = (address >> offsetBits) - 1;
    return index < objects.size() ? objects[index].get() : nullptr;
  }
  static int64_t getOffset(uint64_t address) {
    return (address & (2 * middle - 1)) - middle;
  }
  static uint64_t advance(uint64_t address, uint64_t bytes) {
    uint64_t moved = address + bytes;
    if (!address)
      return 0;
    if (address == unprovenNull)
      return fromInteger(bytes);
    return moved >> offsetBits == address >> offsetBits ? moved
                                                        : unprovenNull + 1;
  }
  static uint64_t toInteger(uint64_t address) {
    return address == unprovenNull ? 0 : address;
  }
  static uint64_t fromInteger(uint64_t bits) {
    return bits ? bits : unprovenNull;
  }

  const Job &job;
  Execution &execution;
  const bool tracksHistory;
  /// How many threadgroups have begun.
  uint32_t groupCount = 0;
  std::map<uint64_t, Sampler> samplersByState;

private:
  static constexpr uint64_t middle = uint64_t(1) << (offsetBits - 1);

  uint64_t getEmbedded(const Embedding &embedding);

  std::vector<std::unique_ptr<Object>> objects;
  std::deque<std::string> allocations;
  std::deque<std::vector<ByteHistory>> histories;
  std::map<std::string, uint64_t> bindings;
};

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_MEMORY_H
