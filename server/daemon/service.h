// The gRPC service yonder.v1.Compute.
#pragma once

#include <google/protobuf/descriptor.h>
#include <grpcpp/impl/service_type.h>

#include <deque>
#include <functional>
#include <string>

#include "server/daemon/raw_call.h"
#include "server/daemon/session_table.h"

namespace yonder::daemon {

inline constexpr const char* kServiceName = "yonder.v1.Compute";

// Takes its methods from the descriptor. Constant once made; each call runs on a thread of gRPC's.
class ComputeService : public grpc::Service {
 public:
  explicit ComputeService(SessionTable& sessions);

 private:
  struct Call {
    grpc::ServerContext& context;
    // Null for OpenSession.
    std::shared_ptr<Session> session;
    // Set for a unary call.
    const grpc::ByteBuffer* request = nullptr;
    grpc::ByteBuffer* response = nullptr;
    // Set for any other.
    RawStream* stream = nullptr;
  };

  struct Method {
    std::string path;
    bool needs_session;
    std::function<grpc::Status(Call&)> handler;
  };

  std::function<grpc::Status(Call&)> HandlerFor(const google::protobuf::MethodDescriptor& method);
  void Register(const Method& method, bool streaming);
  // Every call comes through here.
  grpc::Status Serve(const Method& method, Call call);
  // Decides whether the call may run, and finds its session.
  grpc::Status Admit(const Method& method, Call& call);
  grpc::Status OpenSession(Call& call);

  SessionTable& sessions_;
  // gRPC borrows the paths.
  std::deque<Method> methods_;
};

}  // namespace yonder::daemon
