// OpenCL errors as gRPC statuses.
#pragma once

#include <grpcpp/grpcpp.h>

#include <string>

#include "common/result.h"

namespace yonder::daemon {

// A status with an Error in its details. It fits a stock client's limit on trailers, to which end
// `log` is cut short.
grpc::Status CallError(grpc::StatusCode code, const Status& error, const std::string& log = {});
// The same, with the gRPC code that suits the OpenCL code.
grpc::Status CallError(const Status& error, const std::string& log = {});

grpc::Status MalformedError(const std::string& message_name);
grpc::Status EndedError(const std::string& reason);

// Repeats the OpenCL code in a trailer, for clients that cannot read details.
void AddCodeTrailer(const grpc::Status& status, grpc::ServerContext& context);

// Ends a call from another thread, even while its own is blocked in a read.
void Interrupt(grpc::ServerContext& context, grpc::StatusCode code, const std::string& message);

}  // namespace yonder::daemon
