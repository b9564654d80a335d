#include "AirDialect/Error.h"
#include "AirDialect/Text.h"
#include "Container/Bundle.h"
#include "Container/Metallib.h"
#include "Container/Splitter.h"
#include "Container/VaryingKeys.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/SourceMgr.h"

#include <mutex>

using namespace llvm;

namespace mlir::air {

constexpr StringLiteral airDataLayout =
    "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-f32:32:32-"
    "f64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64-v64:64:64-v96:128:128-"
    "v128:128:128-v192:256:256-v256:256:256-v512:512:512-v1024:1024:1024-"
    "n8:16:32";

/// Tells `Library::onRead`, now and at the end of the scope.
[[nodiscard]] static auto announceRead(StringRef bytes) {
  if (Library::onRead)
    Library::onRead(bytes.size());
  return scope_exit([] {
    if (Library::onRead)
      Library::onRead(0);
  });
}

static Expected<std::unique_ptr<Module>>
parseText(StringRef bytes, StringRef fileName, LLVMContext &context) {
  std::string text;
  if (Error error = decodeText(bytes).moveInto(text))
    return error;
  if (Error error = checkNesting(text, InputKind::LLVMText))
    return error;
  SourceMgr sources;
  sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(text, fileName),
                             SMLoc());
  auto module = std::make_unique<Module>(fileName, context);
  SMDiagnostic diagnostic;
  auto defaultLayout = [](StringRef, StringRef layout) {
    return std::optional(layout.empty() ? airDataLayout.str() : layout.str());
  };
  if (LLParser(sources.getMemoryBuffer(1)->getBuffer(), sources, diagnostic,
               module.get(), nullptr, context)
          .Run(/*UpgradeDebugInfo=*/false, defaultLayout))
    return makeError("line {0}, column {1}: {2}", diagnostic.getLineNo(),
                     diagnostic.getColumnNo() + 1, diagnostic.getMessage());
  return module;
}

/// Drops the flag that makes LLVM's reader verify the module itself, which
/// prints on bad debug information and aborts on bad code.
static void hideDebugInfoVersion(Module &module) {
  NamedMDNode *flags = module.getModuleFlagsMetadata();
  if (!flags)
    return;
  SmallVector<MDNode *> kept;
  for (MDNode *flag : flags->operands()) {
    auto *key = flag->getNumOperands() == 3
                    ? dyn_cast_or_null<MDString>(flag->getOperand(1))
                    : nullptr;
    if (key && key->getString() != "Debug Info Version")
      kept.push_back(flag);
  }
  flags->clearOperands();
  for (MDNode *flag : kept)
    flags->addOperand(flag);
}

/// Reads function bodies one by one and not with `materializeAll`, which also
/// strips the source lines.
static Expected<std::unique_ptr<Module>> parseBitcode(StringRef bytes,
                                                      StringRef fileName,
                                                      LLVMContext &context,
                                                      bool withBodies) {
  if (Error error = unwrapBitcode(bytes).moveInto(bytes))
    return error;
  auto corrupt = [](Error error) {
    return makeError("corrupt bitcode: {0}", toString(std::move(error)));
  };
  auto module = getLazyBitcodeModule({bytes, fileName}, context);
  if (!module)
    return corrupt(module.takeError());
  hideDebugInfoVersion(**module);
  if (withBodies)
    for (Function &function : **module)
      if (Error error = function.materialize())
        return corrupt(std::move(error));
  return module;
}

static std::string describeInvalid(StringRef report) {
  return ("invalid LLVM IR: " + report.split('\n').first).str();
}

/// Notes each global that holds the address of a block, which cannot be copied.
static void noteBlockAddresses(Module &module, Faults &faults) {
  SetVector<User *> users;
  for (Function &function : module)
    for (BasicBlock &block : function)
      if (BlockAddress *address = BlockAddress::lookup(&block))
        users.insert(address);
  for (size_t next = 0; next < users.size(); ++next) {
    auto *instruction = dyn_cast<Instruction>(users[next]);
    if (auto *global = instruction ? instruction->getFunction()
                                   : dyn_cast<GlobalValue>(users[next]))
      faults[global] = "the address of a block is not supported";
    else
      users.insert_range(users[next]->users());
  }
}

