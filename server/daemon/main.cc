// yonderd: serves this machine's OpenCL devices over gRPC, with a worker process for each session.
#include <fcntl.h>
#include <grpc/grpc.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>

#include "common/grpc_bytes.h"
#include "common/messages.h"
#include "server/daemon/grpc_server.h"
#include "server/daemon/service.h"
#include "server/daemon/unix_acceptor.h"

namespace yonder::daemon {
namespace {

// Time for calls to tell their clients why they have ended.
constexpr std::chrono::milliseconds kFarewellTime{100};
constexpr std::chrono::seconds kShutdownLimit{1};

// Call before any thread starts. Returns a descriptor that becomes readable on SIGINT or SIGTERM.
Result<FileDescriptor> PrepareProcess() {
  // A socket that took the number of a closed standard stream would receive the log.
  for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::signal(SIGPIPE, SIG_IGN);
  // Inherited as ignored, it would discard the workers' exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  FileDescriptor stop(signalfd(-1, &signals, SFD_CLOEXEC));
  if (!stop.valid()) return SystemError("watch for signals");
  return stop;
}

void StartLog(const Options& options) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("yonderd"));
  spdlog::set_pattern("%Y-%m-%d %T.%e yonderd %l: %v");
  spdlog::set_level(spdlog::level::from_str(options.log_level));
  QuietLibraries();
}

void Announce(const internal::v1::WorkerReady& found, const std::vector<Address>& addresses) {
  for (const v1::Platform& platform : found.platforms()) {
    for (const v1::Device& device : platform.devices()) {
      spdlog::info("serving {} ({})", Printable(device.name()), Printable(platform.name()));
    }
  }
  for (const Address& address : addresses) {
    std::printf("listening on %s\n", address.ToString().c_str());
  }
  std::fflush(stdout);
}

// gRPC waits without limit for a write to a client that has stopped reading. By now nothing is left
// that the end of the process would not free.
void StopServer(grpc::Server& server) {
  auto stopped = std::async(std::launch::async, [&] {
    server.Shutdown(std::chrono::system_clock::now() + kFarewellTime);
  });
  if (stopped.wait_for(kShutdownLimit) == std::future_status::timeout) _exit(0);
}

Status Run(const Options& options) {
  YONDER_LET(stop, PrepareProcess());
  const auto stopping = [&] { return WaitReadable(stop.get(), Clock::now()); };
  StartLog(options);
  // Never undone: gRPC's own teardown can wait ten seconds for a thread that polls.
  grpc_init();

  YONDER_LET(addresses, ChooseAddresses(options));
  UnixAcceptor acceptor;
  for (const Address& address : addresses) {
    if (address.is_unix()) YONDER_TRY(acceptor.ListenOnFile(address.path));
  }
  YONDER_LET(attach_socket,
             options.shared_memory ? acceptor.ListenOnAbstract() : Result<std::string>(""));

  WorkerPool pool(options);
  const auto found = pool.Prime(stopping);
  if (stopping()) return {};
  YONDER_TRY(found);

  SessionTable sessions(options, pool, attach_socket);
  ComputeService service(sessions);
  YONDER_LET(server, StartGrpcServer(options, service, addresses));
  Announce(*found, addresses);
  acceptor.Run(*server, sessions, stop.get());

  spdlog::info("shutting down");
  acceptor.Close();
  sessions.Close();
  pool.Close();
  StopServer(*server);
  return {};
}

}  // namespace
}  // namespace yonder::daemon

int main(int argc, char** argv) {
  yonder::PrepareGrpc();
  const yonder::Status status = yonder::daemon::Run(yonder::daemon::ParseOptions(argc, argv));
  if (status.ok()) return 0;
  std::fprintf(stderr, "yonderd: %s\n", status.message().c_str());
  return 1;
}
