// Servers and their devices.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "yonder/handle.h"

namespace yonder {

enum class DeviceType : uint64_t {
  kDefault = 1,
  kCpu = 2,
  kGpu = 4,
  kAccelerator = 8,
  kCustom = 16
};
template <>
inline constexpr bool detail::kIsFlags<DeviceType> = true;

// The typed queries need no round trip.
class YONDER_API Device : public Handle {
 public:
  std::string name() const;
  std::string vendor() const;
  // The address of the server that has it.
  std::string server() const;
  // The name of its OpenCL platform on that server.
  std::string driver() const;
  std::string driver_version() const;
  DeviceType type() const;
  uint32_t compute_units() const;
  size_t max_work_group_size() const;
  // These three are in bytes.
  uint64_t global_memory_size() const;
  uint64_t local_memory_size() const;
  uint64_t max_allocation_size() const;
  // The offset of a sub-buffer must be a multiple of this many bytes.
  size_t sub_buffer_alignment() const;
  bool has_images() const;
  bool has_pipes() const;
  bool has_extension(std::string_view extension) const;
};

// A session on each of one or more servers. Copies share the sessions, and a session ends when the
// last client and the last object that came from it are gone.
class YONDER_API Client {
 public:
  // Connects to the servers in YONDER_SERVERS, which `yonder run` sets.
  Client();
  // Takes comma-separated addresses, each `HOST:PORT` or `unix:PATH`. Both constructors throw
  // unless they find a device.
  explicit Client(std::string_view servers);
  Client(const Client&) = default;
  Client& operator=(const Client&) = default;

  // In the order of their servers.
  std::vector<Device> devices() const;
  // The first GPU, or else the first device.
  Device default_device() const;
  // One error for each server that could not be used.
  std::vector<Error> failures() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace yonder
