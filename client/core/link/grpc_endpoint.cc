#include "client/core/link/grpc_endpoint.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/messages.h"

namespace yonder::core {
namespace {

constexpr int kConnectMilliseconds = 5000;
// A refusal comes from a live host without a server, which is unlikely to bring the session back.
constexpr std::chrono::seconds kRefusalPatience{5};
// A proxy may send a call to a server that does not have the session. Another try may do better.
constexpr int kMaxMisses = 40;
constexpr std::chrono::milliseconds kMaxPause{320};

bool IsLinkFailure(const grpc::Status& status) {
  using enum grpc::StatusCode;
  const grpc::StatusCode code = status.error_code();
  return code == UNAVAILABLE || code == CANCELLED || code == UNKNOWN || code == INTERNAL ||
         code == DEADLINE_EXCEEDED || code == OK;
}

}  // namespace

std::shared_ptr<grpc::Channel> MakeChannel(const ServerAddress& address) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // An inherited http_proxy would divert even loopback connections.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Yonder resumes by itself, and gRPC's retries would keep a copy of each message.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  // Despite its name, this is the time limit for connecting.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kConnectMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials =
      address.tls ? grpc::SslCredentials({.pem_root_certs = address.trusted_certificates})
                  : grpc::InsecureChannelCredentials();
  // The target is a URI.
  const std::string path = absl::StrReplaceAll(
      address.unix_path, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}, {" ", "%20"}});
  if (!path.empty()) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomChannel(
      path.empty() ? "dns:///" + address.host_and_port : "unix:" + path, credentials, arguments);
}

std::string Cause(const grpc::Status& status) {
  std::string cause = status.error_message();
  if (cause.starts_with("failed to connect to all addresses")) {
    const size_t start = cause.rfind(": ");
    if (start != std::string::npos) cause.erase(0, start + 2);
  }
  return cause.empty() ? absl::StrCat("gRPC status ", status.error_code()) : Printable(cause, 500);
}

void GrpcEndpoint::Prepare(grpc::ClientContext& context) const {
  context.AddMetadata(kSessionMetadata, session);
}

Result<Deadline> Reconnection::After(const grpc::Status& failure) {
  const Deadline now = Clock::now();
  cause_ = Cause(failure);
  give_up_ = std::min(give_up_, now + endpoint_.grace);
  if (failure.error_code() == grpc::StatusCode::NOT_FOUND && ++misses_ < kMaxMisses) return now;
  if (!IsLinkFailure(failure)) return Status(CL_OUT_OF_RESOURCES, cause_);

  const bool refused =
      absl::StrContains(cause_, "Connection refused") || absl::StrContains(cause_, "No such file");
  give_up_if_refused_ = refused ? std::min(give_up_if_refused_, now + kRefusalPatience) : kNever;
  if (now >= give_up_if_refused_ || (refused && !endpoint_.address.unix_path.empty())) {
    return Status(CL_OUT_OF_RESOURCES, absl::StrCat("the server has gone (", cause_, ")"));
  }
  YONDER_TRY(CheckPatience());
  const std::chrono::milliseconds pause(5 * failures_ * failures_);
  ++failures_;
  return now + std::min(pause, kMaxPause);
}

Status Reconnection::CheckPatience() const {
  if (give_up_ == kNever || Clock::now() < give_up_) return {};
  return {CL_OUT_OF_RESOURCES, absl::StrCat("the link has been down for over ",
                                            endpoint_.grace.count(), " s (", cause_, ")")};
}

void Reconnection::Succeeded() {
  give_up_ = give_up_if_refused_ = kNever;
  failures_ = misses_ = 0;
}

}  // namespace yonder::core
