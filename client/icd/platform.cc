// Platforms and devices.
#include <algorithm>
#include <cstdio>

#include "client/core/link/server_address.h"
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Device;
using core::Devices;
using core::Platform;

// Grouped by platform. They last as long as the process.
const Devices& RootDevices() {
  static const Devices* const devices = [] {
    std::vector<std::string> failures;
    auto* found = new Devices(core::ConnectAll(core::ConfiguredServers(), failures));
    for (const std::string& failure : failures)
      std::fprintf(stderr, "yonder: %s\n", failure.c_str());
    return found;
  }();
  return *devices;
}

template <typename Handle, typename Kind>
Status WriteHandles(const std::vector<Ref<Kind>>& objects, cl_uint capacity, Handle* handles,
                    cl_uint* count) {
  YONDER_TRY(Require(handles != nullptr ? capacity > 0 : count != nullptr, "there is no room"));
  for (size_t index = 0; handles != nullptr && index < capacity && index < objects.size();
       ++index) {
    handles[index] = static_cast<Handle>(objects[index]->handle());
  }
  if (count != nullptr) *count = objects.size();
  return {};
}

Status GetPlatformIds(cl_uint capacity, cl_platform_id* handles, cl_uint* count) {
  std::vector<Ref<Platform>> platforms;
  for (const auto& device : RootDevices()) platforms.push_back(device->platform());
  platforms.erase(std::unique(platforms.begin(), platforms.end()), platforms.end());
  YONDER_TRY(WriteHandles(platforms, capacity, handles, count));
  return platforms.empty() ? Status(CL_PLATFORM_NOT_FOUND_KHR, "no server answered") : Status();
}

Result<Ref<Platform>> PlatformOrFirst(const void* handle) {
  if (handle == nullptr && !RootDevices().empty()) return RootDevices().front()->platform();
  return Cast<Platform>(handle);
}

Info GetPlatformInfo(cl_platform_id handle, cl_platform_info parameter) {
  YONDER_LET(platform, PlatformOrFirst(handle));
  return platform->GetInfo(parameter);
}

Status GetDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                    cl_device_id* handles, cl_uint* count) {
  YONDER_TRY(WriteHandles(Devices(), capacity, handles, count));
  YONDER_LET(devices, DevicesOfType(platform, type));
  return WriteHandles(devices, capacity, handles, count);
}

// The list without its final 0. A list of counts or names has an end of its own before that.
std::span<const cl_device_partition_property> PartitionProperties(
    const cl_device_partition_property* list) {
  size_t size = list[0] == 0 ? 1 : 3;
  if (list[0] == CL_DEVICE_PARTITION_BY_COUNTS || list[0] == CL_DEVICE_PARTITION_BY_NAMES_INTEL) {
    const cl_device_partition_property end = list[0] == CL_DEVICE_PARTITION_BY_COUNTS ? 0 : -1;
    while (list[size - 2] != end) ++size;
  }
  // Programs often leave out the final 0, so it is not read; the server adds it.
  return {list, size - 1};
}

Status CreateSubDevices(const Ref<Device>& device, const cl_device_partition_property* list,
                        cl_uint capacity, cl_device_id* handles, cl_uint* count) {
  YONDER_TRY(Require(list != nullptr, "the partition properties are null"));
  YONDER_LET(made_count, device->CountPartition(PartitionProperties(list)));
  if (handles != nullptr) {
    YONDER_TRY(Require(capacity >= made_count, "there is no room for all the sub-devices"));
    YONDER_LET(made, device->Partition(PartitionProperties(list), made_count));
    for (size_t index = 0; index < made.size() && index < capacity; ++index) {
      handles[index] = Publish<cl_device_id>(*made[index]);
    }
  }
  if (count != nullptr) *count = made_count;
  return {};
}

Status RetainDevice(const Ref<Device>& device) {
  return device->parent() ? Retain(device) : Status();
}

Status ReleaseDevice(const Ref<Device>& device) {
  return device->parent() ? Release(device) : Status();
}

Status GetDeviceAndHostTimer(const Ref<Device>& device, cl_ulong* device_time,
                             cl_ulong* host_time) {
  YONDER_LET(timers, device->ReadTimers());
  YONDER_TRY(Require(device_time != nullptr && host_time != nullptr, "a timestamp is null"));
  *device_time = timers.device;
  *host_time = timers.host;
  return {};
}

