#include "AirDialect/CommandLine.h"
#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"
#include "AirDialect/Limits.h"
#include "AirDialect/Text.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/thread.h"

#include <csignal>
#include <filesystem>
#include <malloc.h>
#include <sys/mman.h>
#include <variant>

using namespace llvm;

namespace mlir::air {

Expected<std::unique_ptr<InputFile>> InputFile::open(StringRef path,
                                                     bool withEntries) {
  auto describe = [&](Error error) {
    return makeError("{0}: {1}", path == "-" ? "<stdin>" : path,
                     toString(std::move(error)));
  };
  sys::fs::file_status status;
  if (path != "-" && !sys::fs::status(path, status)) {
    if (status.type() == sys::fs::file_type::character_file &&
        path != "/dev/stdin")
      return describe(makeError("this is a device, not a file"));
    if (sys::fs::is_directory(status)) {
      auto folder = std::make_unique<InputFile>(InputFile{
          MemoryBuffer::getMemBufferCopy("", path), InputKind::Bundle});
      if (Error error =
              withEntries ? folder->listEntries() : Error(Error::success()))
        return error;
      return folder;
    }
    if (status.getSize() > limits::fileBytes)
      return describe(makeError("the file is past the limit of {0} bytes",
                                limits::fileBytes));
  }
  auto buffer = MemoryBuffer::getFileOrSTDIN(path, /*IsText=*/false,
                                             /*RequiresNullTerminator=*/false);
  if (!buffer)
    return describe(errorCodeToError(buffer.getError()));
  auto file = std::make_unique<InputFile>();
  file->buffer = std::move(*buffer);
  if (Error error =
          identifyInput(file->buffer->getBuffer()).moveInto(file->kind))
    return describe(std::move(error));
  if (withEntries)
    if (Error error = file->listEntries())
      return error;
  return file;
}

Error InputFile::listEntries() {
  if (kind == InputKind::MLIR || kind == InputKind::SPIRV)
    return Error::success();
  StringRef path = buffer->getBufferIdentifier();
  bool isFolder = !buffer->getBufferSize();
  if (Error error =
          (isFolder ? Library::openFolder(path) : Library::open(*buffer))
              .moveInto(library))
    return makeError("{0}: {1}", path, toString(std::move(error)));
  for (const std::string &warning : library->getWarnings())
    errs() << path << ": warning: " << escapeText(warning) << '\n';
  return Error::success();
}

Expected<Source> InputFile::select(StringRef entryName) const {
  if (!library)
    return Source{.buffer = *buffer, .entryName = entryName.str()};
  Expected<const Entry *> entry = library->findEntry(entryName);
  if (!entry)
    return makeError("{0}: {1}", buffer->getBufferIdentifier(),
                     toString(entry.takeError()));
  return Source{*buffer, &library->getOwner(**entry), *entry};
}

Error InputFile::addTo(Request &request) const {
  if (!library)
    return makeError("{0}: --link-library needs a metallib or AIR",
                     buffer->getBufferIdentifier());
  request.libraries.push_back(library->getFinder());
  return Error::success();
}

/// Where a write to the path lands, even through a link to a missing file.
static std::string resolve(StringRef name) {
  namespace fs = std::filesystem;
  constexpr unsigned maxLinks = 40;
  std::error_code code;
  fs::path path = fs::absolute(name.str(), code);
  for (unsigned links = 0; links < maxLinks && fs::is_symlink(path, code);
       ++links)
    path = path.parent_path() / fs::read_symlink(path, code);
  fs::path real = fs::weakly_canonical(path, code);
  return code ? path : real;
}

/// A file that does not exist yet has only its place.
using FileIdentity = std::variant<sys::fs::UniqueID, std::string>;

/// Gives nothing for what a write cannot replace.
static std::optional<FileIdentity> identify(StringRef path,
                                            int standardStream) {
  sys::fs::file_status status;
  if (path == "-") {
    (void)sys::fs::status(standardStream, status);
  } else if (!path.empty() && sys::fs::status(path, status)) {
    // "new/../old" is the old file, once the folder has been made.
    if (std::string place = resolve(path); sys::fs::status(place, status))
      return place;
  }
  if (!sys::fs::is_regular_file(status))
    return std::nullopt;
  return status.getUniqueID();
}

/// Whether a search of the folder would read the file.
static bool isFoundIn(StringRef folder, StringRef path) {
  if (!sys::fs::is_directory(folder) ||
      !StringRef(resolve(path)).starts_with(resolve(folder.str() + "/")))
    return false;
  auto file = MemoryBuffer::getFile(resolve(path), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  return file &&
         llvm::is_contained(
             {InputKind::Metallib, InputKind::Bitcode, InputKind::Bundle},
             expectedToOptional(identifyInput((*file)->getBuffer())));
}

Error checkOutputs(ArrayRef<std::string> inputs,
                   ArrayRef<std::string> outputs) {
  std::map<FileIdentity, StringRef> read, written;
  for (StringRef path : inputs)
    if (std::optional<FileIdentity> file = identify(path, STDIN_FILENO))
      read.emplace(*file, path);
  for (StringRef path : outputs) {
    std::optional<FileIdentity> file = identify(path, STDOUT_FILENO);
    if (!file)
      continue;
    if (auto input = read.find(*file); input != read.end())
      return makeError("the output '{0}' would replace the input '{1}'", path,
                       input->second);
    for (StringRef folder : inputs)
      if (path != "-" && isFoundIn(folder, path))
        return makeError("the output '{0}' would replace a file of the input "
                         "'{1}'",
                         path, folder);
    // Writes to standard output follow one another.
    if (auto [other, isNew] = written.emplace(*file, path);
        !isNew && (path != "-" || other->second != "-"))
      return makeError("the outputs '{0}' and '{1}' are the same file",
                       other->second, path);
  }
  return Error::success();
}

/// Returns the mask as it was.
static sigset_t holdInterrupts() {
  sigset_t held, before;
  sigemptyset(&held);
  for (int signal : {SIGINT, SIGTERM, SIGHUP})
    sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

static std::error_code finish(raw_fd_ostream &stream, StringRef content) {
  stream << content;
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return code;
}

/// A pipe or a device cannot be replaced, and is written as it is.
static bool isStream(StringRef path) {
  sys::fs::file_status status;
  return path == "-" || path.starts_with("/dev/std") ||
         (!sys::fs::status(path, status) && !sys::fs::is_regular_file(status));
}

/// `TempFile` would take a '%' in the folder for a placeholder, and keeps every
/// file that it ever made in a list that it searches for each new one.
static std::string nameTemporary(StringRef target) {
  SmallString<128> name, path = sys::path::parent_path(target);
  sys::fs::createUniquePath(".air-" + Twine(getpid()) + "-%%%%%%%%.tmp", name,
                            /*MakeAbsolute=*/false);
  sys::path::append(path, name);
  return std::string(path);
}

Error writeFiles(ArrayRef<std::pair<std::string, StringRef>> files) {
  // An interrupt waits until no temporary file is left.
  sigset_t before = holdInterrupts();
  std::vector<std::pair<std::string, std::string>> pending;
  scope_exit cleanUp([&] {
    for (StringRef temporary : make_first_range(pending))
      (void)sys::fs::remove(temporary);
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  });
  auto failure = [](StringRef path, std::error_code code) {
    return makeError("cannot write '{0}': {1}", path, code.message());
  };

  SmallVector<std::pair<StringRef, StringRef>> streams;
  for (const auto &[path, content] : files) {
    if (isStream(path)) {
      streams.emplace_back(path, content);
      continue;
    }
    std::string target = sys::fs::is_symlink_file(path) ? resolve(path) : path;
    std::string temporary = nameTemporary(target);
    std::error_code code;
    raw_fd_ostream stream(temporary, code, sys::fs::CD_CreateNew);
    if (code)
      return failure(path, code);
    pending.emplace_back(temporary, target);
    if ((code = finish(stream, content)))
      return failure(path, code);
  }
  for (auto [path, content] : streams) {
    std::error_code code;
    raw_fd_ostream stream(path, code);
    if (code || (code = finish(stream, content)))
      return failure(path, code);
  }
  for (; !pending.empty(); pending.pop_back()) {
    const auto &[temporary, target] = pending.back();
    if (std::error_code code = sys::fs::rename(temporary, target))
      return failure(target, code);
  }
  return Error::success();
}

/// A second thread's heap grows a page at a time, each with a system call and
/// a fault. One heap that starts with huge pages saves a tenth of a small run.
static void prepareHeap() {
  constexpr size_t hugePage = 2 << 20, step = 8 * hugePage;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TOP_PAD, step);
  mallopt(M_MMAP_THRESHOLD, step);
  char *block = static_cast<char *>(safe_malloc(2 * hugePage));
  size_t skipped = offsetToAlignedAddr(block, Align(hugePage));
  madvise(block + skipped, step, MADV_HUGEPAGE);
  // The part before the first huge page stays taken.
  static void *volatile kept = realloc(block, skipped + 1);
  (void)kept;
}

int runTool(StringRef name, function_ref<Error()> body) {
  int status = 0;
  prepareHeap();
  // A limit on file sizes is then an error of the write.
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t before = holdInterrupts();
  llvm::thread(std::optional(limits::stackBytes), [&] {
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    containFailures(name);
    handleAllErrors(body(), [&](const ErrorInfoBase &error) {
      status = 1;
      // An empty message was reported in another way.
      if (std::string message = error.message(); !message.empty())
        errs() << (error.isA<CompileError>() ? "" : name.str() + ": error: ")
               << message << "\n";
    });
  }).join();
  return status;
}

} // namespace mlir::air
