#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"
#include "Isolation/Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <deque>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace mlir::air {
namespace {
/// Comes before each message.
struct Header {
  uint64_t size : 40, isLastWords : 24;
};
} // namespace

constexpr uint64_t maxMessageBytes = uint64_t(1) << 32;

static bool sendBytes(int socket, StringRef bytes) {
  for (ssize_t count; !bytes.empty(); bytes = bytes.drop_front(count))
    if (count = sys::RetryAfterSignal(-1, ::send, socket, bytes.data(),
                                      bytes.size(), MSG_NOSIGNAL);
        count <= 0)
      return false;
  return true;
}

static bool receiveBytes(int socket, MutableArrayRef<char> bytes) {
  for (ssize_t count; !bytes.empty(); bytes = bytes.drop_front(count))
    if (count = sys::RetryAfterSignal(-1, ::recv, socket, bytes.data(),
                                      bytes.size(), 0);
        count <= 0)
      return false;
  return true;
}

static bool sendMessage(int socket, StringRef message,
                        bool isLastWords = false) {
  Header header{message.size(), isLastWords};
  return sendBytes(socket,
                   {reinterpret_cast<char *>(&header), sizeof(header)}) &&
         sendBytes(socket, message);
}

static bool receiveMessage(int socket, Header &header, std::string &message) {
  if (!receiveBytes(socket,
                    {reinterpret_cast<char *>(&header), sizeof(header)}) ||
      header.size > maxMessageBytes)
    return false;
  message.resize(header.size);
  return receiveBytes(socket, {message.data(), message.size()});
}

/// Or a worker that is stuck on a request would outlive whoever asked.
static void endOnHangUp(int socket) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([socket] {
    pollfd wanted{socket, POLLRDHUP};
    // The signal waits for a file that is being written.
    if (sys::RetryAfterSignal(-1, poll, &wanted, 1, -1) > 0)
      kill(getpid(), SIGTERM);
  }).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Worker::serve(int socket, const Service &service) {
  static int peer;
  peer = socket;
  endOnHangUp(socket);
  containFailuresWith(
      [](StringRef reason) { sendMessage(peer, reason, true); });
  Header header;
  std::string request;
  while (receiveMessage(socket, header, request) &&
         sendMessage(socket, service(request))) {
  }
  _exit(0);
}

/// Gives an error number, or 0.
static int spawn(ArrayRef<std::string> command, int socket, pid_t &process) {
  std::vector<char *> arguments;
  for (const std::string &word : command)
    arguments.push_back(const_cast<char *>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  for (int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, output, "/dev/null", O_WRONLY,
                                     0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  // The host's thread may block the signals that the helper relies on.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int error = posix_spawn(&process, arguments[0], &actions, &attributes,
                          arguments.data(), &arguments.back());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

Error Worker::start() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
    return makeError("cannot start a worker: {0}", sys::StrError());
  int error = 0;
  if (!service) {
    error = spawn(command, ends[1], process);
  } else if (process = fork(); process < 0) {
    error = errno;
  } else if (process == 0) {
    close(ends[0]);
    serve(ends[1], service);
  }
  close(ends[1]);
  socket = ends[0];
  if (!error)
    return Error::success();
  process = -1;
  stop();
  return makeError("cannot start {0}: {1}",
                   service ? "a worker" : "'" + command[0] + "'",
                   sys::StrError(error));
}

void Worker::stop() {
  // A host that reaps all of its children may have done so, and the number may
  // then be another process's.
  if (process > 0 && waitpid(process, nullptr, WNOHANG) == 0) {
    kill(process, SIGKILL);
    sys::RetryAfterSignal(-1, waitpid, process, nullptr, 0);
  }
  if (socket >= 0)
    close(socket);
  socket = process = -1;
}

Error Worker::send(StringRef request) {
  if (socket < 0)
    if (Error error = start())
      return error;
  // If it has died, `receive` says so.
  sendMessage(socket, request);
  return Error::success();
}

bool Worker::isReady(int withinMilliseconds) const {
  pollfd wanted{socket, POLLIN};
  return poll(&wanted, 1, withinMilliseconds) > 0;
}

Expected<std::string> Worker::receive() {
  Header header;
  std::string message;
  bool hasAnswered = receiveMessage(socket, header, message);
  if (hasAnswered && !header.isLastWords)
    return message;
  stop();
  return makeError("{0}",
                   hasAnswered
                       ? message
                       : "internal error: the worker ended without an answer");
}

Error Worker::runAll(
    size_t count, unsigned workerCount, function_ref<std::string(size_t)> task,
    function_ref<void(size_t, Expected<std::string>)> collect) {
  std::deque<Worker> workers;
  std::vector<pollfd> waits(std::min<size_t>(std::max(workerCount, 1u), count),
                            {-1, POLLIN});
  std::vector<size_t> running(waits.size());
  while (workers.size() < waits.size())
    workers.emplace_back(
        [task](StringRef index) { return task(std::stoull(index.str())); });

  for (size_t next = 0, done = 0; done < count;) {
    for (auto [worker, wait, index] : zip(workers, waits, running))
      if (wait.fd < 0 && next < count) {
        index = next++;
        if (Error error = worker.send(utostr(index)))
          return error;
        wait.fd = worker.socket;
      }
    if (sys::RetryAfterSignal(-1, poll, waits.data(), waits.size(), -1) < 0)
      return makeError("cannot wait for the workers: {0}", sys::StrError());
    for (auto [worker, wait, index] : zip(workers, waits, running))
      if (wait.revents) {
        wait.fd = -1;
        ++done;
        collect(index, worker.receive());
      }
  }
  return Error::success();
}

} // namespace mlir::air
