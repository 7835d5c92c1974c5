// What `yonder bench` measures.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yonder::cli {

// The names that --only takes.
inline constexpr std::string_view kLaunchRow = "launch";
inline constexpr std::string_view kPipelineRow = "pipeline";
inline constexpr std::string_view kRoundTripRow = "roundtrip";
inline constexpr std::string_view kBulkRow = "bulk";
inline constexpr std::string_view kStartupRow = "startup";
inline constexpr std::array kRows = {kLaunchRow, kPipelineRow, kRoundTripRow, kBulkRow,
                                     kStartupRow};

// A row gives one series of samples under its own name, except the bulk row, which gives these.
// A sample is in seconds for each unit of work, and here the unit is a byte.
inline constexpr std::string_view kWriteSeries = "write";
inline constexpr std::string_view kReadSeries = "read";

inline constexpr int kPipelineDepth = 2000;
inline constexpr size_t kRoundTripBytes = 4096;

struct Workload {
  std::string device;
  std::vector<std::string> rows;  // Empty for all.
  uint64_t size = 0;              // 0 for the default.
  bool quick = false;

  bool Has(std::string_view row) const {
    return rows.empty() || std::find(rows.begin(), rows.end(), row) != rows.end();
  }
  uint64_t BulkBytes() const { return size != 0 ? size : uint64_t{quick ? 4U : 256U} << 20; }
};

}  // namespace yonder::cli
