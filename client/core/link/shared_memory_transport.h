// The transport on one host: rings and staging slots shared with the worker.
#pragma once

#include <memory>

#include "client/core/link/server_address.h"
#include "client/core/link/transport.h"
#include "yonder/v1/service.pb.h"

namespace yonder::core {

// Takes up the session's offer. Null if there is none, or if the server is on another host.
std::unique_ptr<Transport> AttachSharedMemory(const ServerAddress& address,
                                              const v1::OpenSessionResponse& session);

}  // namespace yonder::core
