// Watches the driver's events and answers the commands that wait for them.
#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <memory>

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

// Used by the dispatch thread only. It polls while it is awake, which on NVIDIA's driver is 16 us
// sooner than a callback, and asks for callbacks only when it is about to sleep.
class Completions {
 public:
  Completions(Responder& responder, std::shared_ptr<const Wakeup> wakeup)
      : responder_(responder), wakeup_(std::move(wakeup)) {}

  // Watches the queue's latest command.
  void AddInQueue(const std::shared_ptr<Queue>& queue, Watch watch);
  void Add(Watch watch);

  // Answers what has completed, and says whether anything has. `distrust_callbacks` also asks about
  // events whose callback has not come. An error means that the device has faulted.
  Result<bool> Poll(bool distrust_callbacks = false);
  // False if there is something to poll for after all.
  bool PrepareToSleep();
  bool idle() const { return lines_.empty() && loose_.empty(); }

 private:
  // The watches of an in-order queue, of which only the first can be the next to complete.
  struct Line {
    std::shared_ptr<Queue> queue;
    std::deque<Watch> watches;
  };
  static constexpr size_t kMaxPolled = 16;

  Result<bool> TryToAnswer(Watch& watch);
  bool AskForCallback(Watch& watch);

  Responder& responder_;
  const std::shared_ptr<const Wakeup> wakeup_;
  std::list<Line> lines_;
  std::list<Watch> loose_;
};

}  // namespace yonder::worker
