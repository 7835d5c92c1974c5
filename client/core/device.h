// Platforms and devices.
#pragma once

#include <span>

#include "absl/container/flat_hash_map.h"
#include "client/core/object.h"
#include "yonder/v1/types.pb.h"

namespace yonder::core {

class Device;
using Devices = std::vector<std::shared_ptr<Device>>;

// One driver of one server.
class Platform final : public Object {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_PLATFORM;

  Platform(std::shared_ptr<Session> session, const v1::Platform& description)
      : Object(std::move(session), 0),
        driver_name_(description.name()),
        host_timer_resolution_(description.host_timer_resolution()) {}

  const std::string& driver_name() const { return driver_name_; }
  Info GetInfo(cl_uint parameter) override;

 private:
  const std::string driver_name_;
  const cl_ulong host_timer_resolution_;
};

class Device final : public Object {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_DEVICE;
  struct Timers {
    cl_ulong device;
    cl_ulong host;
  };

  Device(std::shared_ptr<Platform> platform, std::shared_ptr<Device> parent,
         v1::Device description);

  const std::shared_ptr<Platform>& platform() const { return platform_; }
  // Null for a root device.
  const std::shared_ptr<Device>& parent() const { return parent_; }
  const std::string& name() const { return description_.name(); }
  // An empty value for a query that the device does not answer.
  const v1::InfoValue& Value(cl_device_info parameter) const;
  uint64_t Number(cl_device_info parameter) const { return Value(parameter).number(); }
  Info GetInfo(cl_uint parameter) override;

  // The first only counts the devices that the second would make.
  Result<cl_uint> CountPartition(std::span<const cl_device_partition_property> properties);
  Result<Devices> Partition(std::span<const cl_device_partition_property> properties,
                            cl_uint count);

  Result<Timers> ReadTimers();

 private:
  const std::shared_ptr<Platform> platform_;
  const std::shared_ptr<Device> parent_;
  const v1::Device description_;
  std::mutex mutex_;
  absl::flat_hash_map<cl_uint, Info> vendor_info_ ABSL_GUARDED_BY(mutex_);
};

// Opens a session on the server, and gives its devices, grouped by platform.
Result<Devices> Connect(const std::string& address);

// Connects to all the servers at once. Those that fail add a one-line message to `failures`.
Devices ConnectAll(const std::vector<std::string>& addresses, std::vector<std::string>& failures);

}  // namespace yonder::core
