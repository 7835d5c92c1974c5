// Moves bytes between host memory and an object on the server.
#pragma once

#include "client/core/queue.h"
#include "common/region.h"

namespace yonder::core {

// A checked part of a buffer, an SVM allocation or an image.
struct DeviceArea {
  static DeviceArea Linear(uint64_t id, size_t offset, size_t size) {
    return {id, Layout::Linear(size), offset};
  }

  uint64_t id = 0;
  // The region in bytes, with the pitches of a buffer.
  Layout layout;
  size_t offset = 0;
  // Not 0 for an image, which has an origin in pixels in place of an offset.
  size_t element_size = 0;
  Triple origin{};
};

// One read or write. The host's layout has the same region as the device's.
struct HostTransfer {
  enum class Direction { kDownload, kUpload };

  Direction direction;
  DeviceArea device;
  std::byte* host;
  Layout host_layout;
};

// A host pointer for either direction. An upload only reads through it.
inline std::byte* HostBytes(const void* pointer) {
  return static_cast<std::byte*>(const_cast<void*>(pointer));
}

// A small transfer travels in its command, and a large one in pieces through staging slots.
Enqueued EnqueueTransfer(Queue& queue, cl_command_type type, const Ordering& ordering,
                         const Uses& uses, const HostTransfer& transfer);

// Runs `work` on a helper thread when the command's turn comes. Later commands wait for it.
Enqueued EnqueueHostWork(Queue& queue, cl_command_type type, const Ordering& ordering,
                         std::function<void()> work);

}  // namespace yonder::core
