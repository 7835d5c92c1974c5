#include "server/daemon/session_table.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/messages.h"
#include "server/daemon/errors.h"

namespace yonder::daemon {
namespace {

constexpr std::chrono::minutes kRememberEndedFor{1};
constexpr size_t kMaxRememberedEnded = 1024;
constexpr const char* kShuttingDown = "the server is shutting down";

}  // namespace

Result<std::string> RandomName() {
  char bytes[16];
  if (getentropy(bytes, sizeof bytes) != 0) return SystemError("get random bytes");
  return absl::BytesToHexString({bytes, sizeof bytes});
}

grpc::Status SessionTable::Open(grpc::ServerContext& context, const v1::OpenSessionRequest& request,
                                v1::OpenSessionResponse& response) {
  const uint32_t version = request.protocol_version();
  if (version != kProtocolVersion) {
    const char* step = version > kProtocolVersion ? "upgrade yonderd"
                                                  : "upgrade the client, or set protocol_version";
    return CallError(
        {CL_INVALID_OPERATION,
         absl::StrCat("the client speaks protocol version ", version, " but yonderd ",
                      YONDER_VERSION, " speaks version ", kProtocolVersion, "; ", step)});
  }
  const Status status = Start(context, request, response);
  if (status.ok()) return grpc::Status::OK;
  spdlog::warn("cannot open a session: {}", status.message());
  return CallError(
      status.code() == CL_OUT_OF_RESOURCES ? grpc::RESOURCE_EXHAUSTED : grpc::UNAVAILABLE, status);
}

Status SessionTable::Start(grpc::ServerContext& context, const v1::OpenSessionRequest& request,
                           v1::OpenSessionResponse& response) {
  YONDER_LET(name, RandomName());
  YONDER_LET(worker, pool_.Take([&] { return context.IsCancelled(); }));
  response.set_session(name);
  response.set_protocol_version(kProtocolVersion);
  response.set_server_version(YONDER_VERSION);
  response.set_lease_seconds(options_.lease.count());
  response.set_grace_seconds(options_.grace.count());
  response.set_first_free_id(worker->ready().first_free_id());
  if (request.list_devices()) *response.mutable_platforms() = worker->ready().platforms();
  if (request.shared_memory() && !attach_socket_.empty()) {
    YONDER_LET(proof, RandomName());
    v1::SharedMemoryOffer& offer = *response.mutable_shared_memory();
    offer.set_abstract_socket(attach_socket_);
    offer.set_proof(proof);
    offer.set_layout_version(kSharedMemoryLayout);
  }
  const pid_t pid = worker->pid();

  std::unique_lock lock(mutex_);
  if (closed_) return {CL_DEVICE_NOT_AVAILABLE, kShuttingDown};
  const auto session = std::make_shared<Session>(
      options_, ++last_serial_, response.shared_memory().proof(), std::move(worker));
  if (!session->has_wakeups()) return SystemError("create a session's descriptors");
  try {
    std::thread([this, name = name, session] { Supervise(name, *session); }).detach();
  } catch (const std::system_error& error) {
    return {CL_OUT_OF_RESOURCES, absl::StrCat("cannot start a session's thread: ", error.what())};
  }
  sessions_.emplace(name, session);
  lock.unlock();

  spdlog::info("session {} opened for \"{}\" at {}, with worker {}", session->serial(),
               Printable(request.client_name()), context.peer(), pid);
  return {};
}

void SessionTable::Supervise(const std::string& name, Session& session) {
  const std::string reason = session.Supervise();
  spdlog::info("session {} ended: {}", session.serial(), reason);
  const std::lock_guard lock(mutex_);
  if (ended_.size() == kMaxRememberedEnded) ended_.pop_front();
  ended_.push_back({name, reason, Clock::now() + kRememberEndedFor});
  sessions_.erase(name);
  removed_.notify_all();
}

grpc::Status SessionTable::Find(const std::string& name, std::shared_ptr<Session>& session) {
  const std::lock_guard lock(mutex_);
  if (const auto found = sessions_.find(name); found != sessions_.end()) {
    session = found->second;
    return grpc::Status::OK;
  }
  const auto ended = std::ranges::find(ended_, name, &Ended::name);
  if (ended != ended_.end() && Clock::now() < ended->forget_at) return EndedError(ended->reason);
  return CallError(grpc::NOT_FOUND,
                   {CL_DEVICE_NOT_AVAILABLE,
                    "there is no such session: it has ended, or the server has restarted; call "
                    "OpenSession"});
}

void SessionTable::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  for (const auto& [name, session] : sessions_) session->End(kShuttingDown);
  removed_.wait(lock, [&] { return sessions_.empty(); });
}

}  // namespace yonder::daemon
