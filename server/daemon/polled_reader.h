// Reads a synchronous call's messages, polling for a moment before each sleep.
#pragma once

#include <memory>

#include "common/spinner.h"
#include "server/daemon/raw_call.h"

namespace yonder::daemon {

// gRPC's own Read always sleeps, and being woken takes longer than a small kernel runs. Used by the
// thread that serves the call, whose handler must have gone through WithPolledReads.
class PolledReader {
 public:
  explicit PolledReader(grpc::ServerContext& context);
  // False once the call is over or half-closed.
  bool Read(std::string& message);

 private:
  grpc_call* const call_;
  grpc_completion_queue* const queue_;
  Spinner spinner_{std::chrono::microseconds(200)};
};

std::unique_ptr<grpc::internal::MethodHandler> WithPolledReads(
    std::unique_ptr<grpc::internal::MethodHandler> handler);

}  // namespace yonder::daemon
