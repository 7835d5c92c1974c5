// Child processes that never outlive this one.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/posix.h"
#include "common/result.h"

namespace yonder::cli {

// Differences from this process's environment. A variable without a value is removed.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

struct ProcessOptions {
  std::vector<std::string> command;
  EnvironmentChanges environment;
  // Sends stdout to ReadLine, and takes stdin from /dev/null.
  bool capture_output = false;
  // Puts the child beyond the reach of the terminal's signals.
  bool own_session = false;
  // Sent when the Process is destroyed, and by the kernel if this process dies first.
  int stop_signal = SIGKILL;
  // The child's signal mask, where it differs from the caller's.
  std::optional<sigset_t> signal_mask;
};

// For a single-threaded parent only, since the child allocates between fork and exec.
class Process {
 public:
  // As under a shell, a command that cannot run says why on stderr and exits with 127 if it was
  // not found, or else with 126.
  static Result<Process> Start(const ProcessOptions& options);

  Process(Process&& other) noexcept;
  ~Process();

  pid_t id() const { return id_; }

  // The next line of captured output; nothing at its end or after the deadline.
  std::optional<std::string> ReadLine(Deadline deadline);

  // The status from waitpid; nothing if the child still runs at the deadline.
  std::optional<int> Wait(Deadline deadline);

 private:
  Process(pid_t id, int stop_signal, FileDescriptor output);

  pid_t id_;  // 0 once moved from.
  int stop_signal_;
  FileDescriptor output_;
  std::string unread_;
  std::optional<int> wait_status_;
};

// Such as "exited with status 1".
std::string DescribeEnd(int wait_status);

}  // namespace yonder::cli
