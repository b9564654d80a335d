// Runs the threads of a group in lockstep: each instruction for all the lanes
// that reach it together. A barrier then has nothing left to wait for, unless
// lanes that spin on memory were set aside for the others to go on, or
// SIMD-groups wait at different barriers (Pairing.cpp).
#ifndef AIR_RUN_REFERENCE_MACHINE_H
#define AIR_RUN_REFERENCE_MACHINE_H

#include "Run/Reference/Frames.h"
#include "Run/Reference/Memory.h"
#include "Run/Reference/Register.h"
#include "Run/Reference/Schedule.h"
#include "Run/Reference/Traversal.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Allocator.h"

namespace mlir::air::reference {

constexpr unsigned simdWidth = 32, maxSimdGroups = 1024 / simdWidth;

/// In ascending order.
using Lanes = llvm::ArrayRef<uint16_t>;
/// A decoded instruction. An empty one does nothing.
using Step = std::function<void(Lanes)>;

/// A scalar of a value in memory.
struct Leaf {
  uint64_t offset;
  unsigned width;
  /// U8 unless it is a float.
  Element real;
  bool isPointer;
  /// Its first bit in its first byte; the scalars of a vector have no gaps.
  unsigned shift = 0;
  unsigned getBytes() const { return (shift + width + 7) / 8; }
};

/// A checked range of an object; false if there is nothing to access.
struct Span {
  Object *object = nullptr;
  char *bytes = nullptr;
  explicit operator bool() const { return bytes; }
};

struct Operation;

/// What a stage tells the instructions about their threads.
struct Stage {
  virtual ~Stage() = default;
  virtual std::string describeThread(unsigned lane) const = 0;
  /// By its role in AIR, without "air.".
  virtual std::optional<Texel> getBuiltin(llvm::StringRef role,
                                          unsigned lane) const = 0;
  /// Nothing unless it is one of the stage's own functions.
  virtual std::optional<Step> decodeCall(const Operation &op) {
    return std::nullopt;
  }
  /// Lanes come in quads of pixels, which have derivatives.
  virtual bool hasQuads() const { return false; }
  /// An input at an offset from the pixel's top left corner.
  virtual Texel interpolate(uint64_t input, unsigned lane, double x, double y,
                            bool perspective) const {
    return {};
  }
  /// The samples of a pixel, as offsets from that corner.
  virtual llvm::ArrayRef<Texel> getSamples() const {
    static constexpr Texel centre = {0.5, 0.5};
    return centre;
  }
  /// Such an offset that lies inside the primitive.
  virtual Texel getCentroid(unsigned lane) const { return {0.5, 0.5}; }
};

class Machine {
public:
  Machine(llvm::Module &module, Memory &memory, Stage &stage,
          unsigned laneCount, Variant variant, const Program &program);

  /// Starts a threadgroup, with fresh threadgroup memory.
  void beginGroup();
  /// The arguments are in their registers. Gives the register of the result.
  Register start(llvm::Function &function, unsigned lanes);
  /// Runs until the function ends or fails, which gives true, or until every
  /// lane that is left has been set aside.
  bool proceed();
  /// Starts, and proceeds to the end.
  Register run(llvm::Function &function, unsigned lanes);

  // Values
  Register get(llvm::Value *value);
  Register allocate(llvm::Type *type, bool isConstant = false);
  /// The member of an aggregate.
  Register getPart(Register whole, llvm::Type *type,
                   llvm::ArrayRef<unsigned> path);
  llvm::ArrayRef<Leaf> getLeaves(llvm::Type *type);

