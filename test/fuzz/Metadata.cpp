// AIR's metadata. Damaged bitcode would rarely get past LLVM, so the input is a
// list of edits to the metadata of a sound module, from $AIR_FUZZ_MODULES.
#include "AirDialect/Import.h"
#include "AirDialect/Library.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>
#include <fuzzer/FuzzedDataProvider.h>

using namespace llvm;
using namespace mlir::air;

static std::vector<Library> loadLibraries() {
  std::set<std::string> paths;
  for (const auto &file :
       std::filesystem::directory_iterator(std::getenv("AIR_FUZZ_MODULES")))
    paths.insert(file.path());
  static std::vector<std::unique_ptr<MemoryBuffer>> files;
  std::vector<Library> libraries;
  for (const std::string &path : paths)
    libraries.push_back(cantFail(Library::open(
        *files.emplace_back(std::move(*MemoryBuffer::getFile(path))))));
  return libraries;
}

static void edit(Module &module, FuzzedDataProvider &input) {
  // Everything that the !air.* lists reach, and each tuple's operands.
  SetVector<Metadata *> pool;
  std::vector<std::pair<MDTuple *, std::vector<Metadata *>>> tuples;
  for (NamedMDNode &list : module.named_metadata())
    if (list.getName().starts_with("air."))
      pool.insert_range(list.operands());
  for (size_t index = 0; index < pool.size(); ++index)
    if (auto *tuple = dyn_cast_or_null<MDTuple>(pool[index]))
      pool.insert_range(
          tuples
              .emplace_back(tuple, std::vector<Metadata *>(tuple->op_begin(),
                                                           tuple->op_end()))
              .second);
  for (GlobalValue &global : module.global_values())
    pool.insert(ConstantAsMetadata::get(&global));
  pool.insert(nullptr);

  LLVMContext &context = module.getContext();
  auto below = [&](size_t count) {
    return input.ConsumeIntegralInRange<size_t>(0, count - 1);
  };
  while (input.remaining_bytes()) {
    std::vector<Metadata *> &operands = tuples[below(tuples.size())].second;
    auto at = operands.begin() + below(operands.size() + 1);
    size_t kind = below(8);
    if (kind % 2 && at != operands.end())
      at = operands.erase(at);
    if (kind / 2 == 0)
      operands.insert(at, pool[below(pool.size())]);
    else if (kind / 2 == 1)
      operands.insert(
          at, MDString::get(context, input.ConsumeRandomLengthString(48)));
    else if (kind / 2 == 2) {
      APInt value(64, input.ConsumeIntegral<int8_t>(), /*isSigned=*/true);
      value <<= below(64);
      operands.insert(at, ConstantAsMetadata::get(ConstantInt::get(
                              context, value.sextOrTrunc(8 << below(5)))));
    }
  }

  // Distinct nodes may form cycles.
  DenseMap<Metadata *, MDTuple *> copies;
  for (auto &[tuple, operands] : tuples)
    copies[tuple] = MDTuple::getDistinct(context, operands);
  for (auto &[tuple, operands] : tuples)
    for (auto [index, operand] : enumerate(operands))
      if (MDTuple *copy = copies.lookup(operand))
        copies[tuple]->replaceOperandWith(index, copy);
  for (NamedMDNode &list : module.named_metadata())
    for (unsigned index = 0; index < list.getNumOperands(); ++index)
      if (MDTuple *copy = copies.lookup(list.getOperand(index)))
        list.setOperand(index, copy);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const std::vector<Library> libraries = loadLibraries();
  FuzzedDataProvider input(data, size);
  const Library &library =
      libraries[input.ConsumeIntegral<uint8_t>() % libraries.size()];
  const Entry &entry = library.getEntries()[input.ConsumeIntegral<uint8_t>() %
                                            library.getEntries().size()];
  LLVMContext context;
  std::unique_ptr<Module> module = cantFail(library.loadModule(entry, context));
  edit(*module, input);

  // A context never frees its attributes, so it is replaced now and then.
  static std::optional<mlir::MLIRContext> mlirContext;
  if (static unsigned runs; runs++ % 1000 == 0)
    mlirContext.emplace(mlir::MLIRContext::Threading::DISABLED);
  mlir::ScopedDiagnosticHandler silence(&*mlirContext,
                                        [](mlir::Diagnostic &) {});
  importEntry(*module, entry.name, {}, &*mlirContext);
  return 0;
}