Status GetHostTimer(const Ref<Device>& device, cl_ulong* host_time) {
  cl_ulong device_time = 0;
  return GetDeviceAndHostTimer(device, &device_time, host_time);
}

// The compiler is the server's to keep.
Status UnloadCompiler() { return {}; }
Status UnloadPlatformCompiler(const Ref<Platform>& /*platform*/) { return {}; }

// clGetStatisticYONDER: a counter of the platform's session.
Status GetStatistic(const Ref<Platform>& platform, const char* name, cl_ulong* value) {
  YONDER_TRY(Require(name != nullptr && value != nullptr, "the name or the value is null"));
  core::Connection& connection = platform->connection();
  const auto lock = connection.Acquire();
  const core::Statistics& counts = connection.statistics();
  const std::pair<std::string_view, uint64_t> all[] = {
      {"round_trips", counts.round_trips},
      {"commands", counts.commands},
      {"batches", counts.batches},
      {"replies", counts.replies},
      {"bytes_sent", counts.bytes_sent},
      {"bytes_received", counts.bytes_received},
      {"shared_memory", connection.tuning().shared_memory}};
  for (const auto& [known, count] : all) {
    if (known != name) continue;
    *value = count;
    return {};
  }
  return {CL_INVALID_VALUE, "there is no such statistic"};
}

void* CL_API_CALL GetExtensionFunctionAddress(const char* name) {
  using GetStatisticFunction = cl_int(CL_API_CALL*)(cl_platform_id, const char*, cl_ulong*);
  const GetStatisticFunction get_statistic = kEntry<GetStatistic>;
  const cl_icd_dispatch& table = DispatchTable();
  const auto address = [](auto function) { return reinterpret_cast<void*>(function); };
  const std::pair<std::string_view, void*> functions[] = {
      {"clIcdGetPlatformIDsKHR", address(table.clGetPlatformIDs)},
      {"clCreateCommandQueueWithPropertiesKHR", address(table.clCreateCommandQueueWithProperties)},
      {"clCreateProgramWithILKHR", address(table.clCreateProgramWithIL)},
      {"clGetKernelSubGroupInfoKHR", address(table.clGetKernelSubGroupInfo)},
      {"clGetStatisticYONDER", address(get_statistic)}};
  for (const auto& [known, function] : functions) {
    if (name != nullptr && known == name) return function;
  }
  return nullptr;
}

}  // namespace

Result<Devices> DevicesOfType(const void* platform, cl_device_type type) {
  YONDER_LET(chosen, PlatformOrFirst(platform));
  constexpr cl_device_type kKinds = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU |
                                    CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR |
                                    CL_DEVICE_TYPE_CUSTOM;
  if (type != CL_DEVICE_TYPE_ALL && (type == 0 || (type & ~kKinds) != 0)) {
    return Status(CL_INVALID_DEVICE_TYPE, "unknown device type");
  }
  Devices devices;
  cl_device_type default_bit = CL_DEVICE_TYPE_DEFAULT;
  for (const auto& device : RootDevices()) {
    if (device->platform() != chosen) continue;
    const cl_device_type own = device->Number(CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT;
    if (((own | std::exchange(default_bit, 0)) & type) != 0) devices.push_back(device);
  }
  if (devices.empty())
    return Status(CL_DEVICE_NOT_FOUND, "the platform has no device of that type");
  return devices;
}

void AddPlatformEntries(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = kEntry<GetPlatformIds>;
  table.clGetPlatformInfo = kEntry<GetPlatformInfo>;
  table.clGetDeviceIDs = kEntry<GetDeviceIds>;
  table.clGetDeviceInfo = kEntry<GetInfo<Device>>;
  table.clCreateSubDevices = kEntry<CreateSubDevices>;
  table.clRetainDevice = kEntry<RetainDevice>;
  table.clReleaseDevice = kEntry<ReleaseDevice>;
  table.clGetDeviceAndHostTimer = kEntry<GetDeviceAndHostTimer>;
  table.clGetHostTimer = kEntry<GetHostTimer>;
  table.clUnloadCompiler = kEntry<UnloadCompiler>;
  table.clUnloadPlatformCompiler = kEntry<UnloadPlatformCompiler>;
  table.clGetExtensionFunctionAddress = GetExtensionFunctionAddress;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id /*platform*/,
                                                      const char* name) {
    return GetExtensionFunctionAddress(name);
  };
}

}  // namespace yonder::icd