  // Memory
  uint64_t getAddress(llvm::GlobalVariable &global);
  uint64_t allocateThreadgroup(std::string name, uint64_t size);
  uint64_t allocatePerLane(std::string name, uint64_t size);
  Span locate(unsigned lane, uint64_t address, uint64_t size, bool writes,
              uint64_t alignment = 1);
  /// The part of a range that lies inside its object, as offsets in the range.
  std::pair<uint64_t, uint64_t> clip(uint64_t address, uint64_t size);
  /// These two also look for races, unless the access is atomic.
  Bits read(unsigned lane, Span span, uint64_t offset, unsigned size,
            bool isAtomic = false);
  void write(unsigned lane, Span span, uint64_t offset, unsigned size,
             Bits bits, Element real = Element::U8, bool isAtomic = false);
  /// One scalar of the register's type.
  uint64_t load(unsigned lane, uint64_t address, const Register &like);
  void store(unsigned lane, uint64_t address, const Register &like,
             uint64_t bits);
  void passBarrier(Lanes lanes, bool isWholeGroup);
  /// Notes an atomic or volatile read. A loop that repeats its reads spins.
  void notePoll(unsigned lane, uint64_t address, uint64_t bits) {
    polls += scramble(scramble(address + lane) ^ bits);
  }
  /// Counts toward --max-iterations. The device may count up to `most`.
  void countIterations(unsigned lane, uint64_t certain, uint64_t most);

  // What Metal leaves open
  uint64_t getGarbage();
  void fillWithGarbage(char *bytes, uint64_t size);
  /// From -1 to 1, and the same for the same value.
  double getNoise(double value) const;
  /// The value with the error that an inexact operation may have.
  double perturb(double value, std::optional<Element> real) const;
  /// 0 to count - 1, in the order that this variant takes threads in.
  uint64_t reorder(uint64_t index, uint64_t count) const;

  // Only the first failure counts, and it stops the run.
  void fault(unsigned lane, const llvm::Twine &what);
  void refuse(const llvm::Twine &what);
  void fail(Status status, const llvm::Twine &message);
  bool hasFailed() const { return failure.has_value(); }
  llvm::Error getError() const;

  llvm::Module &module;
  const llvm::DataLayout &layout;
  Memory &memory;
  Stage &stage;
  const unsigned laneCount;
  const Variant variant;
  const bool guardsBounds;
  /// Helper lanes and discarded ones, which run without effects.
  std::vector<bool> isHelper;
  /// Each group's accesses follow those of the group before.
  bool ordersGroups = false;
  /// By query and lane.
  std::map<std::pair<uint64_t, unsigned>, Traversal> traversals;
  /// The addresses of the function constants that have a value.
  std::set<uint64_t> definedConstants;

private:
  struct Block;
  struct Edge {
    Block *target;
    llvm::BasicBlock *to;
    /// Each phi and its value.
    std::vector<std::pair<Register, Register>> moves;
  };
  struct Routine {
    ScheduleNode order;
    Register result;
    /// The lanes that have entered and not returned.
    std::vector<bool> isInside;
  };
  /// Whom an instruction waits for, among the lanes that are late.
  enum class Meeting { None, SimdGroup, Threadgroup };
  struct Decoded {
    llvm::Instruction *instruction;
    Step step;
    Meeting meeting = Meeting::None;
    bool isStaggered = false;
    /// Of a call; the step only enters it.
    Routine *callee = nullptr;
    Register result;
    bool isRecursive = false;
    /// The lanes that were set aside here.
    std::vector<uint16_t> held;
    /// Those that wait at this barrier for the other side, and since which
    /// turn.
    std::vector<uint16_t> paired;
    uint64_t pairedTurn = 0;
  };
  using Sides = llvm::DenseSet<llvm::BasicBlock *>;
  /// SIMD-groups have parted at a branch with barriers on both sides. In each
  /// turn they all go on to their next barrier, and all other lanes wait.
  struct Pairing {
    llvm::Function *function;
    const Sides *sides;
    std::vector<bool> isInside;
  };
  struct Block {
    std::vector<uint16_t> waiting;
    /// The lanes that were set aside at this loop header.
    std::vector<uint16_t> spinning;
    bool isDecoded = false;
    std::vector<Decoded> steps;
  };

