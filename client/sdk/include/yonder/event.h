// Events, and the limits of waits.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "yonder/context.h"

namespace yonder {

// When a wait gives up: at a point in time, or after a duration that starts now.
class TimeLimit {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  TimeLimit(TimePoint deadline) : deadline_(deadline) {}
  template <typename Count, typename Unit>
  TimeLimit(std::chrono::duration<Count, Unit> timeout) : deadline_(TimePoint::clock::now()) {
    // A duration such as hours::max() would overflow the clock.
    const std::chrono::duration<double> seconds = timeout;
    if (seconds > std::chrono::years(100)) {
      deadline_ = TimePoint::max();
    } else if (seconds.count() > 0) {
      deadline_ += std::chrono::ceil<TimePoint::duration>(seconds);
    }
  }

  TimePoint deadline() const { return deadline_; }

 private:
  TimePoint deadline_;
};

enum class EventState : int32_t { kFailed = -1, kComplete, kRunning, kSubmitted, kQueued };

// Readings of the device's clock.
struct EventTimes {
  std::chrono::nanoseconds queued;
  std::chrono::nanoseconds submitted;
  std::chrono::nanoseconds started;
  std::chrono::nanoseconds ended;
};

class Event;
// The events that a command waits for. If one fails, so does the command.
using WaitList = std::vector<Event>;

// The progress of one command. Dropping the handle does not affect the command.
class YONDER_API Event : public Handle {
 public:
  // Throws if the command has failed.
  void Wait() const;
  // False if the limit comes first. The command then goes on, and can be waited for again.
  [[nodiscard]] bool Wait(TimeLimit limit) const;
  // The same for any number of events of one context.
  static void WaitAll(const WaitList& events);
  [[nodiscard]] static bool WaitAll(const WaitList& events, TimeLimit limit);

  // Does not wait. After kFailed, Wait throws the reason.
  EventState state() const;
  Context context() const;
  // Needs a complete command of a queue with QueueFlags::kProfiling.
  EventTimes times() const;

  // Runs `callback` once with `state` (kSubmitted, kRunning or kComplete) when the command has got
  // that far, or with kFailed. All callbacks share one thread of the library. They may call the
  // SDK, but should be brief and must not throw.
  void OnState(EventState state, std::function<void(EventState)> callback) const;
};

// An event that the application ends, once. It holds back the commands that wait for it.
class YONDER_API UserEvent : public Event {
 public:
  UserEvent() = default;
  explicit UserEvent(const Context& context);

  void Complete() const;
  void Fail() const;
};

}  // namespace yonder
