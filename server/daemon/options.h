// The daemon's command line.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace yonder::daemon {

struct Options {
  std::vector<std::string> listen;
  bool insecure = false;
  std::string tls_certificate;
  std::string tls_key;
  std::vector<std::string> device_filters;
  size_t warm_workers = 1;
  std::chrono::seconds lease{300};
  std::chrono::seconds grace{20};
  bool shared_memory = true;
  std::string log_level = "info";
};

// Exits after --help, --version or a mistake.
Options ParseOptions(int argc, char** argv);

}  // namespace yonder::daemon
