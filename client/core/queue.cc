#include "client/core/queue.h"

#include "client/core/memory.h"
#include "client/core/session.h"
#include "common/shortcuts.h"

namespace yonder::core {
namespace {

// The type of an event that the application never sees.
constexpr cl_command_type kFinish = 0;

class CommandTask final : public Task {
 public:
  explicit CommandTask(v1::Command command) : command_(std::move(command)) {}
  void Start(Event& event) override {
    event.SendPiece(command_);
    event.MarkSent();
  }

 private:
  v1::Command command_;
};

}  // namespace

void Uses::Add(const std::shared_ptr<Memory>& memory) {
  watched |= memory->IsWatched();
  objects.push_back(memory);
}

Result<std::shared_ptr<Queue>> Queue::Create(const std::shared_ptr<Context>& context,
                                             const std::shared_ptr<Device>& device,
                                             cl_command_queue_properties properties,
                                             std::vector<cl_queue_properties> property_list) {
  constexpr cl_command_queue_properties kKnown = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                 CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE |
                                                 CL_QUEUE_ON_DEVICE_DEFAULT;
  if (!context->Has(*device)) return Status(CL_INVALID_DEVICE, "the device is not in the context");
  if ((properties & ~kKnown) != 0) return Status(CL_INVALID_VALUE, "unknown queue properties");
  if ((properties & ~device->Number(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)) != 0) {
    return Status(CL_INVALID_QUEUE_PROPERTIES, "the device does not offer these queue properties");
  }
  v1::Command command;
  v1::CreateQueueRequest& request = *command.mutable_create_queue();
  request.set_id(context->connection().NewId());
  request.set_context(context->id());
  request.set_device(device->id());
  request.set_properties(properties);
  YONDER_TRY(context->session().Create(command, absl::StrCat(device->id(), " ", properties)));
  auto queue =
      std::make_shared<Queue>(request.id(), context, device, properties, std::move(property_list));
  context->AddQueue(queue);
  context->AwaitEarlyWrites();
  return queue;
}

Queue::Queue(uint64_t id, std::shared_ptr<Context> context, std::shared_ptr<Device> device,
             cl_command_queue_properties properties, std::vector<cl_queue_properties> property_list)
    : ContextChild(std::move(context), id),
      device_(std::move(device)),
      properties_(properties),
      property_list_(std::move(property_list)) {}

Info Queue::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_QUEUE_CONTEXT:
      return InfoOf(context());
    case CL_QUEUE_DEVICE:
      return InfoOf(device_);
    case CL_QUEUE_REFERENCE_COUNT:
      return InfoOf(reference_count());
    case CL_QUEUE_PROPERTIES:
      return InfoOf(properties_);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return InfoOf(property_list_);
    case CL_QUEUE_DEVICE_DEFAULT:
      return InfoOf(cl_command_queue{});
    case CL_QUEUE_SIZE:
      return Status(CL_INVALID_COMMAND_QUEUE, "only a device queue has a size");
    default:
      return VendorInfo(parameter);
  }
}

Status Queue::Flush() {
  const Connection::Lock lock = connection().Acquire();
  connection().Flush();
  return connection().lost();
}

Result<bool> Queue::Finish(Deadline deadline) {
  Connection::Lock lock = connection().Acquire();
  const auto await = [&](const EventPointer& event) {
    return connection().Wait(
        lock, [&] { return event->complete_; }, deadline);
  };
  bool finished = idle();
  if (!finished && in_order() && !has_untracked_ && !has_early_writes_) {
    const EventPointer last = gate_->shared();
    if (!await(last)) return false;
    // A command that failed here was never sent, so it says nothing about those before it.
    finished = !last->failed() && !last->withdrawn_;
  }
  if (!finished && !await(TrackFinish({}))) return false;
  const Status failure = connection().TakeQueueFailure(id());
  lock.unlock();
  SettleCallbacks();
  YONDER_TRY(failure);
  return true;
}

EventPointer Queue::TrackFinish(const Uses& uses) {
  v1::Command command;
  command.mutable_finish()->set_queue(id());
  return Track(kFinish, {}, uses, std::make_unique<CommandTask>(std::move(command)), true);
}

void Queue::KeepUntilIdle(const std::shared_ptr<Object>& object) {
  const Connection::Lock lock = connection().Acquire();
  if (!idle()) TrackFinish({.objects = {object}, .watched = true});
}

