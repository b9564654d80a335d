/* A host of typed reflection, the cache key and the Vulkan helper:
 * vulkan SCENARIO FILE ENTRY [OPTION...]. */
#include "../../examples/embed/host.h"
#include <air-c/AirOpt.h>
#include <air-c/AirVulkan.h>

#define AIR(call)                                                              \
  if ((status = (call)))                                                       \
  return printf("%d %s\n", status, airVkGetError()), 0

/* These print JSON, under the names of the fields. */
#define NUMBER(field)                                                          \
  printf("\"" #field "\": %llu, ", (unsigned long long)it->field)
#define TEXT(field) printf("\"" #field "\": \"%s\", ", it->field)
#define LIST(field, count, print)                                              \
  printf("\"" #field "\": [");                                                 \
  for (size_t index = 0; index < it->count; ++index)                           \
    printf(index ? ", {" : "{"), print(it->field[index]), printf("\"\": 0}");  \
  printf("], ")

static void printMember(const AirMember *it) {
  TEXT(name), TEXT(typeName), NUMBER(offset), NUMBER(size), NUMBER(count),
      NUMBER(id), NUMBER(kind);
  LIST(members, memberCount, printMember);
}

static void printResource(const AirResource *it) {
  TEXT(name), TEXT(typeName), TEXT(format), NUMBER(kind), NUMBER(slot),
      NUMBER(used), NUMBER(read), NUMBER(written), NUMBER(access),
      NUMBER(descriptor), NUMBER(set), NUMBER(binding), NUMBER(count),
      NUMBER(size), NUMBER(typeSize), NUMBER(typeAlign), NUMBER(reachableBytes),
      NUMBER(tableIndex), NUMBER(specId), NUMBER(elementSize), NUMBER(shape),
      NUMBER(texel), NUMBER(depth), NUMBER(compares);
  LIST(members, memberCount, printMember);
}

static void printConstant(const AirFunctionConstant *it) {
  TEXT(name), TEXT(typeName), NUMBER(index), NUMBER(required),
      NUMBER(definedSpecId);
}

static void printPort(const AirPort *it) {
  TEXT(name), TEXT(typeName), TEXT(builtin), TEXT(key), TEXT(interpolation),
      NUMBER(kind), NUMBER(location), NUMBER(index), NUMBER(componentType),
      NUMBER(components), NUMBER(used);
}

static void printReflection(const AirReflection *it) {
  TEXT(name), TEXT(entryPoint), NUMBER(stage);
  LIST(resources, resourceCount, printResource);
  LIST(constants, constantCount, printConstant);
  LIST(pushConstants, pushConstantCount, printMember);
  LIST(inputs, inputCount, printPort);
  LIST(outputs, outputCount, printPort);
}

static VkBuffer buffer;

/* Only slot 0, and not from its first byte. */
static void bind(void *user, const AirVkRequest *request, AirVkBinding *out) {
  if (request->resource->slot == 0)
    *out = (AirVkBinding){buffer, 256, 28};
}

/* Prints the buffer, or the status and the error. */
static int dispatch(const AirResult *result) {
  openDevice();
  uint32_t *words = memset(makeBuffer(512, &buffer), 0, 512);
  AirVkDevice vk = {
      sizeof vk, vkGetInstanceProcAddr,           instance, physical, device,
      enabled,   sizeof enabled / sizeof *enabled};
  AirVkShader shader = {sizeof shader,
                        .reflection = airResultGetTypedReflection(result),
                        &(AirVkConstant){0, {100}}, 1};
  shader.code = airResultGetCode(result, &shader.byteCount);
  AirVkProgram *program;
  AirVkArguments *arguments;
  AirVkStatus status;
  AIR(airVkProgramCreate(
      &(AirVkProgramInfo){sizeof(AirVkProgramInfo), &vk, {&shader}}, &program));
  AIR(airVkArgumentsCreate(
      program, &(AirVkArgumentsInfo){sizeof(AirVkArgumentsInfo), bind},
      &arguments));
  AIR(airVkCmdDispatchThreads(
      commands, arguments,
      &(AirVkDispatch){sizeof(AirVkDispatch), {10, 1, 1}, {4, 1, 1}}));
  submit();
  for (int index = 0; index < 10; ++index)
    printf("%u ", words[64 + index]);
  return 0;
}

static int reflect(const AirResult *result) {
  printf("{");
  printReflection(airResultGetTypedReflection(result));
  printf("\"json\": %s}", airResultGetReflection(result));
  return 0;
}

int main(int argc, const char **argv) {
  static char bytes[1 << 20];
  AirOpenInfo input = {sizeof input, bytes,
                       fread(bytes, 1, sizeof bytes, fopen(argv[2], "rb"))};
  AirCompileInfo job = {sizeof job, argv[3], argv + 4, argc - 4};
  AirLibrary *library;
  AirResult *compiled, *result;
  REQUIRE(!airLibraryOpen(&input, &library, NULL), argv[2]);
  if (!strcmp(argv[1], "key")) {
    char key[AIR_CACHE_KEY_SIZE];
    REQUIRE(airGetCacheKey(NULL, &job, key) && !*key, "a key of nothing");
    REQUIRE(!airGetCacheKey(library, &job, key), "no key");
    return printf("%s %s", airGetVersion(), key), 0;
  }
  REQUIRE(!airCompile(library, &job, &compiled),
          airResultGetDiagnostics(compiled));

  if (!strcmp(argv[1], "reflect-fresh"))
    return reflect(compiled);

  /* As if from a cache. */
  size_t size;
  const void *code = airResultGetCode(compiled, &size);
  REQUIRE(airResultRestore(code, size, "{", &result) &&
              !airResultGetTypedReflection(result),
          "bad JSON passed");
  REQUIRE(
      !airResultRestore(code, size, airResultGetReflection(compiled), &result),
      airResultGetDiagnostics(result));
  airResultDestroy(compiled);
  airLibraryClose(library);
  if (!strcmp(argv[1], "dispatch"))
    return dispatch(result);
  return reflect(result);
}
