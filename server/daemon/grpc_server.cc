#include "server/daemon/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <malloc.h>
#include <spdlog/spdlog.h>

#include <fstream>
#include <sstream>

#include "common/messages.h"
#include "server/daemon/service.h"

namespace yonder::daemon {
namespace {

constexpr size_t kMaxLibraryMessage = 1000;
// Enough that steady unary traffic does not start and end a thread for each call.
constexpr int kMaxIdleThreads = 8;

Result<std::string> ReadPem(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return SystemError("read " + Printable(path));
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Result<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(const Options& options) {
  if (options.tls_certificate.empty()) return grpc::InsecureServerCredentials();
  YONDER_LET(certificate, ReadPem(options.tls_certificate));
  YONDER_LET(key, ReadPem(options.tls_key));
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({key, certificate});
  return grpc::SslServerCredentials(tls);
}

void Tune(grpc::ServerBuilder& builder) {
  // gRPC allocates anew for each chunk that it receives. By default the heap would shrink after
  // each, and the page faults would cost a quarter of the rate.
  mallopt(M_TRIM_THRESHOLD, 4 * kSlotSize);
  // Otherwise a second daemon on the same port would silently take half of the connections.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  // For both of these, 0 means no limit.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxIdleThreads);
}

}  // namespace

void QuietLibraries() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    spdlog::debug("gRPC: {}", Printable(entry->message, kMaxLibraryMessage));
  });
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel /*level*/, const char* /*file*/,
                                     int /*line*/, const std::string& message) {
    spdlog::debug("Protobuf: {}", Printable(message, kMaxLibraryMessage));
  });
}

Result<std::unique_ptr<grpc::Server>> StartGrpcServer(const Options& options,
                                                      grpc::Service& service,
                                                      std::vector<Address>& addresses) {
  YONDER_LET(credentials, MakeCredentials(options));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Tune(builder);
  builder.RegisterService(&service);
  std::string names;
  for (Address& address : addresses) {
    if (address.is_unix()) continue;
    names += (names.empty() ? "" : ", ") + address.ToString();
    builder.AddListeningPort(address.ToString(), credentials, &address.port);
  }
  auto server = builder.BuildAndStart();
  if (server == nullptr) {
    return ListenError(names, options.tls_certificate.empty()
                                  ? "a port is in use or given twice; --log-level debug says more"
                                  : "--tls-cert and --tls-key must be a PEM certificate and its "
                                    "unencrypted key; --log-level debug says more");
  }
  server->GetHealthCheckService()->SetServingStatus(kServiceName, true);
  return server;
}

}  // namespace yonder::daemon
