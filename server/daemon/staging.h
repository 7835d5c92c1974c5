// The Transfer call, which fills and drains a session's staging slots.
#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "common/grpc_bytes.h"
#include "common/shared_memory.h"
#include "server/daemon/raw_call.h"

namespace yonder::daemon {

// Several calls' threads may serve at once.
class Staging {
 public:
  explicit Staging(std::shared_ptr<SharedMemory> memory) : memory_(std::move(memory)) {}

  grpc::Status Serve(RawStream& stream);

 private:
  struct SlotState {
    // Held while a put copies, so that a repeated put cannot overtake a newer one.
    std::mutex mutex;
    uint64_t serial ABSL_GUARDED_BY(mutex) = 0;
  };

  Result<grpc::ByteBuffer> Put(const TransferMessage& request);
  Result<grpc::ByteBuffer> Get(const TransferMessage& request) const;

  const std::shared_ptr<SharedMemory> memory_;
  std::array<SlotState, kSlotCount> slots_;
};

}  // namespace yonder::daemon
