// A place is a path that goes on into archives and programs:
//
//   Payload/Demo.app/Demo/arm64/__TEXT,__const+0x120
#include "Container/Bundle.h"
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Container/Archive.h"
#include "Container/Metallib.h"

#include "llvm/Object/MachO.h"
#include "llvm/Object/MachOUniversal.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace mlir::air {

static bool isThinProgram(StringRef head) {
  return head.starts_with("\xCF\xFA\xED\xFE") ||
         head.starts_with("\xCE\xFA\xED\xFE");
}

bool Bundle::isBundle(StringRef head) {
  return isThinProgram(head) || isFatProgram(head) || isArchive(head);
}

/// macOS keeps the attributes of a file in one with "._" before its name.
static bool isNamedAsAir(StringRef path) {
  return (path.ends_with(".metallib") || path.ends_with(".air")) &&
         !sys::path::filename(path).starts_with("._");
}

static bool mayHoldAir(StringRef path, StringRef head) {
  return head.starts_with("MTLB") || isFatFile(head) ||
         Bundle::isBundle(head) || isNamedAsAir(path);
}

static std::string extend(StringRef place, const Twine &name) {
  return (place.empty() ? name : place + "/" + name).str();
}

static bool isEncrypted(const object::MachOObjectFile &program) {
  // The command for 64 bits only adds padding.
  return any_of(program.load_commands(), [&](const auto &command) {
    return is_contained(
               {MachO::LC_ENCRYPTION_INFO, MachO::LC_ENCRYPTION_INFO_64},
               command.C.cmd) &&
           program.getEncryptionInfoCommand(command).cryptid;
  });
}

/// Each slice of a program has its own copy, which differs in its header.
static bool haveSameModules(StringRef a, StringRef b) {
  if (a.size() != b.size())
    return false;
  auto first = expectedToOptional(readMetallib(a)),
       second = expectedToOptional(readMetallib(b));
  return first && second &&
         llvm::equal(*first, *second, [](const Entry &x, const Entry &y) {
           return x.name == y.name && x.module == y.module;
         });
}

namespace {
struct File {
  std::string place;
  StringRef bytes;
  std::shared_ptr<const void> storage;
};

class Search {
public:
  Error visitMember(const File &file, unsigned depth);
  Error visitFolder(StringRef path, StringRef place, unsigned depth);

  Bundle found;

private:
  Error visit(const File &file, unsigned depth);
  void warn(StringRef place, Error error) {
    found.warnings.push_back((place + (place.empty() ? "" : ": ")).str() +
                             toString(std::move(error)));
  }
  Error visitArchive(const File &file, unsigned depth);
  Error visitFatProgram(const File &file, unsigned depth);
  Error visitProgram(const File &file);
  void scanSection(const File &section);

  Unpacker unpacker{limits::unpackedBytes};
  bool isTooDeep = false;
};
} // namespace

void Search::scanSection(const File &section) {
  StringRef bytes = section.bytes;
  for (size_t at = 0; (at = bytes.find("MTLB", at)) != StringRef::npos;) {
    StringRef metallib = matchMetallib(bytes.substr(at));
    if (!metallib.empty())
      found.metallibs.push_back(
          {section.place + (at ? formatv("+{0:x}", at).str() : ""), metallib,
           section.storage});
    at += std::max<size_t>(metallib.size(), 1);
  }
}

Error Search::visitProgram(const File &file) {
  auto program =
      object::ObjectFile::createMachOObjectFile({file.bytes, file.place});
  if (!program)
    return makeError("corrupt Mach-O file: {0}", toString(program.takeError()));
  if (isEncrypted(**program))
    return makeError("the program is encrypted, as those from the App Store "
                     "are; only a decrypted copy can be searched");
  for (const object::SectionRef &section : (*program)->sections()) {
    Expected<StringRef> name = section.getName();
    if (!name)
      return name.takeError();
    if (section.isBSS() || section.isVirtual())
      continue;
    Expected<StringRef> bytes = section.getContents();
    if (!bytes)
      return bytes.takeError();
    StringRef segment =
        (*program)->getSectionFinalSegmentName(section.getRawDataRefImpl());
    scanSection(
        {extend(file.place, segment + "," + *name), *bytes, file.storage});
  }
  return Error::success();
}

