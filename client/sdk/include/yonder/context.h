// Contexts.
#pragma once

#include <functional>
#include <vector>

#include "yonder/client.h"

namespace yonder {

// The scope of memory objects, programs, queues and events. Objects of two contexts do not mix.
class YONDER_API Context : public Handle {
 public:
  Context() = default;
  explicit Context(const Device& device);
  // The devices must belong to one driver of one client's server.
  explicit Context(const std::vector<Device>& devices);

  std::vector<Device> devices() const;
  uint32_t device_count() const;
  // OpenCL's list of creation properties. It is empty, since the devices imply the platform.
  std::vector<intptr_t> properties() const;

  // Runs once the context and all its objects are gone, the last added first. See Event::OnState
  // for what a callback may do.
  void OnDestroy(std::function<void()> callback) const;
};

}  // namespace yonder
