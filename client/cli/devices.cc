#include "client/cli/devices.h"

#include <dlfcn.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "client/cli/installation.h"
#include "client/cli/posix.h"
#include "client/cli/private_daemon.h"

namespace yonder::cli {
namespace {

Result<int> ListDevicesOf(const std::string& servers, bool json) {
  YONDER_LET(file, InstalledFile("lib/libyonder-devices.so"));
  void* module = dlopen(file.c_str(), RTLD_LAZY);
  void* list = module != nullptr ? dlsym(module, "YonderListDevices") : nullptr;
  if (list == nullptr) return Failure(absl::StrCat(dlerror(), "; install Yonder again"));
  return reinterpret_cast<decltype(&YonderListDevices)>(list)(servers.c_str(), json);
}

Result<int> ListDevices(const DevicesOptions& options) {
  if (const auto servers = ConfiguredServers(options.server)) {
    return ListDevicesOf(*servers, options.json);
  }
  YONDER_LET(folder, TempFolder::Create());
  YONDER_LET(daemon, PrivateDaemon::StartIn(folder));
  Say(absl::StrCat("no --server or YONDER_SERVERS, so started a private daemon on ",
                   daemon.address()));
  return ListDevicesOf(daemon.address(), options.json);
}

}  // namespace

int Devices(const DevicesOptions& options) {
  const Result<int> exit_status = ListDevices(options);
  if (exit_status.ok()) return *exit_status;
  Say(exit_status.status().message());
  return EXIT_FAILURE;
}

}  // namespace yonder::cli
