#include "server/daemon/worker.h"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/messages.h"

namespace yonder::daemon {
namespace {

constexpr std::chrono::milliseconds kStartPollPeriod{50};
// A driver can take many seconds to wake a machine's GPUs.
constexpr std::chrono::seconds kStartLimit{120};
constexpr std::chrono::seconds kMessageLimit{1};
constexpr size_t kMaxReasonSize = 600;

Result<std::string> MakeScratchFolder() {
  const char* base = std::getenv("TMPDIR");
  const std::string parent = base != nullptr && *base == '/' ? base : "/tmp";
  std::string path = parent + "/yonder-worker-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return SystemError("create a worker's folder in " + parent);
  return path;
}

// With no server to turn to, Yonder's own ICD stays idle if the worker's loader finds it.
std::vector<char*> WorkerEnvironment() {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("YONDER_SERVERS=")) entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

std::string DescribeEnd(int status) {
  if (!WIFSIGNALED(status)) {
    return absl::StrCat("the worker exited with status ", WEXITSTATUS(status));
  }
  const int number = WTERMSIG(status);
  const char* name = sigabbrev_np(number);
  const char* hint = "";
  if (number == SIGSEGV || number == SIGBUS) hint = "; a kernel may have gone out of bounds";
  if (number == SIGKILL) hint = "; the server may have run out of memory";
  return absl::StrCat("the worker was killed by ",
                      name != nullptr ? absl::StrCat("SIG", name) : absl::StrCat("signal ", number),
                      hint);
}

}  // namespace

Result<std::unique_ptr<Worker>> Worker::Start(const internal::v1::WorkerSetup& setup) {
  YONDER_LET(memory, SharedMemory::Create());
  YONDER_LET(doorbell, MakeSocketPair());
  YONDER_LET(control, MakeSocketPair());
  YONDER_LET(scratch, MakeScratchFolder());
  std::unique_ptr<Worker> worker(new Worker);
  worker->scratch_ = scratch;
  worker->control_ = std::move(control.first);
  worker->link_ = {std::move(memory), std::move(doorbell.first)};
  YONDER_TRY(worker->Spawn(control.second.get()));
  // If this fails the worker has died, which AwaitReady reports.
  const int descriptors[] = {worker->link_.memory->descriptor(), doorbell.second.get()};
  SendMessage(worker->control_.get(), setup.SerializeAsString(), descriptors);
  return worker;
}

Worker::~Worker() {
  KillAndReap();
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

Status Worker::Spawn(int control) {
  std::error_code ignored;
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("yonder-worker");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, control, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawn_file_actions_addchdir_np(&actions, scratch_.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  char* const arguments[] = {program.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, program.c_str(), &actions, &attributes, arguments,
                                WorkerEnvironment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return SystemError("start " + program);
  }
  pid_ = pid;
  // In time, since the worker does nothing before it has its setup.
  const rlimit no_core{0, 0};
  prlimit(pid_, RLIMIT_CORE, &no_core, nullptr);
  process_ = FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  return {};
}

Status Worker::AwaitReady(absl::FunctionRef<bool()> cancelled) {
  if (is_ready_) return {};
  const Deadline limit = Clock::now() + kStartLimit;
  while (!WaitReadable(control_.get(), Clock::now() + kStartPollPeriod) && !IsEnding()) {
    if (cancelled()) return {CL_DEVICE_NOT_AVAILABLE, "the wait for a worker was cancelled"};
    if (Clock::now() < limit) continue;
    return {CL_DEVICE_NOT_AVAILABLE,
            absl::StrCat("the OpenCL driver did not start within ", kStartLimit.count(), " s")};
  }
  auto message = Receive();
  if (message && message->has_ready()) {
    ready_ = std::move(*message->mutable_ready());
    is_ready_ = true;
    return {};
  }
  if (message) return {CL_DEVICE_NOT_AVAILABLE, Printable(message->ending(), kMaxReasonSize)};
  return {CL_DEVICE_NOT_AVAILABLE, "while the OpenCL driver started, " + AwaitEnd()};
}

std::array<pollfd, 2> Worker::EndEvents() const {
  // All that a ready worker has left to say is why it ends.
  const auto events = static_cast<short>(is_ready_ ? POLLIN : POLLRDHUP);
  return {{{control_.get(), events, 0}, {process_.get(), POLLIN, 0}}};
}

bool Worker::IsEnding() const {
  auto events = EndEvents();
  return poll(events.data(), events.size(), 0) > 0;
}

std::string Worker::AwaitEnd() {
  auto events = EndEvents();
  poll(events.data(), events.size(), MillisecondsUntil(Clock::now() + kMessageLimit));
  const auto message = WaitReadable(control_.get(), Clock::now()) ? Receive() : std::nullopt;
  if (message && message->has_ending()) return Printable(message->ending(), kMaxReasonSize);
  const bool by_itself = IsEnding();
  const int status = KillAndReap();
  failed_ = status != 0;
  return by_itself ? DescribeEnd(status)
                   : "the worker broke its channel; a kernel may have gone out of bounds";
}

std::optional<internal::v1::WorkerMessage> Worker::Receive() {
  const auto bytes = ReceiveMessage(control_.get(), kMaxFrameSize, Clock::now() + kMessageLimit);
  internal::v1::WorkerMessage message;
  if (!bytes || !message.ParseFromString(*bytes)) return std::nullopt;
  return message;
}

int Worker::KillAndReap() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return 0;
  // Until it is reaped, its ID cannot name another process or group.
  kill(-pid, SIGKILL);
  kill(pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace yonder::daemon
