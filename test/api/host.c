/* A host of the C API: host SCENARIO FILE [HELPER]. It prints only on failure.
 */
#define _GNU_SOURCE
#include <air-c/AirOpt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition)                                                      \
  if (!(condition))                                                            \
  fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)

#ifdef FORBID_OUTSIDE_WORLD
/* These take the place of the C library's, for the shared library too. */
#define FORBID(name)                                                           \
  void forbidden_##name(void) __asm__(#name);                                  \
  void forbidden_##name(void) { EXPECT(!#name); }                              \
  void forbidden_##name(void)
FORBID(getenv);
FORBID(secure_getenv);
FORBID(open);
FORBID(open64);
FORBID(openat);
FORBID(fopen64);
FORBID(stat);
FORBID(access);
FORBID(write);
FORBID(fork);
FORBID(sigaction);
FORBID(setrlimit);
#endif

static AirOpenInfo input = {.size = sizeof input};
static AirLibrary *library;

static AirStatus compile(AirCompileInfo info, const char *option,
                         AirResult **result) {
  info.size = sizeof info;
  info.options = &option;
  info.optionCount = option != NULL;
  return airCompile(library, &info, result);
}

static void expect(AirCompileInfo info, const char *option, AirStatus status,
                   const char *words) {
  AirResult *result;
  EXPECT(compile(info, option, &result) == status);
  EXPECT(strstr(status ? airResultGetDiagnostics(result)
                       : airResultGetCode(result, NULL),
                words));
  airResultDestroy(result);
}

/* FILE is examples/saxpy.ll. */
static void basics(void) {
  EXPECT(airLibraryGetEntryCount(library) == 1);
  EXPECT(!strcmp(airLibraryGetEntryName(library, 0), "saxpy"));
  EXPECT(!strcmp(airLibraryGetEntryStage(library, 0), "kernel"));
  EXPECT(!airLibraryGetEntryName(library, 1));

  AirResult *result;
  size_t size;
  EXPECT(airCompile(library, NULL, &result) == AIR_OK);
  EXPECT(*(const uint32_t *)airResultGetCode(result, &size) == 0x07230203 &&
         size % 4 == 0);
  EXPECT(strstr(airResultGetReflection(result), "\"saxpy\""));
  EXPECT(!*airResultGetDiagnostics(result));
  airResultDestroy(result);

  const char *web[] = {"--emit=wgsl", "--group-size=64"};
  AirCompileInfo forWeb = {sizeof forWeb, .options = web, .optionCount = 2};
  EXPECT(airCompile(library, &forWeb, &result) == AIR_OK);
  EXPECT(strstr(airResultGetCode(result, NULL), "fn saxpy("));
  airResultDestroy(result);

  AirCompileInfo plain = {0};
  expect(plain, "--emit=msl", AIR_OK, "kernel void saxpy(");
  expect(plain, "--emit=mlir", AIR_OK, "air.entry");
  expect(plain, "--buffers=wrong", AIR_FAILED, "views, words, addresses");
  expect(plain, "--no-such-pass", AIR_FAILED, "no-such-pass");
  expect((AirCompileInfo){.entry = "missing"}, NULL, AIR_FAILED,
         "no entry named 'missing'");

  AirLibrary *none;
  AirOpenInfo cut = {sizeof cut, "MTLB", 4, input.helper};
  EXPECT(airLibraryOpen(&cut, &none, &result) == AIR_FAILED && !none);
  EXPECT(strstr(airResultGetDiagnostics(result), "truncated"));
  airResultDestroy(result);
  EXPECT(airLibraryOpen(NULL, &none, NULL) == AIR_FAILED);
}

enum { Threads = 6, Entries = 12 };
static AirResult *results[Threads][Entries];

static void *compileAll(void *row) {
  for (size_t n = 0; n < Entries; ++n) {
    const char *entry = airLibraryGetEntryName(
        library, n * airLibraryGetEntryCount(library) / Entries);
    EXPECT(compile((AirCompileInfo){.entry = entry}, NULL,
                   (AirResult **)row + n) == AIR_OK);
  }
  return NULL;
}

