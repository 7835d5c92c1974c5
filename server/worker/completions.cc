#include "server/worker/completions.h"

#include <algorithm>

namespace yonder::worker {
namespace {

struct CallbackTarget {
  std::shared_ptr<std::atomic<bool>> called_back;
  std::shared_ptr<const Wakeup> wakeup;
  std::shared_ptr<CalledBack> list;
  uint64_t serial;
};

void CL_CALLBACK OnComplete(cl_event /*event*/, cl_int /*status*/, void* data) {
  const std::unique_ptr<CallbackTarget> target(static_cast<CallbackTarget*>(data));
  *target->called_back = true;
  if (target->serial != 0) {
    const std::lock_guard lock(target->list->mutex);
    target->list->serials.push_back(target->serial);
  }
  target->wakeup->Signal();
}

Result<bool> IsComplete(cl_event event) {
  cl_int status = CL_QUEUED;
  const cl_int code =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (code == CL_SUCCESS && status >= CL_COMPLETE) return status == CL_COMPLETE;
  const cl_int cause = code != CL_SUCCESS ? code : status;
  return Status(cause,
                absl::StrCat("a command failed on the device with ", std::string(ErrorName(cause)),
                             " (", cause, "); a kernel may have gone out of bounds"));
}

void ReadTimes(cl_event event, v1::Times& times) {
  const auto read = [&](cl_profiling_info counter) {
    return QueryValue<cl_ulong>(clGetEventProfilingInfo, event, counter);
  };
  times.set_queued(read(CL_PROFILING_COMMAND_QUEUED));
  times.set_submitted(read(CL_PROFILING_COMMAND_SUBMIT));
  times.set_started(read(CL_PROFILING_COMMAND_START));
  times.set_ended(read(CL_PROFILING_COMMAND_END));
  // Without device queues a command has no children to outlast it.
  times.set_completed(times.ended());
}

}  // namespace

void Completions::AddInQueue(const std::shared_ptr<Queue>& queue, Watch watch) {
  if (!queue->in_order) return Add(std::move(watch));
  auto line = std::ranges::find(lines_, queue, &Line::queue);
  if (line == lines_.end()) line = lines_.insert(line, Line{queue});
  line->watches.push_back(std::move(watch));
}

void Completions::Add(Watch watch) {
  Watch& added = loose_.emplace(++last_serial_, std::move(watch)).first->second;
  if (loose_.size() > kMaxPolled) AskForCallback(added, last_serial_);
}

Result<bool> Completions::TryToAnswer(Watch& watch) {
  for (; !watch.events.empty(); watch.events.pop_back()) {
    YONDER_LET(complete, IsComplete(watch.events.back().get()));
    if (!complete) return false;
    if (watch.profiling) ReadTimes(watch.events.back().get(), *watch.reply.mutable_times());
    watch.called_back = nullptr;
  }
  if (watch.caller.tag == 0) return true;
  responder_.StreamOutput();
  if (watch.reply.has_completed() && watch.caller.route != kStreamRoute) {
    watch.reply.mutable_completed()->set_output(responder_.TakeOutput());
  }
  if (watch.reply.has_data() && watch.block != nullptr) {
    watch.reply.mutable_data()->set_data(watch.block.get(), watch.block.get_deleter().size);
  }
  responder_.Send(watch.caller, {}, watch.reply);
  return true;
}

Result<bool> Completions::TryLoose(uint64_t serial) {
  const auto found = loose_.find(serial);
  if (found == loose_.end()) return false;
  YONDER_LET(answered, TryToAnswer(found->second));
  if (answered) loose_.erase(found);
  return answered;
}

Result<bool> Completions::Poll() {
  bool progress = false;
  for (Line& line : lines_) {
    for (; !line.watches.empty(); line.watches.pop_front()) {
      YONDER_LET(answered, TryToAnswer(line.watches.front()));
      if (!answered) break;
      progress = true;
    }
  }
  if (progress) lines_.remove_if([](const Line& line) { return line.watches.empty(); });
  if (loose_.empty()) return progress;

  std::unique_lock lock(called_back_->mutex);
  const std::vector<uint64_t> called = std::exchange(called_back_->serials, {});
  lock.unlock();
  for (const uint64_t serial : called) {
    YONDER_LET(answered, TryLoose(serial));
    progress |= answered;
    // It has another event to wait for, or the callback came before the event's status changed.
    const auto waiting = loose_.find(serial);
    if (waiting == loose_.end()) continue;
    waiting->second.called_back = nullptr;
    AskForCallback(waiting->second, serial);
  }
  auto next = loose_.begin();
  for (size_t waiting = 0; waiting < kMaxPolled && next != loose_.end();) {
    YONDER_LET(answered, TryLoose((next++)->first));
    progress |= answered;
    if (!answered) ++waiting;
  }
  return progress;
}

bool Completions::AskForCallback(Watch& watch, uint64_t serial) {
  if (watch.events.empty()) return false;
  if (watch.called_back == nullptr) {
    watch.called_back = std::make_shared<std::atomic<bool>>(false);
    auto* target = new CallbackTarget{watch.called_back, wakeup_, called_back_, serial};
    if (clSetEventCallback(watch.events.back().get(), CL_COMPLETE, OnComplete, target) != 0) {
      OnComplete(nullptr, 0, target);
    }
  }
  return !*watch.called_back;
}

bool Completions::PrepareToSleep() {
  bool may_sleep = true;
  for (Line& line : lines_) may_sleep &= AskForCallback(line.watches.front());
  auto next = loose_.begin();
  for (size_t count = 0; count < kMaxPolled && next != loose_.end(); ++count, ++next) {
    may_sleep &= AskForCallback(next->second, next->first);
  }
  return may_sleep;
}

}  // namespace yonder::worker
