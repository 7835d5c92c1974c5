// Events, and the order in which their commands are sent and completed.
//
// The server is sent only commands that are sure to finish. One that waits for a user event, or for
// bytes that an earlier read has yet to deliver, is held here. So the server can push back without
// deadlock, and a gated write takes no memory until its gate opens.
#pragma once

#include <optional>
#include <span>

#include "absl/container/inlined_vector.h"
#include "client/core/context.h"
#include "client/core/link/connection.h"

namespace yonder::core {

class Event;
class Queue;
using EventPointer = std::shared_ptr<Event>;

// What an event's command does. Called with the session lock held.
class Task {
 public:
  virtual ~Task() = default;

  // Called when the command is enqueued.
  virtual void Prepare(Session& /*session*/) {}
  // Whether it is one remote command, which the server can then make others wait for.
  virtual bool IsSingleCommand() const { return true; }
  // Whether its predecessors must be complete, and not only sent, before it starts.
  virtual bool NeedsPredecessorsComplete() const { return false; }
  // Sends its pieces, now or later, and then calls Event::MarkSent.
  virtual void Start(Event& event) = 0;
  // Called just before the event completes, whether or not the task has started.
  virtual void Complete(bool /*succeeded*/) {}
};

// All state is guarded by the session lock.
class Event final : public ContextChild {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_EVENT;
  // Gets the state that it was registered for, or the error.
  using Callback = std::function<void(cl_int)>;

  static EventPointer CreateUser(const std::shared_ptr<Context>& context);
  Event(std::shared_ptr<Context> context, std::shared_ptr<Queue> queue, cl_command_type type)
      : ContextChild(std::move(context), 0), queue_(std::move(queue)), type_(type) {}

  // These take the lock. Waiting gives false at the deadline, and an error if a command has failed.
  static Result<bool> WaitAll(std::span<const EventPointer> events, Deadline deadline = kNever);
  cl_int PollStatus();
  Status SetUserStatus(cl_int status);
  Status AddCallback(cl_int state, Callback callback);
  Result<cl_ulong> Profile(cl_profiling_info counter);
  Info GetInfo(cl_uint parameter) override;

  // For the task, with the lock held. Each piece is ordered, and the event waits for its reply.
  void SendPiece(v1::Command& command, Connection::ReplyHandler on_reply = nullptr);
  // As SendPiece, for a command whose refusal the caller reports instead of the event.
  void SendOnTrial(v1::Command& command, std::function<void(Status)> on_verdict);
  void MarkSent();
  // Keeps the event from completing until the matching EndWork.
  void BeginWork() { ++work_; }
  void EndWork();
  void Fail(const Status& failure);
  // Whether it has been sent, or only the application can bring that about.
  bool IsSentOrGated() const { return sent_ || may_wait_for_user_; }
  bool failed() const { return !failure_.ok(); }
  EventPointer shared() { return Shared(this); }

 private:
  friend class Queue;

  struct Successor {
    EventPointer event;
    bool starts_when_sent;
    bool inherits_failure;
    bool listed;
  };

  // `listed`: named in the wait list, and not only earlier in the queue.
  void Follow(const EventPointer& predecessor, bool listed, bool inherits_failure);
  void Order(v1::Command& command);
  void Await(v1::Command& command, Connection::ReplyHandler on_reply);
  void MakeUrgent();
  // Takes this event and its successors as far as they can go.
  void Advance();
  void Step();
  void Finish();
  void PassOnFailure(const Successor& successor) const;
  void FireCallbacks();
  cl_int status() const;

  const std::shared_ptr<Queue> queue_;  // Null for a user event.
  const cl_command_type type_;
  std::unique_ptr<Task> task_;
  // The objects that the command names.
  std::vector<std::shared_ptr<Object>> uses_;
  // The server's ID for it, until it is complete; 0 if the server has none.
  uint64_t remote_id_ = 0;
  absl::InlinedVector<EventPointer, 1> remote_wait_list_;
  absl::InlinedVector<Successor, 1> successors_;
  int start_blockers_ = 0;
  int incomplete_predecessors_ = 0;
  // How many of both are user events.
  int user_gates_ = 0;
  bool may_wait_for_user_ = false;
  // A user event that is released unset keeps its successors waiting, and so alive.
  EventPointer self_while_awaited_;
  int work_ = 0;
  bool started_ = false;
  bool sent_ = false;
  // Its successors have been told that it is sent.
  bool announced_ = false;
  bool complete_ = false;
  bool urgent_ = false;
  bool withdrawn_ = false;
  // Someone is waiting to hear that a used object has died, which must not precede completion.
  bool keeps_uses_ = false;
  Status failure_;
  std::optional<v1::Times> times_;
  std::vector<std::pair<cl_int, Callback>> callbacks_;
};

}  // namespace yonder::core
