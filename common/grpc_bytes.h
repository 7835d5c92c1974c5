// Moves serialized messages in and out of gRPC without Protobuf's copies.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace yonder {

// Call before any other use of gRPC.
void PrepareGrpc();

std::string MethodPath(const std::string& method);

grpc::ByteBuffer ToByteBuffer(const std::string& bytes);
std::string ToString(const grpc::ByteBuffer& buffer);

// A TransferRequest or TransferResponse whose data stays where it is.
struct TransferMessage {
  static std::optional<TransferMessage> Parse(const grpc::ByteBuffer& buffer);

  // Borrows `data`. gRPC calls `done(argument)` once it no longer reads it.
  grpc::ByteBuffer Serialize(std::span<const std::byte> data, void (*done)(void*),
                             void* argument) const;
  // False unless the data, decompressed, fills `target` exactly.
  bool CopyData(std::span<std::byte> target) const;

  uint32_t slot = 0;
  uint64_t serial = 0;
  uint64_t size = 0;
  bool compressed = false;

  // Set by Parse.
  std::vector<grpc::Slice> slices;
  size_t data_offset = 0;
  size_t data_size = 0;
};

}  // namespace yonder
