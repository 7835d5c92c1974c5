#include "client/cli/bench/device_rows.h"

#include <numeric>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/bench/sampling.h"
#include "client/cli/bench/workbench.h"

namespace yonder::cli {
namespace {

Status CheckWord(std::string_view row, cl_uint actual, cl_uint expected) {
  if (actual == expected) return {};
  return Failure(absl::StrFormat("the %s row computed %d instead of %d; do not trust this target",
                                 row, actual, expected));
}

// The launch rows add to one word, whose final value shows that each launch ran exactly once.
Status ResetCounter(Workbench& bench) {
  const cl_uint zero = 0;
  YONDER_TRY(bench.Allocate(sizeof zero));
  YONDER_TRY(bench.SetAddend(1));
  return bench.Write(&zero, sizeof zero);
}

Status CheckCounter(Workbench& bench, std::string_view row, cl_uint expected) {
  cl_uint counter = 0;
  YONDER_TRY(bench.Read(&counter, sizeof counter));
  return CheckWord(row, counter, expected);
}

Status ConfirmStartup(Workbench& bench, double seconds) {
  YONDER_TRY(ResetCounter(bench));
  YONDER_TRY(bench.Launch(1));
  YONDER_TRY(CheckCounter(bench, kStartupRow, 1));
  PrintSamples(kStartupRow, {seconds});
  return {};
}

Status MeasureLaunch(Workbench& bench, const Workload& workload) {
  YONDER_TRY(ResetCounter(bench));
  cl_uint launches = 0;
  const auto step = [&]() -> Result<double> {
    ++launches;
    const auto start = Clock::now();
    YONDER_TRY(bench.Launch(1));
    YONDER_TRY(bench.Finish());
    return SecondsSince(start);
  };
  YONDER_LET(samples, TakeSamples(workload, step));
  YONDER_TRY(CheckCounter(bench, kLaunchRow, launches));
  PrintSamples(kLaunchRow, samples);
  return {};
}

Status MeasurePipeline(Workbench& bench, const Workload& workload) {
  YONDER_TRY(ResetCounter(bench));
  cl_uint addend = 0;
  cl_uint sum = 0;
  const auto step = [&]() -> Result<double> {
    const auto start = Clock::now();
    for (int i = 0; i < kPipelineDepth; ++i) {
      sum += ++addend;
      YONDER_TRY(bench.SetAddend(addend));
      YONDER_TRY(bench.Launch(1));
    }
    YONDER_TRY(bench.Finish());
    return SecondsSince(start) / kPipelineDepth;
  };
  YONDER_LET(samples, TakeSamples(workload, step));
  YONDER_TRY(CheckCounter(bench, kPipelineRow, sum));
  PrintSamples(kPipelineRow, samples);
  return {};
}

Status MeasureRoundTrip(Workbench& bench, const Workload& workload) {
  constexpr cl_uint kAddend = 7;
  std::vector<cl_uint> input(kRoundTripBytes / sizeof(cl_uint));
  std::vector<cl_uint> output(input.size());
  YONDER_TRY(bench.Allocate(kRoundTripBytes));
  YONDER_TRY(bench.SetAddend(kAddend));
  const auto step = [&]() -> Result<double> {
    std::iota(input.begin(), input.end(), input.back() + 1);
    const auto start = Clock::now();
    YONDER_TRY(bench.Write(input.data(), kRoundTripBytes));
    YONDER_TRY(bench.Launch(input.size()));
    YONDER_TRY(bench.Read(output.data(), kRoundTripBytes));
    const double seconds = SecondsSince(start);
    for (size_t i = 0; i < input.size(); ++i) {
      YONDER_TRY(CheckWord(kRoundTripRow, output[i], input[i] + kAddend));
    }
    return seconds;
  };
  YONDER_LET(samples, TakeSamples(workload, step));
  PrintSamples(kRoundTripRow, samples);
  return {};
}

Status MeasureTransfers(Workbench& bench, const Workload& workload) {
  const uint64_t size = workload.BulkBytes();
  YONDER_TRY(bench.Allocate(size));
  const auto write = [&](const void* data) -> Status {
    YONDER_TRY(bench.Write(data, size));
    return bench.Finish();  // A blocking write may return while the bytes are still under way.
  };
  return MeasureBulk(workload, size, write, [&](void* data) { return bench.Read(data, size); });
}

}  // namespace

Status MeasureDevice(const Workload& workload, bool skip_yonder) {
  YONDER_LET(loader, OpenClLoader::Open());
  Workbench bench(loader);
  const auto start = Clock::now();
  YONDER_TRY(bench.Open(workload.device, skip_yonder));
  const double startup_seconds = SecondsSince(start);
  PrintFinding(kPlatformFinding, bench.platform_name());
  PrintFinding(kDeviceFinding, bench.device_name());

  YONDER_TRY(bench.BuildKernel());
  if (workload.Has(kStartupRow)) YONDER_TRY(ConfirmStartup(bench, startup_seconds));
  if (workload.Has(kLaunchRow)) YONDER_TRY(MeasureLaunch(bench, workload));
  if (workload.Has(kPipelineRow)) YONDER_TRY(MeasurePipeline(bench, workload));
  if (workload.Has(kRoundTripRow)) YONDER_TRY(MeasureRoundTrip(bench, workload));
  if (workload.Has(kBulkRow)) YONDER_TRY(MeasureTransfers(bench, workload));
  return {};
}

}  // namespace yonder::cli
