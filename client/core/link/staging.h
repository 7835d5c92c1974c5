// Hands out a session's staging slots, and copies through them.
#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "client/core/link/thread_pool.h"
#include "common/limits.h"

namespace yonder::core {

// Guarded by the session lock. A slot always comes back, since it is taken only for a command
// whose predecessors are all with the server.
class Staging {
 public:
  explicit Staging(int copiers) : copiers_("yonder-copy", copiers) {
    for (uint32_t slot = kSlotCount; slot > 0; --slot) free_.push_back(slot);
  }

  // Calls `use` with a slot: now, or when it is this caller's turn.
  void Take(std::function<void(uint32_t)> use) {
    waiting_.push_back(std::move(use));
    HandOut();
  }

  void Return(uint32_t slot) {
    free_.push_back(slot);
    HandOut();
  }

  ThreadPool& copiers() { return copiers_; }

 private:
  // A use may return its slot at once, so this loops where it would otherwise recurse.
  void HandOut() {
    if (std::exchange(handing_out_, true)) return;
    while (!free_.empty() && !waiting_.empty()) {
      const auto use = std::move(waiting_.front());
      const uint32_t slot = free_.back();
      waiting_.pop_front();
      free_.pop_back();
      use(slot);
    }
    handing_out_ = false;
  }

  bool handing_out_ = false;
  // The slot that was used last is taken first, as it is likeliest to be in the cache.
  std::vector<uint32_t> free_;
  std::deque<std::function<void(uint32_t)>> waiting_;
  ThreadPool copiers_;
};

}  // namespace yonder::core
