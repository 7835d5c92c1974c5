// The bench's figures, for people and for programs. Ratios are to the first target.
#pragma once

#include <string>
#include <vector>

#include "client/cli/bench/rows.h"
#include "client/cli/bench/targets.h"

namespace yonder::cli {

std::string TableReport(const Workload& workload, const std::vector<Target>& targets);
std::string JsonReport(const Workload& workload, int rounds, const std::vector<Target>& targets);

}  // namespace yonder::cli
