// Watches the driver's events and answers the commands that wait for them.
#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "common/wakeup.h"
#include "server/worker/host_memory.h"
#include "server/worker/objects.h"
#include "server/worker/responder.h"

namespace yonder::worker {

struct Watch {
  absl::InlinedVector<EventHandle, 1> events;
  Caller caller;
  v1::Reply reply;
  bool profiling = false;
  // Kept until the events are complete. It becomes the reply's data if the reply is to a read.
  HostMemory::Block block;
  std::shared_ptr<Object> kept;
  // Set once the driver has been asked to call back for the last of `events`; true once it has.
  std::shared_ptr<std::atomic<bool>> called_back;
};

// The serial numbers of watches whose callback has come, on the driver's thread.
struct CalledBack {
  std::mutex mutex;
  std::vector<uint64_t> serials ABSL_GUARDED_BY(mutex);
};

// Used by the dispatch thread only. It polls while it is awake, which on NVIDIA's driver is 16 us
// sooner than a callback, and asks for callbacks only when it is about to sleep.
class Completions {
 public:
  Completions(Responder& responder, std::shared_ptr<const Wakeup> wakeup)
      : responder_(responder), wakeup_(std::move(wakeup)) {}

  // Watches the queue's latest command.
  void AddInQueue(const std::shared_ptr<Queue>& queue, Watch watch);
  void Add(Watch watch);

  // Answers what has completed, and says whether anything has. An error means that the device has
  // faulted.
  Result<bool> Poll();
  // False if there is something to poll for after all.
  bool PrepareToSleep();
  bool idle() const { return lines_.empty() && loose_.empty(); }

 private:
  // The watches of an in-order queue, of which only the first can be the next to complete.
  struct Line {
    std::shared_ptr<Queue> queue;
    std::deque<Watch> watches;
  };
  // Of the watches in no line, only the oldest few are polled. The others rely on callbacks.
  static constexpr size_t kMaxPolled = 16;

  Result<bool> TryToAnswer(Watch& watch);
  Result<bool> TryLoose(uint64_t serial);
  bool AskForCallback(Watch& watch, uint64_t serial = 0);

  Responder& responder_;
  const std::shared_ptr<const Wakeup> wakeup_;
  std::list<Line> lines_;
  std::map<uint64_t, Watch> loose_;
  uint64_t last_serial_ = 0;
  const std::shared_ptr<CalledBack> called_back_ = std::make_shared<CalledBack>();
};

}  // namespace yonder::worker
