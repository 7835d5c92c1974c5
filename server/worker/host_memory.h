// The host memory that the driver copies from and to.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "common/shared_memory.h"
#include "server/worker/objects.h"

namespace yonder::worker {

// Used by the dispatch thread only. Both the staging slots and the pool for inline data are pinned
// on a GPU: it is several times faster, and NVIDIA's driver blocks on a read into other memory.
class HostMemory {
 public:
  struct Return {
    void operator()(std::byte* data) const { owner->Free(data, size); }
    HostMemory* owner;
    size_t size;
  };
  using Block = std::unique_ptr<std::byte, Return>;

  explicit HostMemory(const SharedMemory& shared);
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;

  Block Allocate(Context& context, size_t size);
  Result<std::span<std::byte>> Slot(Context& context, uint32_t slot, size_t size);
  void PinAll(Context& context);

  // Dispatch pauses while this holds. Commands already with the driver end it, as none of them can
  // wait for a later one.
  bool exhausted() const { return allocated_ > kMaxAllocated; }

 private:
  struct SizeClass {
    size_t size;
    size_t count;
    std::vector<std::byte*> free;
  };
  static constexpr size_t kMaxAllocated = 96 * kMiB;
  struct alignas(4 * kKiB) Pool {
    std::byte bytes[8 * kMiB];
  };

  void Free(std::byte* data, size_t size);

  const SharedMemory& shared_;
  const std::unique_ptr<Pool> pool_ = std::make_unique_for_overwrite<Pool>();
  std::array<SizeClass, 3> classes_ = {{{4 * kKiB, 512}, {64 * kKiB, 32}, {256 * kKiB, 16}}};
  size_t allocated_ = 0;
};

}  // namespace yonder::worker
