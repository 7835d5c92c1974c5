#include "server/daemon/session.h"

#include <spdlog/spdlog.h>

#include "absl/strings/str_cat.h"
#include "server/daemon/errors.h"

namespace yonder::daemon {
namespace {

constexpr const char* kClientLeft = "the client has left";

}  // namespace

Session::Session(const Options& options, uint64_t serial, std::string proof,
                 std::unique_ptr<Worker> worker)
    : options_(options),
      serial_(serial),
      proof_(std::move(proof)),
      worker_(std::move(worker)),
      lease_end_(Clock::now() + options.lease),
      link_(worker_->TakeLink()) {}

std::string Session::Supervise() {
  while (Watch()) {
  }
  std::unique_lock lock(mutex_);
  std::string reason = end_reason_.value_or("");
  if (attached_.valid()) SendMessage(attached_.get(), reason);
  attached_ = {};
  lock.unlock();
  worker_.reset();
  return reason;
}

bool Session::Watch() {
  std::unique_lock lock(mutex_);
  const Deadline deadline = CheckTime();
  if (end_reason_) return false;
  const auto [control, process] = worker_->EndEvents();
  pollfd events[] = {
      {attached_.get(), POLLRDHUP, 0}, control, process, {wakeup_.descriptor(), POLLIN, 0}};
  lock.unlock();

  poll(events, std::size(events), MillisecondsUntil(deadline));
  wakeup_.Clear();
  if (events[0].revents != 0) {
    End(kClientLeft);
  } else if (channel_broken_ || worker_->IsEnding()) {
    const std::string reason = worker_->AwaitEnd();
    if (worker_->failed()) spdlog::warn("session {} has lost its worker: {}", serial_, reason);
    End(reason);
  }
  return true;
}

Deadline Session::CheckTime() {
  if (attached_.valid()) return kNever;
  const Deadline now = Clock::now();
  if (now >= grace_end_) {
    EndLocked(absl::StrCat("the session's stream broke and was not resumed within ",
                           options_.grace.count(), " s"));
  }
  if (grace_end_ != kNever) return grace_end_;
  // Looking again a lease later spares every call from waking this thread.
  if (call_count_ > 0) return now + options_.lease;
  if (now >= lease_end_) {
    EndLocked(absl::StrCat("the session's lease ran out after ", options_.lease.count(),
                           " s without a call"));
  }
  return lease_end_;
}

void Session::End(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  EndLocked(reason);
}

void Session::EndLocked(const std::string& reason) {
  if (end_reason_) return;
  end_reason_ = reason;
  if (relay_ != nullptr) relay_->Close(reason);
  for (grpc::ServerContext* context : streaming_calls_) Interrupt(*context, grpc::ABORTED, reason);
  wakeup_.Signal();
}

grpc::Status Session::RunCall(grpc::ServerContext& context, bool streaming,
                              absl::FunctionRef<grpc::Status(Relay&)> serve) {
  std::unique_lock lock(mutex_);
  if (end_reason_) return EndedError(*end_reason_);
  if (attached_.valid()) {
    return CallError({CL_INVALID_OPERATION, "this session's commands go through shared memory"});
  }
  if (relay_ == nullptr) {
    relay_ = std::make_unique<Relay>(std::move(link_), pump_wakeup_, [this] {
      channel_broken_ = true;
      wakeup_.Signal();
    });
  }
  Relay& relay = *relay_;
  ++call_count_;
  if (streaming) streaming_calls_.insert(&context);
  lock.unlock();

  grpc::Status status = serve(relay);

  lock.lock();
  --call_count_;
  streaming_calls_.erase(&context);
  lease_end_ = Clock::now() + options_.lease;
  return status;
}

grpc::Status Session::RunStream(grpc::ServerContext& context, RawStream& stream) {
  return RunCall(context, true, [&](Relay& relay) {
    std::unique_lock lock(mutex_);
    ++stream_count_;
    grace_end_ = kNever;
    lock.unlock();

    const CommandStream::Outcome outcome = relay.stream().Serve(context, stream);

    lock.lock();
    streaming_calls_.erase(&context);
    --stream_count_;
    if (outcome.left) {
      EndLocked(kClientLeft);
    } else if (stream_count_ == 0) {
      grace_end_ = Clock::now() + options_.grace;
      wakeup_.Signal();
    }
    return outcome.status;
  });
}

grpc::Status Session::Close() {
  const std::lock_guard lock(mutex_);
  if (end_reason_) return EndedError(*end_reason_);
  EndLocked("the client has closed the session");
  return grpc::Status::OK;
}

void Session::Attach(FileDescriptor socket) {
  const std::lock_guard lock(mutex_);
  if (end_reason_ || proof_.empty() || link_.memory == nullptr) return;
  const int descriptors[] = {link_.memory->descriptor(), link_.doorbell.get()};
  if (!SendMessage(socket.get(), proof_, descriptors)) return;
  link_ = {};
  attached_ = std::move(socket);
  wakeup_.Signal();
  spdlog::debug("session {} uses shared memory", serial_);
}

}  // namespace yonder::daemon
