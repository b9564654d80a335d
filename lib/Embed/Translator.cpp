#include "AirDialect/Limits.h"
#include "Embed/Parts.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/Errno.h"

#include <atomic>
#include <csignal>
#include <future>
#include <pthread.h>

using namespace llvm;

namespace mlir::air {

namespace {
/// A job on a thread of its own: a host's thread may have little stack, and its
/// caller must be able to leave at a deadline.
class LargeStackThread {
public:
  ~LargeStackThread() { join(); }

  Error start(std::function<Error()> work) {
    job = std::packaged_task<Error()>(std::move(work));
    outcome = job.get_future();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, limits::stackBytes);
    auto run = [](void *self) -> void * {
      // Whoever handles a stack overflow in this process needs room to do it.
      char handlerStack[1 << 16];
      stack_t stack = {.ss_sp = handlerStack, .ss_size = sizeof(handlerStack)},
              before;
      sigaltstack(&stack, &before);
      static_cast<LargeStackThread *>(self)->job();
      sigaltstack(&before, nullptr);
      return nullptr;
    };
    int error = pthread_create(&thread, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    owner = error ? 0 : getpid();
    return error ? makeError("cannot start a thread: {0}", sys::StrError(error))
                 : Error(Error::success());
  }
  bool isDone(int withinMilliseconds) const {
    return outcome.wait_for(std::chrono::milliseconds(withinMilliseconds)) ==
           std::future_status::ready;
  }
  void join() {
    // The child of a fork has none of its parent's threads.
    std::call_once(joined, [&] {
      if (owner == getpid())
        pthread_join(thread, nullptr);
    });
  }
  Error finish() {
    join();
    return outcome.get();
  }

private:
  std::packaged_task<Error()> job;
  std::future<Error> outcome;
  pthread_t thread;
  pid_t owner = 0;
  std::once_flag joined;
};

/// Ends an abandoned compilation between two passes.
struct Stopper : PassInstrumentation {
  explicit Stopper(const std::atomic<bool> &flag) : flag(flag) {}
  void runBeforePass(Pass *pass, Operation *) override {
    if (flag)
      signalPassFailure(pass);
  }
  const std::atomic<bool> &flag;
};
} // namespace

Error runOnLargeStack(function_ref<Error()> body) {
  LargeStackThread thread;
  if (Error error = thread.start(body))
    return error;
  return thread.finish();
}

struct Translator::Task {
  Artifact artifact;
  std::atomic<bool> isAbandoned = false;
  LargeStackThread thread;
};

Error checkLimits(const Translation &translation) {
  if (translation.isCancelled && translation.isCancelled())
    return createStringError(std::errc::operation_canceled, "cancelled");
  if (translation.deadline &&
      std::chrono::steady_clock::now() >= *translation.deadline)
    return createStringError(std::errc::timed_out, "the deadline has passed");
  return Error::success();
}

Translator::Translator() = default;

Translator::~Translator() {
  for (const std::shared_ptr<Task> &task : abandoned)
    task->thread.join();
}

Expected<std::unique_ptr<Translator>> Translator::open(StringRef bytes,
                                                       StringRef helper) {
  if (bytes.size() > limits::fileBytes)
    return makeError("the input is past the limit of {0} bytes",
                     limits::fileBytes);
  std::unique_ptr<Translator> translator(new Translator);
  translator->bytes = bytes;
  translator->helper = helper;
  Expected<InputKind> kind = identifyInput(bytes);
  if (!kind)
    return kind.takeError();
  if (*kind == InputKind::MLIR || *kind == InputKind::SPIRV)
    return translator;
  auto openHere = [&] {
    return Library::open({bytes, "input"}).moveInto(translator->library);
  };
  // A metallib's list of entries is read without LLVM.
  if (Error error = *kind == InputKind::Metallib || *kind == InputKind::Bundle
                        ? openHere()
                    : helper.empty() ? runOnLargeStack(openHere)
                                     : translator->listInHelper())
    return error;
  return translator;
}

ArrayRef<Entry> Translator::getEntries() const {
  return library ? library->getEntries() : ArrayRef(listed);
}

Expected<Source> Translator::select(StringRef entry) {
  if (!helper.empty() && holdsAir())
    return selectInHelper(entry);
  Source source{{bytes, "input"}};
  if (!library) {
    source.entryName = entry;
    return source;
  }
  if (Error error = library->findEntry(entry).moveInto(source.entry))
    return error;
  source.library = &library->getOwner(*source.entry);
  return source;
}

std::unique_ptr<Translator::Slot> Translator::takeSlot() {
  std::lock_guard guard(lock);
  // After a fork, the helpers are still the parent's.
  erase_if(idleSlots, [](const auto &slot) { return slot->owner != getpid(); });
  if (idleSlots.empty())
    return std::make_unique<Slot>();
  std::unique_ptr<Slot> slot = std::move(idleSlots.back());
  idleSlots.pop_back();
  slot->permit.reset();
  // A waiting helper has nothing to say, unless it has died.
  if (slot->helper && slot->helper->isReady(0))
    slot->helper.reset();
  return slot;
}

void Translator::putSlot(std::unique_ptr<Slot> slot) {
  // A host may keep thousands of libraries open, but not as many processes.
  constexpr long maxIdleHelpers = 64;
  static const std::shared_ptr<void> permits = std::make_shared<char>();
  if (slot->helper && permits.use_count() > maxIdleHelpers)
    return;
  if (slot->helper)
    slot->permit = permits;
  std::lock_guard guard(lock);
  idleSlots.push_back(std::move(slot));
}

void Translator::keepUntilDone(std::shared_ptr<Task> task) {
  std::lock_guard guard(lock);
  erase_if(abandoned,
           [](const auto &earlier) { return earlier->thread.isDone(0); });
  abandoned.push_back(std::move(task));
}

Expected<Artifact> Translator::compileHere(const Translation &translation) {
  Source source;
  Request request;
  if (Error error = select(translation.entry).moveInto(source))
    return error;
  if (Error error = getRequest(translation).moveInto(request))
    return error;
  auto task = std::make_shared<Task>();
  request.instrument = [&flag = task->isAbandoned](PassManager &manager) {
    manager.addInstrumentation(std::make_unique<Stopper>(flag));
    return Error::success();
  };
  if (Error error = task->thread.start(
          [this, source, request, &artifact = task->artifact] {
            std::unique_ptr<Slot> slot = takeSlot();
            Error outcome =
                slot->compiler.compile(source, request).moveInto(artifact);
            putSlot(std::move(slot));
            return outcome;
          }))
    return error;

  while ((translation.deadline || translation.isCancelled) &&
         !task->thread.isDone(pollMilliseconds))
    if (Error error = checkLimits(translation)) {
      task->isAbandoned = true;
      keepUntilDone(task);
      if (translation.vertexLibrary)
        translation.vertexLibrary->keepUntilDone(task);
      for (Translator *linked : translation.linkLibraries)
        linked->keepUntilDone(task);
      return error;
    }
  if (Error error = task->thread.finish())
    return error;
  return std::move(task->artifact);
}

Expected<Artifact> Translator::compile(const Translation &translation) {
  if (Error error = checkLimits(translation))
    return error;
  return helper.empty() ? compileHere(translation)
                        : compileInHelper(translation);
}

} // namespace mlir::air
