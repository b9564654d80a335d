/* The C interface of air-opt; see docs/embedding.md.
 *
 * Every function may be called from many threads at once, except that an object
 * must not be in use when it is destroyed. None reads a file or the
 * environment, prints, forks, or installs a signal handler. */
#ifndef AIR_C_AIROPT_H
#define AIR_C_AIROPT_H

#include "air-c/AirReflection.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct AirLibrary AirLibrary;
typedef struct AirResult AirResult;
typedef struct AirCancelFlag AirCancelFlag;

typedef enum AirStatus {
  AIR_OK = 0,
  /* Bad input, a bad option, or a refusal; the diagnostics say which. */
  AIR_FAILED = 1,
  AIR_TIMED_OUT = 2,
  AIR_CANCELLED = 3
} AirStatus;

/* Set `size` to the struct's, so that it can grow. Zero is each default. */
typedef struct AirOpenInfo {
  size_t size;
  /* A metallib, AIR bitcode, LLVM text, MLIR or SPIR-V. It is not copied, and
   * must stay as it is until the library is closed. */
  const void *bytes;
  size_t byteCount;
  /* The path of the air-opt program. If given, that does all parsing of bitcode
   * and all compiling, in processes of its own. */
  const char *helper;
} AirOpenInfo;

typedef struct AirCompileInfo {
  size_t size;
  /* May be null where there is only one. */
  const char *entry;
  /* Options and passes as on air-opt's command line: "--buffers=words",
   * "--guard-bounds", "--emit=msl". The default is SPIR-V for Vulkan 1.2. */
  const char *const *options;
  size_t optionCount;
  /* Where the function of "--link-vertex=NAME" is, if in another library. */
  AirLibrary *vertexLibrary;
  /* The deadline, counted from the call. */
  uint32_t timeoutMilliseconds;
  const AirCancelFlag *cancel;
  /* Searched in order for the functions that the entry's library lacks. */
  AirLibrary *const *linkLibraries;
  size_t linkLibraryCount;
} AirCompileInfo;

/* As "0.1.0". */
const char *airGetVersion(void);

/* On failure, `*library` is null and `*error` has the diagnostics; otherwise
 * `*error` is null. `error` itself may be null. */
AirStatus airLibraryOpen(const AirOpenInfo *info, AirLibrary **library,
                         AirResult **error);
/* Waits for any compilation that timed out or was cancelled to wind down. */
void airLibraryClose(AirLibrary *library);

/* MLIR and SPIR-V list no entries. Past the last one, the strings are null. */
size_t airLibraryGetEntryCount(const AirLibrary *library);
const char *airLibraryGetEntryName(const AirLibrary *library, size_t index);
/* "kernel", "vertex", "fragment", "visible", "ci" (Core Image), or a stage
 * that is refused. */
const char *airLibraryGetEntryStage(const AirLibrary *library, size_t index);
/* Where in a program or an archive the entry was found, or "". "PLACE:NAME"
 * chooses among entries of one name. */
const char *airLibraryGetEntryPlace(const AirLibrary *library, size_t index);

/* Sets `*result` whatever the status; to null only if memory ran out. */
AirStatus airCompile(AirLibrary *library, const AirCompileInfo *info,
                     AirResult **result);

/* For a host's cache: 64 hexadecimal digits and a NUL, which are the same on
 * every machine for the same version, inputs, entry and options. It compiles
 * nothing. On failure the key is empty. */
#define AIR_CACHE_KEY_SIZE 65
AirStatus airGetCacheKey(AirLibrary *library, const AirCompileInfo *info,
                         char key[AIR_CACHE_KEY_SIZE]);
/* Makes a result again of the code and the reflection that a cache has kept.
 * Both are copied. Sets `*result` as airCompile does. */
AirStatus airResultRestore(const void *code, size_t byteCount,
                           const char *reflection, AirResult **result);

/* These last as long as the result, which does not depend on its library. Of a
 * null result they are empty. */

/* SPIR-V, aligned for uint32_t, or text with a NUL after its `*byteCount`. */
const void *airResultGetCode(const AirResult *result, size_t *byteCount);
/* JSON; see docs/host-interface.md. */
const char *airResultGetReflection(const AirResult *result);
/* The same as structs; null where there is no reflection. */
const AirReflection *airResultGetTypedReflection(const AirResult *result);
/* Errors, warnings and remarks, one to a line. */
const char *airResultGetDiagnostics(const AirResult *result);
void airResultDestroy(AirResult *result);

/* Once set, a flag cancels every compilation that was given it. */
AirCancelFlag *airCancelFlagCreate(void);
void airCancelFlagSet(AirCancelFlag *flag);
void airCancelFlagDestroy(AirCancelFlag *flag);

#ifdef __cplusplus
}
#endif

#endif /* AIR_C_AIROPT_H */
