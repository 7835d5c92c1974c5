// Every session, by name.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/daemon/session.h"
#include "server/daemon/worker_pool.h"
#include "yonder/v1/service.pb.h"

namespace yonder::daemon {

// 128 random bits in hexadecimal.
Result<std::string> RandomName();

// Any thread may call. Each session has a thread that supervises it and then removes it from here.
class SessionTable {
 public:
  // `attach_socket` is the abstract socket to offer, or empty to offer no shared memory.
  SessionTable(const Options& options, WorkerPool& pool, std::string attach_socket)
      : options_(options), pool_(pool), attach_socket_(std::move(attach_socket)) {}
  ~SessionTable() { Close(); }

  grpc::Status Open(grpc::ServerContext& context, const v1::OpenSessionRequest& request,
                    v1::OpenSessionResponse& response);
  // ABORTED with the reason for a session that has lately ended; NOT_FOUND for any other.
  grpc::Status Find(const std::string& name, std::shared_ptr<Session>& session);
  // Ends every session, waits until their workers are gone, and refuses new ones.
  void Close();

 private:
  struct Ended {
    std::string name;
    std::string reason;
    Deadline forget_at;
  };

  Status Start(grpc::ServerContext& context, const v1::OpenSessionRequest& request,
               v1::OpenSessionResponse& response);
  void Supervise(const std::string& name, Session& session);

  const Options& options_;
  WorkerPool& pool_;
  const std::string attach_socket_;

  std::mutex mutex_;
  std::condition_variable removed_;
  std::map<std::string, std::shared_ptr<Session>> sessions_ ABSL_GUARDED_BY(mutex_);
  std::deque<Ended> ended_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_serial_ ABSL_GUARDED_BY(mutex_) = 0;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace yonder::daemon
