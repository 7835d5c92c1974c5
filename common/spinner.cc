#include "common/spinner.h"

#include <sched.h>

#include <algorithm>

#include "common/file_descriptor.h"
#include "common/shortcuts.h"

namespace yonder {
namespace {

constexpr int kMaxPenalty = 64;
// With fewer cores, the thread that is waited for may need this one's.
constexpr int kCoresToSpare = 6;
// Even with cores to spare, the scheduler may have put that thread here.
constexpr int kPollsPerYield = 64;

}  // namespace

int UsableCores() {
  static const int count = [] {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }();
  return count;
}

bool Spinner::Until(absl::FunctionRef<bool()> ready) {
  if (!Enabled(Shortcut::kSpinning)) return false;
  if (turns_to_skip_ > 0) {
    --turns_to_skip_;
    return false;
  }
  const int polls_per_yield = UsableCores() < kCoresToSpare ? 1 : kPollsPerYield;
  const Deadline deadline = Clock::now() + budget_;
  for (int polls = 1; Clock::now() < deadline; ++polls) {
    if (ready()) {
      penalty_ /= 2;
      return true;
    }
    if (polls % polls_per_yield == 0) sched_yield();
  }
  turns_to_skip_ = penalty_;
  penalty_ = std::min(2 * penalty_ + 1, kMaxPenalty);
  return false;
}

}  // namespace yonder
