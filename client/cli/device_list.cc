// libyonder-devices.so, which prints the list for `yonder devices`.
#include <yonder/client.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cli/devices.h"

namespace yonder::cli {
namespace {

const char* TypeName(DeviceType type) {
  if (Has(type, DeviceType::kGpu)) return "GPU";
  if (Has(type, DeviceType::kCpu)) return "CPU";
  return Has(type, DeviceType::kAccelerator) ? "accelerator" : "custom";
}

void PrintDevicesAsJson(const std::vector<Device>& devices) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Device& device : devices) {
    list.push_back({{"server", device.server()},
                    {"index", list.size()},
                    {"name", device.name()},
                    {"driver", device.driver()},
                    {"driver_version", device.driver_version()},
                    {"type", TypeName(device.type())},
                    {"compute_units", device.compute_units()},
                    {"memory_bytes", device.global_memory_size()}});
  }
  std::cout << list.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

// A server's text must not steer the terminal.
std::string WithoutControls(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, '?');
  return text;
}

void PrintDevicesAsTable(const std::vector<Device>& devices) {
  using Row = std::array<std::string, 7>;
  std::vector<Row> rows = {{"SERVER", "INDEX", "NAME", "DRIVER", "TYPE", "UNITS", "MEMORY"}};
  for (const Device& device : devices) {
    const double gibibytes = static_cast<double>(device.global_memory_size()) / (1 << 30);
    rows.push_back({device.server(), std::to_string(rows.size() - 1),
                    WithoutControls(device.name()), WithoutControls(device.driver()),
                    TypeName(device.type()), std::to_string(device.compute_units()),
                    absl::StrFormat("%.1f GiB", gibibytes)});
  }
  // The last column needs no padding.
  for (size_t column = 0; column + 1 < Row().size(); ++column) {
    size_t width = 0;
    for (const Row& row : rows) width = std::max(width, row[column].size());
    for (Row& row : rows) row[column].resize(width + 2, ' ');
  }
  for (const Row& row : rows) {
    for (const std::string& cell : row) std::cout << cell;
    std::cout << '\n';
  }
}

// The message has a line for each server.
void ReportFailure(const Error& error) {
  for (const absl::string_view line : absl::StrSplit(error.message(), '\n')) {
    std::cerr << "yonder: " << line << '\n';
  }
}

}  // namespace

int YonderListDevices(const char* servers, bool json) try {
  const Client client(servers);
  (json ? PrintDevicesAsJson : PrintDevicesAsTable)(client.devices());
  std::ranges::for_each(client.failures(), ReportFailure);
  return std::cout.flush() && client.failures().empty() ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  ReportFailure(error);
  return EXIT_FAILURE;
}

}  // namespace yonder::cli
