// An entry point in the reference: its metadata, constants and resources.
#ifndef AIR_RUN_REFERENCE_ENTRY_H
#define AIR_RUN_REFERENCE_ENTRY_H

#include "Run/Reference/Machine.h"

namespace mlir::air::reference {

/// An input or an output that the function constants have not gated off.
struct Port {
  /// The index of the operand after a key, or 0.
  unsigned find(llvm::StringRef key) const;
  llvm::StringRef getText(unsigned operand) const;
  llvm::StringRef getTypeName() const {
    return getText(find("air.arg_type_name"));
  }
  /// The node at an operand, as a port without a role; its own is null if there
  /// is none.
  Port getChild(unsigned operand) const;
  /// The index of the operand after the role.
  unsigned getStart() const { return find(("air." + role).str()); }

  llvm::MDNode *node;
  /// Without "air.".
  llvm::StringRef role;
  Register value;
  llvm::Type *type = nullptr;
};

struct Setup {
  const Program &program;
  Memory &memory;
  Variant variant;
};

class EntryPoint {
public:
  /// Binds the resources whose keys are `keyPrefix` and a slot.
  static llvm::Expected<std::unique_ptr<EntryPoint>>
  load(const Setup &setup, const Source &source, llvm::StringRef stageName,
       Stage &stage, unsigned lanes, llvm::StringRef keyPrefix = "");

  /// An integer of the port's node, which a function constant may decide.
  unsigned getNumber(const Port &port, unsigned operand);
  /// Gives the port its builtin's value in each of the lanes.
  void setBuiltin(const Port &port, unsigned lanes);
  /// Sets the port to element `index` of an attribute, whose buffer has `key`.
  void fetch(const Port &port, unsigned lane, const AttributeLayout &layout,
             const std::string &key, uint64_t index);
  llvm::Error run(unsigned lanes);
  /// Nothing if function constants have gated it off.
  std::optional<Port> readPort(llvm::Metadata *metadata, Register value = {});
  /// Null if the entry has no such input.
  const Port *findInput(llvm::StringRef role) const;

  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  std::optional<Machine> machine;
  llvm::Function *function = nullptr;
  /// The inputs are those that are no resources.
  std::vector<Port> inputs, outputs;
  bool testsEarly = false;
  /// Its `node` is null unless the function is run on patches.
  Port patch = {};

private:
  llvm::Error setConstants(const Options &options);
  void runInitializers();
  void readPorts(llvm::MDNode &entry, const Options &options,
                 llvm::StringRef keyPrefix);
  uint64_t findResource(const Port &port, unsigned slot, unsigned addressSpace,
                        const Options &options, llvm::StringRef keyPrefix);
  void bind(const Port &port, llvm::Type *type, const Options &options,
            llvm::StringRef keyPrefix);

  Register result;
};

llvm::Error dispatch(const Setup &setup);
llvm::Error drawVertices(const Setup &setup);
llvm::Error drawMeshes(const Setup &setup);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_ENTRY_H