  Routine &getRoutine(llvm::Function &function);
  void enter(Routine &routine, Lanes lanes);
  void runLoop(const ScheduleNode &loop, bool isFunction = false);
  void runBlock(llvm::BasicBlock *block, std::vector<uint16_t> &lanes);
  void runCall(Decoded &call, std::vector<uint16_t> &lanes);
  void holdBack(Decoded &decoded, std::vector<uint16_t> &lanes);
  /// The blocks that only one side of the branch reaches, if both have
  /// barriers.
  const Sides &getSides(llvm::BasicBlock *branch);
  void beginPairing(llvm::BasicBlock *branch, Lanes lanes, Register condition);
  void holdForPairing(Decoded &decoded, std::vector<uint16_t> &lanes);
  /// Others wait for a lane that is late; they do not for one that only waits.
  void setAside(std::vector<uint16_t> &lanes, std::vector<uint16_t> &held,
                bool isLate, llvm::function_ref<bool(unsigned)> isHeld);
  void takeBack(std::vector<uint16_t> &lanes, std::vector<uint16_t> &held);

  Decoded decode(llvm::Instruction &instruction);
  Decoded decodeCall(llvm::CallInst &call, llvm::Function &callee);
  Step decodeEntering(llvm::CallInst &call, llvm::Function &callee);
  Step decodeTerminator(llvm::Instruction &terminator);
  Edge decodeEdge(llvm::BasicBlock *from, llvm::BasicBlock *to);
  void follow(const Edge &edge, uint16_t lane);

  bool addLeaves(llvm::Type *type, uint64_t offset, std::vector<Leaf> &leaves);
  void evaluate(llvm::Constant *constant, Register result);
  void initialize(char *bytes, llvm::Constant *constant);
  bool reserve(uint64_t bytes);

  std::string describeEvent(unsigned lane, const llvm::Twine &what) const;
  /// Storing what is already there races only with a later change.
  enum class Touch { Read, Rewrite, Change };
  void noteAccess(unsigned lane, Span span, uint64_t offset, unsigned size,
                  Touch touch);
  void noteTogether(Lanes lanes);
  /// Whether lockstep puts an access of the same SIMD-group before this one.
  bool isInLockstep(const Moment &then, const Moment &now) const;

  const std::optional<unsigned> maxIterations;
  Frames frames;
  llvm::BumpPtrAllocator allocator;
  uint64_t reservedBytes = 0;
  llvm::DenseMap<llvm::Value *, Register> registers;
  std::unordered_map<llvm::Type *, std::vector<Leaf>> leavesOf;
  std::unordered_map<llvm::BasicBlock *, Block> blocks;
  std::unordered_map<llvm::Function *, Routine> routines;
  llvm::DenseMap<llvm::GlobalVariable *, uint64_t> globals;
  std::vector<Object *> threadgroupObjects;
  std::vector<std::pair<Object *, llvm::Constant *>> threadGlobals;
  std::vector<Bits> movedValues;

  std::unordered_map<llvm::BasicBlock *, Sides> sidesOf;
  std::optional<Pairing> pairing;
  uint64_t turn = 0;

  Routine *running = nullptr;
  llvm::Instruction *current = nullptr;
  llvm::DenseMap<llvm::Instruction *, uint16_t> writerNumbers;
  uint64_t steps = 0, garbageCount = 0, polls = 0;
  unsigned heldCount = 0, staggerTurn = 0;
  std::array<uint32_t, maxSimdGroups> lateLanes = {};
  /// By SIMD-group: the last step that each set of its lanes ran together.
  std::array<llvm::DenseMap<uint64_t, uint32_t>, maxSimdGroups> together;
  std::vector<uint64_t> iterations;
  uint64_t groupIterations = 0;
  uint32_t group = 0, groupBarriers = 0;
  std::array<uint32_t, maxSimdGroups> simdBarriers = {};
  std::optional<std::pair<Status, std::string>> failure;
};

/// Any instruction but a phi, a terminator or a call of a defined function.
Step decodeInstruction(Machine &machine, llvm::Instruction &instruction);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_MACHINE_H
