#include "client/core/link/grpc_transport.h"

#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "client/core/link/grpc_lanes.h"
#include "common/messages.h"
#include "common/spinner.h"
#include "yonder/internal/v1/internal.pb.h"

namespace yonder::core {
namespace {

using internal::v1::StreamFrame;

constexpr std::chrono::milliseconds kLeavePatience{500};

// It has no thread: whoever waits for a reply polls the completion queue, which saves a wake-up.
class GrpcTransport final : public Transport {
 public:
  GrpcTransport(GrpcEndpoint endpoint, std::shared_ptr<grpc::Channel> channel)
      : endpoint_(std::move(endpoint)), channel_(std::move(channel)) {
    StartCall();
    // The first call has nothing to resume, so it need not wait to hear where to start.
    call_->answered = true;
  }

  ~GrpcTransport() override {
    if (call_ != nullptr) call_->context.TryCancel();
    completions_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; completions_.Next(&tag, &ok);) continue;
  }

  Tuning tuning() const override {
    return {.shared_memory = false,
            .batch_size = 32 * kKiB,
            .inline_limit = 256 * kKiB,
            .copiers = std::clamp(UsableCores() / 2, 4, 8),
            .piece_size = kSlotSize,
            .pieces_in_flight = 16};
  }

  void Send(const std::string& batch) override {
    bool waiting = false;
    {
      const std::lock_guard lock(mutex_);
      unacknowledged_.emplace_back(batch);
      backlog_ += batch.size();
      WriteNext();
      waiting = backlog_ > 0;
    }
    if (waiting) Nudge();
  }

  size_t backlog() const override { return backlog_; }
  bool connected() const override { return connected_; }

  Result<bool> Receive(std::string& replies, Deadline deadline, bool soon) override {
    const std::lock_guard polling(polling_mutex_);
    const size_t backlog_before = backlog_;
    const auto has_news = [&] {
      return !inbox_.empty() || !lost_.ok() || backlog_ < backlog_before;
    };
    const auto poll_for_news = [&] {
      while (!has_news() && Poll(Deadline())) continue;
      return has_news();
    };
    if (!poll_for_news() && deadline > Clock::now() && !(soon && spinner_.Until(poll_for_news))) {
      while (!has_news() && Poll(deadline)) continue;
    }
    if (inbox_.empty()) return lost_.ok() ? Result<bool>(false) : lost_;
    replies = std::move(inbox_.front());
    inbox_.pop_front();
    return true;
  }

  Status Put(uint32_t slot, const std::byte* host, const Layout& layout) override {
    return lanes_.Put(slot, host, layout);
  }
  Status Get(uint32_t slot, std::byte* host, const Layout& layout) override {
    return lanes_.Get(slot, host, layout);
  }

  void Leave() override {
    {
      const std::lock_guard lock(mutex_);
      leaving_ = must_write_ = true;
      WriteNext();
    }
    // The notice may be queued behind another write, and the process may be about to end.
    const Deadline give_up = Clock::now() + kLeavePatience;
    for (Nudge(); HasMoreToSay() && Clock::now() < give_up; Nudge()) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

 private:
  // The address of each flag is the tag of its operation.
  struct Call {
    grpc::ClientContext context;
    std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
    grpc::ByteBuffer incoming;
    grpc::Status status;
    bool starting = true;
    bool reading = false;
    bool writing = false;
    bool finishing = false;
    bool ended = false;
    bool answered = false;
  };

  bool HasMoreToSay() {
    const std::lock_guard lock(mutex_);
    return connected_ && call_ != nullptr && (must_write_ || call_->writing);
  }

  // Lets the next write start, unless another thread is seeing to that.
  void Nudge() {
    const std::unique_lock polling(polling_mutex_, std::try_to_lock);
    while (polling.owns_lock() && Poll(Deadline())) continue;
  }

  // Handles one completion, or returns false at the deadline.
  bool Poll(Deadline deadline) ABSL_EXCLUSIVE_LOCKS_REQUIRED(polling_mutex_) {
    if (!lost_.ok()) return false;
    if (!connected_) {
      const std::lock_guard lock(mutex_);
      if (const Status patience = reconnection_.CheckPatience(); !patience.ok()) Lose(patience);
      if (call_ == nullptr && Clock::now() >= next_call_) StartCall();
      if (call_ == nullptr) deadline = std::min(deadline, next_call_);
    }
    if (must_read_) {
      const std::lock_guard lock(mutex_);
      must_read_ = false;
      call_->reading = true;
      call_->stream->Read(&call_->incoming, &call_->reading);
    }
    void* tag = nullptr;
    bool ok = false;
    if (completions_.AsyncNext(&tag, &ok, ToGrpc(deadline)) != grpc::CompletionQueue::GOT_EVENT) {
      return false;
    }
    const std::lock_guard lock(mutex_);
    OnCompletion(*static_cast<bool*>(tag), ok);
    return true;
  }

  static gpr_timespec ToGrpc(Deadline deadline) {
    if (deadline == Deadline()) return gpr_inf_past(GPR_CLOCK_MONOTONIC);
    if (deadline == kNever) return gpr_inf_future(GPR_CLOCK_MONOTONIC);
    return gpr_time_from_nanos((deadline - Clock::now()).count(), GPR_TIMESPAN);
  }

  void StartCall() {
    if (channel_ == nullptr) channel_ = MakeChannel(endpoint_.address);
    call_ = std::make_unique<Call>();
    endpoint_.Prepare(call_->context);
    call_->stream = grpc::GenericStub(channel_).PrepareCall(&call_->context, MethodPath("Stream"),
                                                            &completions_);
    call_->stream->StartCall(&call_->starting);
    must_write_ = true;
    written_count_ = in_flight_ = 0;
    backlog_ = 0;
    for (const grpc::Slice& batch : unacknowledged_) backlog_ += batch.size();
  }

  void OnCompletion(bool& pending, bool ok) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    Call& call = *call_;
    pending = false;
    if (&pending == &call.starting || &pending == &call.reading) {
      if (ok && &pending == &call.reading) OnFrame();
      if (ok) {
        must_read_ = true;
      } else {
        call.ended = call.finishing = true;
        connected_ = false;
        call.stream->Finish(&call.status, &call.finishing);
      }
    }
    if (!call.ended) return WriteNext();
    if (call.finishing || call.writing) return;
    const Result<Deadline> next_call = reconnection_.After(call.status);
    call_ = nullptr;
    // A new channel connects at once, where the old one would back off.
    channel_ = nullptr;
    if (!next_call.ok()) return Lose(next_call.status());
    next_call_ = *next_call;
  }

