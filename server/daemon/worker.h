// One yonder-worker process, and all that must go when it does.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "common/shared_memory.h"
#include "yonder/internal/v1/internal.pb.h"

namespace yonder::daemon {

// The end of a worker's channel that the daemon uses, or hands to a client on its host.
struct WorkerLink {
  std::shared_ptr<SharedMemory> memory;
  FileDescriptor doorbell;
};

// Used by one thread at a time. Nothing that the process says is trusted.
class Worker {
 public:
  // The process dies with the calling thread.
  static Result<std::unique_ptr<Worker>> Start(const internal::v1::WorkerSetup& setup);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Kills the process group, reaps the process and removes its scratch folder.
  ~Worker();

  pid_t pid() const { return pid_; }

  // Waits until the worker has found its devices, unless it has already.
  Status AwaitReady(absl::FunctionRef<bool()> cancelled);
  const internal::v1::WorkerReady& ready() const { return ready_; }
  WorkerLink TakeLink() { return std::move(link_); }

  // Entries for poll(), one of which fires once the worker is ending.
  std::array<pollfd, 2> EndEvents() const;
  bool IsEnding() const;
  // Gives a failing worker a moment to say why, then reaps it and returns the reason.
  std::string AwaitEnd();
  // False if AwaitEnd found that the worker had only followed its client out.
  bool failed() const { return failed_; }

 private:
  Worker() = default;
  Status Spawn(int control);
  std::optional<internal::v1::WorkerMessage> Receive();
  // Returns the wait status.
  int KillAndReap();

  pid_t pid_ = 0;
  std::string scratch_;
  FileDescriptor control_;
  // A pidfd, where there are any: the worker's children may keep its control socket open.
  FileDescriptor process_;
  WorkerLink link_;
  bool is_ready_ = false;
  bool failed_ = true;
  internal::v1::WorkerReady ready_;
};

}  // namespace yonder::daemon
