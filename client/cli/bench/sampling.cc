#include "client/cli/bench/sampling.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <random>
#include <string>

#include "absl/strings/str_format.h"

namespace yonder::cli {
namespace {

struct Budget {
  size_t count;
  double seconds;
};

constexpr Budget kWarmUpBudget{2000, 0.2};
constexpr Budget kSampleBudget{5000, 0.5};
constexpr Budget kBulkBudget{20, 2.0};

// Calls `step` at least once.
Status Repeat(const Workload& workload, Budget budget, const std::function<Status()>& step) {
  if (workload.quick) budget = {budget.count / 10, budget.seconds / 10};
  const auto start = Clock::now();
  size_t done = 0;
  do {
    YONDER_TRY(step());
  } while (++done < budget.count && SecondsSince(start) < budget.seconds);
  return {};
}

}  // namespace

void PrintFinding(std::string_view key, std::string_view value) {
  std::string one_line(value);
  std::replace(one_line.begin(), one_line.end(), '\n', ' ');
  absl::PrintF("\n%c%s %s\n", kFindingMark, key, one_line);
  std::fflush(stdout);
}

void PrintSamples(std::string_view series, const std::vector<double>& samples) {
  // One write, so that the parent is not woken again and again into the next row's time.
  std::string lines = "\n";
  for (const double sample : samples) {
    absl::StrAppendFormat(&lines, "%c%s %.6g\n", kFindingMark, series, sample);
  }
  std::fputs(lines.c_str(), stdout);
  std::fflush(stdout);
}

Result<std::vector<double>> TakeSamples(const Workload& workload,
                                        const std::function<Result<double>()>& step) {
  std::vector<double> samples;
  const auto record = [&]() -> Status {
    YONDER_LET(sample, step());
    samples.push_back(sample);
    return {};
  };
  YONDER_TRY(Repeat(workload, kWarmUpBudget, record));
  samples.clear();
  YONDER_TRY(Repeat(workload, kSampleBudget, record));
  return samples;
}

Status MeasureBulk(const Workload& workload, uint64_t size,
                   const std::function<Status(const void*)>& write,
                   const std::function<Status(void*)>& read) {
  constexpr size_t kWordsInPage = 4096 / sizeof(uint64_t);
  const size_t words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  const std::unique_ptr<uint64_t[]> sent(new (std::nothrow) uint64_t[words]);
  const std::unique_ptr<uint64_t[]> received(new (std::nothrow) uint64_t[words]);
  if (!sent || !received) {
    return Failure(absl::StrFormat("no memory for two copies of %d bytes; lower --size", size));
  }
  // Random, so that a transport gains nothing by compressing.
  std::generate_n(sent.get(), words, std::mt19937_64(std::random_device()()));

  std::vector<double> writes;
  std::vector<double> reads;
  const auto there_and_back = [&]() -> Status {
    // Every page changes, so that bytes left from the last pass cannot pass the check.
    for (size_t i = 0; i < words; i += kWordsInPage) ++sent[i];
    auto start = Clock::now();
    YONDER_TRY(write(sent.get()));
    writes.push_back(SecondsSince(start) / size);
    start = Clock::now();
    YONDER_TRY(read(received.get()));
    reads.push_back(SecondsSince(start) / size);
    if (std::memcmp(sent.get(), received.get(), size) == 0) return {};
    return Failure("the bulk row read back other bytes than it wrote; do not trust this target");
  };
  YONDER_TRY(there_and_back());  // The first pass pays for page faults and lazy allocation.
  writes.clear();
  reads.clear();
  YONDER_TRY(Repeat(workload, kBulkBudget, there_and_back));
  PrintSamples(kWriteSeries, writes);
  PrintSamples(kReadSeries, reads);
  return {};
}

}  // namespace yonder::cli
