#include "server/daemon/unary_calls.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include "common/grpc_bytes.h"
#include "common/messages.h"
#include "server/daemon/errors.h"
#include "server/daemon/schema.h"

namespace yonder::daemon {
namespace {

// The number of the field of `holder` that has this type, or 0.
int FieldOfType(const std::string& holder, const google::protobuf::Descriptor* type) {
  const auto* message = Schema().FindMessageTypeByName(holder);
  for (int index = 0; index < message->field_count(); ++index) {
    if (message->field(index)->message_type() == type) return message->field(index)->number();
  }
  return 0;
}

std::string WrapInBatch(int field, const grpc::ByteBuffer& request) {
  v1::Command tagged;
  tagged.set_tag(1);
  std::string command = tagged.SerializeAsString();
  AppendFieldHeader(field, request.Length(), command);
  std::string batch;
  AppendFieldHeader(v1::Batch::kCommandsFieldNumber, command.size() + request.Length(), batch);
  return batch + command + ToString(request);
}

// The bytes of a field of a well-formed message.
std::string FieldBytes(const std::string& message, int field) {
  using google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  const uint32_t wanted = WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
  uint32_t tag = input.ReadTag();
  while (tag != wanted && WireFormatLite::SkipField(&input, tag)) tag = input.ReadTag();
  std::string bytes;
  if (tag != wanted || !WireFormatLite::ReadBytes(&input, &bytes)) return {};
  return bytes;
}

}  // namespace

std::optional<CommandFields> CommandFields::For(const google::protobuf::MethodDescriptor& method) {
  const CommandFields fields{FieldOfType("yonder.v1.Command", method.input_type()),
                             FieldOfType("yonder.v1.Reply", method.output_type())};
  if (fields.request == 0 || fields.response == 0) return std::nullopt;
  return fields;
}

grpc::Status RunCommand(Relay& relay, grpc::ServerContext& context, CommandFields fields,
                        const grpc::ByteBuffer& request, grpc::ByteBuffer& response) {
  Relay::Exchange exchange(relay, context);
  std::string bytes;
  v1::Reply reply;
  grpc::Status status = exchange.Send(WrapInBatch(fields.request, request));
  if (status.ok()) status = exchange.Await(bytes);
  if (status.ok()) status = ParseReply(bytes, fields.response, reply);
  if (status.ok()) response = ToByteBuffer(FieldBytes(bytes, fields.response));
  return status;
}

grpc::Status ParseReply(const std::string& bytes, int response, v1::Reply& reply) {
  if (!reply.ParseFromString(bytes) || (!reply.has_error() && reply.response_case() != response)) {
    return CallError(grpc::INTERNAL, {CL_OUT_OF_RESOURCES, "the worker sent a malformed reply"});
  }
  if (!reply.has_error()) return grpc::Status::OK;
  std::string log;
  for (const v1::DeviceBuild& build : reply.build().builds()) log += build.log();
  return CallError(ReplyStatus(reply), log);
}

}  // namespace yonder::daemon
