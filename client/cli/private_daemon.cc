#include "client/cli/private_daemon.h"

#include <string_view>

#include "absl/strings/str_cat.h"
#include "client/cli/installation.h"

namespace yonder::cli {
namespace {

constexpr std::string_view kReadyPrefix = "listening on ";
// Generous, since a driver can take many seconds to wake a machine's GPUs.
constexpr std::chrono::seconds kDaemonStartLimit(120);

}  // namespace

Result<PrivateDaemon> PrivateDaemon::StartIn(const TempFolder& folder) {
  return StartOn(absl::StrCat("unix:", (folder.path() / "socket").string()));
}

Result<PrivateDaemon> PrivateDaemon::StartOn(const std::string& address) {
  YONDER_LET(program, InstalledFile("bin/yonderd"));
  return Start({program, "--listen", address, "--log-level", "warn"});
}

Result<PrivateDaemon> PrivateDaemon::Start(const std::vector<std::string>& command) {
  sigset_t none_blocked;
  sigemptyset(&none_blocked);
  YONDER_LET(process, Process::Start({.command = command,
                                      .capture_output = true,
                                      .own_session = true,
                                      .stop_signal = SIGINT,
                                      .signal_mask = none_blocked}));
  const auto deadline = Clock::now() + kDaemonStartLimit;
  while (const auto line = process.ReadLine(deadline)) {
    if (line->starts_with(kReadyPrefix)) {
      return PrivateDaemon(std::move(process), line->substr(kReadyPrefix.size()));
    }
  }
  const std::optional<int> end = process.Wait(deadline);
  const std::string cause =
      end ? absl::StrCat(DescribeEnd(*end), " before it was ready")
          : absl::StrCat("was not ready after ", kDaemonStartLimit.count(), " s");
  return Failure(absl::StrCat("the private daemon (", command.front(), ") ", cause,
                              "; see its messages above, or name a server with --server"));
}

}  // namespace yonder::cli
