// Starts workers, some of them before a session needs one.
#pragma once

#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "common/wakeup.h"
#include "server/daemon/options.h"
#include "server/daemon/worker.h"

namespace yonder::daemon {

// Any thread may call. A worker dies with the thread that started it, so the pool's own thread
// starts them all, and the pool must outlive them.
class WorkerPool {
 public:
  using Started = Result<std::unique_ptr<Worker>>;

  explicit WorkerPool(const Options& options);
  ~WorkerPool();

  // Starts the first worker, returns what it has found, and begins to keep workers warm.
  Result<internal::v1::WorkerReady> Prime(absl::FunctionRef<bool()> cancelled);
  // A ready worker that has served nobody.
  Started Take(absl::FunctionRef<bool()> cancelled);
  // Ends the warm workers, and starts no more.
  void Close();

 private:
  struct Request {
    bool warm_up;
    std::promise<Started> promise;
  };

  std::unique_ptr<Worker> TakeWarm();
  Started StartReady(bool warm_up, absl::FunctionRef<bool()> cancelled);
  void Run();
  Started Start(bool warm_up) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropDead() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Refill() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Options& options_;
  Wakeup wakeup_;

  std::mutex mutex_;
  std::deque<std::unique_ptr<Worker>> warm_ ABSL_GUARDED_BY(mutex_);
  std::deque<Request> requests_ ABSL_GUARDED_BY(mutex_);
  Deadline refill_at_ ABSL_GUARDED_BY(mutex_) = kNever;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  std::thread thread_;
};

}  // namespace yonder::daemon