Enqueued Queue::Mark(cl_command_type type, const Ordering& ordering, const Uses& uses) {
  v1::Command command;
  command.mutable_enqueue_marker();
  return Submit(type, ordering, uses, std::move(command));
}

Enqueued Queue::Submit(cl_command_type type, const Ordering& ordering, const Uses& uses,
                       v1::Command command) {
  Connection::Lock lock = connection().Acquire();
  if (CanSendUntracked(ordering, uses)) return SendUntracked(lock, command);
  return Submit(lock, type, ordering, uses, std::make_unique<CommandTask>(std::move(command)));
}

Enqueued Queue::Submit(Connection::Lock& lock, cl_command_type type, const Ordering& ordering,
                       const Uses& uses, std::unique_ptr<Task> task) {
  for (const EventPointer& event : ordering.wait_list) YONDER_TRY(CheckSameContext(*event));
  YONDER_TRY(connection().lost());
  const bool after_all =
      ordering.wait_list.empty() && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER);
  const EventPointer event = Track(type, ordering, uses, std::move(task), after_all);
  if (!ordering.blocking) {
    connection().Throttle(lock);
    return event;
  }
  connection().Wait(lock, [&] { return event->complete_; });
  YONDER_TRY(connection().TakeQueueFailure(id()));
  YONDER_TRY(event->failure_);
  return event;
}

EventPointer Queue::Track(cl_command_type type, const Ordering& ordering, const Uses& uses,
                          std::unique_ptr<Task> task, bool after_all) {
  auto event = std::make_shared<Event>(context(), Shared(this), type);
  const bool is_gate = in_order() || type == CL_COMMAND_BARRIER;
  task->Prepare(session());
  const bool single = task->IsSingleCommand();
  if (single && (ordering.wants_event || (is_gate && !in_order()))) {
    event->remote_id_ = connection().NewId();
  }
  event->task_ = std::move(task);
  event->uses_.assign(uses.objects.begin(), uses.objects.end());
  event->keeps_uses_ = uses.watched;
  if (uses.watched || !single) event->MakeUrgent();

  // Until the application has been told of a failure, nothing after it may look like a success.
  const bool can_fail = type != kFinish;
  if (can_fail) event->Fail(connection().QueueFailure(id()));
  for (const EventPointer& listed : ordering.wait_list) event->Follow(listed, true, true);
  if (after_all && !in_order()) {
    for (Event* earlier : std::exchange(latest_, {}))
      event->Follow(earlier->shared(), false, can_fail);
  } else if (gate_ != nullptr) {
    event->Follow(gate_->shared(), !in_order(), can_fail);
  }
  ++incomplete_count_;
  if (!in_order()) latest_.insert(event.get());
  if (is_gate) gate_ = event.get();
  has_untracked_ = has_early_writes_ = false;
  event->Advance();
  return event;
}

void Queue::Forget(Event& event) {
  --incomplete_count_;
  latest_.erase(&event);
  if (gate_ == &event) gate_ = nullptr;
  // It may have left commands before it unaccounted for.
  if (in_order() && (event.failed() || event.withdrawn_)) has_untracked_ = true;
}

bool Queue::CanSendUntracked(const Ordering& ordering, const Uses& uses) const {
  return in_order() && !ordering.wants_event && !ordering.blocking && ordering.wait_list.empty() &&
         !uses.watched && (gate_ == nullptr || gate_->sent_);
}

Enqueued Queue::SendUntracked(Connection::Lock& lock, v1::Command& command) {
  YONDER_TRY(connection().lost());
  MutableOrdering(command)->set_queue(id());
  connection().Send(command);
  has_untracked_ = true;
  connection().Throttle(lock);
  return nullptr;
}

bool Queue::CanWriteEarly(const Ordering& ordering, const Uses& uses) const {
  return Enabled(Shortcut::kEarlyWrite) && in_order() && ordering.blocking &&
         !ordering.wants_event && ordering.wait_list.empty() && !uses.watched &&
         incomplete_count_ == 0 && !has_untracked_ && context()->HasOneQueue() &&
         connection().transport().connected();
}

Enqueued Queue::WriteEarly(Connection::Lock& lock, v1::Command& command) {
  YONDER_TRY(connection().TakeQueueFailure(id()));
  v1::Ordering& ordering = *MutableOrdering(command);
  ordering.set_queue(id());
  ordering.set_event(context()->NewEarlyWriteEvent());
  connection().Send(command);
  has_early_writes_ = true;
  connection().Throttle(lock);
  return nullptr;
}

}  // namespace yonder::core
