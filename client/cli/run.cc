#include "client/cli/run.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "absl/strings/str_cat.h"
#include "client/cli/installation.h"
#include "client/cli/private_daemon.h"
#include "client/cli/process.h"
#include "client/cli/temp_folder.h"

namespace yonder::cli {
namespace {

constexpr int kExitOwnFailure = 125;

// All but job control, which must stop this process too, or the shell would not get its terminal.
sigset_t RelayedSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int kept : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&signals, kept);
  return signals;
}

bool NeedsRelay(const siginfo_t& received, pid_t child) {
  if (received.si_code != SI_KERNEL) return received.si_pid != child;
  // A terminal signals its whole foreground group, so a child in this group has its own copy.
  // The exception is a hang-up, which goes to the session's leader alone.
  if (received.si_signo == SIGHUP && getsid(0) == getpid()) return true;
  if (received.si_signo == SIGALRM) return true;  // From a timer that was set before the exec.
  return getpgid(child) != getpgrp();
}

// Returns the command's status from waitpid.
Result<int> Supervise(ProcessOptions options) {
  // They stay blocked afterwards, so that a second Ctrl-C cannot cut the clean-up short.
  const sigset_t relayed = RelayedSignals();
  sigprocmask(SIG_BLOCK, &relayed, &options.signal_mask.emplace());
  YONDER_LET(child, Process::Start(options));
  while (true) {
    siginfo_t received;
    if (sigwaitinfo(&relayed, &received) < 0) continue;
    if (received.si_signo == SIGCHLD) {
      if (const auto wait_status = child.Wait(Clock::now())) return *wait_status;
    } else if (NeedsRelay(received, child.id())) {
      kill(child.id(), received.si_signo);
    }
  }
}

Result<int> RunThroughYonder(const RunOptions& options) {
  YONDER_LET(folder, TempFolder::Create());
  YONDER_LET(environment, OnlyYonder(folder.path()));
  std::optional<std::string> servers = ConfiguredServers(options.server);
  std::optional<PrivateDaemon> daemon;
  if (!servers) {
    YONDER_LET(started, PrivateDaemon::StartIn(folder));
    servers = daemon.emplace(std::move(started)).address();
    Say(absl::StrCat("no --server or YONDER_SERVERS, so started a private daemon on ", *servers));
  }
  environment["YONDER_SERVERS"] = servers;
  return Supervise({.command = options.command, .environment = environment});
}

// A shell tells death by a signal from an exit status: only the former breaks out of a loop.
void DieBy(int signal_number) {
  prctl(PR_SET_DUMPABLE, 0);  // A core file of this process would replace the command's.
  std::signal(signal_number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal_number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(signal_number);
}

}  // namespace

int Run(const RunOptions& options) {
  const Result<int> wait_status = RunThroughYonder(options);
  if (!wait_status.ok()) {
    Say(wait_status.status().message());
    return kExitOwnFailure;
  }
  if (WIFEXITED(*wait_status)) return WEXITSTATUS(*wait_status);
  DieBy(WTERMSIG(*wait_status));
  return 128 + WTERMSIG(*wait_status);  // A container's first process survives its own signals.
}

}  // namespace yonder::cli
