#include "server/worker/event_loop.h"

#include <sys/prctl.h>

#include <algorithm>

namespace yonder::worker {
namespace {

// Completions are looked at after this many commands, however many more are waiting.
constexpr int kCommandsPerStep = 64;
// Some drivers never call back for a command that fails.
constexpr std::chrono::milliseconds kCallbackPatience{100};
// Polling in place of callbacks lengthens a wait by at most this fraction of it, within bounds.
constexpr int kPollsPerWait = 256;
constexpr std::chrono::microseconds kShortestPoll{10};
constexpr std::chrono::microseconds kLongestPoll{1000};

}  // namespace

EventLoop::EventLoop(Session& session, Channel& channel)
    : session_(session),
      channel_(channel),
      arena_space_(256 * kKiB),
      arena_(arena_space_.data(), arena_space_.size()) {}

Status EventLoop::Run() {
  // By default the kernel lets a short sleep run over by 50 us.
  prctl(PR_SET_TIMERSLACK, 1000);
  while (!channel_.broken()) {
    Result<bool> progress = Step();
    if (progress.ok() && !*progress && waiting_since_ == kNever) {
      spinner_.Until([&] {
        progress = Step();
        return !progress.ok() || *progress;
      });
    }
    YONDER_TRY(progress);
    if (*progress) {
      waiting_since_ = kNever;
    } else {
      Sleep();
    }
  }
  return {};
}

Result<bool> EventLoop::Step() {
  channel_.Pump();
  YONDER_LET(dispatched, DispatchSome());
  // A flush can wait while commands keep coming and nobody waits for them.
  if (!dispatched || !session_.completions.idle()) {
    for (const auto& queue : session_.unflushed) {
      clFlush(queue->handle.get());
      queue->needs_flush = false;
    }
    session_.unflushed.clear();
  }
  YONDER_LET(completed, session_.completions.Poll());
  const bool built = !session_.jobs.idle() && session_.jobs.Poll();
  session_.responder.Flush();
  return dispatched || completed || built;
}

bool EventLoop::MayDispatch() const {
  return channel_.backlog() < kStreamWindow && !session_.host_memory.exhausted();
}

Result<bool> EventLoop::DispatchSome() {
  int count = 0;
  for (; count < kCommandsPerStep && MayDispatch(); ++count) {
    if (batch_ == nullptr || next_command_ == batch_->commands_size()) {
      YONDER_LET(received, ReceiveBatch());
      if (!received) break;
      if (batch_->commands().empty()) continue;
    }
    YONDER_TRY(dispatcher_.Dispatch(frame_.route, batch_->commands(next_command_++)));
  }
  return count > 0;
}

Result<bool> EventLoop::ReceiveBatch() {
  if (!channel_.Receive(frame_)) return false;
  arena_.Reset();
  batch_ = v1::Batch::default_instance().New(&arena_);
  next_command_ = 0;
  if (frame_.route == kStreamRoute) session_.responder.UseStream();
  if (batch_->ParseFromString(frame_.body)) return true;
  const Status malformed(CL_INVALID_VALUE, "the client sent a malformed message");
  if (frame_.route == kStreamRoute) return malformed;
  batch_->Clear();
  v1::Reply reply;
  session_.responder.Send({frame_.route}, malformed, reply);
  return true;
}

void EventLoop::Sleep() {
  const bool watching = !session_.completions.idle();
  const Deadline now = Clock::now();
  if (waiting_since_ == kNever) waiting_since_ = now;
  Deadline deadline = watching ? now + kCallbackPatience : kNever;
  if (watching && session_.polls_for_completions) {
    deadline = now + std::clamp<Clock::duration>((now - waiting_since_) / kPollsPerWait,
                                                 kShortestPoll, kLongestPoll);
  } else if (!session_.completions.PrepareToSleep()) {
    return;
  }
  const int others[] = {session_.wakeup->descriptor()};
  channel_.Sleep(deadline, MayDispatch(), others);
  if (!MayDispatch() || !channel_.HasInput()) session_.wakeup->Clear();
}

}  // namespace yonder::worker
