// The things that `yonder bench` compares.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/cli/bench/bench.h"
#include "client/cli/private_daemon.h"
#include "client/cli/process.h"
#include "client/cli/temp_folder.h"
#include "common/result.h"

namespace yonder::cli {

struct Target {
  enum class Kind { kLocal, kYonder, kOtherPlatform, kRawTcp };

  Kind kind;
  std::string label;
  std::string address;  // Of the server, where there is one.
  EnvironmentChanges environment;

  // What measuring has found.
  std::string platform;
  std::string device;
  std::map<std::string, std::vector<double>, std::less<>> samples;  // By series.
  std::string error;
  bool lacks_device = false;

  bool failed() const { return !error.empty(); }
};

// The targets in the order of the report, with the servers that were started for them.
struct Lineup {
  std::vector<Target> targets;
  std::vector<PrivateDaemon> daemons;
};

// Keeps the targets' .icd files in `folder`.
Result<Lineup> PrepareTargets(const BenchOptions& options, const TempFolder& folder);

}  // namespace yonder::cli
