#include "server/daemon/worker_pool.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <vector>

namespace yonder::daemon {
namespace {

// A starting worker would compete for the processor with the session that has just begun.
constexpr std::chrono::milliseconds kRefillDelay{100};
// A broken driver must not turn into a loop of starts.
constexpr std::chrono::seconds kRetryDelay{10};

}  // namespace

WorkerPool::WorkerPool(const Options& options) : options_(options), thread_([this] { Run(); }) {}

WorkerPool::~WorkerPool() {
  Close();
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wakeup_.Signal();
  thread_.join();
}

Result<internal::v1::WorkerReady> WorkerPool::Prime(absl::FunctionRef<bool()> cancelled) {
  const bool keep = options_.warm_workers > 0;
  YONDER_LET(worker, StartReady(keep, cancelled));
  internal::v1::WorkerReady ready = worker->ready();
  const std::lock_guard lock(mutex_);
  if (keep) warm_.push_back(std::move(worker));
  refill_at_ = Clock::now();
  wakeup_.Signal();
  return ready;
}

WorkerPool::Started WorkerPool::Take(absl::FunctionRef<bool()> cancelled) {
  while (auto worker = TakeWarm()) {
    const Status status = worker->AwaitReady(cancelled);
    if (status.ok() && !worker->IsEnding()) return worker;
    if (!status.ok() && !worker->IsEnding()) return status;
  }
  return StartReady(false, cancelled);
}

void WorkerPool::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  refill_at_ = kNever;
  warm_.clear();
}

std::unique_ptr<Worker> WorkerPool::TakeWarm() {
  const std::lock_guard lock(mutex_);
  refill_at_ = std::min(refill_at_, Clock::now() + kRefillDelay);
  wakeup_.Signal();
  if (warm_.empty()) return nullptr;
  auto worker = std::move(warm_.front());
  warm_.pop_front();
  return worker;
}

WorkerPool::Started WorkerPool::StartReady(bool warm_up, absl::FunctionRef<bool()> cancelled) {
  std::future<Started> started;
  {
    const std::lock_guard lock(mutex_);
    started = requests_.emplace_back(Request{warm_up}).promise.get_future();
  }
  wakeup_.Signal();
  YONDER_LET(worker, started.get());
  YONDER_TRY(worker->AwaitReady(cancelled));
  return std::move(worker);
}

void WorkerPool::Run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    for (auto& request : std::exchange(requests_, {})) {
      request.promise.set_value(Start(request.warm_up));
    }
    DropDead();
    if (Clock::now() >= refill_at_) Refill();

    std::vector<pollfd> events = {{wakeup_.descriptor(), POLLIN, 0}};
    for (const auto& worker : warm_) {
      std::ranges::copy(worker->EndEvents(), std::back_inserter(events));
    }
    const int timeout = MillisecondsUntil(refill_at_);
    lock.unlock();
    poll(events.data(), events.size(), timeout);
    wakeup_.Clear();
    lock.lock();
  }
}

WorkerPool::Started WorkerPool::Start(bool warm_up) const {
  if (closed_) return Status(CL_DEVICE_NOT_AVAILABLE, "the server is shutting down");
  internal::v1::WorkerSetup setup;
  setup.mutable_device_filters()->Add(options_.device_filters.begin(),
                                      options_.device_filters.end());
  setup.set_warm_up(warm_up);
  return Worker::Start(setup);
}

void WorkerPool::DropDead() {
  for (auto& worker : warm_) {
    if (!worker->IsEnding()) continue;
    spdlog::warn("a warm worker has ended: {}", worker->AwaitEnd());
    worker.reset();
    refill_at_ = std::min(refill_at_, Clock::now() + kRetryDelay);
  }
  std::erase(warm_, nullptr);
}

void WorkerPool::Refill() {
  refill_at_ = kNever;
  while (!closed_ && warm_.size() < options_.warm_workers) {
    Started worker = Start(true);
    if (!worker.ok()) {
      spdlog::warn("{}", worker.status().message());
      refill_at_ = Clock::now() + kRetryDelay;
      return;
    }
    warm_.push_back(std::move(*worker));
  }
}

}  // namespace yonder::daemon
