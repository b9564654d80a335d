#include "Run/Vulkan/Adapter.h"
#include "Device/Query.h"

#include <dlfcn.h>

using namespace llvm;

namespace mlir::air::vulkan {

constexpr char validationLayer[] = "VK_LAYER_KHRONOS_validation";

template <typename T, typename Query, typename... Args>
static std::vector<T> list(Query query, Args... args) {
  uint32_t count = 0;
  query(args..., &count, nullptr);
  std::vector<T> items(count);
  query(args..., &count, items.data());
  return items;
}

/// Warnings of what both Metal and Vulkan allow: to write the layer of a target
/// that has one, and an output that has no target. And one of an older loader's
/// own doing.
static bool isAdvice(StringRef message) {
  return message == "Undefined-Value-Layer-Written" ||
         message == "WARNING-vkGetDeviceProcAddr-device" ||
         message.starts_with("Undefined-Value-ShaderOutputNotConsumed");
}

Error Adapter::createInstance() {
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    return makeError("cannot load Vulkan: {0}", dlerror());
  find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(loader, "vkGetInstanceProcAddr"));
  const char *layer = validationLayer,
             *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pApplicationName = "air-run",
                                .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application,
                            .enabledLayerCount = validates,
                            .ppEnabledLayerNames = &layer,
                            .enabledExtensionCount = 1,
                            .ppEnabledExtensionNames = &extension};
  VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      find(nullptr, "vkCreateInstance"))(&info, nullptr, &instance);
  if (result == VK_ERROR_LAYER_NOT_PRESENT)
    return makeError("the Vulkan validation layer is not installed");
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
    return makeError("there is no Vulkan driver");
  AIR_TRY(checked(result));
#define AIR_LOAD(name)                                                         \
  vk##name = reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name));
  AIR_VULKAN_FUNCTIONS(AIR_LOAD)
#undef AIR_LOAD

  VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = [](auto, auto,
                            const VkDebugUtilsMessengerCallbackDataEXT *data,
                            void *self) -> VkBool32 {
        if (data->pMessageIdName && isAdvice(data->pMessageIdName))
          return VK_FALSE;
        auto *adapter = static_cast<Adapter *>(self);
        std::lock_guard guard(adapter->messageLock);
        adapter->messages += std::string("\n  ") + data->pMessage;
        return VK_FALSE;
      },
      .pUserData = this};
  return checked(
      vkCreateDebugUtilsMessengerEXT(instance, &listener, nullptr, &messenger));
}

Error Adapter::choosePhysicalDevice() {
  constexpr VkQueueFlags queueFlags =
      VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
  int bestRank = -1;
  for (VkPhysicalDevice candidate :
       list<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance)) {
    VkPhysicalDeviceProperties2 query{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    vkGetPhysicalDeviceProperties2(candidate, &query);
    auto families = list<VkQueueFamilyProperties>(
        vkGetPhysicalDeviceQueueFamilyProperties, candidate);
    auto family = find_if(families, [&](const auto &family) {
      return (family.queueFlags & queueFlags) == queueFlags;
    });
    VkPhysicalDeviceType type = query.properties.deviceType;
    int rank = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                   ? 2
                   : type != VK_PHYSICAL_DEVICE_TYPE_CPU;
    if (rank <= bestRank || family == families.end() ||
        query.properties.apiVersion < VK_API_VERSION_1_3 ||
        !StringRef(query.properties.deviceName)
             .contains_insensitive(wantedName))
      continue;
    bestRank = rank;
    physical = candidate;
    queueFamily = family - families.begin();
  }
  if (!physical)
    return makeError(
        "there is no Vulkan 1.3 device{0}",
        wantedName.empty() ? "" : " whose name contains '" + wantedName + "'");
  return Error::success();
}

