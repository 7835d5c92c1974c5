// Runs builds beside the dispatch thread.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <thread>

#include "common/wakeup.h"

namespace yonder::worker {

// Used by the dispatch thread only.
class Jobs {
 public:
  explicit Jobs(const Wakeup& wakeup) : wakeup_(wakeup) {}

  // Runs `work` on a thread of its own, and afterwards `then` from Poll.
  void Run(std::function<void()> work, std::function<void()> then);
  // Says whether a job has ended.
  bool Poll();
  bool idle() const { return running_.empty(); }

 private:
  struct Task {
    std::function<void()> work;
    std::function<void()> then;
  };
  struct Job {
    Task task;
    std::atomic<bool> done = false;
    std::jthread thread;
  };
  static constexpr size_t kMaxRunning = 4;

  void StartWaiting();

  const Wakeup& wakeup_;
  std::deque<Task> waiting_;
  std::list<Job> running_;
};

}  // namespace yonder::worker
