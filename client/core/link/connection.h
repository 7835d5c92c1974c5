// Batches a session's commands, and takes each reply to whoever waits for it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "client/core/link/transport.h"
#include "common/messages.h"

namespace yonder::core {

struct Statistics {
  // Waits that needed an answer from the server.
  uint64_t round_trips = 0;
  uint64_t commands = 0;
  uint64_t batches = 0;
  uint64_t replies = 0;
  // Batches, replies and staged data.
  uint64_t bytes_sent = 0;
  uint64_t bytes_received = 0;
};

// One lock, the session lock, guards this and all scheduling state of the session's objects.
//
// A thread that waits receives for everyone, so that its own reply costs no second wake-up. A
// background thread sends batches that have been left waiting, and receives when nobody else does.
class Connection {
 public:
  using Lock = std::unique_lock<std::mutex>;
  // Runs once, with the lock held. If the session is lost, the reply carries that error.
  using ReplyHandler = std::function<void(v1::Reply&)>;

  static std::shared_ptr<Connection> Start(std::string server, std::unique_ptr<Transport> transport,
                                           uint64_t first_free_id);
  Connection(std::string server, std::unique_ptr<Transport> transport, uint64_t first_free_id);

  // These take no session lock, and may be called with or without it.
  Lock Acquire() { return Lock(mutex_); }
  uint64_t NewId() { return next_id_++; }
  void Release(uint64_t id);
  void Close();
  Transport& transport() const { return *transport_; }
  const Transport::Tuning& tuning() const { return tuning_; }

  // These take the lock.
  Status Post(const v1::Command& command);
  // Waits for the reply, which holds any error.
  v1::Reply Exchange(v1::Command& command);
  Result<v1::Reply> Call(v1::Command& command);

  // The rest need the lock held. Send never blocks.
  void Send(const v1::Command& command);
  void Send(v1::Command& command, ReplyHandler handler);
  void Flush();
  // Flushes and handles replies until `done`. False if the deadline came first.
  bool Wait(Lock& lock, absl::FunctionRef<bool()> done, Deadline deadline = kNever);
  // Flushes and handles the replies that have arrived.
  void Poll(Lock& lock);
  // Waits while the server is far behind.
  void Throttle(Lock& lock);
  bool congested() const;
  // Runs `resume` with the lock held, once the server has caught up or the session is lost.
  void AfterCongestion(std::function<void()> resume) { postponed_.push_back(std::move(resume)); }
  // For a thread other than the receiver that has changed what waiters look at.
  void Notify();
  // While the count is not 0, replies are received at once even if nobody waits.
  void AddUrgency(int change);
  void Lose(const Status& cause);
  const Status& lost() const { return lost_; }
  // A queue's late failure stands until it is taken, to be returned by a blocking call.
  Status QueueFailure(uint64_t queue) const;
  Status TakeQueueFailure(uint64_t queue);
  Statistics& statistics() { return statistics_; }

 private:
  void Append(const v1::Command& command);
  void AppendReleases();
  // Says whether anything arrived.
  bool ReceiveOnce(Lock& lock, Deadline deadline);
  void Handle(v1::Reply& reply);
  void ResumePostponed();
  void RunBackground();

  const std::string server_;
  const std::unique_ptr<Transport> transport_;
  const Transport::Tuning tuning_;
  std::atomic<uint64_t> next_id_;
  std::atomic<bool> closed_ = false;

  // Objects die in all sorts of places, so their IDs have a lock of their own.
  std::mutex released_mutex_;
  std::vector<uint64_t> released_;
  std::atomic<bool> has_released_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable background_wanted_;
  std::string batch_;
  // After a wait the device is idle, so batches start small and grow as it gets work in hand.
  static constexpr int kFirstBatchCommands = 8;
  static constexpr int kMaxBatchCommands = 256;
  int commands_per_batch_ = kFirstBatchCommands;
  int batched_commands_ = 0;
  uint64_t last_tag_ = 0;
  absl::flat_hash_map<uint64_t, ReplyHandler> handlers_;
  absl::flat_hash_map<uint64_t, Status> queue_failures_;
  std::deque<std::function<void()>> postponed_;
  Reassembly reassembly_;
  Status lost_;
  Statistics statistics_;
  uint64_t traffic_at_last_spin_ = 0;
  int urgency_ = 0;
  int waiters_ = 0;
  bool receiving_ = false;
  // The background thread is not ticking, and so would leave a batch waiting.
  bool dozing_ = false;
  // Used by the receiving thread.
  std::string received_;
  v1::Replies replies_;
};

}  // namespace yonder::core
