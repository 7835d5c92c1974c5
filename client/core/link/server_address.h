// Where a server is, as users write it.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace yonder::core {

struct ServerAddress {
  // Takes `host:port`, `tls://host:port` or `unix:PATH`.
  static Result<ServerAddress> Parse(const std::string& text);

  // For messages.
  std::string name;
  // One of these two is set.
  std::string host_and_port;
  std::string unix_path;
  bool tls = false;
  // The certificates to trust, in PEM; empty for the system's.
  std::string trusted_certificates;
};

// The entries of YONDER_SERVERS.
std::vector<std::string> ConfiguredServers();

}  // namespace yonder::core
