// How a measuring process takes samples, and hands them to its parent.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "client/cli/bench/rows.h"
#include "client/cli/posix.h"
#include "common/result.h"

namespace yonder::cli {

// A finding is a line "@KEY VALUE" on stdout. The mark sets it apart from what a driver prints.
// The key is one of these, or the name of a series followed by one sample.
inline constexpr char kFindingMark = '@';
inline constexpr std::string_view kPlatformFinding = "platform";
inline constexpr std::string_view kDeviceFinding = "device";
inline constexpr std::string_view kErrorFinding = "error";
inline constexpr std::string_view kNoDeviceFinding = "no-device";

void PrintFinding(std::string_view key, std::string_view value);
void PrintSamples(std::string_view series, const std::vector<double>& samples);

inline double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Calls `step` to warm up and then to measure, and returns what the measured calls returned.
// Time bounds both phases as well as count, since targets differ in speed a thousandfold.
Result<std::vector<double>> TakeSamples(const Workload& workload,
                                        const std::function<Result<double>()>& step);

// Measures sending `size` random bytes and fetching them back, checks them, and prints both series.
Status MeasureBulk(const Workload& workload, uint64_t size,
                   const std::function<Status(const void*)>& write,
                   const std::function<Status(void*)>& read);

}  // namespace yonder::cli
