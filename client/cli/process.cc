#include "client/cli/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"

namespace yonder::cli {
namespace {

constexpr int kExitCannotExecute = 126;
constexpr int kExitNotFound = 127;
constexpr std::chrono::seconds kStopGrace(5);

[[noreturn]] void BecomeChild(const ProcessOptions& options, pid_t parent, int output) {
  if (options.own_session) setsid();
  // A shell starts background jobs with SIGINT ignored, and that would survive the exec.
  if (options.stop_signal != SIGKILL) std::signal(options.stop_signal, SIG_DFL);
  if (options.signal_mask) sigprocmask(SIG_SETMASK, &*options.signal_mask, nullptr);
  prctl(PR_SET_PDEATHSIG, options.stop_signal);
  if (getppid() != parent) _exit(EXIT_FAILURE);  // The parent died before the request above.

  if (options.capture_output) {
    dup2(output, STDOUT_FILENO);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);  // Takes the lowest free number, which is stdin's.
  }
  for (const auto& [name, value] : options.environment) {
    if (value) {
      setenv(name.c_str(), value->c_str(), /*replace=*/1);
    } else {
      unsetenv(name.c_str());
    }
  }

  std::vector<char*> arguments;
  arguments.reserve(options.command.size() + 1);
  for (const std::string& word : options.command) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  const std::string action = absl::StrCat("cannot run '", options.command.front(), "'");
  execvp(arguments.front(), arguments.data());

  const bool missing = errno == ENOENT;
  Say(SystemFailure(action, missing ? "check its name and PATH"
                                    : "check that it is a program that you may execute")
          .message());
  _exit(missing ? kExitNotFound : kExitCannotExecute);
}

}  // namespace

Result<Process> Process::Start(const ProcessOptions& options) {
  Pipe output;
  if (options.capture_output) {
    YONDER_LET(made, MakePipe());
    output = std::move(made);
  }
  // If SIGCHLD came to us ignored, the kernel would discard the child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) {
    return SystemFailure("cannot start a process", "check free memory and ulimit -u");
  }
  if (child == 0) BecomeChild(options, parent, output.writer.get());
  return Process(child, options.stop_signal, std::move(output.reader));
}

Process::Process(pid_t id, int stop_signal, FileDescriptor output)
    : id_(id), stop_signal_(stop_signal), output_(std::move(output)) {}

Process::Process(Process&& other) noexcept
    : id_(std::exchange(other.id_, 0)),
      stop_signal_(other.stop_signal_),
      output_(std::move(other.output_)),
      unread_(std::move(other.unread_)),
      wait_status_(other.wait_status_) {}

Process::~Process() {
  if (id_ == 0) return;
  // Even SIGKILL gets a deadline: a process that is stuck in a GPU driver may never end.
  for (const int signal_number : {stop_signal_, SIGKILL}) {
    if (wait_status_) return;
    kill(id_, signal_number);
    Wait(Clock::now() + kStopGrace);
  }
}

std::optional<std::string> Process::ReadLine(Deadline deadline) {
  size_t end;
  while ((end = unread_.find('\n')) == std::string::npos) {
    if (Clock::now() >= deadline || !WaitReadable(output_.get(), deadline)) return std::nullopt;
    char chunk[4096];
    const ssize_t count = read(output_.get(), chunk, sizeof chunk);
    if (count <= 0) return std::nullopt;
    unread_.append(chunk, count);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

std::optional<int> Process::Wait(Deadline deadline) {
  // Polls, since waitpid has no deadline and some container sandboxes have no pidfd.
  while (!wait_status_) {
    if (int status = 0; waitpid(id_, &status, WNOHANG) == id_) {
      wait_status_ = status;
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return wait_status_;
}

std::string DescribeEnd(int wait_status) {
  if (WIFEXITED(wait_status)) return absl::StrCat("exited with status ", WEXITSTATUS(wait_status));
  const int signal_number = WTERMSIG(wait_status);
  return absl::StrCat("was ended by signal ", signal_number, " (", strsignal(signal_number), ")");
}

}  // namespace yonder::cli
