// Calls are served as bytes, since most of what they carry is the worker's to parse.
#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <grpcpp/support/sync_stream.h>

#include <chrono>

namespace yonder::daemon {

// On the wire every kind of streaming call is a two-way stream.
using RawStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

// gRPC's synchronous API tells of a cancellation only when asked.
inline constexpr std::chrono::milliseconds kCancellationPollPeriod{100};

inline bool Parse(grpc::ByteBuffer buffer, google::protobuf::MessageLite& message) {
  grpc::ProtoBufferReader reader(&buffer);
  return reader.status().ok() && message.ParseFromZeroCopyStream(&reader);
}

}  // namespace yonder::daemon
