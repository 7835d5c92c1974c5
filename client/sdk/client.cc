#include "yonder/client.h"

#include <climits>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/core/session.h"
#include "client/sdk/access.h"

namespace yonder {
namespace {

std::string DeviceText(const Device& device, cl_device_info parameter) {
  return detail::TextOf(detail::Unwrap<core::Device>(device).GetInfo(parameter));
}

uint64_t DeviceNumber(const Device& device, cl_device_info parameter) {
  return detail::Unwrap<core::Device>(device).Number(parameter);
}

std::string_view ServersFromEnvironment() {
  const char* servers = std::getenv("YONDER_SERVERS");
  return servers != nullptr ? servers : "";
}

}  // namespace

std::string Device::name() const { return DeviceText(*this, CL_DEVICE_NAME); }
std::string Device::vendor() const { return DeviceText(*this, CL_DEVICE_VENDOR); }
std::string Device::driver_version() const { return DeviceText(*this, CL_DRIVER_VERSION); }
uint32_t Device::compute_units() const { return DeviceNumber(*this, CL_DEVICE_MAX_COMPUTE_UNITS); }
bool Device::has_images() const { return DeviceNumber(*this, CL_DEVICE_IMAGE_SUPPORT) != 0; }
bool Device::has_pipes() const { return DeviceNumber(*this, CL_DEVICE_PIPE_SUPPORT) != 0; }

std::string Device::server() const {
  return detail::Unwrap<core::Device>(*this).session().server();
}

std::string Device::driver() const {
  return detail::Unwrap<core::Device>(*this).platform()->driver_name();
}

DeviceType Device::type() const {
  return static_cast<DeviceType>(DeviceNumber(*this, CL_DEVICE_TYPE));
}

size_t Device::max_work_group_size() const {
  return DeviceNumber(*this, CL_DEVICE_MAX_WORK_GROUP_SIZE);
}

uint64_t Device::global_memory_size() const {
  return DeviceNumber(*this, CL_DEVICE_GLOBAL_MEM_SIZE);
}

uint64_t Device::local_memory_size() const { return DeviceNumber(*this, CL_DEVICE_LOCAL_MEM_SIZE); }

uint64_t Device::max_allocation_size() const {
  return DeviceNumber(*this, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

size_t Device::sub_buffer_alignment() const {
  return DeviceNumber(*this, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT;
}

bool Device::has_extension(std::string_view extension) const {
  const std::vector<std::string> extensions =
      absl::StrSplit(DeviceText(*this, CL_DEVICE_EXTENSIONS), ' ', absl::SkipEmpty());
  return std::ranges::find(extensions, extension) != extensions.end();
}

struct Client::State {
  std::vector<Device> devices;
  std::vector<Error> failures;
};

Client::Client() : Client(ServersFromEnvironment()) {}

Client::Client(std::string_view servers) {
  detail::Check(core::CheckNotForked());
  std::vector<std::string> addresses =
      absl::StrSplit(std::string(servers), ',', absl::SkipWhitespace());
  for (std::string& address : addresses) absl::StripAsciiWhitespace(&address);
  if (addresses.empty()) {
    throw Error(CL_DEVICE_NOT_FOUND,
                "no server is named; set YONDER_SERVERS, or start the program with 'yonder run'");
  }
  auto state = std::make_shared<State>();
  std::vector<std::string> failures;
  for (const auto& device : core::ConnectAll(addresses, failures)) {
    state->devices.push_back(detail::Wrap<Device>(device));
  }
  if (state->devices.empty()) {
    if (failures.empty()) failures.push_back(std::string(servers) + " has no devices");
    throw Error(CL_DEVICE_NOT_FOUND, absl::StrJoin(failures, "\n"));
  }
  for (const std::string& failure : failures) {
    state->failures.emplace_back(CL_DEVICE_NOT_FOUND, failure);
  }
  state_ = std::move(state);
}

std::vector<Device> Client::devices() const { return state_->devices; }
std::vector<Error> Client::failures() const { return state_->failures; }

Device Client::default_device() const {
  for (const Device& device : state_->devices) {
    if (Has(device.type(), DeviceType::kGpu)) return device;
  }
  return state_->devices.front();
}

}  // namespace yonder
