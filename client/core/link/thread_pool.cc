#include "client/core/link/thread_pool.h"

#include "client/core/link/process.h"

namespace yonder::core {
namespace {

thread_local const void* this_threads_pool = nullptr;

}  // namespace

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(state_->mutex);
  state_->closed = true;
  state_->posted.notify_all();
}

void ThreadPool::Post(std::function<void()> job) {
  State& state = *state_;
  {
    const std::lock_guard lock(state.mutex);
    state.jobs.push_back(std::move(job));
    const auto unfinished = static_cast<int64_t>(++state.posted_count - state.ended_count);
    if (state.threads < max_threads_ && state.threads < unfinished) {
      ++state.threads;
      StartThread(name_, [shared = state_] { Work(*shared); });
    }
  }
  state.posted.notify_one();
}

void ThreadPool::Work(State& state) {
  this_threads_pool = &state;
  std::unique_lock lock(state.mutex);
  while (true) {
    state.posted.wait(lock, [&] { return !state.jobs.empty() || state.closed; });
    if (state.jobs.empty()) return;
    std::function<void()> job = std::move(state.jobs.front());
    state.jobs.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    ++state.ended_count;
    state.ended.notify_all();
  }
}

void ThreadPool::Settle(Clock::duration patience) {
  State& state = *state_;
  if (this_threads_pool == &state) return;
  std::unique_lock lock(state.mutex);
  const uint64_t due = state.posted_count;
  if (state.ended_count >= due) return;
  state.ended.wait_for(lock, patience, [&] { return state.ended_count >= due; });
}

ThreadPool& CallbackThread() {
  static auto* const pool = new ThreadPool("yonder-callback", 1);
  return *pool;
}

// Bounded, since a callback may want a lock that the caller holds.
void SettleCallbacks() { CallbackThread().Settle(std::chrono::milliseconds(50)); }

}  // namespace yonder::core
