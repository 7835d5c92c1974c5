#include "server/worker/devices.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "common/info_table.h"
#include "common/messages.h"
#include "server/worker/device_mask.h"

namespace yonder::worker {
namespace {

template <typename Id, typename Function, typename... Arguments>
std::vector<Id> ListIds(Function list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (list(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

bool HasGpu(cl_platform_id platform) {
  return !ListIds<cl_device_id>(clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU).empty();
}

bool Matches(const std::string& label, std::span<const std::string> filters) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return absl::StrContains(absl::AsciiStrToLower(label), absl::AsciiStrToLower(filter));
         });
}

}  // namespace

v1::Device DescribeDevice(cl_device_id device, uint64_t id) {
  v1::Device description;
  description.set_id(id);
  auto& info = *description.mutable_info();
  for (const InfoQuery& query : InfoQueries()) {
    if (query.scope != InfoScope::kDevice || query.type >= InfoType::kHandle) continue;
    const auto bytes = QueryBytes(clGetDeviceInfo, device, query.parameter);
    if (bytes.ok()) info[query.parameter] = InfoFromBytes(query.type, *bytes);
  }
  MaskDevice(description);
  description.set_name(info[CL_DEVICE_NAME].text());
  return description;
}

Result<v1::ListDevicesResponse> FindDevices(std::span<const std::string> filters,
                                            ObjectTable& objects) {
  auto platforms = ListIds<cl_platform_id>(clGetPlatformIDs);
  std::stable_partition(platforms.begin(), platforms.end(), HasGpu);
  v1::ListDevicesResponse list;
  std::vector<std::string> labels;
  for (cl_platform_id native_platform : platforms) {
    v1::Platform platform;
    platform.set_name(ToUtf8(QueryText(clGetPlatformInfo, native_platform, CL_PLATFORM_NAME)));
    if (absl::StrContains(platform.name(), "Yonder")) continue;
    platform.set_host_timer_resolution(QueryValue<cl_ulong>(clGetPlatformInfo, native_platform,
                                                            CL_PLATFORM_HOST_TIMER_RESOLUTION));
    for (auto* native :
         ListIds<cl_device_id>(clGetDeviceIDs, native_platform, CL_DEVICE_TYPE_ALL)) {
      labels.push_back(absl::StrCat("#", labels.size(), " ",
                                    QueryText(clGetDeviceInfo, native, CL_DEVICE_NAME), " (",
                                    platform.name(), ")"));
      if (!Matches(labels.back(), filters)) continue;
      YONDER_LET(id, objects.Claim(0));
      auto device = std::make_shared<Device>();
      device->handle = DeviceHandle(native);
      device->platform = native_platform;
      device->quirks = Quirks::For(platform.name());
      device->description = *platform.add_devices() = DescribeDevice(native, id);
      objects.Insert(id, std::move(device));
    }
    if (!platform.devices().empty()) *list.add_platforms() = std::move(platform);
  }
  if (!list.platforms().empty()) return list;
  if (labels.empty()) {
    return Status(CL_DEVICE_NOT_FOUND,
                  "the OpenCL loader finds no device; install the GPU's driver or pocl-opencl-icd, "
                  "and check /etc/OpenCL/vendors and OCL_ICD_VENDORS");
  }
  return Status(CL_DEVICE_NOT_FOUND, absl::StrCat("no device matches --device; there are: ",
                                                  absl::StrJoin(labels, ", ")));
}

}  // namespace yonder::worker