void Adapter::queryFeatures() {
  VkPhysicalDeviceProperties2 query{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  vkGetPhysicalDeviceProperties2(physical, &query);
  properties = query.properties;
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  for (const auto &extension : list<VkExtensionProperties>(
           vkEnumerateDeviceExtensionProperties, physical, nullptr))
    extensions.insert(extension.extensionName);
  Features features(extensions);
  vkGetPhysicalDeviceFeatures2(physical, &features.head);
  for (auto [name, flag] : features.flags)
    if (*flag)
      supported.emplace(name);
}

Error Adapter::queryProfile() {
  DeviceProfile found;
  AIR_TRY(queryDevice(find, instance, physical, VK_API_VERSION_1_3)
              .moveInto(found));
  // An older layer takes these for errors.
  auto listLayers = reinterpret_cast<PFN_vkEnumerateInstanceLayerProperties>(
      find(nullptr, "vkEnumerateInstanceLayerProperties"));
  for (const auto &layer : list<VkLayerProperties>(listLayers))
    if (layer.layerName == StringRef(validationLayer) &&
        (validates || std::getenv("VK_INSTANCE_LAYERS")) &&
        layer.specVersion < VK_MAKE_API_VERSION(0, 1, 4, 311)) {
      found.features.erase("shaderMaximalReconvergence");
      found.matrixShapes.clear();
      std::erase_if(supported, [](StringRef name) {
        return name.contains("MaximalReconvergence") ||
               name.contains("cooperativeMatrix") || name.contains("BFloat16");
      });
    }
  profile = found.print();
  return Error::success();
}

Expected<std::unique_ptr<Adapter>> Adapter::open(const Job &job) {
  auto adapter = std::make_unique<Adapter>();
  adapter->wantedName = job.adapter;
  adapter->validates = job.validate;
  AIR_TRY(adapter->createInstance());
  AIR_TRY(adapter->choosePhysicalDevice());
  adapter->queryFeatures();
  AIR_TRY(adapter->queryProfile());
  return adapter;
}

Adapter::~Adapter() {
  if (!instance || isStuck)
    return;
  if (device)
    vkDestroyDevice(device, nullptr);
  vkDestroyDebugUtilsMessengerEXT(instance, messenger, nullptr);
  vkDestroyInstance(instance, nullptr);
}

bool Adapter::suits(const Job &job) const {
  return !isStuck && wantedName == job.adapter && validates == job.validate;
}

std::string Adapter::getWarning() const {
  // Mesa 22's lavapipe gives its driver version as 0.0.1.
  if (properties.vendorID != VK_VENDOR_ID_MESA ||
      VK_API_VERSION_MAJOR(properties.driverVersion) > 22)
    return "";
  return "lavapipe from Mesa 22 silently stops a thread's loops after 65,535 "
         "iterations, and lacks some features; use a newer Mesa\n";
}

Error Adapter::describeIn(Options &options) const {
  if (options.deviceProfile)
    return Error::success();
  return options.set("device-profile=" + profile);
}

Error Adapter::prepareDevice(Names needs) {
  // Under validation the device has no more than was asked for, so that the
  // layer notices what reflection leaves out.
  if (!validates)
    needs.insert(enabled.begin(), enabled.end());
  if (device && needs == enabled)
    return Error::success();

  Names neededExtensions;
  for (StringRef name : needs) {
    StringRef extension = Features::getExtension(name);
    if (name.starts_with("SPV_")
            ? !extension.empty() && !extensions.contains(extension)
            : !supported.contains(name))
      return makeRefusal("the device lacks {0}", name);
    if (!extension.empty())
      neededExtensions.emplace(extension);
    if (name == "accelerationStructure")
      neededExtensions.emplace("VK_KHR_deferred_host_operations");
    if (extension.consume_back("float2"))
      neededExtensions.emplace(extension.str() + "float");
  }
  Features features(neededExtensions);
  for (auto [name, flag] : features.flags)
    *flag = needs.contains(name);
  SmallVector<const char *> extensionNames(map_range(
      neededExtensions, [](const std::string &name) { return name.c_str(); }));
  float priority = 1;
  VkDeviceQueueCreateInfo queueInfo{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = queueFamily,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &features.head,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queueInfo,
                          .enabledExtensionCount =
                              uint32_t(extensionNames.size()),
                          .ppEnabledExtensionNames = extensionNames.data()};
  if (device)
    vkDestroyDevice(std::exchange(device, VK_NULL_HANDLE), nullptr);
  AIR_TRY(checked(vkCreateDevice(physical, &info, nullptr, &device)));
  vkGetDeviceQueue(device, queueFamily, 0, &queue);
  enabled = std::move(needs);
  return Error::success();
}

Error Adapter::takeMessages() {
  std::lock_guard guard(messageLock);
  if (messages.empty())
    return Error::success();
  return makeError("the Vulkan validation layer objects:{0}",
                   StringRef(std::exchange(messages, "")).take_front(4000));
}

} // namespace mlir::air::vulkan
