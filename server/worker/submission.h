// The funnel through which every queued command reaches the driver.
#pragma once

#include <span>

#include "absl/container/inlined_vector.h"
#include "server/worker/session.h"

namespace yonder::worker {

// Resolves a command's Ordering, and afterwards records its event and arranges its reply.
class Submission {
 public:
  Submission(Session& session, const v1::Ordering& ordering, Call& call)
      : session_(session), ordering_(ordering), call_(call) {}

  // The dispatcher calls these before and after the handler.
  Status Begin();
  Status End(const Status& status);

  const Queue& queue() const { return *queue_; }
  Context& context() const { return *queue_->context; }
  const ObjectTable& objects() const { return session_.objects; }
  template <typename Kind>
  Result<std::shared_ptr<Kind>> Find(uint64_t id) const {
    return session_.objects.FindIn<Kind>(context(), id);
  }

  // Where the driver finds a write's bytes, and where it puts a read's.
  Result<const std::byte*> Source(uint32_t slot, const std::string& data, size_t size);
  Result<std::byte*> Target(uint32_t slot, size_t size);

  // Calls a clEnqueue* function, adding the queue, the wait list and the event.
  template <typename Function, typename... Arguments>
  Status Enqueue(Function enqueue, Arguments... arguments) {
    YONDER_TRY(ResolveWaitList());
    cl_event event = nullptr;
    const cl_int code =
        enqueue(queue_->handle.get(), arguments..., wait_list_.size(),
                wait_list_.empty() ? nullptr : wait_list_.data(), NeedsEvent() ? &event : nullptr);
    event_ = EventHandle(event);
    return Check(code, "enqueue the command");
  }

 private:
  Status ResolveWaitList();
  bool NeedsEvent() const;

  Session& session_;
  const v1::Ordering& ordering_;
  Call& call_;
  std::shared_ptr<Queue> queue_;
  uint64_t event_id_ = 0;
  absl::InlinedVector<cl_event, 4> wait_list_;
  EventHandle event_;
  HostMemory::Block block_;
  bool is_read_ = false;
};

// Notes that the queue has work for the next flush.
void MarkUnflushed(Session& session, const std::shared_ptr<Queue>& queue);

// An event that completes after all that is now in the queue.
Result<EventHandle> Fence(Session& session, const std::shared_ptr<Queue>& queue);

}  // namespace yonder::worker
