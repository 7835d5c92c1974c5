#include "yonder/context.h"

#include "client/sdk/access.h"

namespace yonder {

Context::Context(const Device& device) : Context(std::vector{device}) {}

Context::Context(const std::vector<Device>& devices) {
  core::Devices shared;
  for (const Device& device : devices) shared.push_back(detail::Share<core::Device>(device));
  detail::Attach(*this, detail::Take(core::Context::Create(shared)));
}

std::vector<Device> Context::devices() const {
  std::vector<Device> devices;
  for (const auto& device : detail::Unwrap<core::Context>(*this).devices()) {
    devices.push_back(detail::Wrap<Device>(device));
  }
  return devices;
}

uint32_t Context::device_count() const {
  return detail::Unwrap<core::Context>(*this).devices().size();
}

std::vector<intptr_t> Context::properties() const {
  return detail::ListOf<intptr_t>(
      detail::Unwrap<core::Context>(*this).GetInfo(CL_CONTEXT_PROPERTIES));
}

void Context::OnDestroy(std::function<void()> callback) const {
  if (!callback) throw Error(CL_INVALID_VALUE, "the callback is empty");
  detail::Unwrap<core::Context>(*this).AddDestructorCallback(std::move(callback));
}

}  // namespace yonder
