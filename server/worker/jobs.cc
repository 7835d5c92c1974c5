#include "server/worker/jobs.h"

namespace yonder::worker {

void Jobs::Run(std::function<void()> work, std::function<void()> then) {
  waiting_.push_back({std::move(work), std::move(then)});
  StartWaiting();
}

bool Jobs::Poll() {
  const size_t ended = running_.remove_if([](Job& job) {
    if (!job.done) return false;
    job.task.then();
    return true;
  });
  StartWaiting();
  return ended > 0;
}

void Jobs::StartWaiting() {
  while (!waiting_.empty() && running_.size() < kMaxRunning) {
    Job& job = running_.emplace_back();
    job.task = std::move(waiting_.front());
    waiting_.pop_front();
    job.thread = std::jthread([this, &job] {
      job.task.work();
      job.done = true;
      wakeup_.Signal();
    });
  }
}

}  // namespace yonder::worker