/// Notes and empties each function that is invalid.
static void setInvalidFunctionsAside(Module &module, Faults &faults) {
  for (Function &function : module) {
    std::string report;
    raw_string_ostream stream(report);
    if (function.isDeclaration() || !verifyFunction(function, &stream))
      continue;
    faults[&function] = describeInvalid(report);
    function.deleteBody();
  }
}

/// With `faults`, a bad function fails only the entries that reach it.
static Error checkModule(Module &module, Faults *faults) {
  StringRef triple = module.getTargetTriple().str();
  if (!triple.empty() && !triple.starts_with("air"))
    return makeError("this is LLVM IR for '{0}', not AIR", triple);
  if (faults)
    noteBlockAddresses(module, *faults);
  std::string report;
  raw_string_ostream stream(report);
  bool brokenDebugInfo = false;
  bool isBroken = verifyModule(module, &stream, &brokenDebugInfo);
  if (isBroken && !faults)
    return makeError("{0}", describeInvalid(report));
  if (brokenDebugInfo)
    StripDebugInfo(module);
  if (!isBroken)
    return Error::success();
  setInvalidFunctionsAside(module, *faults);
  return checkModule(module, nullptr);
}

static Error checkStored(const Entry &entry) {
  if (entry.module.empty())
    return makeError("corrupt metallib: the module of '{0}' lies outside the "
                     "file",
                     entry.name);
  if (!entry.hash.empty() &&
      toStringRef(SHA256::hash(arrayRefFromStringRef(entry.module))) !=
          entry.hash)
    return makeError("corrupt metallib: the module of '{0}' does not match its "
                     "HASH tag",
                     entry.name);
  return Error::success();
}

static std::vector<Entry> listEntries(const Module &module, StringRef bytes) {
  std::vector<Entry> entries;
  for (StringRef stage : {"kernel", "vertex", "fragment", "mesh", "object",
                          "intersection", "visible", "ci"}) {
    NamedMDNode *list = module.getNamedMetadata(("air." + stage).str());
    if (!list)
      continue;
    for (MDNode *node : list->operands())
      if (node->getNumOperands())
        if (auto *function =
                mdconst::dyn_extract_or_null<Function>(node->getOperand(0)))
          entries.push_back({function->getName().str(), stage, bytes, ""});
  }
  return entries;
}

static std::vector<Entry> listExports(const Module &module, StringRef bytes,
                                      ArrayRef<Entry> entries) {
  DenseSet<StringRef> listed;
  for (const Entry &entry : entries)
    listed.insert(entry.name);
  std::vector<Entry> exports;
  for (const GlobalObject &global : module.global_objects())
    if (!global.isDeclaration() && !global.hasLocalLinkage() &&
        !global.hasAppendingLinkage() && global.hasName() &&
        !listed.contains(global.getName()))
      exports.push_back({global.getName().str(), "export", bytes, ""});
  return exports;
}

static std::vector<Entry> listLinkable(ArrayRef<Entry> entries) {
  std::vector<Entry> linkable;
  copy_if(entries, std::back_inserter(linkable), [](const Entry &entry) {
    return is_contained({"visible", "export", "intersection"}, entry.stage);
  });
  return linkable;
}

/// LLVM's default handler prints, and exits on an error.
static void silence(LLVMContext &context) {
  context.setDiagnosticHandlerCallBack([](const DiagnosticInfo *, void *) {});
}

static std::string writeBitcode(const Module &module) {
  std::string bitcode;
  raw_string_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  return bitcode;
}

/// The one module of several entries, which is read when the first is needed.
struct Library::SharedModule {
  std::mutex mutex;
  LLVMContext context;
  std::unique_ptr<Module> whole;
  Faults faults;
  std::optional<Splitter> splitter;
  std::string fault;
};

struct Library::Numbering {
  std::once_flag isMade;
  /// Of a single module, these are known once it is open.
  std::optional<std::vector<KeyList>> lists;
  VaryingLocations locations;
};

