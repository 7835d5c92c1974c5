#include "client/core/link/connection.h"

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "absl/strings/str_cat.h"
#include "client/core/link/process.h"
#include "common/shortcuts.h"

namespace yonder::core {
namespace {

// An unflushed command starts after a tick at most, as programs expect of a local driver.
constexpr std::chrono::milliseconds kTick{1};
// An idle session still has to answer gRPC's pings.
constexpr std::chrono::milliseconds kDoze{100};
// A receiver cannot be interrupted, so it looks up this often in case another thread has ended its
// wait, as by setting a user event.
constexpr std::chrono::milliseconds kWaitSlice{10};
constexpr int kTicksBeforeDozing = 10;
constexpr size_t kMaxBacklog = 4 * kMiB;
constexpr size_t kMaxReleasesInCommand = 64 * kKiB;

void Report(const std::string& message) {
  std::fprintf(stderr, "yonder: %s\n", Printable(message, 1000).c_str());
}

// At exit each server is told not to keep the session for a reconnection. The session itself goes
// on, because the application's own exit handlers may still use it.
void LeaveAtExit(const std::shared_ptr<Connection>& connection) {
  static auto* const mutex = new std::mutex;
  static auto* const connections = new std::vector<std::weak_ptr<Connection>>;
  [[maybe_unused]] static const int once = std::atexit([] {
    if (InForkedChild()) return;
    const std::lock_guard lock(*mutex);
    for (const auto& weak : *connections) {
      if (const auto open = weak.lock()) open->transport().Leave();
    }
  });
  const std::lock_guard lock(*mutex);
  std::erase_if(*connections, [](const auto& weak) { return weak.expired(); });
  connections->push_back(connection);
}

}  // namespace

std::shared_ptr<Connection> Connection::Start(std::string server,
                                              std::unique_ptr<Transport> transport,
                                              uint64_t first_free_id) {
  auto connection =
      std::make_shared<Connection>(std::move(server), std::move(transport), first_free_id);
  LeaveAtExit(connection);
  StartThread("yonder-link", [connection] { connection->RunBackground(); });
  return connection;
}

Connection::Connection(std::string server, std::unique_ptr<Transport> transport,
                       uint64_t first_free_id)
    : server_(std::move(server)),
      transport_(std::move(transport)),
      tuning_(transport_->tuning()),
      next_id_(first_free_id) {}

void Connection::Release(uint64_t id) {
  if (InForkedChild()) return;
  const std::lock_guard lock(released_mutex_);
  released_.push_back(id);
  has_released_ = true;
}

void Connection::Close() {
  if (InForkedChild()) return;
  transport_->Leave();
  closed_ = true;
  background_wanted_.notify_one();
}

Status Connection::Post(const v1::Command& command) {
  Lock lock = Acquire();
  Send(command);
  Throttle(lock);
  return lost_;
}

v1::Reply Connection::Exchange(v1::Command& command) {
  std::optional<v1::Reply> answer;
  Lock lock = Acquire();
  Send(command, [&](v1::Reply& reply) { answer = std::move(reply); });
  Wait(lock, [&] { return answer.has_value(); });
  return std::move(*answer);
}

Result<v1::Reply> Connection::Call(v1::Command& command) {
  v1::Reply reply = Exchange(command);
  YONDER_TRY(ReplyStatus(reply));
  return reply;
}

void Connection::Send(const v1::Command& command) {
  if (!lost_.ok()) return;
  // Memory that was released is free before the next command asks for more.
  AppendReleases();
  SendInFragments<v1::Command>(command, 2 * kMiB, [&](const v1::Command& piece) { Append(piece); });
  ++statistics_.commands;
  if (dozing_ || !Enabled(Shortcut::kBatching)) Flush();
  if (dozing_) background_wanted_.notify_one();
}

void Connection::Send(v1::Command& command, ReplyHandler handler) {
  v1::Reply refusal;
  SetError(lost_, refusal);
  if (command.ByteSizeLong() > kMaxFragmentedSize - kKiB) {
    SetError({CL_OUT_OF_RESOURCES, "the request is larger than the limit of 256 MiB"}, refusal);
  }
  if (refusal.has_error()) return handler(refusal);
  command.set_tag(++last_tag_);
  handlers_[last_tag_] = std::move(handler);
  Send(command);
}

void Connection::Append(const v1::Command& command) {
  AppendField(v1::Batch::kCommandsFieldNumber, command, batch_);
  if (++batched_commands_ < commands_per_batch_ && batch_.size() < tuning_.batch_size) return;
  Flush();
  commands_per_batch_ = std::min(2 * commands_per_batch_, kMaxBatchCommands);
}

void Connection::AppendReleases() {
  if (!has_released_) return;
  std::vector<uint64_t> ids;
  {
    const std::lock_guard lock(released_mutex_);
    ids.swap(released_);
    has_released_ = false;
  }
  for (size_t start = 0; start < ids.size(); start += kMaxReleasesInCommand) {
    const size_t end = std::min(ids.size(), start + kMaxReleasesInCommand);
    v1::Command command;
    command.mutable_release()->mutable_objects()->Add(ids.data() + start, ids.data() + end);
    Append(command);
  }
}

void Connection::Flush() {
  if (batch_.empty() || !lost_.ok()) return;
  ++statistics_.batches;
  statistics_.bytes_sent += batch_.size();
  transport_->Send(batch_);
  batch_.clear();
  batched_commands_ = 0;
}

bool Connection::Wait(Lock& lock, absl::FunctionRef<bool()> done, Deadline deadline) {
  Flush();
  if (done()) return true;
  ++statistics_.round_trips;
  commands_per_batch_ = kFirstBatchCommands;
  ++waiters_;
  bool finished = false;
  do {
    const Deadline until = std::min(deadline, Clock::now() + kWaitSlice);
    // With urgent work about, what is waited for may be finished by another thread, which could not
    // interrupt a receiver.
    if (receiving_ || urgency_ > 0 || !lost_.ok()) {
      if (!receiving_) background_wanted_.notify_one();
      changed_.wait_until(lock, until);
    } else if (handlers_.empty() && transport_->backlog() == 0) {
      changed_.wait_until(lock, until);
    } else {
      ReceiveOnce(lock, until);
    }
    finished = done();
  } while (!finished && Clock::now() < deadline);
  --waiters_;
  return finished;
}

void Connection::Poll(Lock& lock) {
  Flush();
  while (!receiving_ && lost_.ok() && ReceiveOnce(lock, Deadline())) continue;
}

bool Connection::congested() const { return lost_.ok() && transport_->backlog() > kMaxBacklog; }

void Connection::ResumePostponed() {
  while (!postponed_.empty() && !congested()) {
    const std::function<void()> resume = std::move(postponed_.front());
    postponed_.pop_front();
    resume();
  }
}

void Connection::Throttle(Lock& lock) {
  if (!congested()) return;
  Wait(lock, [&] { return transport_->backlog() <= kMaxBacklog / 2 || !lost_.ok(); });
}

void Connection::Notify() {
  Flush();
  if (waiters_ > 0) changed_.notify_all();
}

void Connection::AddUrgency(int change) {
  urgency_ += change;
  if (change > 0 && urgency_ == change) background_wanted_.notify_one();
}

bool Connection::ReceiveOnce(Lock& lock, Deadline deadline) {
  const uint64_t traffic = statistics_.batches + statistics_.replies;
  const bool soon = deadline != Deadline() && !handlers_.empty() &&
                    std::exchange(traffic_at_last_spin_, traffic) != traffic;
  receiving_ = true;
  lock.unlock();
  Result<bool> received = transport_->Receive(received_, deadline, soon);
  if (received.ok() && *received && !replies_.ParseFromString(received_)) {
    received = Status(CL_OUT_OF_RESOURCES, "the server sent a malformed reply");
  }
  lock.lock();
  if (!received.ok()) Lose(received.status());
  const bool arrived = received.ok() && *received;
  if (arrived) {
    statistics_.bytes_received += received_.size();
    for (v1::Reply& reply : *replies_.mutable_replies()) Handle(reply);
  }
  receiving_ = false;
  ResumePostponed();
  Notify();
  if (urgency_ > 0) background_wanted_.notify_one();
  return arrived;
}

void Connection::Handle(v1::Reply& reply) {
  if (reply.has_fragment()) {
    v1::Reply whole;
    const Result<bool> joined = reassembly_.Add(reply.fragment(), whole);
    if (!joined.ok()) return Lose(joined.status());
    if (!*joined) return;
    reply = std::move(whole);
  }
  ++statistics_.replies;
  if (reply.has_output()) {
    std::fwrite(reply.output().data(), 1, reply.output().size(), stdout);
    std::fflush(stdout);
  }
  if (reply.failed_queue() != 0) {
    // No return value will carry the message, only the code.
    Report(absl::StrCat("a command failed with ", std::string(ErrorName(reply.error().code())),
                        ": ", reply.error().message()));
    queue_failures_.try_emplace(reply.failed_queue(), ReplyStatus(reply));
    v1::Command resume;
    resume.mutable_resume_queue()->set_queue(reply.failed_queue());
    Send(resume);
  }
  if (auto handler = handlers_.extract(reply.tag())) handler.mapped()(reply);
}

void Connection::Lose(const Status& cause) {
  if (!lost_.ok()) return;
  lost_ = {CL_OUT_OF_RESOURCES,
           absl::StrCat("lost the session on ", server_, ": ", cause.message(),
                        "; look at the server's log, and start the program again")};
  if (!closed_) Report(lost_.message());
  for (auto& [tag, handler] : std::exchange(handlers_, {})) {
    v1::Reply reply;
    SetError(lost_, reply);
    handler(reply);
  }
  ResumePostponed();
  Notify();
}

Status Connection::QueueFailure(uint64_t queue) const {
  const auto found = queue_failures_.find(queue);
  return found != queue_failures_.end() ? found->second : lost_;
}

Status Connection::TakeQueueFailure(uint64_t queue) {
  Status failure = QueueFailure(queue);
  queue_failures_.erase(queue);
  return failure;
}

void Connection::RunBackground() {
  Lock lock = Acquire();
  uint64_t activity = 0;
  for (int quiet_ticks = 0; !closed_ && lost_.ok();) {
    AppendReleases();
    Flush();
    const uint64_t now_active = statistics_.commands + statistics_.replies;
    const bool active = std::exchange(activity, now_active) != now_active;
    quiet_ticks = active || transport_->backlog() > 0 ? 0 : quiet_ticks + 1;
    dozing_ = quiet_ticks > kTicksBeforeDozing;
    const Deadline until = Clock::now() + (dozing_ ? kDoze : kTick);
    if (urgency_ > 0 && !receiving_) {
      ReceiveOnce(lock, until);
      continue;
    }
    Poll(lock);
    if (urgency_ == 0 || receiving_) background_wanted_.wait_until(lock, until);
  }
}

}  // namespace yonder::core
