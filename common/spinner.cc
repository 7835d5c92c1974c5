#include "common/spinner.h"

#include <sched.h>

#include <algorithm>

#include "common/file_descriptor.h"
#include "common/shortcuts.h"

namespace yonder {
namespace {

constexpr int kMaxPenalty = 64;
constexpr int kCoresToSpare = 6;
// Even with cores to spare, the scheduler may have put the thread that is waited for on this one.
constexpr std::chrono::microseconds kYieldPeriod{40};

// Leaves the core's resources to the other hardware thread on it, which may be the one waited for.
void Relax() {
#ifdef __x86_64__
  for (int count = 0; count < 4; ++count) __builtin_ia32_pause();
#endif
}

}  // namespace

int UsableCores() {
  static const int count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }();
  return count;
}

bool HasCoresToSpare() { return UsableCores() >= kCoresToSpare; }

bool Spinner::Until(absl::FunctionRef<bool()> ready) {
  if (!Enabled(Shortcut::kSpinning)) return false;
  if (turns_to_skip_ > 0) {
    --turns_to_skip_;
    return false;
  }
  const Clock::duration yield_period = HasCoresToSpare() ? kYieldPeriod : Clock::duration();
  const Deadline start = Clock::now();
  for (Deadline now = start, yielded = start; now < start + budget_; now = Clock::now()) {
    if (ready()) {
      penalty_ /= 2;
      return true;
    }
    Relax();
    if (now - yielded < yield_period) continue;
    sched_yield();
    yielded = now;
  }
  turns_to_skip_ = penalty_;
  penalty_ = std::min(2 * penalty_ + 1, kMaxPenalty);
  return false;
}

}  // namespace yonder
