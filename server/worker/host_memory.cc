#include "server/worker/host_memory.h"

#include <algorithm>
#include <functional>

#include "common/shortcuts.h"

namespace yonder::worker {
namespace {

// OpenCL has no call to pin memory, but drivers pin a mapped CL_MEM_USE_HOST_PTR buffer. If that
// fails, transfers are only slower.
void EnsurePinned(const Context& context, std::span<std::byte> memory, std::optional<Pin>& pin) {
  if (pin.has_value()) return;
  pin.emplace(QueueHandle(), MemoryHandle(), nullptr);
  const Device& device = *context.devices.front();
  if (!Enabled(Shortcut::kPinning) || (device.Number(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0) {
    return;
  }
  QueueHandle queue(clCreateCommandQueue(context.handle.get(), device.handle.get(), 0, nullptr));
  MemoryHandle buffer(clCreateBuffer(context.handle.get(), CL_MEM_USE_HOST_PTR, memory.size(),
                                     memory.data(), nullptr));
  if (!queue || !buffer) return;
  void* mapped =
      clEnqueueMapBuffer(queue.get(), buffer.get(), CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                         memory.size(), 0, nullptr, nullptr, nullptr);
  pin.emplace(std::move(queue), std::move(buffer), mapped);
}

}  // namespace

HostMemory::HostMemory(const SharedMemory& shared) : shared_(shared) {
  std::byte* next = pool_->bytes;
  for (SizeClass& size_class : classes_) {
    for (size_t index = 0; index < size_class.count; ++index, next += size_class.size) {
      size_class.free.push_back(next);
    }
  }
}

HostMemory::Block HostMemory::Allocate(Context& context, size_t size) {
  EnsurePinned(context, pool_->bytes, context.pool_pin);
  allocated_ += size;
  for (SizeClass& size_class : classes_) {
    if (size > size_class.size || size_class.free.empty()) continue;
    Block block(size_class.free.back(), {this, size});
    size_class.free.pop_back();
    return block;
  }
  return {new std::byte[size], {this, size}};
}

void HostMemory::Free(std::byte* data, size_t size) {
  allocated_ -= size;
  const std::byte* start = pool_->bytes;
  for (SizeClass& size_class : classes_) {
    const std::byte* end = start + size_class.size * size_class.count;
    if (!std::less<>()(data, start) && std::less<>()(data, end)) {
      return size_class.free.push_back(data);
    }
    start = end;
  }
  delete[] data;
}

Result<std::span<std::byte>> HostMemory::Slot(Context& context, uint32_t slot, size_t size) {
  EnsurePinned(context, shared_.staging(), context.staging_pin);
  return shared_.Slot(slot, size);
}

void HostMemory::PinAll(Context& context) {
  EnsurePinned(context, pool_->bytes, context.pool_pin);
  EnsurePinned(context, shared_.staging(), context.staging_pin);
}

}  // namespace yonder::worker
