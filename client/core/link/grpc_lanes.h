// Bulk data over gRPC: Transfer calls, each on a connection of its own.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "client/core/link/grpc_endpoint.h"
#include "client/core/link/link_meter.h"
#include "common/grpc_bytes.h"
#include "common/region.h"

namespace yonder::core {

// Thread-safe. Each caller borrows a lane, so there are as many as there are callers at once.
class GrpcLanes {
 public:
  explicit GrpcLanes(const GrpcEndpoint& endpoint);
  ~GrpcLanes();

  Status Put(uint32_t slot, const std::byte* host, const Layout& layout);
  Status Get(uint32_t slot, std::byte* host, const Layout& layout);
  // Makes all calls fail, those in progress too.
  void Abandon(const Status& reason);

 private:
  struct Lane;

  Lane& Borrow();
  void Return(Lane& lane);
  // Repeats the request until it is answered or the session is lost.
  Result<TransferMessage> Exchange(Lane& lane, const TransferMessage& request,
                                   std::span<const std::byte> data);
  Status Open(Lane& lane);
  grpc::Status Close(Lane& lane);

  const GrpcEndpoint& endpoint_;
  std::atomic<uint64_t> last_serial_ = 0;
  LinkMeter meter_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> lanes_ ABSL_GUARDED_BY(mutex_);
  std::vector<Lane*> idle_ ABSL_GUARDED_BY(mutex_);
  Status abandoned_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace yonder::core
