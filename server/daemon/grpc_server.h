// gRPC's settings, and the TCP side of the server.
#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>
#include <vector>

#include "server/daemon/addresses.h"

namespace yonder::daemon {

// Sends what gRPC and Protobuf would print to the log, at the debug level.
void QuietLibraries();

// Serves `service`, health and reflection on the TCP addresses, whose real ports it fills in.
Result<std::unique_ptr<grpc::Server>> StartGrpcServer(const Options& options,
                                                      grpc::Service& service,
                                                      std::vector<Address>& addresses);

}  // namespace yonder::daemon
