#include "air-c/AirOpt.h"
#include "AirDialect/Error.h"
#include "AirDialect/Version.h"
#include "CAPI/Objects.h"
#include "Run/Vulkan/TypedReflection.h"

using namespace llvm;
using namespace mlir::air;
using namespace capi;

/// The linker sends LLVM's calls of getenv here.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" char *__wrap_getenv(const char *) { return nullptr; }

AirStatus capi::report(AirResult **result,
                       function_ref<Expected<Artifact>()> body) try {
  if (result)
    *result = nullptr;
  Artifact artifact;
  AirStatus status = AIR_OK;
  handleAllErrors(body().moveInto(artifact), [&](const ErrorInfoBase &error) {
    std::error_code code = error.convertToErrorCode();
    status = code == std::errc::timed_out            ? AIR_TIMED_OUT
             : code == std::errc::operation_canceled ? AIR_CANCELLED
                                                     : AIR_FAILED;
    artifact.diagnostics += StringRef(error.message()).rtrim().str() + "\n";
  });
  if (result)
    *result = new AirResult{std::move(artifact)};
  return status;
} catch (const std::exception &) {
  return AIR_FAILED;
}

const char *airGetVersion() { return AIR_VERSION; }

AirStatus airLibraryOpen(const AirOpenInfo *given, AirLibrary **library,
                         AirResult **error) {
  AirStatus status = report(error, [&]() -> Expected<Artifact> {
    AirOpenInfo info = readInfo(given);
    if (library)
      *library = nullptr;
    if (!library || !info.bytes)
      return makeError(
          "airLibraryOpen needs a size, bytes and a place for the library");
    auto translator = Translator::open(
        {static_cast<const char *>(info.bytes), info.byteCount},
        orEmpty(info.helper));
    if (!translator)
      return translator.takeError();
    *library = new AirLibrary{std::move(*translator)};
    return Artifact();
  });
  if (status == AIR_OK && error)
    delete std::exchange(*error, nullptr);
  return status;
}

void airLibraryClose(AirLibrary *library) { delete library; }

size_t airLibraryGetEntryCount(const AirLibrary *library) {
  return library ? library->translator->getEntries().size() : 0;
}

const char *airLibraryGetEntryName(const AirLibrary *library, size_t index) {
  return index < airLibraryGetEntryCount(library)
             ? library->translator->getEntries()[index].name.c_str()
             : nullptr;
}

const char *airLibraryGetEntryStage(const AirLibrary *library, size_t index) {
  // A stage is a whole literal or a whole std::string.
  return index < airLibraryGetEntryCount(library)
             ? library->translator->getEntries()[index].stage.data()
             : nullptr;
}

const char *airLibraryGetEntryPlace(const AirLibrary *library, size_t index) {
  if (index >= airLibraryGetEntryCount(library))
    return nullptr;
  StringRef place = library->translator->getEntries()[index].place;
  return place.empty() ? "" : place.data();
}

Expected<Translation> capi::getTranslation(AirLibrary *library,
                                           const AirCompileInfo *given) {
  AirCompileInfo info = readInfo(given);
  if (!library || (given && !info.size) ||
      (info.optionCount && !info.options) ||
      (info.linkLibraryCount && !info.linkLibraries))
    return makeError("airCompile needs a library, a size and as many options "
                     "and libraries as it is told of");
  Translation translation{orEmpty(info.entry).str()};
  for (const char *option : ArrayRef(info.options, info.optionCount))
    translation.flags.emplace_back(orEmpty(option));
  if (info.vertexLibrary)
    translation.vertexLibrary = info.vertexLibrary->translator.get();
  for (AirLibrary *other : ArrayRef(info.linkLibraries, info.linkLibraryCount))
    translation.linkLibraries.push_back(other ? other->translator.get()
                                              : nullptr);
  if (info.timeoutMilliseconds)
    translation.deadline = std::chrono::steady_clock::now() +
                           std::chrono::milliseconds(info.timeoutMilliseconds);
  if (info.cancel)
    translation.isCancelled = [flag = info.cancel] {
      return flag->isSet.load();
    };
  return translation;
}

AirStatus airCompile(AirLibrary *library, const AirCompileInfo *info,
                     AirResult **result) {
  return report(result, [&]() -> Expected<Artifact> {
    Expected<Translation> translation = getTranslation(library, info);
    if (!translation)
      return translation.takeError();
    return library->translator->compile(*translation);
  });
}

AirStatus airGetCacheKey(AirLibrary *library, const AirCompileInfo *info,
                         char key[AIR_CACHE_KEY_SIZE]) {
  if (!key)
    return AIR_FAILED;
  key[0] = 0;
  return report(nullptr, [&]() -> Expected<Artifact> {
    Translation translation;
    AIR_TRY(getTranslation(library, info).moveInto(translation));
    std::string digest;
    AIR_TRY(library->translator->getCacheKey(translation).moveInto(digest));
    std::copy_n(digest.c_str(), AIR_CACHE_KEY_SIZE, key);
    return Artifact();
  });
}

/// A helper process and a host's cache hand over only the JSON, so their
/// structs are read from that.
static Expected<const AirReflection *> readTyped(StringRef json,
                                                 BumpPtrAllocator &memory) {
  const AirReflection *typed = nullptr;
  AIR_TRY(runOnLargeStack([&]() -> Error {
    vulkan::Reflection reflection;
    AIR_TRY(vulkan::Reflection::parse(json).moveInto(reflection));
    typed = vulkan::toTyped(reflection, memory);
    return Error::success();
  }));
  return typed;
}

AirStatus airResultRestore(const void *code, size_t byteCount,
                           const char *reflection, AirResult **result) {
  return report(result, [&]() -> Expected<Artifact> {
    if (!code || !reflection)
      return makeError("airResultRestore needs code and its reflection");
    BumpPtrAllocator memory;
    AIR_TRY(readTyped(reflection, memory).takeError());
    return Artifact{{static_cast<const char *>(code), byteCount}, reflection};
  });
}

const void *airResultGetCode(const AirResult *result, size_t *byteCount) {
  if (byteCount)
    *byteCount = result ? result->artifact.code.size() : 0;
  return result ? result->artifact.code.c_str() : "";
}

const char *airResultGetReflection(const AirResult *result) {
  return result ? result->artifact.reflection.c_str() : "";
}

const AirReflection *airResultGetTypedReflection(const AirResult *result) try {
  if (!result || result->artifact.reflection.empty())
    return nullptr;
  if (result->artifact.typedReflection)
    return result->artifact.typedReflection.get();
  std::lock_guard guard(result->lock);
  if (!result->typed)
    consumeError(readTyped(result->artifact.reflection, result->memory)
                     .moveInto(result->typed));
  return result->typed;
} catch (const std::exception &) {
  return nullptr;
}

const char *airResultGetDiagnostics(const AirResult *result) {
  return result ? result->artifact.diagnostics.c_str() : "";
}

void airResultDestroy(AirResult *result) { delete result; }

AirCancelFlag *airCancelFlagCreate() {
  return new (std::nothrow) AirCancelFlag;
}

void airCancelFlagSet(AirCancelFlag *flag) { flag->isSet = true; }

void airCancelFlagDestroy(AirCancelFlag *flag) { delete flag; }
