// Opens a session on a server and picks the transport for it.
#pragma once

#include <memory>

#include "client/core/link/server_address.h"
#include "client/core/link/transport.h"
#include "yonder/v1/service.pb.h"

namespace yonder::core {

struct Dialed {
  v1::OpenSessionResponse session;
  std::unique_ptr<Transport> transport;
};

// A failure's message is one line with the address, the cause and the next step.
Result<Dialed> Dial(const ServerAddress& address);

}  // namespace yonder::core