/* Threads with little stack compile the same entries, and get the same bytes.
 */
static void threads(void) {
  pthread_t running[Threads];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  for (int t = 0; t < Threads; ++t)
    EXPECT(!pthread_create(&running[t], &small, compileAll, results[t]));
  for (int t = 0; t < Threads; ++t)
    pthread_join(running[t], NULL);
  for (int t = Threads; t-- > 0;)
    for (int n = 0; n < Entries; ++n) {
      size_t firstSize, size;
      const void *first = airResultGetCode(results[0][n], &firstSize);
      const void *code = airResultGetCode(results[t][n], &size);
      EXPECT(size && size == firstSize && !memcmp(first, code, size));
      airResultDestroy(results[t][n]);
    }
  memset(results, 0, sizeof results);
}

static void *cancelSoon(void *flag) {
  usleep(5000);
  airCancelFlagSet(flag);
  return NULL;
}

/* FILE has the entries "slow" and "quick". */
static void limits(void) {
  expect((AirCompileInfo){.entry = "slow", .timeoutMilliseconds = 1}, NULL,
         AIR_TIMED_OUT, "deadline");
  AirCancelFlag *flag = airCancelFlagCreate();
  pthread_t other;
  pthread_create(&other, NULL, cancelSoon, flag);
  expect((AirCompileInfo){.entry = "slow", .cancel = flag}, NULL, AIR_CANCELLED,
         "cancelled");
  pthread_join(other, NULL);
  expect((AirCompileInfo){.entry = "quick", .cancel = flag}, NULL,
         AIR_CANCELLED, "cancelled");
  airCancelFlagDestroy(flag);
  expect((AirCompileInfo){.entry = "quick", .timeoutMilliseconds = 600000},
         "--emit=msl", AIR_OK, "quick");
}

/* FILE's entry "bad" crashes LLVM's reader, and "good" is sound. */
static void crash(void) {
  expect((AirCompileInfo){.entry = "bad"}, NULL, AIR_FAILED, "corrupt input");
  expect((AirCompileInfo){.entry = "good"}, "--emit=msl", AIR_OK,
         "kernel void");
}

/* FILE's kernel calls `twice`, which calls `next`, which FILE has too. */
static void linking(void) {
  const char text[] =
      "target triple = \"air64-apple-macosx14.0.0\"\n"
      "declare i32 @next(i32)\n"
      "define i32 @twice(i32 %x) { %y = call i32 @next(i32 %x) ret i32 %y }";
  AirOpenInfo info = {sizeof info, text, sizeof text - 1, input.helper};
  AirLibrary *others[2] = {0};
  EXPECT(airLibraryOpen(&info, others, NULL) == AIR_OK);
  AirCompileInfo job = {.entry = "test", .linkLibraries = others};
  expect(job, NULL, AIR_FAILED, "no library defines 'twice");
  job.linkLibraryCount = 1;
  expect(job, "--emit=mlir", AIR_OK, "arith.addi");
  job.linkLibraryCount = 2;
  expect(job, NULL, AIR_FAILED, "a library to link");
  airLibraryClose(others[0]);
}

int main(int argc, char **argv) {
  FILE *file = fopen(argv[2], "rb");
  EXPECT(file && !fseek(file, 0, SEEK_END));
  char *bytes = malloc(input.byteCount = ftell(file));
  rewind(file);
  EXPECT(fread(bytes, 1, input.byteCount, file) == input.byteCount);
  fclose(file);
  input.bytes = bytes;
  input.helper = argv[3];
  EXPECT(airLibraryOpen(&input, &library, NULL) == AIR_OK);

#define SCENARIO(name)                                                         \
  if (!strcmp(argv[1], #name))                                                 \
  name()
  SCENARIO(basics);
  else SCENARIO(threads);
  else SCENARIO(limits);
  else SCENARIO(crash);
  else SCENARIO(linking);
  else EXPECT(!"a scenario");

  airLibraryClose(library);
  library = NULL;
  free(bytes);
}
