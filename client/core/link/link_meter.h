// Decides whether a link is slow enough for compression to pay.
#pragma once

#include <atomic>
#include <chrono>

#include "common/file_descriptor.h"
#include "common/limits.h"
#include "common/shortcuts.h"

namespace yonder::core {

// Thread-safe.
class LinkMeter {
 public:
  // Asked once for each piece. Now and then one goes plain, in case the link has got faster.
  bool ShouldCompress() {
    return slow_ && Enabled(Shortcut::kCompression) && ++pieces_ % kProbePeriod != 0;
  }

  void Record(size_t bytes_on_wire, Clock::duration time) {
    // A small message's time says more about the distance than about the rate.
    if (bytes_on_wire < kMinMeasured) return;
    slow_ = static_cast<double>(bytes_on_wire) <
            kSlowRate * std::chrono::duration<double>(time).count();
  }

 private:
  // Bytes a second on one lane: a tenth of what one thread compresses.
  static constexpr double kSlowRate = 50e6;
  static constexpr size_t kMinMeasured = 128 * kKiB;
  static constexpr unsigned kProbePeriod = 64;

  std::atomic<bool> slow_ = false;
  std::atomic<unsigned> pieces_ = 0;
};

}  // namespace yonder::core
