// The files that hold AIR, and the entry points in them.
#ifndef AIRDIALECT_LIBRARY_H
#define AIRDIALECT_LIBRARY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::air {

/// A bundle holds metallibs: it is a Mach-O file, an archive or a folder.
enum class InputKind { Metallib, Bitcode, LLVMText, MLIR, SPIRV, Bundle };

/// Tells the kind of an input by its content.
llvm::Expected<InputKind> identifyInput(llvm::StringRef bytes);

/// Refuses LLVM text or MLIR whose brackets nest past the limit.
llvm::Error checkNesting(llvm::StringRef text, InputKind kind);

class Library;

struct Entry {
  /// A visible function or a Core Image kernel, which has no stage of its own.
  bool isFunction() const { return stage == "visible" || stage == "ci"; }
  /// PLACE:NAME in a bundle, where several libraries may have the name.
  std::string getFullName() const {
    return place.empty() ? name : (place + ":" + name).str();
  }

  std::string name;
  /// "kernel", "vertex", "fragment", "visible", "ci", "export", "mesh", ...
  llvm::StringRef stage;
  /// The module that defines the entry, with its padding. Empty if the
  /// library's offsets point outside the file.
  llvm::StringRef module;
  /// SHA-256 of `module`, or empty.
  llvm::StringRef hash;
  /// In a bundle: where its metallib was found, and that metallib.
  llvm::StringRef place;
  const Library *owner = nullptr;
};

/// A file that Apple's compiler has stored in a metallib.
struct SourceFile {
  /// In a bundle, that of the metallib.
  llvm::StringRef place;
  /// The path is the original one, and may lead anywhere.
  std::string archive, path, content;
};

struct Bundle;

struct Definition {
  const Library *library = nullptr;
  const Entry *entry = nullptr;
};

/// With a number from 0 after it, this names a library's intersection functions
/// in turn.
constexpr llvm::StringLiteral intersectionPrefix = "air.intersection.";

/// Looks for a symbol in one library. The entry is null if it is not there.
using DefinitionFinder =
    std::function<llvm::Expected<Definition>(llvm::StringRef name)>;

/// What the functions of a library must agree on for a varying.
struct SharedVarying {
  unsigned location = 0;
  /// How fragment functions read it, by reflection's name: empty if none does,
  /// and "mixed" if they differ.
  std::string interpolation;
};
/// By link key.
using VaryingLocations = std::map<std::string, SharedVarying, std::less<>>;

/// A metallib (fat or not), a bundle of them, an AIR bitcode module or LLVM
/// text. It points into the buffer, which must outlive it. Const methods are
/// thread-safe.
class Library {
public:
  static llvm::Expected<Library> open(llvm::MemoryBufferRef buffer);
  static llvm::Expected<Library> openFolder(llvm::StringRef path);

  /// Some of a metallib's entries, which point into their modules.
  static Library of(std::vector<Entry> entries);

  llvm::ArrayRef<Entry> getEntries() const { return entries; }
  /// The library that the entry links with, and shares its varyings with.
  const Library &getOwner(const Entry &entry) const {
    return entry.owner ? *entry.owner : *this;
  }
  /// What in a bundle could not be read, and why.
  llvm::ArrayRef<std::string> getWarnings() const { return warnings; }
  /// Whether each entry has a module that can be had without LLVM's reader.
  bool isMetallib() const { return !metallib.empty() || !parts.empty(); }

  llvm::Expected<std::vector<SourceFile>> readSources() const;

  /// What other modules can link to: the visible and exported functions, and
  /// of a single module also its other external symbols. Of a bundle, those on
  /// which its libraries agree.
  llvm::ArrayRef<Entry> getDefinitions() const { return definitions; }
  const Entry *findDefinition(llvm::StringRef name) const;
  /// The library must outlive it.
  DefinitionFinder getFinder() const;

  /// By its name or its full name. An empty name selects the only entry.
  llvm::Expected<const Entry *> findEntry(llvm::StringRef name) const;

  /// The entry's bitcode as it is stored, its hash checked. Text is assembled.
  llvm::Expected<std::string> getBitcode(const Entry &entry) const;

  /// Parses and verifies the module that defines the entry. Where entries share
  /// a module, this is the part that the entry needs.
  llvm::Expected<std::unique_ptr<llvm::Module>>
  loadModule(const Entry &entry, llvm::LLVMContext &context) const;

  /// What `loadModule` gives, as bitcode that LLVM itself has written.
  llvm::Expected<std::string> rewriteModule(const Entry &entry) const;

  /// The same as text.
  llvm::Expected<std::string> printModule(const Entry &entry) const;

  /// One numbering of the varyings of all vertex and fragment functions, so
  /// that any two of them link. It is made when it is first needed.
  const VaryingLocations &getVaryingLocations() const;
  /// The part of it that a module, taken out of this library, needs.
  VaryingLocations getVaryingLocationsOf(llvm::StringRef bitcode) const;
  /// For such a module. Call it before the library is shared.
  void setVaryingLocations(VaryingLocations locations);

  /// If set, this is called with the size of what LLVM is about to read, and
  /// with 0 when it has. See `containFailures`.
  static inline void (*onRead)(size_t bytes) = nullptr;

private:
  struct SharedModule;
  struct Numbering;
  struct Part;

  static llvm::Expected<Library> ofBundle(llvm::Expected<Bundle> bundle);
  llvm::Expected<std::unique_ptr<llvm::Module>>
  loadWhole(const Entry &entry, llvm::LLVMContext &context) const;
  llvm::Expected<std::string> extract(const Entry &entry) const;

  std::shared_ptr<SharedModule> shared;
  std::shared_ptr<Numbering> numbering;
  std::vector<std::shared_ptr<Part>> parts;
  std::vector<std::string> warnings;
  llvm::StringRef metallib;
  std::string fileName;
  bool isText = false;
  std::vector<Entry> entries, definitions;
};

} // namespace mlir::air

#endif // AIRDIALECT_LIBRARY_H
