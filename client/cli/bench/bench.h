// `yonder bench`: measures several OpenCL platforms side by side in one run.
#pragma once

#include <string>
#include <vector>

#include "client/cli/bench/rows.h"

namespace yonder::cli {

struct BenchOptions {
  std::string server;
  std::vector<std::string> platforms;  // Each is LABEL=PATH.
  Workload workload;
  int rounds = 0;  // 0 for the default.
  int timeout_seconds = 120;
  bool json = false;
  std::string raw_tcp;
  std::string serve_raw_tcp;
};

// Returns the exit status, which is 0 only if every target gave right results.
int Bench(const BenchOptions& options);

}  // namespace yonder::cli
