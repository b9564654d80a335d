// Runs the threads of a group in lockstep: each instruction for all the lanes
// that reach it together. A barrier then has nothing left to wait for.
#ifndef AIR_RUN_REFERENCE_MACHINE_H
#define AIR_RUN_REFERENCE_MACHINE_H

#include "Run/Numbers.h"
#include "Run/Reference/Memory.h"
#include "Run/Reference/Schedule.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Allocator.h"

namespace mlir::air::reference {

constexpr unsigned simdWidth = 32;

/// In ascending order.
using Lanes = llvm::ArrayRef<uint16_t>;
/// A decoded instruction. An empty one does nothing.
using Step = std::function<void(Lanes)>;

/// A value in every lane, flattened to scalars of up to 64 bits. An index past
/// the end means the last scalar, so that a scalar serves as a vector.
struct Register {
  uint64_t *data = nullptr;
  /// Zero for a constant.
  unsigned stride = 0;
  unsigned count = 1, width = 64;
  /// Set if the scalars are floats.
  std::optional<Element> real;

  uint64_t *of(unsigned lane) const { return data + size_t(lane) * stride; }
  uint64_t get(unsigned lane, unsigned index = 0) const {
    return of(lane)[std::min(index, count - 1)];
  }
  int64_t getSigned(unsigned lane, unsigned index = 0) const {
    return llvm::SignExtend64(get(lane, index), width);
  }
  double getReal(unsigned lane, unsigned index = 0) const {
    return decodeFloat(real.value_or(Element::F32), get(lane, index));
  }
  void set(unsigned lane, unsigned index, uint64_t bits) const {
    of(lane)[std::min(index, count - 1)] = bits & ~uint64_t(0) >> (64 - width);
  }
  void setReal(unsigned lane, unsigned index, double value) const {
    set(lane, index, encodeFloat(real.value_or(Element::F32), value));
  }
  void copy(unsigned lane, const Register &source) const {
    std::copy_n(source.of(lane), count, of(lane));
  }

  /// As a float or an integer, whichever the scalars are.
  Texel getTexel(unsigned lane, bool isSigned) const;
  void setTexel(unsigned lane, const Texel &texel) const;
};

/// A scalar of a value in memory.
struct Leaf {
  uint64_t offset;
  unsigned width;
  /// U8 unless it is a float.
  Element real;
  bool isPointer;
  unsigned getBytes() const { return (width + 7) / 8; }
};

/// A checked range of an object; false if there is nothing to access.
struct Span {
  Object *object = nullptr;
  char *bytes = nullptr;
  explicit operator bool() const { return bytes; }
};

/// What a stage tells the instructions about their threads.
struct Stage {
  virtual ~Stage() = default;
  virtual std::string describeThread(unsigned lane) const = 0;
  /// By its role in AIR, without "air.".
  virtual std::optional<Texel> getBuiltin(llvm::StringRef role,
                                          unsigned lane) const = 0;
  /// Lanes come in quads of pixels, which have derivatives.
  virtual bool hasQuads() const { return false; }
  /// An input at an offset from the pixel's top left corner.
  virtual Texel interpolate(uint64_t input, unsigned lane, double x, double y,
                            bool perspective) const {
    return {};
  }
};

class Machine {
public:
  Machine(llvm::Module &module, Memory &memory, const Stage &stage,
          unsigned laneCount, unsigned variant, bool guardsBounds);

  /// Starts a threadgroup, with fresh threadgroup memory.
  void beginGroup();
  /// The arguments are in their registers. Gives the register of the result.
  Register run(llvm::Function &function, unsigned lanes);
  Step decodeCall(llvm::CallInst &call, llvm::Function &callee);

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
  /// These two also look for races, which direct access to a span does not.
  uint64_t read(unsigned lane, Span span, uint64_t offset, unsigned size);
  void write(unsigned lane, Span span, uint64_t offset, unsigned size,
             uint64_t bits, Element real = Element::U8);
  /// One scalar of the register's type.
  uint64_t load(unsigned lane, uint64_t address, const Register &like);
  void store(unsigned lane, uint64_t address, const Register &like,
             uint64_t bits);
  void passBarrier(Lanes lanes, bool isWholeGroup);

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
  const Stage &stage;
  const unsigned laneCount, variant;
  /// Helper lanes and discarded ones, which run without effects.
  std::vector<bool> isHelper;
  /// The addresses of the function constants that have a value.
  std::set<uint64_t> definedConstants;

private:
  struct Block;
  struct Edge {
    Block *target;
    /// Each phi and its value.
    std::vector<std::pair<Register, Register>> moves;
  };
  struct Block {
    std::vector<uint16_t> waiting;
    bool isDecoded = false;
    std::vector<std::pair<llvm::Instruction *, Step>> steps;
  };
  struct Routine {
    ScheduleNode order;
    Register result;
    bool isRunning = false;
  };

  Routine &getRoutine(llvm::Function &function);
  void runRoutine(Routine &routine, Lanes lanes);
  void runLoop(const ScheduleNode &loop);
  void runBlock(llvm::BasicBlock *block, std::vector<uint16_t> &lanes);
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

  const bool guardsBounds;
  llvm::BumpPtrAllocator allocator;
  uint64_t reservedBytes = 0;
  llvm::DenseMap<llvm::Value *, Register> registers;
  std::unordered_map<llvm::Type *, std::vector<Leaf>> leavesOf;
  std::unordered_map<llvm::BasicBlock *, Block> blocks;
  std::unordered_map<llvm::Function *, Routine> routines;
  llvm::DenseMap<llvm::GlobalVariable *, uint64_t> globals;
  std::vector<Object *> threadgroupObjects;
  std::vector<std::pair<Object *, llvm::Constant *>> threadGlobals;
  std::vector<uint64_t> movedValues;

  llvm::Instruction *current = nullptr;
  uint64_t stepsLeft = 0, garbageCount = 0;
  uint32_t group = 0, groupBarriers = 0;
  std::array<uint32_t, 1024 / simdWidth> simdBarriers = {};
  std::optional<std::pair<Status, std::string>> failure;
};

/// Any instruction but a phi or a terminator.
Step decodeInstruction(Machine &machine, llvm::Instruction &instruction);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_MACHINE_H
