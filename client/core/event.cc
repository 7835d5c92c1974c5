#include "client/core/event.h"

#include <algorithm>

#include "client/core/link/thread_pool.h"
#include "client/core/queue.h"

namespace yonder::core {
namespace {

// Not null while this thread advances events. A list in place of recursion allows any chain length.
using EventList = absl::InlinedVector<EventPointer, 4>;
thread_local EventList* events_to_advance = nullptr;

void MergeTimes(const v1::Times& piece, std::optional<v1::Times>& whole) {
  if (!whole) whole = piece;
  whole->set_queued(std::min(whole->queued(), piece.queued()));
  whole->set_submitted(std::min(whole->submitted(), piece.submitted()));
  whole->set_started(std::min(whole->started(), piece.started()));
  whole->set_ended(std::max(whole->ended(), piece.ended()));
  whole->set_completed(std::max(whole->completed(), piece.completed()));
}

}  // namespace

EventPointer Event::CreateUser(const std::shared_ptr<Context>& context) {
  return std::make_shared<Event>(context, nullptr, CL_COMMAND_USER);
}

Result<bool> Event::WaitAll(std::span<const EventPointer> events, Deadline deadline) {
  if (events.empty()) return Status(CL_INVALID_VALUE, "there are no events to wait for");
  for (const EventPointer& event : events) YONDER_TRY(event->CheckSameContext(*events.front()));
  Connection& connection = events.front()->connection();
  Connection::Lock lock = connection.Acquire();
  auto next = events.begin();
  const auto all_complete = [&] {
    while (next != events.end() && (*next)->complete_) ++next;
    return next == events.end();
  };
  if (!connection.Wait(lock, all_complete, deadline)) return false;
  Status failure;
  for (const EventPointer& event : events) {
    if (failure.ok()) failure = event->failure_;
    if (event->queue_ == nullptr) continue;
    Status late = connection.TakeQueueFailure(event->queue_->id());
    // A loss of the session takes nothing from commands that had completed.
    if (failure.ok() && connection.lost().ok()) failure = std::move(late);
  }
  lock.unlock();
  SettleCallbacks();
  if (failure.ok()) return true;
  return Status(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, failure.message());
}

cl_int Event::status() const {
  if (complete_) return failure_.code();
  return sent_ || queue_ == nullptr ? CL_SUBMITTED : CL_QUEUED;
}

cl_int Event::PollStatus() {
  Connection::Lock lock = connection().Acquire();
  if (!complete_) connection().Poll(lock);
  return status();
}

Status Event::SetUserStatus(cl_int status) {
  if (queue_ != nullptr) return {CL_INVALID_EVENT, "it is no user event"};
  if (status > CL_COMPLETE) return {CL_INVALID_VALUE, "the status must be complete or an error"};
  {
    const Connection::Lock lock = connection().Acquire();
    if (started_) return {CL_INVALID_OPERATION, "the event's status has been set already"};
    started_ = true;
    Fail({status, "a user event was set to an error"});
    MarkSent();
    connection().Notify();
  }
  SettleCallbacks();
  return {};
}

Status Event::AddCallback(cl_int state, Callback callback) {
  if (state != CL_SUBMITTED && state != CL_RUNNING && state != CL_COMPLETE) {
    return {CL_INVALID_VALUE, "a callback needs CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"};
  }
  Connection::Lock lock = connection().Acquire();
  callbacks_.emplace_back(state, std::move(callback));
  const bool due = status() <= state;
  MakeUrgent();
  FireCallbacks();
  lock.unlock();
  if (due) SettleCallbacks();
  return {};
}

Result<cl_ulong> Event::Profile(cl_profiling_info counter) {
  if (counter < CL_PROFILING_COMMAND_QUEUED || counter > CL_PROFILING_COMMAND_COMPLETE) {
    return Status(CL_INVALID_VALUE, "there is no such profiling counter");
  }
  // Nothing changes once the event is complete.
  if (PollStatus() != CL_COMPLETE || !times_) {
    return Status(CL_PROFILING_INFO_NOT_AVAILABLE,
                  "the command is not complete, or its queue does not profile");
  }
  const cl_ulong counters[] = {times_->queued(), times_->submitted(), times_->started(),
                               times_->ended(), times_->completed()};
  return counters[counter - CL_PROFILING_COMMAND_QUEUED];
}

Info Event::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_EVENT_COMMAND_QUEUE:
      return InfoOf(queue_);
    case CL_EVENT_CONTEXT:
      return InfoOf(context());
    case CL_EVENT_COMMAND_TYPE:
      return InfoOf(type_);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return InfoOf(PollStatus());
    case CL_EVENT_REFERENCE_COUNT:
      return InfoOf(reference_count());
    default:
      return VendorInfo(parameter);
  }
}

void Event::Follow(const EventPointer& predecessor, bool listed, bool inherits_failure) {
  // A queue that has seen a failure starts afresh with the commands enqueued after it.
  if (!listed && predecessor->failed()) inherits_failure = false;
  const bool server_can_wait = !listed || predecessor->remote_id_ != 0;
  const Successor successor{shared(), server_can_wait && !task_->NeedsPredecessorsComplete(),
                            inherits_failure, listed};
  predecessor->PassOnFailure(successor);
  if (predecessor->complete_) return;
  if (predecessor->queue_ == nullptr) {
    if (failed()) return;
    ++user_gates_;
    predecessor->self_while_awaited_ = predecessor;
  }
  may_wait_for_user_ |=
      predecessor->queue_ == nullptr || (predecessor->may_wait_for_user_ && !predecessor->started_);
  predecessor->successors_.push_back(successor);
  ++incomplete_predecessors_;
  if (!successor.starts_when_sent || !predecessor->announced_) ++start_blockers_;
  if (!successor.starts_when_sent) predecessor->MakeUrgent();
  if (successor.starts_when_sent && listed) remote_wait_list_.push_back(predecessor);
}

