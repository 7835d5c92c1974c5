// The addresses that the daemon listens on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/result.h"
#include "server/daemon/options.h"

namespace yonder::daemon {

struct Address {
  bool is_unix() const { return !path.empty(); }
  // In the form that --listen and clients accept.
  std::string ToString() const;

  std::string path;
  std::string host;  // An IPv6 address keeps its brackets.
  int port = 0;
};

// The addresses of --listen, or the default. Each TCP address is allowed by the options, and free.
Result<std::vector<Address>> ChooseAddresses(const Options& options);

// "cannot listen on `address`: `cause`".
Status ListenError(const std::string& address, const std::string& cause);

}  // namespace yonder::daemon
