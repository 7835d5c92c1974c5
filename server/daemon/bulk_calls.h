// Upload and Download, which move any amount of a buffer as a series of commands.
#pragma once

#include "server/daemon/relay.h"

namespace yonder::daemon {

grpc::Status Upload(Relay& relay, grpc::ServerContext& context, RawStream& stream);
grpc::Status Download(Relay& relay, grpc::ServerContext& context, RawStream& stream);

}  // namespace yonder::daemon
