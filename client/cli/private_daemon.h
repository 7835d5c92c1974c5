#pragma once

#include <string>
#include <utility>
#include <vector>

#include "client/cli/process.h"
#include "client/cli/temp_folder.h"
#include "common/result.h"

namespace yonder::cli {

// A server that is ready once constructed, and ends with this object or this process. Ctrl-C does
// not reach it, so a client that handles the signal can still finish its work.
class PrivateDaemon {
 public:
  // Runs yonderd on a Unix socket in `folder`, which must outlive the daemon.
  static Result<PrivateDaemon> StartIn(const TempFolder& folder);

  // Runs yonderd on the given address.
  static Result<PrivateDaemon> StartOn(const std::string& address);

  // Runs any server that prints "listening on ADDR" when it is ready, and ends on SIGINT.
  static Result<PrivateDaemon> Start(const std::vector<std::string>& command);

  // Has the real port where port 0 was asked for.
  const std::string& address() const { return address_; }

 private:
  PrivateDaemon(Process process, std::string address)
      : process_(std::move(process)), address_(std::move(address)) {}

  Process process_;
  std::string address_;
};

}  // namespace yonder::cli
