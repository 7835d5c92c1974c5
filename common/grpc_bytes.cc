#include "common/grpc_bytes.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>
#include <cstring>

#include "absl/synchronization/mutex.h"
#include "common/compression.h"
#include "common/messages.h"
#include "yonder/v1/service.pb.h"

namespace yonder {

void PrepareGrpc() {
  // Debian builds Abseil with its deadlock detector on, which makes each of gRPC's locks take a
  // global one.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

std::string MethodPath(const std::string& method) { return "/yonder.v1.Compute/" + method; }

grpc::ByteBuffer ToByteBuffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::string ToString(const grpc::ByteBuffer& buffer) {
  std::string bytes;
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) return bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  return bytes;
}

std::optional<TransferMessage> TransferMessage::Parse(const grpc::ByteBuffer& buffer) {
  using google::protobuf::internal::WireFormatLite;
  using Request = v1::TransferRequest;
  static_assert(int{Request::kDataFieldNumber} == int{v1::TransferResponse::kDataFieldNumber});

  TransferMessage message;
  if (!buffer.Dump(&message.slices).ok()) return std::nullopt;
  grpc::ByteBuffer copy = buffer;
  grpc::ProtoBufferReader reader(&copy);
  google::protobuf::io::CodedInputStream input(&reader);
  while (const uint32_t tag = input.ReadTag()) {
    const int field = WireFormatLite::GetTagFieldNumber(tag);
    const auto type = WireFormatLite::GetTagWireType(tag);
    uint64_t number = 0;
    if (type == WireFormatLite::WIRETYPE_VARINT) {
      if (!input.ReadVarint64(&number)) return std::nullopt;
      if (field == Request::kSlotFieldNumber) message.slot = static_cast<uint32_t>(number);
      if (field == Request::kSerialFieldNumber) message.serial = number;
      if (field == Request::kSizeFieldNumber) message.size = number;
      if (field == Request::kCompressedFieldNumber) message.compressed = number != 0;
    } else if (type == WireFormatLite::WIRETYPE_LENGTH_DELIMITED &&
               field == Request::kDataFieldNumber) {
      if (!input.ReadVarint64(&number) || number > buffer.Length()) return std::nullopt;
      message.data_offset = input.CurrentPosition();
      message.data_size = number;
      if (!input.Skip(static_cast<int>(number))) return std::nullopt;
    } else if (!WireFormatLite::SkipField(&input, tag)) {
      return std::nullopt;
    }
  }
  if (!input.ConsumedEntireMessage()) return std::nullopt;
  return message;
}

grpc::ByteBuffer TransferMessage::Serialize(std::span<const std::byte> data, void (*done)(void*),
                                            void* argument) const {
  v1::TransferRequest fields;
  fields.set_slot(slot);
  fields.set_serial(serial);
  fields.set_size(size);
  fields.set_compressed(compressed);
  std::string header = fields.SerializeAsString();
  AppendFieldHeader(v1::TransferRequest::kDataFieldNumber, data.size(), header);
  const grpc::Slice parts[] = {grpc::Slice(header), grpc::Slice(const_cast<std::byte*>(data.data()),
                                                                data.size(), done, argument)};
  return {parts, std::size(parts)};
}

bool TransferMessage::CopyData(std::span<std::byte> target) const {
  if (!compressed && data_size != target.size()) return false;
  std::vector<std::byte> block(compressed ? data_size : 0);
  std::byte* next = compressed ? block.data() : target.data();
  size_t skip = data_offset;
  size_t left = data_size;
  for (const grpc::Slice& slice : slices) {
    const size_t start = std::min(skip, slice.size());
    const size_t count = std::min(left, slice.size() - start);
    if (count > 0) std::memcpy(next, slice.begin() + start, count);
    skip -= start;
    left -= count;
    next += count;
  }
  return !compressed || Decompress(block, target);
}

}  // namespace yonder
