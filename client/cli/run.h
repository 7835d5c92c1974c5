// `yonder run`: runs a command that sees Yonder's devices and no others.
#pragma once

#include <string>
#include <vector>

namespace yonder::cli {

struct RunOptions {
  std::string server;
  std::vector<std::string> command;  // Not empty.
};

// Returns the command's exit status, or dies by the signal that ended it. Like env and timeout,
// returns 125 for a failure of its own.
int Run(const RunOptions& options);

}  // namespace yonder::cli
