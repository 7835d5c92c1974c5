#include "client/core/link/dial.h"

#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/generic/generic_stub.h>

#include <cerrno>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/core/link/grpc_endpoint.h"
#include "client/core/link/grpc_transport.h"
#include "client/core/link/process.h"
#include "client/core/link/shared_memory_transport.h"
#include "common/grpc_bytes.h"
#include "common/messages.h"

namespace yonder::core {
namespace {

// Long enough for a busy server to start a worker. Connecting has a shorter limit of its own.
constexpr std::chrono::seconds kOpenTimeout{60};

// gRPC is never shut down: that would race with the application's exit.
void StartGrpc() {
  PrepareGrpc();
#ifdef YONDER_PRIVATE_GRPC
  // What goes wrong reaches the user in a status, and once is enough.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
#endif
  grpc_init();
}

bool SharedMemoryWanted() {
  const char* setting = std::getenv("YONDER_SHM");
  return setting == nullptr || std::string_view(setting) != "0";
}

std::string NextStep(const grpc::Status& status) {
  if (absl::StrContains(status.error_message(), "certificate")) {
    return "; set YONDER_TLS_CA to its issuer's certificate, and use a name that it covers";
  }
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
      return "; check that yonderd listens there, and whether it expects TLS";
    case grpc::StatusCode::UNIMPLEMENTED:
      return "; it is no Yonder server of this protocol version, so check the port or upgrade";
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return "; look at the server's log";
    default:
      return "";
  }
}

Result<v1::OpenSessionResponse> OpenSession(const ServerAddress& address,
                                            const std::shared_ptr<grpc::Channel>& channel) {
  v1::OpenSessionRequest request;
  request.set_protocol_version(kProtocolVersion);
  request.set_client_name(Printable(program_invocation_short_name));
  request.set_list_devices(true);
  request.set_shared_memory(SharedMemoryWanted());

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kOpenTimeout);
  grpc::CompletionQueue queue;
  grpc::ByteBuffer answer;
  grpc::Status status;
  const auto call = grpc::GenericStub(channel).PrepareUnaryCall(
      &context, MethodPath("OpenSession"), ToByteBuffer(request.SerializeAsString()), &queue);
  call->StartCall();
  call->Finish(&answer, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);

  const auto failure = [&](const std::string& cause) {
    return Status(CL_DEVICE_NOT_AVAILABLE, absl::StrCat("cannot use ", address.name, ": ", cause));
  };
  if (!status.ok()) return failure(Cause(status) + NextStep(status));
  v1::OpenSessionResponse response;
  if (!response.ParseFromString(ToString(answer)) ||
      response.protocol_version() != kProtocolVersion) {
    return failure(absl::StrCat("it speaks protocol version ", response.protocol_version(),
                                " and this client ", kProtocolVersion, "; upgrade the older one"));
  }
  return response;
}

}  // namespace

Result<Dialed> Dial(const ServerAddress& address) {
  YONDER_TRY(CheckNotForked());
  NoticeForks();
  const SignalsBlocked blocked;
  [[maybe_unused]] static const bool started = (StartGrpc(), true);

  auto channel = MakeChannel(address);
  YONDER_LET(session, OpenSession(address, channel));
  std::unique_ptr<Transport> transport = AttachSharedMemory(address, session);
  if (transport == nullptr) {
    const GrpcEndpoint endpoint{address, session.session(),
                                std::chrono::seconds(session.grace_seconds())};
    transport = MakeGrpcTransport(endpoint, std::move(channel));
  }
  return Dialed{std::move(session), std::move(transport)};
}

}  // namespace yonder::core
