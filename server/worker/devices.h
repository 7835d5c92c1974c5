// Finds the devices to serve and describes them.
#pragma once

#include <span>
#include <string>

#include "server/worker/object_table.h"
#include "yonder/v1/objects.pb.h"

namespace yonder::worker {

// Adds to the table each device whose name or platform contains a filter (any, if there are none).
// Platforms with a GPU come first, since many programs take the first platform.
Result<v1::ListDevicesResponse> FindDevices(std::span<const std::string> filters,
                                            ObjectTable& objects);

v1::Device DescribeDevice(cl_device_id device, uint64_t id);

}  // namespace yonder::worker