/// Vertex functions come first, since they have all of a pipeline's varyings.
constexpr StringLiteral linkedStages[] = {"vertex", "mesh", "fragment"};

Expected<Library> Library::open(MemoryBufferRef buffer) {
  StringRef bytes = buffer.getBuffer();
  Expected<InputKind> kind = identifyInput(bytes);
  if (!kind)
    return kind.takeError();
  if (*kind == InputKind::Bundle)
    return ofBundle(Bundle::search(bytes));
  Library library;
  library.fileName = buffer.getBufferIdentifier();
  library.numbering = std::make_shared<Numbering>();
  if (*kind == InputKind::Metallib) {
    if (Error error = readMetallib(bytes).moveInto(library.entries))
      return error;
    library.metallib = bytes;
    library.definitions = listLinkable(library.entries);
    return library;
  }
  if (*kind != InputKind::Bitcode && *kind != InputKind::LLVMText)
    return makeError("not a metallib, AIR bitcode or LLVM text");

  library.isText = *kind == InputKind::LLVMText;
  auto reading = announceRead(bytes);
  LLVMContext context;
  auto module = library.isText ? parseText(bytes, library.fileName, context)
                               : parseBitcode(bytes, library.fileName, context,
                                              /*withBodies=*/false);
  if (!module)
    return module.takeError();
  library.entries = listEntries(**module, bytes);
  library.definitions = listLinkable(library.entries);
  append_range(library.definitions,
               listExports(**module, bytes, library.entries));
  // As a dynamic library does, such a module lists what it exports.
  if (library.entries.empty() &&
      StringRef((*module)->getTargetTriple().str()).starts_with("air"))
    library.entries = library.definitions;
  if (library.entries.empty())
    return makeError("this LLVM module is not AIR: it has no !air.kernel, "
                     "!air.vertex or !air.fragment entry");
  library.numbering->lists.emplace();
  for (StringRef stage : linkedStages)
    append_range(*library.numbering->lists, listVaryingKeys(**module, stage));
  if (library.entries.size() > 1)
    library.shared = std::make_shared<SharedModule>();
  return library;
}

Library Library::of(std::vector<Entry> entries) {
  Library library;
  library.numbering = std::make_shared<Numbering>();
  library.definitions = listLinkable(entries);
  library.entries = std::move(entries);
  return library;
}

const Entry *Library::findDefinition(StringRef name) const {
  if (unsigned place = 0;
      name.consume_front(intersectionPrefix) && !name.getAsInteger(10, place)) {
    for (const Entry &entry : definitions)
      if (entry.stage == "intersection" && place-- == 0)
        return &entry;
    return nullptr;
  }
  auto found = std::ranges::find(definitions, name, &Entry::name);
  return found == definitions.end() ? nullptr : &*found;
}

DefinitionFinder Library::getFinder() const {
  return [this](StringRef name) -> Expected<Definition> {
    return Definition{this, findDefinition(name)};
  };
}

Expected<const Entry *> Library::findEntry(StringRef name) const {
  if (name.empty() && entries.size() == 1)
    return &entries.front();
  if (entries.empty())
    return makeError("the library has no entries");
  if (name.empty())
    return makeError("the library has {0} entries; choose one with --entry "
                     "(--list shows them)",
                     entries.size());
  const Entry *found = nullptr;
  for (const Entry &entry : entries) {
    if (entry.name != name &&
        !(name.ends_with(entry.name) && entry.getFullName() == name))
      continue;
    if (!found)
      found = &entry;
    else if (found->owner != entry.owner)
      return makeError("several libraries have an entry '{0}'; choose one, as "
                       "in '{1}' or '{2}'",
                       name, found->getFullName(), entry.getFullName());
  }
  if (found)
    return found;
  return makeError("no entry named '{0}' (--list shows the entries)", name);
}

