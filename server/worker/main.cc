// yonder-worker: runs one session's commands on the OpenCL driver. Only yonderd starts it.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string_view>

#include "common/shortcuts.h"
#include "server/worker/devices.h"
#include "server/worker/event_loop.h"
#include "server/worker/handlers.h"
#include "yonder/internal/v1/internal.pb.h"

namespace yonder::worker {
namespace {

// The daemon's socket is standard input.
constexpr int kControl = STDIN_FILENO;

// Skips all destructors: after a fault the driver's may hang, and the kernel frees everything.
[[noreturn]] void Exit(const Status& status) {
  if (!status.ok()) {
    internal::v1::WorkerMessage message;
    message.set_ending(ToUtf8(status.message()));
    SendMessage(kControl, message.SerializeAsString());
  }
  _exit(status.ok() ? 0 : 1);
}

Status Serve() {
  std::vector<FileDescriptor> descriptors;
  const auto bytes = ReceiveMessage(kControl, kMaxFrameSize, kNever, &descriptors);
  internal::v1::WorkerSetup setup;
  if (!bytes || !setup.ParseFromString(*bytes) || descriptors.size() != 2) {
    return {CL_INVALID_VALUE, "the daemon sent no setup"};
  }
  YONDER_LET(output, CaptureOutput());
  YONDER_LET(shared, SharedMemory::Open(std::move(descriptors[0])));
  Channel channel(shared->replies(), shared->commands(), std::move(descriptors[1]));
  Session session(*shared, channel, output.get());

  const std::vector<std::string> filters(setup.device_filters().begin(),
                                         setup.device_filters().end());
  YONDER_LET(devices, FindDevices(filters, session.objects));
  session.devices = devices;
  internal::v1::WorkerMessage message;
  *message.mutable_ready()->mutable_platforms() = devices.platforms();
  message.mutable_ready()->set_first_free_id(session.objects.first_free_id());
  SendMessage(kControl, message.SerializeAsString());
  if (setup.warm_up() && Enabled(Shortcut::kWarmContext)) WarmUp(session);

  // What the driver printed while it started is not the client's.
  session.responder.TakeOutput();
  Exit(EventLoop(session, channel).Run());
}

}  // namespace
}  // namespace yonder::worker

int main(int argc, char** argv) {
  if (argc > 1) {
    const std::string_view option = argv[1];
    std::puts(
        option == "--version"
            ? "yonder-worker " YONDER_VERSION
            : "yonder-worker runs one session for yonderd, which starts it. It has no options.");
    return option == "--version" || option == "--help" ? 0 : 2;
  }
  // Had the daemon died before this, its socket would now be closed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  yonder::worker::Exit(yonder::worker::Serve());
}
