#include "server/daemon/relay.h"

#include "absl/strings/str_cat.h"
#include "common/spinner.h"
#include "server/daemon/errors.h"

namespace yonder::daemon {
namespace {

constexpr std::chrono::microseconds kPumpSpin{100};
// The stream gets its turn after this many frames, however many more are waiting.
constexpr int kFramesPerTurn = 256;

}  // namespace

Relay::Exchange::Exchange(Relay& relay, grpc::ServerContext& context)
    : relay_(relay), context_(context) {
  const std::lock_guard lock(relay_.mutex_);
  do {
    route_ = ++relay_.last_route_;
  } while (route_ == kStreamRoute || !relay_.exchanges_.try_emplace(route_, this).second);
}

Relay::Exchange::~Exchange() {
  const std::lock_guard lock(relay_.mutex_);
  relay_.exchanges_.erase(route_);
}

grpc::Status Relay::Exchange::Send(const std::string& batch) {
  if (batch.size() > kMaxFrameSize) {
    return CallError({CL_OUT_OF_RESOURCES,
                      absl::StrCat("a request of ", batch.size(), " bytes exceeds the limit of ",
                                   kMaxFrameSize, "; send it in parts, or call Upload")});
  }
  grpc::Status status = WaitUntil([&] { return relay_.channel_.backlog() < kStreamWindow; });
  if (status.ok()) relay_.channel_.Send(route_, batch);
  return status;
}

grpc::Status Relay::Exchange::Await(std::string& reply) {
  return WaitUntil([&] {
    if (reply_) reply.swap(*reply_);
    return reply_.has_value();
  });
}

grpc::Status Relay::Exchange::WaitUntil(absl::FunctionRef<bool()> done) {
  std::unique_lock lock(relay_.mutex_);
  while (!done()) {
    if (relay_.end_reason_) return EndedError(*relay_.end_reason_);
    if (changed_.wait_for(lock, kCancellationPollPeriod) != std::cv_status::timeout) continue;
    lock.unlock();
    if (context_.IsCancelled()) return grpc::Status::CANCELLED;
    lock.lock();
  }
  return grpc::Status::OK;
}

Relay::Relay(WorkerLink link, const Wakeup& wakeup, std::function<void()> on_broken)
    : memory_(std::move(link.memory)),
      on_broken_(std::move(on_broken)),
      channel_(memory_->commands(), memory_->replies(), std::move(link.doorbell)),
      stream_(channel_, [this] { WakePump(); }),
      staging_(memory_),
      wakeup_(wakeup),
      pump_([this] { Pump(); }) {}

Relay::~Relay() {
  stopping_ = true;
  WakePump();
  pump_.join();
}

void Relay::Close(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  end_reason_ = reason;
  for (const auto& [route, exchange] : exchanges_) exchange->changed_.notify_one();
}

void Relay::Pump() {
  Spinner spinner(kPumpSpin);
  const int others[] = {wakeup_.descriptor()};
  while (!stopping_) {
    woken_ = false;
    const size_t room = stream_.Room();
    const bool received = ReceiveSome(room);
    stream_.Flush();
    if (received) continue;
    if (channel_.broken()) return on_broken_();
    const auto has_input = [&] { return room > 0 && channel_.HasInput(); };
    if (spinner.Until([&] { return has_input() || woken_; })) continue;
    channel_.Sleep(kNever, room > 0, others);
    if (!has_input()) wakeup_.Clear();
  }
}

bool Relay::ReceiveSome(size_t room) {
  int count = 0;
  for (size_t size = 0; size < room && count < kFramesPerTurn && channel_.Receive(frame_);
       ++count) {
    if (frame_.route != kStreamRoute) {
      Deliver(frame_);
      continue;
    }
    size += frame_.body.size();
    if (replies_.size() + frame_.body.size() > kMaxFrameSize) {
      stream_.Add(replies_);
      replies_.clear();
    }
    // Serialized Replies, put end to end, are again Replies.
    if (replies_.empty()) {
      replies_.swap(frame_.body);
    } else {
      replies_ += frame_.body;
    }
  }
  if (!replies_.empty()) stream_.Add(replies_);
  replies_.clear();
  return count > 0;
}

void Relay::Deliver(Frame& frame) {
  const std::lock_guard lock(mutex_);
  const auto found = exchanges_.find(frame.route);
  // Its call may have been cancelled.
  if (found == exchanges_.end()) return;
  found->second->reply_ = std::move(frame.body);
  found->second->changed_.notify_one();
}

void Relay::WakePump() {
  woken_ = true;
  wakeup_.Signal();
}

}  // namespace yonder::daemon
