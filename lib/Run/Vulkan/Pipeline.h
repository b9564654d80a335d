// Binds and runs SPIR-V as its reflection says.
#ifndef AIR_RUN_VULKAN_PIPELINE_H
#define AIR_RUN_VULKAN_PIPELINE_H

#include "Run/Vulkan/Reflection.h"
#include "Run/Vulkan/Submission.h"

#include "llvm/Support/Allocator.h"

#include <deque>

namespace mlir::air::vulkan {

struct Module {
  /// What it was built from, as long as the program lasts.
  const Shader *shader = nullptr;
  std::string code;
  Reflection reflection;
  /// Its +Y is down, as in Vulkan.
  bool flipsY = false;
  bool hasGuestAddresses = false;
  /// What it was compiled for, which may be less than the device has.
  SharedProfile profile;
  /// Of its imageblock.
  Size3 tileSize;
  unsigned samples = 1;

  const Resource *findSlot(llvm::StringRef kind, unsigned slot) const {
    auto found = llvm::find_if(reflection.resources, [&](const Resource &each) {
      return each.kind == kind && each.slot == slot && each.used;
    });
    return found == reflection.resources.end() ? nullptr : &*found;
  }

  bool readsAttachments() const {
    return llvm::any_of(reflection.resources, [](const Resource &each) {
      return each.used &&
             each.descriptor == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
    });
  }

  /// Whether the resource is a buffer on the binding of another.
  bool sharesBinding(const Resource &buffer) const {
    return buffer.kind == "buffer" && buffer.tableIndex && buffer.descriptor &&
           llvm::any_of(reflection.resources, [&](const Resource &other) {
             return &other != &buffer && other.descriptor &&
                    other.set == buffer.set && other.binding == buffer.binding;
           });
  }

  bool sharesAnyBinding() const {
    return llvm::any_of(reflection.resources, [&](const Resource &each) {
      return sharesBinding(each);
    });
  }

  static llvm::StringRef getKeyPrefix(llvm::StringRef stage) {
    return stage == "vertex" || stage.starts_with("tessellation") ? "v"
           : stage == "mesh" || stage == "object" ? stage.take_front()
                                                  : "";
  }
  /// The job's key for a slot of this stage.
  std::string getKey(unsigned slot) const {
    return getKeyPrefix(reflection.stage).str() + std::to_string(slot);
  }
  std::string getBufferKey(unsigned slot) const {
    llvm::StringRef reserved = getReservedKey(slot);
    return reserved.empty() ? getKey(slot) : reserved.str();
  }
};

/// Gives the helper library's failure its status.
llvm::Error checked(AirVkStatus status);

/// The helper library's program for a job, and the job's resources bound to it.
class Bindings {
public:
  explicit Bindings(Submission &submission)
      : submission(submission), vk(submission.vk), job(submission.job) {}
  ~Bindings();

  /// `given` must outlive this.
  llvm::Error createProgram(llvm::ArrayRef<Module> given);
  /// Takes the program of another, which must outlive this.
  void borrowProgram(const Bindings &owner);
  llvm::Error createArguments();

  AirVkProgram *program = nullptr;
  AirVkArguments *arguments = nullptr;

private:
  /// The job's key for an element; an empty one gets a dummy.
  std::string findKey(const Module &module, const Resource &resource,
                      unsigned index, Embedding::Kind kind) const;
  llvm::Error bindBuffer(const Module &module, const Resource &resource,
                         unsigned index, AirVkBinding &out);
  llvm::Expected<Image> findImage(const Resource &resource,
                                  const std::string &key,
                                  VkImageUsageFlags usage);
  llvm::Error bindImage(const Resource &resource, const std::string &key,
                        unsigned level, AirVkBinding &out);
  llvm::Error bindSampler(const Resource &resource, const std::string &key,
                          AirVkBinding &out);
  llvm::Error bind(const AirVkRequest &request, AirVkBinding &out);

  bool ownsProgram = true;
  Submission &submission;
  Adapter &vk;
  const Job &job;
  llvm::ArrayRef<Module> modules;
  /// The modules' reflections as the helper library takes them.
  std::vector<const AirReflection *> typed;
  llvm::BumpPtrAllocator memory;
  std::deque<Texture> dummies;
};

llvm::Expected<Recorder> prepareDispatch(Submission &submission,
                                         const Bindings &bindings,
                                         const Module &kernel);
/// The lengths of those that the module takes as specialization constants.
llvm::Expected<std::vector<AirVkThreadgroupBuffer>>
getThreadgroupBuffers(const SlotNumbers &lengths, const Reflection &reflection);
llvm::Expected<Recorder> prepareDraw(Submission &submission,
                                     const Bindings &bindings,
                                     llvm::ArrayRef<Module> modules);

/// The features and the SPIR-V extensions that a device is made with.
Names getNeeds(const Adapter &adapter, llvm::ArrayRef<Module> modules,
               const Job &job);

/// Runs a kernel, or a vertex and a fragment function. After the job's timeout
/// it gives up, and leaves the adapter stuck.
llvm::Expected<Execution> execute(Adapter &adapter, std::vector<Module> modules,
                                  const Job &job,
                                  std::shared_ptr<Residents> residents);

} // namespace mlir::air::vulkan

#endif // AIR_RUN_VULKAN_PIPELINE_H
