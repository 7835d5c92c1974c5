#include "client/cli/bench/bench.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "absl/strings/str_cat.h"
#include "client/cli/bench/measure.h"
#include "client/cli/bench/raw_tcp.h"
#include "client/cli/bench/report.h"
#include "client/cli/bench/targets.h"

namespace yonder::cli {
namespace {

constexpr int kDefaultRounds = 5;

// Gives each target one turn. Short turns in rotation spread a machine's drift over all alike.
void RunRound(const BenchOptions& options, std::vector<Target>& targets) {
  Workload workload = options.workload;
  if (workload.rows.empty()) workload.rows.assign(kRows.begin(), kRows.end());
  for (Target& target : targets) {
    if (target.failed()) continue;
    if (workload.Has(kStartupRow) && target.kind != Target::Kind::kRawTcp) {
      // A turn begins with a start-up sample. Let the daemon warm its next worker first, as it
      // would between real jobs.
      std::this_thread::sleep_for(std::chrono::milliseconds(workload.quick ? 300 : 1000));
    }
    MeasureInChild(workload, std::chrono::seconds(options.timeout_seconds), target);
  }
}

// A client machine need not have a device of its own.
void DropAbsentLocalDriver(std::vector<Target>& targets) {
  const Target& first = targets.front();
  if (first.kind != Target::Kind::kLocal || !first.lacks_device) return;
  Say("leaving out the local driver, which has no suitable device");
  targets.erase(targets.begin());
}

Status CompareTargets(const BenchOptions& options) {
  YONDER_LET(folder, TempFolder::Create());
  YONDER_LET(lineup, PrepareTargets(options, folder));
  std::vector<Target>& targets = lineup.targets;

  const int default_rounds = options.workload.quick ? 1 : kDefaultRounds;
  const int rounds = options.rounds != 0 ? options.rounds : default_rounds;
  for (int round = 1; round <= rounds; ++round) {
    if (isatty(STDERR_FILENO) != 0) Say(absl::StrCat("round ", round, " of ", rounds));
    RunRound(options, targets);
    DropAbsentLocalDriver(targets);
  }

  const std::string report = options.json ? JsonReport(options.workload, rounds, targets)
                                          : TableReport(options.workload, targets);
  if (std::fputs(report.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    return SystemFailure("cannot write the report", "check where stdout leads");
  }
  int failures = 0;
  for (const Target& target : targets) {
    if (!target.failed()) continue;
    ++failures;
    Say(absl::StrCat(target.label, ": ", target.error));
  }
  if (failures == 0) return {};
  return Failure(absl::StrCat(failures, " of ", targets.size(), " targets failed"));
}

}  // namespace

int Bench(const BenchOptions& options) {
  const Status status =
      options.serve_raw_tcp.empty() ? CompareTargets(options) : ServeRawTcp(options.serve_raw_tcp);
  if (status.ok()) return EXIT_SUCCESS;
  Say(status.message());
  return EXIT_FAILURE;
}

}  // namespace yonder::cli
