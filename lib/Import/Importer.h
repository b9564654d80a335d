// Walks a prepared LLVM function into an air.entry.
#ifndef AIR_IMPORT_IMPORTER_H
#define AIR_IMPORT_IMPORTER_H

#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Interface.h"
#include "Import/Prepare.h"

namespace mlir::air {

/// The flags of a barrier or a fence.
constexpr Memories allMemory =
    Memories::Device | Memories::Threadgroup | Memories::Texture;

/// A scalar, vector or pointer inside a struct or array, which is imported as
/// one value per leaf.
struct Leaf {
  llvm::Type *type;
  uint64_t offset;
};

class Call;
/// Each family of intrinsics returns nothing for a name that is not its own.
using Imported = std::optional<Values>;

class Importer {
public:
  Importer(const EntryNode &source, const PreparedEntry &prepared,
           const Options &options, EntryOp entry);
  void run();

  SmallVector<Leaf, 2> getLeaves(llvm::Type *type) const;
  Type convert(llvm::Type *leaf);
  Values getAll(llvm::Value *value);
  /// A value that is one leaf.
  Term get(llvm::Value *value);
  /// Says that a pointer is a texture or sampler. AIR's types do not.
  void markHandle(Value value, Type type) { handles.emplace_back(value, type); }

  // The intrinsics that need the entry's interface.
  Imported importImageblockCall(Call &call);
  Imported importMeshCall(Call &call);
  Imported importControlPoint(Call &call);

  const EntryNode &source;
  const PreparedEntry &prepared;
  const Options &options;
  const llvm::DataLayout &layout;
  Emitter e;

private:
  // Import.cpp
  void importFunction(llvm::Function &function);
  void importBody(llvm::Function &function, Region &body);
  Values importDefinedCall(llvm::CallInst &call);
  void importExit(llvm::Instruction &terminator);
  void importBlock(llvm::BasicBlock &block);
  void importTerminator(llvm::Instruction &terminator);
  Location getLocation(const llvm::DebugLoc &given);
  void nameValues(llvm::Function &function);
  // Instructions.cpp
  Values importInstruction(llvm::Instruction &instruction);
  Values importOperator(llvm::User &user);
  Value importCast(unsigned opcode, Term input, Type type);
  Value importLanes(llvm::User &user, unsigned opcode);
  // Constants.cpp
  Values importConstant(llvm::Constant *constant);
  Value importGlobal(llvm::GlobalVariable &global);
  Value importOpenConstant(const OpenConstant &constant, Type type);
  // Memory.cpp
  Value importVariable(llvm::AllocaInst &variable);
  Value importOffset(llvm::GEPOperator &gep);
  Values importLoad(llvm::LoadInst &load);
  void importStore(llvm::StoreInst &store);
  void importTransfer(llvm::MemIntrinsic &transfer);
  // Atomics.cpp
  Values importAtomic(llvm::Instruction &instruction);
  // Interface.cpp
  void importInputs();
  void importInput(const Node &node, llvm::Argument &parameter);
  void importStageInput(const Node &node, llvm::Argument &parameter,
                        DeclaredAttr declared);
  void importOutputs();
  void importReturn(llvm::Value *value);
  DeclaredAttr readDeclared(const Node &node);
  /// These give null for a role that the dialect lacks.
  Attribute readInputRole(const Node &node, Type type);
  Attribute readOutputRole(const Node &node);
  Port readOutput(const Node &node, llvm::Type *field, DeclaredAttr declared);
  /// A slot or size, which function constants may compute.
  std::optional<int64_t> getNumber(const Node &node, unsigned position);
  unsigned getLocationIndex(const Node &node);
  Value addArgument(const Port &port);
  /// Gives the entry the arguments that have been added.
  void declareArguments();
  void declareResults(ArrayRef<Port> ports);
  Type widen(Type type, Attribute role, const Node &node);
  /// One of the buffers that Metal has no slot for.
  Value addHiddenBuffer(unsigned slot, StringRef name, Access access,
                        LayoutAttr content = {});
  // Imageblocks.cpp
  bool importImageblockInput(const Node &node, llvm::Argument &parameter);
  /// Whether a fragment's output goes to memory, and is no result.
  bool isStoredOutput(const Node &node);
  void storeOutput(const Node &node, llvm::Type *field, ValueRange leaves);
  void checkStoredOutputs();
  void declareImageblock(const Node &node);
  Term getTileSize();
  Term getPixel(Value inTile);
  Value getSample();
  Value nextSample(Call &call);
  Value locatePixel(Term pixel, Value sample);
  Value accessTarget(unsigned slot, StringRef typeName, Type type, Term pixel,
                     Value sample, Value written = nullptr);
  Imported importImplicitAccess(Call &call);
  // Meshes.cpp
  void importMeshOutputs();
  bool importMeshInput(const Node &node, llvm::Argument &parameter);
  // Patches.cpp
  struct PatchValue {
    Node node;
    Type type;
    /// Of a control point, its place among the fields; else its parameter.
    std::optional<unsigned> field;
    llvm::Argument *parameter;
    Port port;
    Value argument;
  };
  void listPatchValues();
  bool importPatchInput(const Node &node, llvm::Argument &parameter);
  void generatePatchVertex();
  void generatePatchControl();
  void copyFactors();
  // Resources.cpp
  void importResource(const Node &node, llvm::Argument &parameter,
                      DeclaredAttr declared);
  void importValue(Value buffer, llvm::Argument &parameter);
  Value addBuffer(const Node &node, DeclaredAttr declared, Space space,
                  unsigned slot, bool noAlias);
  Value storeInVariable(ValueRange elements, Space space);
  // StageIn.cpp
  /// Whether the shader itself fetches this input.
  bool isFetched(const Node &node);
  Value importStageIn(const Node &node, Type type);
  Value getStageInBuffer(unsigned slot);
  Term getRecord(StringRef step, unsigned rate);
  // Handles.cpp
  /// A constexpr sampler, from AIR's two words.
  Value importSampler(uint64_t state, uint64_t extra);
  void typeHandles();

