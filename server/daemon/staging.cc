#include "server/daemon/staging.h"

#include "common/compression.h"
#include "server/daemon/errors.h"

namespace yonder::daemon {

grpc::Status Staging::Serve(RawStream& stream) {
  grpc::ByteBuffer message;
  while (stream.Read(&message)) {
    const auto request = TransferMessage::Parse(message);
    if (!request) return MalformedError("TransferRequest");
    const auto response = request->data_size > 0 ? Put(*request) : Get(*request);
    if (!response.ok()) return CallError(response.status());
    message.Clear();
    if (!stream.Write(*response)) return grpc::Status::CANCELLED;
  }
  return grpc::Status::OK;
}

Result<grpc::ByteBuffer> Staging::Put(const TransferMessage& request) {
  YONDER_LET(bytes,
             memory_->Slot(request.slot, request.compressed ? request.size : request.data_size));
  SlotState& slot = slots_[request.slot - 1];
  const std::lock_guard lock(slot.mutex);
  if (request.serial > slot.serial) {
    if (!request.CopyData(bytes)) {
      return Status(CL_INVALID_VALUE, "`data` is no LZ4 block of `size` bytes");
    }
    slot.serial = request.serial;
  }
  return ToByteBuffer({});
}

Result<grpc::ByteBuffer> Staging::Get(const TransferMessage& request) const {
  YONDER_LET(bytes, memory_->Slot(request.slot, request.size));
  using Block = std::vector<std::byte>;
  if (auto block = std::make_unique<Block>(); request.compressed && Compress(bytes, *block)) {
    const std::span<const std::byte> data = *block;
    return TransferMessage{.compressed = true}.Serialize(
        data, [](void* owned) { delete static_cast<Block*>(owned); }, block.release());
  }
  // gRPC may still be reading the slot after the session has gone.
  using Keeper = std::shared_ptr<SharedMemory>;
  return TransferMessage().Serialize(
      bytes, [](void* keeper) { delete static_cast<Keeper*>(keeper); }, new Keeper(memory_));
}

}  // namespace yonder::daemon