  void OnFrame() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    StreamFrame frame;
    if (!frame.ParseFromString(ToString(call_->incoming)) || frame.sequence() > received_ + 1 ||
        frame.acknowledged() > acknowledged_ + unacknowledged_.size()) {
      return Lose({CL_OUT_OF_RESOURCES, "the server sent a malformed message"});
    }
    call_->answered = true;
    connected_ = true;
    reconnection_.Succeeded();
    for (; acknowledged_ < frame.acknowledged(); ++acknowledged_) {
      if (written_count_ > 0) {
        --written_count_;
        in_flight_ -= unacknowledged_.front().size();
      } else {
        backlog_ -= unacknowledged_.front().size();
      }
      unacknowledged_.pop_front();
    }
    if (frame.sequence() != received_ + 1) return;
    ++received_;
    received_since_write_ += frame.body().size();
    must_write_ |= received_since_write_ >= kAcknowledgeAfter;
    inbox_.push_back(std::move(*frame.mutable_body()));
  }

  void WriteNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (call_ == nullptr || call_->starting || call_->writing || call_->ended) return;
    const bool has_batch = call_->answered && written_count_ < unacknowledged_.size() &&
                           in_flight_ + unacknowledged_[written_count_].size() <= kStreamWindow;
    if (!has_batch && !must_write_) return;
    StreamFrame header;
    header.set_acknowledged(received_);
    header.set_leaving(leaving_);
    grpc::Slice batch;
    if (has_batch) {
      batch = unacknowledged_[written_count_++];
      header.set_sequence(acknowledged_ + written_count_);
      in_flight_ += batch.size();
      backlog_ -= batch.size();
    }
    std::string bytes = header.SerializeAsString();
    AppendFieldHeader(StreamFrame::kBodyFieldNumber, batch.size(), bytes);
    const grpc::Slice slices[] = {grpc::Slice(bytes), batch};
    must_write_ = false;
    received_since_write_ = 0;
    call_->writing = true;
    call_->stream->Write(grpc::ByteBuffer(slices, std::size(slices)), &call_->writing);
  }

  void Lose(const Status& reason) {
    lost_ = reason;
    connected_ = false;
    lanes_.Abandon(reason);
  }

  const GrpcEndpoint endpoint_;
  GrpcLanes lanes_{endpoint_};
  grpc::CompletionQueue completions_;
  std::atomic<bool> connected_ = true;
  std::atomic<size_t> backlog_ = 0;

  // Held by the thread that polls, also while it sleeps. Taken before mutex_.
  std::mutex polling_mutex_;
  std::deque<std::string> inbox_ ABSL_GUARDED_BY(polling_mutex_);
  // Starting a read makes gRPC send a window update, so that waits until the reply is delivered.
  bool must_read_ ABSL_GUARDED_BY(polling_mutex_) = false;
  Status lost_ ABSL_GUARDED_BY(polling_mutex_);
  Reconnection reconnection_ ABSL_GUARDED_BY(polling_mutex_){endpoint_};
  Deadline next_call_ ABSL_GUARDED_BY(polling_mutex_);
  Spinner spinner_ ABSL_GUARDED_BY(polling_mutex_){std::chrono::microseconds(300)};

  std::mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<Call> call_ ABSL_GUARDED_BY(mutex_);
  // The first has sequence number acknowledged_ + 1. This call has written written_count_ of them.
  std::deque<grpc::Slice> unacknowledged_ ABSL_GUARDED_BY(mutex_);
  uint64_t acknowledged_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t written_count_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t in_flight_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t received_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t received_since_write_ ABSL_GUARDED_BY(mutex_) = 0;
  bool must_write_ ABSL_GUARDED_BY(mutex_) = false;
  bool leaving_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

std::unique_ptr<Transport> MakeGrpcTransport(const GrpcEndpoint& endpoint,
                                             std::shared_ptr<grpc::Channel> channel) {
  return std::make_unique<GrpcTransport>(endpoint, std::move(channel));
}

}  // namespace yonder::core
