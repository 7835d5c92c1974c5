#include "server/worker/submission.h"

#include <cstring>

namespace yonder::worker {

Status Submission::Begin() {
  if (ordering_.event() != 0 || ordering_.return_event()) {
    YONDER_LET(id, session_.objects.Claim(ordering_.event()));
    event_id_ = id;
  }
  YONDER_LET(queue, session_.objects.Find<Queue>(ordering_.queue()));
  queue_ = std::move(queue);
  return {};
}

Result<const std::byte*> Submission::Source(uint32_t slot, const std::string& data, size_t size) {
  if (slot != 0) {
    YONDER_LET(bytes, session_.host_memory.Slot(context(), slot, size));
    return bytes.data();
  }
  if (data.size() != size) {
    return Status(CL_INVALID_VALUE,
                  absl::StrCat("the write covers ", size, " bytes but carries ", data.size()));
  }
  block_ = session_.host_memory.Allocate(context(), size);
  std::memcpy(block_.get(), data.data(), size);
  return block_.get();
}

Result<std::byte*> Submission::Target(uint32_t slot, size_t size) {
  is_read_ = true;
  if (slot != 0) {
    YONDER_LET(bytes, session_.host_memory.Slot(context(), slot, size));
    return bytes.data();
  }
  if (size > kMaxInlineData) {
    return Status(CL_INVALID_VALUE, absl::StrCat("a read of ", size, " bytes exceeds the limit of ",
                                                 "3 MiB; read in parts, or call Download"));
  }
  block_ = session_.host_memory.Allocate(context(), size);
  return block_.get();
}

Status Submission::ResolveWaitList() {
  YONDER_TRY(queue_->failure);
  for (const uint64_t id : ordering_.wait_list()) {
    const auto event = Find<Event>(id);
    if (event.status().code() == CL_INVALID_EVENT) {
      return {CL_INVALID_EVENT_WAIT_LIST, event.status().message()};
    }
    YONDER_TRY(event);
    wait_list_.push_back((*event)->handle.get());
  }
  return {};
}

bool Submission::NeedsEvent() const {
  // A client that finished after this many commands last time is likely to do so again.
  const bool finish_is_due =
      queue_->commands_since_finish + 1 == queue_->commands_before_last_finish;
  return event_id_ != 0 || call_.notify || is_read_ || block_ != nullptr || finish_is_due;
}

Status Submission::End(const Status& status) {
  if (!status.ok()) {
    if (event_id_ != 0 && ordering_.event() != 0) {
      session_.objects.InsertFailure(
          event_id_, {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                      absl::StrCat("event ", event_id_, " has failed: ", status.message())});
    }
    // The client has carried on, so what it has sent since may count on this command's result.
    const bool late = call_.caller.tag == 0 || call_.notify;
    if (late && call_.caller.route == kStreamRoute && queue_ != nullptr && queue_->failure.ok()) {
      queue_->failure = status;
      call_.reply.set_failed_queue(ordering_.queue());
    }
    return status;
  }

  MarkUnflushed(session_, queue_);
  ++queue_->commands_since_finish;
  if (queue_->in_order) queue_->last_event = event_;
  if (event_id_ != 0) {
    auto event = Adopt<Event>(queue_->context, event_);
    event->profiling = queue_->profiling;
    session_.objects.Insert(event_id_, std::move(event));
  }
  if (is_read_) {
    call_.reply.mutable_data()->set_event(event_id_);
  } else if (call_.caller.tag != 0) {
    call_.reply.mutable_enqueued()->set_event(event_id_);
  }
  call_.deferred = call_.notify || is_read_;
  if (!call_.deferred && block_ == nullptr) return {};
  Watch watch{.events = {std::move(event_)}, .block = std::move(block_)};
  if (call_.deferred) {
    watch.caller = call_.caller;
    watch.reply = std::move(call_.reply);
    watch.profiling = queue_->profiling;
  }
  session_.completions.AddInQueue(queue_, std::move(watch));
  return {};
}

void MarkUnflushed(Session& session, const std::shared_ptr<Queue>& queue) {
  if (!std::exchange(queue->needs_flush, true)) session.unflushed.push_back(queue);
}

Result<EventHandle> Fence(Session& session, const std::shared_ptr<Queue>& queue) {
  if (queue->last_event) return queue->last_event;
  cl_event marker = nullptr;
  YONDER_TRY(Check(clEnqueueMarkerWithWaitList(queue->handle.get(), 0, nullptr, &marker),
                   "enqueue a marker"));
  MarkUnflushed(session, queue);
  return EventHandle(marker);
}

}  // namespace yonder::worker
