// Threads that are started on demand and that nobody joins.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "common/file_descriptor.h"

namespace yonder::core {

// Thread-safe, and may be destroyed by one of its own jobs. Jobs start in order.
class ThreadPool {
 public:
  ThreadPool(const char* name, int max_threads) : name_(name), max_threads_(max_threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  void Post(std::function<void()> job);
  // Waits until as many jobs have ended as have been posted by now. A job does not wait.
  void Settle(Clock::duration patience);

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable posted;
    std::condition_variable ended;
    std::deque<std::function<void()>> jobs ABSL_GUARDED_BY(mutex);
    uint64_t posted_count ABSL_GUARDED_BY(mutex) = 0;
    uint64_t ended_count ABSL_GUARDED_BY(mutex) = 0;
    int threads ABSL_GUARDED_BY(mutex) = 0;
    bool closed ABSL_GUARDED_BY(mutex) = false;
  };

  static void Work(State& state);

  const char* const name_;
  const int max_threads_;
  const std::shared_ptr<State> state_ = std::make_shared<State>();
};

// The one thread that runs the application's callbacks, in order and under no lock.
ThreadPool& CallbackThread();

// Gives callbacks that are due a moment to run. OpenCL does not promise that they precede the
// return of a wait or a release, but local drivers do it and programs count on it.
void SettleCallbacks();

}  // namespace yonder::core
