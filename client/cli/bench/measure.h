// One target's turn, in a process of its own: the loader reads its environment only once, and a
// driver that crashes or hangs must not take the other targets' figures with it.
#pragma once

#include <chrono>
#include <string>

#include "client/cli/bench/rows.h"
#include "client/cli/bench/targets.h"

namespace yonder::cli {

inline constexpr const char* kMeasureSubcommand = "bench-measure";

struct MeasureOptions {
  Workload workload;
  std::string raw_tcp;
  bool skip_yonder = false;
};

// The child's side: prints its findings, and returns the exit status.
int Measure(const MeasureOptions& options);

// The parent's side: runs the child, and adds its findings or its failure to `target`.
void MeasureInChild(const Workload& workload, std::chrono::seconds timeout, Target& target);

}  // namespace yonder::cli