void Event::Order(v1::Command& command) {
  v1::Ordering* ordering = MutableOrdering(command);
  if (ordering == nullptr) return;
  ordering->set_queue(queue_->id());
  ordering->set_event(remote_id_);
  for (const EventPointer& predecessor : remote_wait_list_) {
    if (predecessor->remote_id_ != 0) ordering->add_wait_list(predecessor->remote_id_);
  }
}

void Event::Await(v1::Command& command, Connection::ReplyHandler on_reply) {
  BeginWork();
  connection().Send(command, [self = shared(), on_reply = std::move(on_reply)](v1::Reply& reply) {
    if (!self->withdrawn_) self->Fail(ReplyStatus(reply));
    if (reply.has_times()) MergeTimes(reply.times(), self->times_);
    if (on_reply) on_reply(reply);
    self->EndWork();
  });
}

void Event::SendPiece(v1::Command& command, Connection::ReplyHandler on_reply) {
  Order(command);
  command.set_notify(true);
  Await(command, std::move(on_reply));
}

void Event::SendOnTrial(v1::Command& command, std::function<void(Status)> on_verdict) {
  if (remote_id_ == 0) remote_id_ = connection().NewId();
  Order(command);
  connection().Send(command,
                    [self = shared(), on_verdict = std::move(on_verdict)](v1::Reply& reply) {
                      self->withdrawn_ = reply.has_error();
                      on_verdict(ReplyStatus(reply));
                    });
  v1::Command wait;
  wait.mutable_wait()->add_events(remote_id_);
  Await(wait, nullptr);
}

void Event::MarkSent() {
  sent_ = true;
  remote_wait_list_.clear();
  if (!keeps_uses_) uses_.clear();
  FireCallbacks();
  Advance();
}

void Event::EndWork() {
  if (--work_ == 0) Advance();
}

void Event::Fail(const Status& failure) {
  if (failure_.ok() && !failure.ok()) failure_ = failure;
}

void Event::PassOnFailure(const Successor& successor) const {
  if (!failed() || !successor.inherits_failure) return;
  // Once a command is sent, the server knows best whether an earlier one has spoilt it.
  if (!successor.listed && successor.event->started_) return;
  Event& event = *successor.event;
  event.Fail({CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, failure_.message()});
  // It will never run, so the application need not set its other user events.
  event.start_blockers_ -= event.user_gates_;
  event.incomplete_predecessors_ -= std::exchange(event.user_gates_, 0);
}

void Event::MakeUrgent() {
  if (urgent_ || complete_ || queue_ == nullptr) return;
  urgent_ = true;
  connection().AddUrgency(1);
}

void Event::Advance() {
  if (events_to_advance != nullptr) return events_to_advance->push_back(shared());
  EventList events = {shared()};
  events_to_advance = &events;
  while (!events.empty()) {
    for (const EventPointer& event : std::exchange(events, {})) event->Step();
  }
  events_to_advance = nullptr;
}

void Event::Step() {
  // A gate that opens can release more data than fits in memory.
  if (!started_ && start_blockers_ == 0 && connection().congested()) {
    ++start_blockers_;
    MakeUrgent();
    connection().AfterCongestion([self = shared()] {
      --self->start_blockers_;
      self->Advance();
    });
  }
  if (!started_ && start_blockers_ == 0) {
    started_ = true;
    Fail(connection().lost());
    if (failed()) {
      remote_id_ = 0;
      MarkSent();
    } else {
      task_->Start(*this);
    }
  }
  if (sent_ && !std::exchange(announced_, true)) {
    for (const Successor& successor : successors_) {
      PassOnFailure(successor);
      if (successor.starts_when_sent) --successor.event->start_blockers_;
      successor.event->Advance();
    }
  }
  if (sent_ && !complete_ && work_ == 0 && incomplete_predecessors_ == 0) Finish();
}

void Event::Finish() {
  if (task_ != nullptr) task_->Complete(!failed());
  complete_ = true;
  task_ = nullptr;
  uses_.clear();
  if (remote_id_ != 0) connection().Release(std::exchange(remote_id_, 0));
  if (urgent_) connection().AddUrgency(-1);
  if (queue_ != nullptr) queue_->Forget(*this);
  FireCallbacks();
  for (const Successor& successor : std::exchange(successors_, {})) {
    Event& event = *successor.event;
    if (queue_ != nullptr || event.user_gates_ > 0) {
      if (queue_ == nullptr) --event.user_gates_;
      if (!successor.starts_when_sent) --event.start_blockers_;
      --event.incomplete_predecessors_;
    }
    PassOnFailure(successor);
    event.Advance();
  }
  self_while_awaited_ = nullptr;
}

void Event::FireCallbacks() {
  const cl_int now = status();
  // Those for earlier states go first.
  for (const cl_int state : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
    if (now > state || callbacks_.empty()) return;
    std::erase_if(callbacks_, [&](auto& entry) {
      if (entry.first != state) return false;
      CallbackThread().Post([self = shared(), callback = std::move(entry.second),
                             reported = now < 0 ? now : state] { callback(reported); });
      return true;
    });
  }
}

}  // namespace yonder::core
