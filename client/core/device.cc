#include "client/core/device.h"

#include <CL/cl_ext.h>

#include <future>

#include "client/core/link/dial.h"
#include "client/core/link/process.h"
#include "client/core/session.h"
#include "common/info_table.h"

namespace yonder::core {
namespace {

v1::Command PartitionCommand(uint64_t device,
                             std::span<const cl_device_partition_property> properties) {
  v1::Command command;
  v1::CreateSubDevicesRequest& request = *command.mutable_create_sub_devices();
  request.set_device(device);
  request.mutable_properties()->Add(properties.begin(), properties.end());
  return command;
}

}  // namespace

Info Platform::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_PLATFORM_PROFILE:
      return InfoOf(std::string("FULL_PROFILE"));
    case CL_PLATFORM_VERSION:
      return InfoOf(std::string("OpenCL 3.0 Yonder " YONDER_VERSION));
    case CL_PLATFORM_NUMERIC_VERSION:
      return InfoOf<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
      // Programs pick vendor workarounds, and even local vendor libraries, by a platform's name.
      return InfoOf(std::string("Yonder"));
    case CL_PLATFORM_EXTENSIONS:
      return InfoOf(std::string("cl_khr_icd"));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return InfoOf(cl_name_version{CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"});
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return InfoOf(host_timer_resolution_);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return InfoOf(std::string("YONDER"));
    default:
      return VendorInfo(parameter);
  }
}

Device::Device(std::shared_ptr<Platform> platform, std::shared_ptr<Device> parent,
               v1::Device description)
    : Object(platform->shared_session(), description.id()),
      platform_(std::move(platform)),
      parent_(std::move(parent)),
      description_(std::move(description)) {}

const v1::InfoValue& Device::Value(cl_device_info parameter) const {
  const auto found = description_.info().find(parameter);
  return found != description_.info().end() ? found->second : v1::InfoValue::default_instance();
}

Info Device::GetInfo(cl_uint parameter) {
  if (parameter == CL_DEVICE_PLATFORM) return InfoOf(platform_);
  if (parameter == CL_DEVICE_PARENT_DEVICE) return InfoOf(parent_);
  if (parameter == CL_DEVICE_REFERENCE_COUNT) return InfoOf(parent_ ? reference_count() : 1U);
  if (description_.info().contains(parameter)) return InfoToBytes(parameter, Value(parameter));
  if (FindInfoQuery(parameter) != nullptr) {
    return Status(CL_INVALID_VALUE, "the device does not answer that query");
  }
  const std::lock_guard lock(mutex_);
  if (const auto known = vendor_info_.find(parameter); known != vendor_info_.end()) {
    return known->second;
  }
  v1::GetInfoRequest request;
  request.set_object(id());
  request.set_parameter(parameter);
  Info info = session().AskInfo(request);
  if (parameter != CL_DEVICE_GLOBAL_FREE_MEMORY_AMD) vendor_info_.emplace(parameter, info);
  return info;
}

Result<cl_uint> Device::CountPartition(std::span<const cl_device_partition_property> properties) {
  v1::Command command = PartitionCommand(id(), properties);
  YONDER_LET(reply, connection().Call(command));
  return reply.sub_devices().count();
}

Result<Devices> Device::Partition(std::span<const cl_device_partition_property> properties,
                                  cl_uint count) {
  v1::Command command = PartitionCommand(id(), properties);
  for (cl_uint index = 0; index < count; ++index) {
    command.mutable_create_sub_devices()->add_ids(connection().NewId());
  }
  YONDER_LET(reply, connection().Call(command));
  Devices devices;
  for (const v1::Device& description : reply.sub_devices().devices()) {
    devices.push_back(std::make_shared<Device>(platform_, Shared(this), description));
  }
  return devices;
}

Result<Device::Timers> Device::ReadTimers() {
  v1::Command command;
  command.mutable_get_timers()->set_device(id());
  YONDER_LET(reply, connection().Call(command));
  return Timers{reply.timers().device_time(), reply.timers().host_time()};
}

Result<Devices> Connect(const std::string& address) {
  YONDER_LET(server, ServerAddress::Parse(address));
  YONDER_LET(dialed, Dial(server));
  const auto session = std::make_shared<Session>(
      server.name, dialed.session.server_version(),
      Connection::Start(server.name, std::move(dialed.transport), dialed.session.first_free_id()));
  Devices devices;
  for (v1::Platform& description : *dialed.session.mutable_platforms()) {
    const auto platform = std::make_shared<Platform>(session, description);
    for (v1::Device& device : *description.mutable_devices()) {
      devices.push_back(std::make_shared<Device>(platform, nullptr, std::move(device)));
    }
  }
  return devices;
}

Devices ConnectAll(const std::vector<std::string>& addresses, std::vector<std::string>& failures) {
  std::vector<std::future<Result<Devices>>> attempts;
  const auto policy = addresses.size() > 1 ? std::launch::async : std::launch::deferred;
  for (const std::string& address : addresses) {
    const SignalsBlocked blocked;
    attempts.push_back(std::async(policy, Connect, address));
  }
  Devices all;
  for (auto& attempt : attempts) {
    const Result<Devices> devices = attempt.get();
    if (devices.ok()) {
      all.insert(all.end(), devices->begin(), devices->end());
    } else {
      failures.push_back(devices.status().message());
    }
  }
  return all;
}

}  // namespace yonder::core
