#include "client/cli/bench/measure.h"

#include <cstdlib>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/bench/device_rows.h"
#include "client/cli/bench/raw_tcp.h"
#include "client/cli/bench/sampling.h"
#include "client/cli/installation.h"

namespace yonder::cli {
namespace {

Result<Process> StartMeasuring(const Workload& workload, const Target& target) {
  YONDER_LET(program, OwnProgram());
  std::vector<std::string> command = {program, kMeasureSubcommand,
                                      absl::StrCat("--size=", workload.BulkBytes()),
                                      absl::StrCat("--only=", absl::StrJoin(workload.rows, ","))};
  if (workload.quick) command.emplace_back("--quick");
  if (!workload.device.empty()) command.push_back(absl::StrCat("--device=", workload.device));
  if (target.kind == Target::Kind::kLocal) command.emplace_back("--skip-yonder");
  if (target.kind == Target::Kind::kRawTcp) {
    command.push_back(absl::StrCat("--raw-tcp=", target.address));
  }
  return Process::Start(
      {.command = command, .environment = target.environment, .capture_output = true});
}

void RecordFinding(const std::string& line, Target& target) {
  const size_t space = line.find(' ');
  if (!line.starts_with(kFindingMark) || space == std::string::npos) return;
  const std::string key = line.substr(1, space - 1);
  const std::string value = line.substr(space + 1);
  if (key == kPlatformFinding) {
    target.platform = value;
  } else if (key == kDeviceFinding) {
    target.device = value;
  } else if (key == kErrorFinding || key == kNoDeviceFinding) {
    target.error = value;
    target.lacks_device = key == kNoDeviceFinding && target.device.empty();
  } else if (double sample = 0; absl::SimpleAtod(value, &sample)) {
    target.samples[key].push_back(sample);
  }
}

}  // namespace

int Measure(const MeasureOptions& options) {
  const Status status = options.raw_tcp.empty()
                            ? MeasureDevice(options.workload, options.skip_yonder)
                            : MeasureRawTcp(options.workload, options.raw_tcp);
  if (status.ok()) return EXIT_SUCCESS;
  PrintFinding(status.code() == CL_DEVICE_NOT_FOUND ? kNoDeviceFinding : kErrorFinding,
               status.message());
  return EXIT_FAILURE;
}

void MeasureInChild(const Workload& workload, std::chrono::seconds timeout, Target& target) {
  Result<Process> child = StartMeasuring(workload, target);
  if (!child.ok()) {
    target.error = child.status().message();
    return;
  }
  const auto deadline = Clock::now() + timeout;
  while (const auto line = child->ReadLine(deadline)) RecordFinding(*line, target);
  const std::optional<int> end = child->Wait(deadline);
  if (target.failed()) return;
  if (!end) {
    target.error = absl::StrCat("did not finish its turn in ", timeout.count(),
                                " s; if it is only slow, raise --timeout or lower --size");
  } else if (*end != 0) {
    target.error = absl::StrCat("its process ", DescribeEnd(*end),
                                "; see any messages above, and use --only to find the row");
  }
}

}  // namespace yonder::cli
