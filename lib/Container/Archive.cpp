#include "Container/Archive.h"
#include "AirDialect/Error.h"

#include "llvm/ADT/ScopeExit.h"

#include <archive.h>
#include <archive_entry.h>
#include <clocale>

using namespace llvm;

// Encrypted members are refused. In the place of libarchive's tables of
// ciphers, these keep a library of them out, which reads the environment as it
// loads.
extern const std::array<void *, 16> noCiphers asm("__archive_cryptor");
extern const std::array<void *, 16> noDigests asm("__archive_hmac");
const std::array<void *, 16> noCiphers{}, noDigests{};

namespace mlir::air {

static bool isCompressed(StringRef head) {
  return head.starts_with("\x1F\x8B") ||
         (head.starts_with("BZh") && head.substr(4).starts_with("1AY&SY"));
}

bool isArchive(StringRef head) {
  return head.starts_with("PK\3\4") || head.starts_with("PK\5\6") ||
         head.starts_with("!<arch>\n") || isCompressed(head) ||
         head.substr(257).starts_with(StringRef("ustar\0", 6)) ||
         head.substr(257).starts_with(StringRef("ustar  \0", 8));
}

Error Unpacker::charge(uint64_t bytes) {
  unpacked = SaturatingAdd(unpacked, bytes);
  if (isExhausted())
    return makeError("it unpacks to more than the limit of {0} bytes", limit);
  return Error::success();
}

static Error describeFault(archive *reader) {
  const char *text = archive_error_string(reader);
  return makeError("the archive cannot be read: {0}",
                   text ? text : "it is damaged");
}

/// libarchive gives names in the thread's locale, and drops those that "C"
/// cannot spell.
[[nodiscard]] static auto useUnicodeNames() {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return scope_exit([before = uselocale(unicode)] { uselocale(before); });
}

Error Unpacker::unpack(StringRef bytes,
                       function_ref<bool(StringRef, StringRef)> isWanted,
                       function_ref<Error(StringRef, Content)> visit) {
  auto names = useUnicodeNames();
  std::unique_ptr<archive, int (*)(archive *)> owner(archive_read_new(),
                                                     archive_read_free);
  archive *reader = owner.get();
  // Only the directory at a zip file's end tells a link from a file.
  archive_read_support_format_zip_seekable(reader);
  archive_read_support_format_tar(reader);
  archive_read_support_format_ar(reader);
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  // What is compressed need not be an archive.
  if (isCompressed(bytes))
    archive_read_support_format_raw(reader);
  if (archive_read_open_memory(reader, bytes.data(), bytes.size()))
    return describeFault(reader);

  std::string content;
  // Gives whether more may follow.
  auto read = [&](size_t count) -> Expected<bool> {
    size_t before = content.size();
    content.resize(before + count);
    la_ssize_t got = archive_read_data(reader, &content[before], count);
    if (got < 0)
      return describeFault(reader);
    content.resize(before + got);
    if (Error error = charge(got))
      return error;
    return got > 0;
  };
  archive_entry *member;
  for (int status;
       (status = archive_read_next_header(reader, &member)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN)
      return describeFault(reader);
    const char *path = archive_entry_pathname(member);
    // An ar file has nothing else, and need not say so.
    bool isAr = (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) ==
                ARCHIVE_FORMAT_AR;
    bool isFile = path &&
                  (isAr || archive_entry_filetype(member) == AE_IFREG) &&
                  !archive_entry_hardlink(member);
    uint64_t size = archive_entry_size(member);
    // A tar file is unpacked even where it is skipped.
    bool isZip = archive_format(reader) == ARCHIVE_FORMAT_ZIP;
    // Gives whether it is wanted.
    auto readMember = [&]() -> Expected<bool> {
      if (archive_entry_is_encrypted(member))
        return makeError("it is encrypted with a password");
      content.clear();
      bool hasMore = false;
      AIR_TRY(read(headBytes).moveInto(hasMore));
      if (!isWanted(path, content))
        return false;
      if (size > limit - unpacked + headBytes)
        AIR_TRY(charge(size));
      constexpr size_t step = 1 << 16;
      if (size > step)
        content.reserve(size + step);
      while (hasMore)
        AIR_TRY(read(step).moveInto(hasMore));
      if (size <= step)
        content.shrink_to_fit();
      return true;
    };
    Expected<bool> isRead = isFile ? readMember() : false;
    if (!isRead && isExhausted())
      return isRead.takeError();
    if (!isRead) {
      AIR_TRY(visit(path, isRead.takeError()));
      // Only a zip file has a directory that says where the next one starts.
      if (!isZip)
        break;
      AIR_TRY(charge(headBytes));
    } else {
      AIR_TRY(*isRead ? visit(path, std::exchange(content, {}))
                      : charge(headBytes + (isZip ? 0 : size)));
    }
  }
  return Error::success();
}

} // namespace mlir::air
