#include "server/daemon/command_stream.h"

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "common/grpc_bytes.h"
#include "common/messages.h"
#include "server/daemon/errors.h"
#include "server/daemon/polled_reader.h"

namespace yonder::daemon {
namespace {

using internal::v1::StreamFrame;

// Above this the worker is behind, and withheld acknowledgements slow the client down.
constexpr size_t kSmallBacklog = kMiB;
// Only a client that ignores the window gets here.
constexpr size_t kOverrunBacklog = 2 * kStreamWindow;

grpc::Status ReplacedError() { return {grpc::CANCELLED, "a newer Stream call has replaced this"}; }

}  // namespace

CommandStream::Outcome CommandStream::Serve(grpc::ServerContext& context, RawStream& stream) {
  Call call{context, stream};
  {
    const std::lock_guard lock(mutex_);
    if (current_ != nullptr) {
      Interrupt(current_->context, grpc::CANCELLED, ReplacedError().error_message());
    }
    current_ = &call;
  }

  Outcome outcome;
  PolledReader reader(context);
  std::string message;
  StreamFrame frame;
  while (outcome.status.ok() && reader.Read(message)) {
    if (!frame.ParseFromString(message)) {
      outcome.status = MalformedError("StreamRequest");
      break;
    }
    outcome.left = outcome.left || frame.leaving();
    outcome.status = Accept(call, frame);
    while (outcome.status.ok() && channel_.backlog() > kOverrunBacklog) {
      if (context.IsCancelled()) outcome.status = grpc::Status::CANCELLED;
      std::this_thread::sleep_for(kCancellationPollPeriod);
    }
  }

  std::unique_lock lock(mutex_);
  if (current_ == &call) current_ = nullptr;
  written_.wait(lock, [&] { return writing_ != &call; });
  frame.Clear();
  frame.set_acknowledged(acknowledged_);
  lock.unlock();
  // A read fails alike after a half-close and after a break, and IsCancelled can lag behind it.
  // Only a call that was half-closed can still be written to.
  if (outcome.status.ok() && !outcome.left) {
    outcome.left = stream.Write(ToByteBuffer(frame.SerializeAsString()));
  }
  return outcome;
}

grpc::Status CommandStream::Accept(Call& call, const StreamFrame& frame) {
  if (frame.body().size() > kMaxFrameSize) {
    return CallError({CL_OUT_OF_RESOURCES, absl::StrCat("a batch of ", frame.body().size(),
                                                        " bytes exceeds the limit of ",
                                                        kMaxFrameSize, "; send it in fragments")});
  }
  std::unique_lock lock(mutex_);
  if (current_ != &call) return ReplacedError();
  if (frame.sequence() > received_ + 1) {
    return CallError({CL_INVALID_VALUE, absl::StrCat("batch ", frame.sequence(), " came where ",
                                                     received_ + 1, " was due")});
  }
  if (frame.acknowledged() > forgotten_ + retained_.size()) {
    return CallError({CL_INVALID_VALUE, absl::StrCat("response ", frame.acknowledged(),
                                                     " is acknowledged but was never sent")});
  }
  const bool was_full = retained_size_ >= kStreamWindow;
  const bool is_first = call.next == 0;
  if (frame.sequence() == received_ + 1) {
    channel_.Send(kStreamRoute, frame.body());
    ++received_;
    unacknowledged_size_ += frame.body().size();
  }
  Forget(frame.acknowledged());
  call.next = std::max(call.next, forgotten_ + 1);
  const bool wake = is_first || was_full || unacknowledged_size_ >= kAcknowledgeAfter;
  lock.unlock();
  if (wake) wake_pump_();
  return grpc::Status::OK;
}

void CommandStream::Forget(uint64_t acknowledged) {
  for (; forgotten_ < acknowledged; ++forgotten_) {
    retained_size_ -= retained_.front().size();
    retained_.pop_front();
  }
}

size_t CommandStream::Room() {
  const std::lock_guard lock(mutex_);
  return kStreamWindow - std::min(retained_size_, kStreamWindow);
}

void CommandStream::Add(const std::string& replies) {
  grpc::Slice body(replies);
  const std::lock_guard lock(mutex_);
  retained_size_ += body.size();
  retained_.push_back(std::move(body));
}

void CommandStream::Flush() {
  std::unique_lock lock(mutex_);
  grpc::ByteBuffer response;
  while (current_ != nullptr && NextResponse(*current_, response)) {
    Call& call = *(writing_ = current_);
    lock.unlock();
    const bool sent = call.stream.Write(response);
    lock.lock();
    call.broken = !sent;
    writing_ = nullptr;
    written_.notify_all();
  }
}

bool CommandStream::NextResponse(Call& call, grpc::ByteBuffer& response) {
  if (call.next == 0 || call.broken) return false;
  const bool may_acknowledge = channel_.backlog() <= kSmallBacklog;
  const bool has_body = call.answered && call.next <= forgotten_ + retained_.size();
  const bool owes_acknowledgement = may_acknowledge && unacknowledged_size_ >= kAcknowledgeAfter;
  if (call.answered && !has_body && !owes_acknowledgement) return false;
  call.answered = true;
  if (may_acknowledge) {
    acknowledged_ = received_;
    unacknowledged_size_ = 0;
  }

  StreamFrame fields;
  fields.set_acknowledged(acknowledged_);
  if (has_body) fields.set_sequence(call.next++);
  std::string header = fields.SerializeAsString();
  grpc::Slice parts[2];
  if (has_body) {
    parts[1] = retained_[fields.sequence() - forgotten_ - 1];
    AppendFieldHeader(StreamFrame::kBodyFieldNumber, parts[1].size(), header);
  }
  parts[0] = grpc::Slice(header);
  grpc::ByteBuffer(parts, has_body ? 2 : 1).Swap(&response);
  return true;
}

}  // namespace yonder::daemon
