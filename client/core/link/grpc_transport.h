// The transport over a network: a Stream call that outlives broken links, and lanes for bulk data.
#pragma once

#include <memory>

#include "client/core/link/grpc_endpoint.h"
#include "client/core/link/transport.h"

namespace yonder::core {

std::unique_ptr<Transport> MakeGrpcTransport(const GrpcEndpoint& endpoint,
                                             std::shared_ptr<grpc::Channel> channel);

}  // namespace yonder::core