static std::vector<KeyList> scanEntries(ArrayRef<Entry> entries) {
  std::vector<KeyList> lists;
  for (StringRef stage : linkedStages) {
    DenseSet<const char *> seen;
    for (const Entry &entry : entries)
      if (entry.stage == stage && seen.insert(entry.module.data()).second)
        append_range(lists, scanVaryingKeys(entry.module, stage));
  }
  return lists;
}

const VaryingLocations &Library::getVaryingLocations() const {
  std::call_once(numbering->isMade, [&] {
    numbering->locations = numberVaryings(
        numbering->lists ? *numbering->lists : scanEntries(entries));
  });
  return numbering->locations;
}

VaryingLocations Library::getVaryingLocationsOf(StringRef bitcode) const {
  VaryingLocations part;
  for (StringRef stage : linkedStages)
    for (const KeyList &list : scanVaryingKeys(bitcode, stage))
      for (const VaryingKey &varying : list)
        if (auto found = getVaryingLocations().find(varying.key);
            found != getVaryingLocations().end())
          part.insert(*found);
  return part;
}

void Library::setVaryingLocations(VaryingLocations locations) {
  numbering = std::make_shared<Numbering>();
  std::call_once(numbering->isMade,
                 [&] { numbering->locations = std::move(locations); });
}

Expected<std::string> Library::getBitcode(const Entry &entry) const {
  if (Error error = checkStored(entry))
    return error;
  return isText ? rewriteModule(entry) : entry.module.str();
}

Expected<std::string> Library::rewriteModule(const Entry &entry) const {
  if (shared)
    return extract(entry);
  LLVMContext context;
  auto module = loadWhole(entry, context);
  if (!module)
    return module.takeError();
  return writeBitcode(**module);
}

Expected<std::string> Library::printModule(const Entry &entry) const {
  LLVMContext context;
  auto module = loadModule(entry, context);
  if (!module)
    return module.takeError();
  // Or LLVM's tools would drop the lines.
  if ((*module)->getNamedMetadata("llvm.dbg.cu") &&
      !(*module)->getModuleFlag("Debug Info Version"))
    (*module)->addModuleFlag(Module::Warning, "Debug Info Version",
                             DEBUG_METADATA_VERSION);
  (*module)->setModuleIdentifier("");
  return to_string(**module);
}

Expected<std::unique_ptr<Module>>
Library::loadWhole(const Entry &entry, LLVMContext &context) const {
  if (Error error = checkStored(entry))
    return error;
  auto reading = announceRead(entry.module);
  silence(context);
  auto module = isText ? parseText(entry.module, fileName, context)
                       : parseBitcode(entry.module, fileName, context,
                                      /*withBodies=*/true);
  if (module)
    if (Error error = checkModule(**module, shared ? &shared->faults : nullptr))
      return error;
  return module;
}

/// Gives bitcode, which is how a module gets into another context.
Expected<std::string> Library::extract(const Entry &entry) const {
  std::scoped_lock lock(shared->mutex);
  if (!shared->whole && shared->fault.empty()) {
    if (Error error = loadWhole(entry, shared->context).moveInto(shared->whole))
      shared->fault = toString(std::move(error));
    else
      shared->splitter.emplace(*shared->whole);
  }
  if (!shared->splitter)
    return makeError("{0}", shared->fault);
  GlobalValue *defined = shared->whole->getNamedValue(entry.name);
  if (!defined)
    return makeError("the entry has no name");
  auto part = shared->splitter->extract(*defined, shared->faults);
  if (!part)
    return part.takeError();
  return writeBitcode(**part);
}

Expected<std::unique_ptr<Module>>
Library::loadModule(const Entry &entry, LLVMContext &context) const {
  if (!shared)
    return loadWhole(entry, context);
  Expected<std::string> bitcode = extract(entry);
  if (!bitcode)
    return bitcode.takeError();
  silence(context);
  auto buffer = MemoryBuffer::getMemBufferCopy(*bitcode);
  auto module = parseBitcode(buffer->getBuffer(), fileName, context,
                             /*withBodies=*/true);
  // The module's reader points into it.
  if (module)
    (*module)->setOwnedMemoryBuffer(std::move(buffer));
  return module;
}

} // namespace mlir::air
