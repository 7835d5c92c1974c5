#include "server/daemon/polled_reader.h"

#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc.h>
#include <sys/epoll.h>

namespace yonder::daemon {
namespace {

// The completion queue of the call that this thread serves. Only a handler's caller is told it.
thread_local grpc_completion_queue* this_calls_queue = nullptr;

class QueueNotingHandler final : public grpc::internal::MethodHandler {
 public:
  explicit QueueNotingHandler(std::unique_ptr<MethodHandler> handler)
      : handler_(std::move(handler)) {}

  void RunHandler(const HandlerParameter& parameter) override {
    this_calls_queue = parameter.call->cq()->cq();
    handler_->RunHandler(parameter);
  }

 private:
  const std::unique_ptr<MethodHandler> handler_;
};

// Takes over the buffer.
bool Flatten(grpc_byte_buffer* buffer, std::string& bytes) {
  grpc_byte_buffer_reader reader;
  const bool readable = grpc_byte_buffer_reader_init(&reader, buffer) != 0;
  bytes.clear();
  if (readable) {
    for (grpc_slice* slice = nullptr; grpc_byte_buffer_reader_peek(&reader, &slice) != 0;) {
      bytes.append(reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(*slice)),
                   GRPC_SLICE_LENGTH(*slice));
    }
    grpc_byte_buffer_reader_destroy(&reader);
  }
  grpc_byte_buffer_destroy(buffer);
  return readable;
}

}  // namespace

PolledReader::PolledReader(grpc::ServerContext& context)
    : call_(context.c_call()), queue_(this_calls_queue) {}

bool PolledReader::Read(std::string& message) {
  grpc_byte_buffer* buffer = nullptr;
  grpc_op operation{.op = GRPC_OP_RECV_MESSAGE};
  operation.data.recv_message.recv_message = &buffer;
  if (grpc_call_start_batch(call_, &operation, 1, this, nullptr) != GRPC_CALL_OK) return false;
  grpc_event event{};
  const auto pluck = [&](gpr_timespec deadline) {
    event = grpc_completion_queue_pluck(queue_, this, deadline, nullptr);
    return event.type != GRPC_QUEUE_TIMEOUT;
  };
  if (!HasCoresToSpare() ||
      !spinner_.Until([&] { return pluck(gpr_inf_past(GPR_CLOCK_MONOTONIC)); })) {
    pluck(gpr_inf_future(GPR_CLOCK_MONOTONIC));
  }
  return buffer != nullptr && Flatten(buffer, message) && event.success != 0;
}

std::unique_ptr<grpc::internal::MethodHandler> WithPolledReads(
    std::unique_ptr<grpc::internal::MethodHandler> handler) {
  return std::make_unique<QueueNotingHandler>(std::move(handler));
}

}  // namespace yonder::daemon

// gRPC lets one thread of its choosing wait for all sockets, and has no setting to make it poll.
// That thread's wake-up would come before the reader's, so the daemon supplies the call it sleeps
// in. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's are
// reserved.
extern "C" [[gnu::visibility("default")]] int epoll_wait(int set, epoll_event* events, int capacity,
                                                         int timeout) {
  thread_local yonder::Spinner spinner(std::chrono::microseconds(200));
  int count = 0;
  const auto poll = [&] { return (count = epoll_pwait(set, events, capacity, 0, nullptr)) != 0; };
  if (timeout != 0 && yonder::HasCoresToSpare() && spinner.Until(poll)) return count;
  return epoll_pwait(set, events, capacity, timeout, nullptr);
}
