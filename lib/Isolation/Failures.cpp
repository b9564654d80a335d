#include "AirDialect/Isolation.h"
#include "AirDialect/Library.h"
#include "Isolation/Report.h"

#include "llvm/ADT/SmallString.h"

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

using namespace llvm;

namespace mlir::air {

// Real modules take some 30 bytes of memory for each of theirs, and 0.2 s a
// megabyte.
constexpr rlim_t readerBaseMemory = 256 << 20, readerMemoryPerByte = 512;
constexpr time_t readerBaseSeconds = 3, readerBytesPerSecond = 1 << 19;

static void (*reportFailure)(StringRef);
static volatile sig_atomic_t isReading;

/// Allocates nothing, since the heap may be broken.
[[noreturn]] static void die(StringRef reason, StringRef detail = "") {
  SmallString<512> text(isReading ? "corrupt input: LLVM's reader "
                                  : "internal error: the process ");
  text += reason;
  text += detail.split('\n').first.take_front(300);
  reportFailure(text);
  _exit(1);
}

[[noreturn]] static void dieOfMemory() {
  if (isReading)
    die("asked for too much memory");
  reportFailure("out of memory");
  _exit(1);
}

static rlim_t getAddressSpaceInUse() {
  char text[32] = {};
  int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  bool isKnown = read(file, text, sizeof(text) - 1) > 0;
  close(file);
  return isKnown ? std::strtoull(text, nullptr, 10) * getpagesize()
                 : RLIM_INFINITY;
}

static void limitReader(size_t bytes) {
  static rlimit usual;
  isReading = bytes != 0;
  itimerval timer = {
      .it_value = {.tv_sec = bytes ? readerBaseSeconds +
                                         time_t(bytes) / readerBytesPerSecond
                                   : 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  if (bytes)
    getrlimit(RLIMIT_AS, &usual);
  rlimit limit = usual;
  if (bytes)
    limit.rlim_cur = std::min(
        usual.rlim_cur,
        SaturatingAdd<rlim_t>(getAddressSpaceInUse(),
                              readerBaseMemory + readerMemoryPerByte * bytes));
  setrlimit(RLIMIT_AS, &limit);
}

void containFailuresWith(void (*report)(StringRef)) {
  reportFailure = report;
  // The handler needs a stack of its own when the thread's has overflowed.
  static char handlerStack[1 << 16];
  stack_t stack = {.ss_sp = handlerStack, .ss_size = sizeof(handlerStack)};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int signal) {
    die(signal == SIGPROF ? "did not finish" : "crashed");
  };
  for (int signal :
       {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGPROF})
    sigaction(signal, &action, nullptr);
  // A write past the file size limit then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);

  std::set_terminate([] { die("crashed"); });
  std::set_new_handler(dieOfMemory);
  remove_bad_alloc_error_handler();
  remove_fatal_error_handler();
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { dieOfMemory(); });
  install_fatal_error_handler(
      [](void *, const char *reason, bool) { die("gave up: ", reason); });
  Library::onRead = limitReader;
}

void containFailures(StringRef toolName) {
  static std::string prefix;
  prefix = toolName.str() + ": error: ";
  containFailuresWith([](StringRef reason) {
    for (StringRef part : {StringRef(prefix), reason, StringRef("\n")})
      std::ignore = write(STDERR_FILENO, part.data(), part.size());
  });
}

} // namespace mlir::air
