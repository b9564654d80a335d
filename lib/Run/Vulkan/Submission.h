// The Vulkan objects of one job, and the copying of its storage both ways.
#ifndef AIR_RUN_VULKAN_SUBMISSION_H
#define AIR_RUN_VULKAN_SUBMISSION_H

#include "Run/Vulkan/Adapter.h"

namespace mlir::air::vulkan {

using Recorder = std::function<void(VkCommandBuffer)>;

/// Device-local memory, and the host's copy through which it is filled and
/// read.
struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE, staging = VK_NULL_HANDLE;
  char *bytes = nullptr;
  /// `address` is the one that a shader sees, which may be a guest's.
  uint64_t size = 0, address = 0, deviceAddress = 0;
  /// Where it lies in the arena, if it does.
  uint64_t start = 0;
};

/// Always in the general layout. A texture buffer has only `texels`.
struct Image {
  const Texture *texture = nullptr;
  VkImage handle = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkImageUsageFlags usage = 0;
  /// Of the image, and of this texture; depth and stencil targets share an
  /// image.
  VkImageAspectFlags allAspects = 0, aspect = 0;
  Buffer texels;
};

VkFormat getFormat(const TexelFormat &format);

/// The multisample images of a frame. No copy reaches their samples, so they
/// stay on the device from pass to pass.
struct Residents {
  ~Residents();

  /// Of all passes, since other needs would take another device.
  Names needs;
  /// By the keys of the current job, as in FramePass.
  struct {
    std::map<std::string, std::string> names;
    std::map<std::string, Texel> clears;
  } pass;
  std::map<std::string, Image> images;
  std::vector<std::function<void()>> destructors;
};

class Submission {
public:
  Submission(Adapter &adapter, const Job &job, Residents *residents)
      : vk(adapter), job(job), residents(residents) {}
  ~Submission();

  /// Creates an object that lives as long as the submission.
  template <typename Create, typename Destroy, typename Info, typename Handle>
  llvm::Error create(Create create, Destroy destroy, const Info &info,
                     Handle &handle) {
    AIR_TRY(checked(create(vk.device, &info, nullptr, &handle)));
    own(destroy, handle);
    return llvm::Error::success();
  }
  template <typename Destroy, typename Handle>
  void own(Destroy destroy, Handle handle) {
    destructors.push_back(
        [=, device = vk.device] { destroy(device, handle, nullptr); });
  }

  /// Has `upload` put the job's buffers side by side, so that `arena` spans
  /// them. Its first bytes are spare.
  llvm::Error createArena();
  /// Puts the job's buffers and textures on the device, but for the buffers
  /// that `buffers` has already.
  llvm::Error upload();
  llvm::Expected<Buffer> makeBuffer(llvm::StringRef contents);
  /// The texture must outlive the submission.
  llvm::Expected<Image> makeImage(const Texture &texture,
                                  const Image *sharing = nullptr,
                                  const std::string &key = "");
  llvm::Expected<VkImageView> makeView(const Image &image,
                                       VkImageUsageFlags usage,
                                       bool keepsCube = false,
                                       unsigned level = 0);

  /// Runs the commands once for their results, and then for their times.
  llvm::Expected<Execution> run(const Recorder &commands);
  /// These two wait for at most that long, and then leave the adapter stuck.
  llvm::Error submit(const Recorder &record, uint64_t nanoseconds = UINT64_MAX);
  llvm::Error time(const Recorder &commands, std::vector<double> &milliseconds,
                   uint64_t nanoseconds = UINT64_MAX);
  /// The copies to and from the buffers' bytes on the host.
  void recordUploads(VkCommandBuffer commands) const;
  void recordDownloads(VkCommandBuffer commands) const;
  void recordBarrier(VkCommandBuffer commands) const;

  Adapter &vk;
  const Job &job;
  std::map<std::string, Buffer> buffers;
  std::map<std::string, Image> images;
  Buffer arena;
  bool hasGuestAddresses = false;

private:
  llvm::Expected<VkDeviceMemory>
  allocate(const VkMemoryRequirements &requirements, bool onHost);
  llvm::Error createBuffer(uint64_t size, bool onHost, Buffer &buffer);
  llvm::Error createImage(Image &image, unsigned samples);
  /// Finds or creates the image, and gives whether it needs its first contents.
  llvm::Expected<bool> placeImage(Image &image, const std::string &key,
                                  bool isShared);
  llvm::Error addTransfers(Image &image, bool isNew);
  uint64_t getEmbedded(const Embedding &embedding) const;
  llvm::Error buildScene();
  /// Gives the structure's address. `counts` are those of the primitives.
  llvm::Expected<uint64_t>
  buildStructure(VkAccelerationStructureTypeKHR type,
                 std::vector<VkAccelerationStructureGeometryKHR> geometries,
                 const std::vector<uint32_t> &counts);

  Residents *residents;
  /// The addresses of the scene's instance structures.
  std::map<std::string, uint64_t> structures;
  /// While buffers go into the arena: its memory, and the end of the last.
  VkDeviceMemory arenaMemory = VK_NULL_HANDLE;
  uint64_t arenaEnd = 0;
  /// A guest's addresses are nowhere near the device's.
  uint64_t nextGuestAddress = 0xffff800000000000;
  std::vector<std::function<void()>> destructors;
  /// Recorded in this order, with a barrier after each.
  std::vector<Recorder> uploads, builds, imageUploads, imageDownloads,
      downloads;
};

} // namespace mlir::air::vulkan

#endif // AIR_RUN_VULKAN_SUBMISSION_H
