// Command queues, and the funnel through which every command is enqueued.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "client/core/event.h"

namespace yonder::core {

class Memory;

// What every enqueue call takes besides its own arguments.
struct Ordering {
  std::vector<EventPointer> wait_list;
  bool wants_event = false;
  bool blocking = false;
};

// The command's event if one was wanted, and otherwise perhaps null.
using Enqueued = Result<EventPointer>;

// The objects that a command names.
struct Uses {
  void Add(const std::shared_ptr<Memory>& memory);
  void Add(std::shared_ptr<Object> object) { objects.push_back(std::move(object)); }

  absl::InlinedVector<std::shared_ptr<Object>, 4> objects;
  // One of them has a destructor callback.
  bool watched = false;
};

// All state is guarded by the session lock.
class Queue final : public ContextChild {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_COMMAND_QUEUE;

  // `property_list` is only kept, for queries.
  static Result<std::shared_ptr<Queue>> Create(const std::shared_ptr<Context>& context,
                                               const std::shared_ptr<Device>& device,
                                               cl_command_queue_properties properties,
                                               std::vector<cl_queue_properties> property_list = {});
  Queue(uint64_t id, std::shared_ptr<Context> context, std::shared_ptr<Device> device,
        cl_command_queue_properties properties, std::vector<cl_queue_properties> property_list);

  const std::shared_ptr<Device>& device() const { return device_; }
  Info GetInfo(cl_uint parameter) override;

  // These take the lock.
  Status Flush();
  // False at the deadline.
  Result<bool> Finish(Deadline deadline = kNever);
  // `type` is CL_COMMAND_BARRIER for a barrier. Any other type makes a marker that reports it.
  Enqueued Mark(cl_command_type type, const Ordering& ordering, const Uses& uses = {});
  // Enqueues one remote command that needs nothing from the host.
  Enqueued Submit(cl_command_type type, const Ordering& ordering, const Uses& uses,
                  v1::Command command);
  // Keeps an object alive until all that is now in the queue is complete.
  void KeepUntilIdle(const std::shared_ptr<Object>& object);

  // The rest need the lock, and may give it up.
  Enqueued Submit(Connection::Lock& lock, cl_command_type type, const Ordering& ordering,
                  const Uses& uses, std::unique_ptr<Task> task);
  // Whether a command can go out at once with no event on either side, and no reply.
  bool CanSendUntracked(const Ordering& ordering, const Uses& uses) const;
  Enqueued SendUntracked(Connection::Lock& lock, v1::Command& command);
  // Whether a blocking write would be alone in the only queue that can see its bytes.
  bool CanWriteEarly(const Ordering& ordering, const Uses& uses) const;
  Enqueued WriteEarly(Connection::Lock& lock, v1::Command& command);

 private:
  friend class Event;

  bool in_order() const { return (properties_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool idle() const { return incomplete_count_ == 0 && !has_untracked_ && !has_early_writes_; }
  EventPointer Track(cl_command_type type, const Ordering& ordering, const Uses& uses,
                     std::unique_ptr<Task> task, bool after_all);
  EventPointer TrackFinish(const Uses& uses);
  void Forget(Event& event);

  const std::shared_ptr<Device> device_;
  const cl_command_queue_properties properties_;
  const std::vector<cl_queue_properties> property_list_;

  // An incomplete event is kept alive by the reply or the predecessor that it waits for.
  size_t incomplete_count_ = 0;
  // Out of order: the incomplete events that no marker or barrier after all commands follows yet.
  absl::flat_hash_set<Event*> latest_;
  // What every new command follows: the last one in order, and otherwise the last barrier.
  Event* gate_ = nullptr;
  // Commands have been sent since the last tracked one.
  bool has_untracked_ = false;
  bool has_early_writes_ = false;
};

}  // namespace yonder::core
