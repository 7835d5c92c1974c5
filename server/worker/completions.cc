#include "server/worker/completions.h"

#include <algorithm>

namespace yonder::worker {
namespace {

struct CallbackTarget {
  std::shared_ptr<std::atomic<bool>> called_back;
  std::shared_ptr<const Wakeup> wakeup;
};

void CL_CALLBACK OnComplete(cl_event /*event*/, cl_int /*status*/, void* data) {
  const std::unique_ptr<CallbackTarget> target(static_cast<CallbackTarget*>(data));
  *target->called_back = true;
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
  loose_.push_back(std::move(watch));
  if (loose_.size() > kMaxPolled) AskForCallback(loose_.back());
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

Result<bool> Completions::Poll(bool distrust_callbacks) {
  bool progress = false;
  for (Line& line : lines_) {
    for (; !line.watches.empty(); line.watches.pop_front()) {
      YONDER_LET(answered, TryToAnswer(line.watches.front()));
      if (!answered) break;
      progress = true;
    }
  }
  if (progress) lines_.remove_if([](const Line& line) { return line.watches.empty(); });
  for (auto next = loose_.begin(); next != loose_.end();) {
    const auto watch = next++;
    if (watch->called_back != nullptr && !*watch->called_back && !distrust_callbacks) continue;
    YONDER_LET(answered, TryToAnswer(*watch));
    if (answered) loose_.erase(watch);
    progress |= answered;
  }
  return progress;
}

bool Completions::AskForCallback(Watch& watch) {
  if (watch.events.empty()) return false;
  if (watch.called_back == nullptr) {
    watch.called_back = std::make_shared<std::atomic<bool>>(false);
    auto* target = new CallbackTarget{watch.called_back, wakeup_};
    if (clSetEventCallback(watch.events.back().get(), CL_COMPLETE, OnComplete, target) != 0) {
      OnComplete(nullptr, 0, target);
    }
  }
  return !*watch.called_back;
}

bool Completions::PrepareToSleep() {
  bool may_sleep = true;
  for (Line& line : lines_) may_sleep &= AskForCallback(line.watches.front());
  for (Watch& watch : loose_) may_sleep &= AskForCallback(watch);
  return may_sleep;
}

}  // namespace yonder::worker
