// Carries a session's gRPC traffic to its worker and back.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/channel.h"
#include "common/wakeup.h"
#include "server/daemon/command_stream.h"
#include "server/daemon/staging.h"
#include "server/daemon/worker.h"

namespace yonder::daemon {

// Calls' threads send to the worker. The relay's own thread, the pump, receives from it.
class Relay {
 public:
  // One command on a route of its own, and its reply. Used by one call's thread.
  class Exchange {
   public:
    Exchange(Relay& relay, grpc::ServerContext& context);
    Exchange(const Exchange&) = delete;
    Exchange& operator=(const Exchange&) = delete;
    ~Exchange();

    // Sends a serialized Batch, once the worker is not far behind.
    grpc::Status Send(const std::string& batch);
    // Waits for the serialized Reply.
    grpc::Status Await(std::string& reply);

   private:
    friend class Relay;
    grpc::Status WaitUntil(absl::FunctionRef<bool()> done);

    Relay& relay_;
    grpc::ServerContext& context_;
    uint32_t route_ = kStreamRoute;
    std::condition_variable changed_;
    std::optional<std::string> reply_ ABSL_GUARDED_BY(relay_.mutex_);
  };

  // The pump calls `on_broken` if the worker leaves the channel or breaks its rules.
  Relay(WorkerLink link, const Wakeup& wakeup, std::function<void()> on_broken);
  ~Relay();

  CommandStream& stream() { return stream_; }
  Staging& staging() { return staging_; }

  // Fails every exchange, now and later.
  void Close(const std::string& reason);

 private:
  void Pump();
  // Takes waiting frames until it has `room` bytes for the stream. False if there were none.
  bool ReceiveSome(size_t room);
  void Deliver(Frame& frame);
  void WakePump();

  const std::shared_ptr<SharedMemory> memory_;
  const std::function<void()> on_broken_;
  Channel channel_;
  CommandStream stream_;
  Staging staging_;

  const Wakeup& wakeup_;
  // Lets a spinning pump notice the wakeup without a system call.
  std::atomic<bool> woken_ = false;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::map<uint32_t, Exchange*> exchanges_ ABSL_GUARDED_BY(mutex_);
  uint32_t last_route_ ABSL_GUARDED_BY(mutex_) = kStreamRoute;
  std::optional<std::string> end_reason_ ABSL_GUARDED_BY(mutex_);

  // The pump's own.
  Frame frame_;
  std::string replies_;
  std::thread pump_;
};

}  // namespace yonder::daemon
