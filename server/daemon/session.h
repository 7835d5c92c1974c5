// A client's lease on one worker.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "common/wakeup.h"
#include "server/daemon/options.h"
#include "server/daemon/relay.h"
#include "server/daemon/worker.h"

namespace yonder::daemon {

// One thread runs Supervise and alone touches the worker. Any thread may call the rest.
class Session {
 public:
  // `proof` is empty unless the client was offered shared memory.
  Session(const Options& options, uint64_t serial, std::string proof,
          std::unique_ptr<Worker> worker);

  // Names the session in the log, where its secret name must not appear.
  uint64_t serial() const { return serial_; }
  // False if the daemon was out of descriptors, and the session cannot be used.
  bool has_wakeups() const { return wakeup_.descriptor() >= 0 && pump_wakeup_.descriptor() >= 0; }

  // Returns the reason once the session has ended and its worker is gone.
  std::string Supervise();
  // The first reason stands.
  void End(const std::string& reason);

  // Runs `serve` as a call in progress. If the session ends meanwhile a streaming call, which may
  // be waiting for its client, is interrupted.
  grpc::Status RunCall(grpc::ServerContext& context, bool streaming,
                       absl::FunctionRef<grpc::Status(Relay&)> serve);
  grpc::Status RunStream(grpc::ServerContext& context, RawStream& stream);
  grpc::Status Close();

  // Hands the worker's channel to the client at `socket`, if it was offered and is still unused.
  void Attach(FileDescriptor socket);

 private:
  void EndLocked(const std::string& reason) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Ends the session if its time is up. Otherwise returns when to ask again.
  Deadline CheckTime() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Waits for one thing that may end the session. False once it has ended.
  bool Watch();

  const Options& options_;
  const uint64_t serial_;
  const std::string proof_;
  std::unique_ptr<Worker> worker_;
  Wakeup wakeup_;
  Wakeup pump_wakeup_;
  std::atomic<bool> channel_broken_ = false;

  std::mutex mutex_;
  std::optional<std::string> end_reason_ ABSL_GUARDED_BY(mutex_);
  int call_count_ ABSL_GUARDED_BY(mutex_) = 0;
  int stream_count_ ABSL_GUARDED_BY(mutex_) = 0;
  std::set<grpc::ServerContext*> streaming_calls_ ABSL_GUARDED_BY(mutex_);
  Deadline lease_end_ ABSL_GUARDED_BY(mutex_);
  Deadline grace_end_ ABSL_GUARDED_BY(mutex_) = kNever;
  // The link goes either to an attached client or, with the first command, to the relay.
  WorkerLink link_ ABSL_GUARDED_BY(mutex_);
  FileDescriptor attached_ ABSL_GUARDED_BY(mutex_);
  // Last, since its thread uses the members above.
  std::unique_ptr<Relay> relay_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace yonder::daemon