  /// The instructions in which <64 x T> is a SIMD-group matrix, of which a lane
  /// holds two cells; and whether the one at hand is among them.
  DenseSet<const llvm::Value *> matrices;
  bool isOnMatrices = false;
  DenseMap<llvm::Value *, Values> values;
  DenseMap<llvm::BasicBlock *, Block *> blocks;
  DenseMap<llvm::Function *, FunctionOp> functions;
  /// The longest chain of calls below each function. Two of one height are
  /// never under way at once, so they share their large variables.
  DenseMap<llvm::Function *, unsigned> heights;
  struct Pool {
    Values variables;
    llvm::Function *user = nullptr;
    unsigned used = 0;
  };
  DenseMap<std::tuple<unsigned, llvm::Type *, uint64_t>, Pool> pools;
  /// Where the returns of the function at hand meet, if it has several blocks.
  Block *exit = nullptr;
  /// What the phis of the second block take from the first.
  DenseMap<std::pair<llvm::BasicBlock *, llvm::BasicBlock *>,
           SmallVector<std::pair<llvm::PHINode *, llvm::Value *>, 2>>
      edgeValues;
  /// Parameters that are refused once they are used.
  DenseMap<llvm::Value *, Refusal> unsupported;
  /// For a pointer to an array of handles, the first of them.
  DenseMap<Value, Value> handleArrays;
  SmallVector<std::pair<Value, Type>> handles;
  SmallVector<Port> inputPorts;
  /// Where a result lies among the leaves of the returned value.
  struct OutputLeaves {
    unsigned first, count;
    bool isSigned;
  };
  SmallVector<OutputLeaves> outputLeaves;
  struct StoredOutput {
    Node node;
    llvm::Type *field;
    unsigned first, count;
  };
  SmallVector<StoredOutput> storedOutputs;
  /// The explicit imageblock and the bytes of its struct, or the implicit one's
  /// members and the targets that are accessed.
  Value imageblock;
  int64_t imageblockStride = 0;
  Node implicitMembers;
  std::map<unsigned, Value> targets;
  /// A mesh's results, by what follows "set_" and by the field's number.
  std::map<std::pair<std::string, int64_t>, unsigned> meshResults;
  SmallVector<PatchValue> patchValues;
  /// The patch, the instance and the base instance; and, in the control stage,
  /// the record of the thread's control point.
  Value patchIds, pointRecord;
  uint64_t constantBytes = 0;
  unsigned constantDepth = 0;
};

/// A call of an intrinsic, whose operands are read in order.
class Call {
public:
  Call(Importer &importer, llvm::CallInst &call, StringRef name);