Error Search::visitFatProgram(const File &file, unsigned depth) {
  auto fat = object::MachOUniversalBinary::create({file.bytes, file.place});
  if (!fat)
    return makeError("corrupt Mach-O file: {0}", toString(fat.takeError()));
  std::multimap<size_t, StringRef> earlier;
  for (const auto &slice : (*fat)->objects()) {
    StringRef bytes = file.bytes.substr(slice.getOffset(), slice.getSize());
    size_t first = found.metallibs.size();
    if (isThinProgram(bytes) || isArchive(bytes))
      if (Error error =
              visitMember({extend(file.place, slice.getArchFlagName()), bytes,
                           file.storage},
                          depth))
        return error;
    auto isCopy = [&](const Bundle::Metallib &metallib) {
      return any_of(make_range(earlier.equal_range(metallib.bytes.size())),
                    [&](const auto &other) {
                      return haveSameModules(other.second, metallib.bytes);
                    });
    };
    found.metallibs.erase(remove_if(drop_begin(found.metallibs, first), isCopy),
                          found.metallibs.end());
    for (const Bundle::Metallib &metallib : drop_begin(found.metallibs, first))
      earlier.emplace(metallib.bytes.size(), metallib.bytes);
  }
  return Error::success();
}

Error Search::visitArchive(const File &file, unsigned depth) {
  if ((isTooDeep = depth >= limits::archiveNesting))
    return makeError("archives nest past the limit of {0} levels",
                     limits::archiveNesting);
  return unpacker.unpack(
      file.bytes, mayHoldAir, [&](StringRef path, Unpacker::Content content) {
        std::string place =
            extend(file.place, sys::path::remove_leading_dotslash(path));
        if (!content) {
          warn(place, content.takeError());
          return Error(Error::success());
        }
        auto storage = std::make_shared<std::string>(std::move(*content));
        return visitMember({place, *storage, storage}, depth + 1);
      });
}

Error Search::visit(const File &file, unsigned depth) {
  if (isThinProgram(file.bytes))
    return visitProgram(file);
  if (isFatProgram(file.bytes))
    return visitFatProgram(file, depth);
  if (isArchive(file.bytes))
    return visitArchive(file, depth);
  // Java's classes start as fat files do.
  if (file.bytes.starts_with("MTLB") || isNamedAsAir(file.place) ||
      expectedToOptional(readMetallib(file.bytes)))
    found.metallibs.push_back({file.place, file.bytes, file.storage});
  return Error::success();
}

/// One file's fault is not the bundle's, unless it is past a limit.
Error Search::visitMember(const File &file, unsigned depth) {
  Error error = visit(file, depth);
  if (!error || isTooDeep || unpacker.isExhausted())
    return error;
  warn(file.place, std::move(error));
  return Error::success();
}

Error Search::visitFolder(StringRef path, StringRef place, unsigned depth) {
  if (depth > limits::folderNesting)
    return makeError("folders nest past the limit of {0} levels",
                     limits::folderNesting);
  std::error_code code;
  std::map<std::string, sys::fs::file_type> children;
  for (sys::fs::directory_iterator child(path, code, /*follow_symlinks=*/false),
       end;
       !code && child != end; child.increment(code))
    children.emplace(child->path(), child->type());
  if (code)
    found.warnings.push_back(extend(place, "") + ": " + code.message());
  for (const auto &[child, type] : children) {
    std::string inside = extend(place, sys::path::filename(child));
    if (type == sys::fs::file_type::directory_file)
      if (Error error = visitFolder(child, inside, depth + 1))
        return error;
    if (type != sys::fs::file_type::regular_file)
      continue;
    // A large file is mapped, so only what is looked at is read.
    auto buffer = MemoryBuffer::getFile(child, /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
    if (!buffer) {
      found.warnings.push_back(inside + ": " + buffer.getError().message());
      continue;
    }
    std::shared_ptr<MemoryBuffer> storage = std::move(*buffer);
    if (mayHoldAir(child, storage->getBuffer()))
      if (Error error = visitMember({inside, storage->getBuffer(), storage}, 0))
        return error;
  }
  return Error::success();
}

Expected<Bundle> Bundle::search(StringRef bytes) {
  Search search;
  if (Error error = search.visitMember({"", bytes}, 0))
    return error;
  return std::move(search.found);
}

Expected<Bundle> Bundle::searchFolder(StringRef path) {
  Search search;
  if (Error error = search.visitFolder(path, "", 0))
    return error;
  return std::move(search.found);
}

} // namespace mlir::air
