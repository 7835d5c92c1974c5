// What every gRPC call of a session shares: how to connect, and when to try again.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <chrono>
#include <memory>
#include <string>

#include "client/core/link/server_address.h"
#include "common/file_descriptor.h"

namespace yonder::core {

// Each channel has a connection of its own.
std::shared_ptr<grpc::Channel> MakeChannel(const ServerAddress& address);

// The part of a gRPC status that people need.
std::string Cause(const grpc::Status& status);

struct GrpcEndpoint {
  void Prepare(grpc::ClientContext& context) const;

  ServerAddress address;
  std::string session;
  std::chrono::seconds grace;
};

// Follows one outage. Used by one thread at a time.
class Reconnection {
 public:
  explicit Reconnection(const GrpcEndpoint& endpoint) : endpoint_(endpoint) {}

  // When to call again after this failure, or why not to.
  Result<Deadline> After(const grpc::Status& failure);
  // Fails once the outage has outlasted the grace period.
  Status CheckPatience() const;
  void Succeeded();

 private:
  const GrpcEndpoint& endpoint_;
  Deadline give_up_ = kNever;
  Deadline give_up_if_refused_ = kNever;
  int failures_ = 0;
  int misses_ = 0;
  std::string cause_;
};

}  // namespace yonder::core
