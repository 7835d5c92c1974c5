// The calls that each run one Command.
#pragma once

#include <google/protobuf/descriptor.h>

#include <optional>
#include <string>

#include "server/daemon/relay.h"
#include "yonder/v1/commands.pb.h"

namespace yonder::daemon {

// Where a method's request goes in a Command, and where its response is in a Reply.
struct CommandFields {
  static std::optional<CommandFields> For(const google::protobuf::MethodDescriptor& method);

  int request;
  int response;
};

grpc::Status RunCommand(Relay& relay, grpc::ServerContext& context, CommandFields fields,
                        const grpc::ByteBuffer& request, grpc::ByteBuffer& response);

// Fails if the reply holds an error, or is not one with the field `response`.
grpc::Status ParseReply(const std::string& bytes, int response, v1::Reply& reply);

}  // namespace yonder::daemon