  unsigned remaining() const { return call.arg_size() - position; }
  /// Null past the end.
  llvm::Type *nextType() const;
  Term next();
  Term nextPointer();
  /// Passes over a handle that says nothing.
  void skipHandle();
  /// Extended or truncated to `bits`.
  Term nextInteger(unsigned bits = 32, bool isSigned = false);
  /// As f32.
  Term nextFloat();
  int64_t nextConstant();
  Values rest();
  /// Of the first leaf.
  Type resultType() const;
  [[noreturn]] void malformed() const;
  /// For an operation on integers that differs by their sign.
  bool requireSign() const;
  /// An atomic or SIMD-group operation on the call's kind of numbers.
  std::optional<Combine> parseCombine(StringRef operation) const;

  Importer &importer;
  Emitter &e;
  llvm::CallInst &call;
  /// The whole name, and what follows "air." up to the next dot.
  StringRef name, stem;
  /// Whether the name says that its integers are signed, or that they are not.
  bool isSigned = false, isUnsigned = false;

private:
  unsigned position = 0;
};

Values importCall(Importer &importer, llvm::CallInst &call);
Imported importLLVM(Call &call);
Imported importPacking(Call &call);
Imported importSynchronization(Call &call);
Imported importSimd(Call &call);
Imported importTexture(Call &call);
Imported importRayQuery(Call &call);

// Rounding.cpp
/// `words` are those that follow the types in the name: "rtz", "sat".
Term convertWithMode(Call &call, Term input, bool fromSigned, bool toSigned,
                     ArrayRef<StringRef> words);

/// Refuses an open gate, for what has no dummy that a host could bind in its
/// place.
void requireDecided(DeclaredAttr declared);
/// Whether the options say that nothing takes the output with this role.
bool isDropped(Attribute output, const Options &options);

// Formats.cpp
/// What `--attribute-type` or `--color-target` says of this role, or empty.
StringRef getFormatKind(Attribute role, const Options &options);
Port fitToFormat(Port port, StringRef kind);
Term readFormat(Term input, StringRef kind, Type element);
Term writeFormat(Term output, StringRef kind);

/// Between numbers of one shape, as Metal converts them.
Term convertNumber(Term input, bool fromSigned, Type element, bool toSigned);
/// Whether the integers of a Metal type, such as "packed_uint3", have a sign.
bool isSignedName(StringRef typeName);
LayoutAttr readLayout(const Node &buffer, MLIRContext *context,
                      bool ordersTextures = false);
/// Of a texture in a raster order group: only a storage image can be ordered.
TextureType makeOrdered(TextureType type, StringRef name);
/// From a name such as "texture2d_array<half, read>".
std::optional<TextureType> parseTextureType(StringRef name,
                                            MLIRContext *context);
/// Whether each word of the end of a name is a type or a sign. Any other may
/// change what the intrinsic does.
bool areTypeNames(StringRef words);
/// Of two floats, with -0 below +0. A NaN wins if `keepsNaN`, and else loses.
Term pickExtreme(Term a, Term b, bool isMaximum, bool keepsNaN);
/// As `inttoptr`, but without the integer where it came from a pointer.
Term castToPointer(Term integer, Type type);

} // namespace mlir::air

#endif // AIR_IMPORT_IMPORTER_H
