/* Compiles examples/saxpy.ll and dispatches it, all in this process.
 *
 *   cc saxpy.c $(pkg-config --cflags --libs air-opt vulkan) -o saxpy
 *   ./saxpy ../saxpy.ll */
#include <air-c/AirOpt.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define REQUIRE(condition)                                                     \
  if (!(condition))                                                            \
  fprintf(stderr, "failed: %s\n", #condition), exit(1)
#define VK(call) REQUIRE((call) >= VK_SUCCESS)

enum { Threads = 64, Bindings = 3 };

/* The kernel's three buffers. No device asks for more than 256-byte alignment.
 */
typedef struct {
  float x[Threads], y[Threads], a[Threads];
} Data;

static AirResult *compile(const char *path) {
  static char bytes[1 << 16];
  FILE *file = fopen(path, "rb");
  REQUIRE(file);
  AirOpenInfo input = {.size = sizeof input,
                       .bytes = bytes,
                       .byteCount = fread(bytes, 1, sizeof bytes, file)};
  fclose(file);

  /* These options spare this host specialization constants and device
   * features. A general one reads what it must do from the reflection. */
  const char *options[] = {"--group-size=64",
                           "--disable-feature=int8,int16,int64,float16"};
  AirCompileInfo job = {.size = sizeof job,
                        .entry = "saxpy",
                        .options = options,
                        .optionCount = 2,
                        .timeoutMilliseconds = 10000};
  AirLibrary *library;
  AirResult *result;
  if (airLibraryOpen(&input, &library, &result) != AIR_OK ||
      airCompile(library, &job, &result) != AIR_OK) {
    fputs(airResultGetDiagnostics(result), stderr);
    exit(1);
  }
  airLibraryClose(library);
  return result;
}

static VkDevice openDevice(VkPhysicalDevice *physical) {
  VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_2};
  VkInstance instance;
  VK(vkCreateInstance(
      &(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application},
      NULL, &instance));
  uint32_t count = 1;
  VK(vkEnumeratePhysicalDevices(instance, &count, physical));
  REQUIRE(count == 1);
  VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueCount = 1,
                                   .pQueuePriorities = &(float){1}};
  VkDevice device;
  VK(vkCreateDevice(*physical,
                    &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                          .queueCreateInfoCount = 1,
                                          .pQueueCreateInfos = &queue},
                    NULL, &device));
  return device;
}

static Data *makeBuffer(VkPhysicalDevice physical, VkDevice device,
                        VkBuffer *buffer) {
  VK(vkCreateBuffer(
      device,
      &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = sizeof(Data),
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT},
      NULL, buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, *buffer, &needs);
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(physical, &kinds);
  VkMemoryAllocateInfo request = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .allocationSize = needs.size};
  while (!(needs.memoryTypeBits >> request.memoryTypeIndex & 1) ||
         !(kinds.memoryTypes[request.memoryTypeIndex].propertyFlags &
           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
    ++request.memoryTypeIndex;
  VkDeviceMemory memory;
  void *data;
  VK(vkAllocateMemory(device, &request, NULL, &memory));
  VK(vkBindBufferMemory(device, *buffer, memory, 0));
  VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data));
  return data;
}

/* Metal's buffer n is binding n of set 0. */
static VkDescriptorSet makeSet(VkDevice device, VkBuffer buffer,
                               VkDescriptorSetLayout *layout) {
  VkDescriptorSetLayoutBinding bindings[Bindings];
  VkDescriptorBufferInfo ranges[Bindings];
  for (uint32_t n = 0; n < Bindings; ++n) {
    bindings[n] = (VkDescriptorSetLayoutBinding){
        n, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    ranges[n] = (VkDescriptorBufferInfo){buffer, n * sizeof(float[Threads]),
                                         sizeof(float[Threads])};
  }
  VK(vkCreateDescriptorSetLayout(
      device,
      &(VkDescriptorSetLayoutCreateInfo){
          VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
          .bindingCount = Bindings, .pBindings = bindings},
      NULL, layout));
  VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, Bindings};
  VkDescriptorSetAllocateInfo request = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1,
      .pSetLayouts = layout};
  VK(vkCreateDescriptorPool(device,
                            &(VkDescriptorPoolCreateInfo){
                                VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                .maxSets = 1, .poolSizeCount = 1,
                                .pPoolSizes = &size},
                            NULL, &request.descriptorPool));
  VkWriteDescriptorSet write = {
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .descriptorCount = Bindings,
      .descriptorType = size.type, .pBufferInfo = ranges};
  VK(vkAllocateDescriptorSets(device, &request, &write.dstSet));
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
  return write.dstSet;
}

static void dispatch(VkDevice device, VkBuffer buffer,
                     const AirResult *shader) {
  VkDescriptorSetLayout setLayout;
  VkDescriptorSet set = makeSet(device, buffer, &setLayout);
  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  code.pCode = airResultGetCode(shader, &code.codeSize);
  VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
  VK(vkCreateShaderModule(device, &code, NULL, &info.stage.module));
  VK(vkCreatePipelineLayout(device,
                            &(VkPipelineLayoutCreateInfo){
                                VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                .setLayoutCount = 1, .pSetLayouts = &setLayout},
                            NULL, &info.layout));
  VkPipeline pipeline;
  VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL,
                              &pipeline));

  VkCommandBufferAllocateInfo request = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
  VK(vkCreateCommandPool(
      device,
      &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
      NULL, &request.commandPool));
  VkCommandBuffer commands;
  VK(vkAllocateCommandBuffers(device, &request, &commands));
  VK(vkBeginCommandBuffer(commands,
                          &(VkCommandBufferBeginInfo){
                              VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, info.layout,
                          0, 1, &set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
  VkMemoryBarrier toHost = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                            VK_ACCESS_SHADER_WRITE_BIT,
                            VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0, NULL, 0,
                       NULL);
  VK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  VK(vkQueueSubmit(queue, 1,
                   &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .commandBufferCount = 1,
                                   .pCommandBuffers = &commands},
                   VK_NULL_HANDLE));
  VK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  VkPhysicalDevice physical;
  VkDevice device = openDevice(&physical);
  VkBuffer buffer;
  Data *data = makeBuffer(physical, device, &buffer);
  for (int i = 0; i < Threads; ++i) {
    data->x[i] = i;
    data->y[i] = 100;
  }
  data->a[0] = 2;

  AirResult *shader = compile(argv[1]);
  dispatch(device, buffer, shader);
  airResultDestroy(shader);
  printf("y = %g %g %g ... %g\n", data->y[0], data->y[1], data->y[2],
         data->y[Threads - 1]);
}
