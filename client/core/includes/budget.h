// Bounds the bundler's time and memory on any input.
#pragma once

#include <cstddef>
#include <string_view>

namespace yonder::core::includes {

// Counts steps rather than time, so that one input always has one outcome. A step is about the
// cost of copying a token.
class Budget {
 public:
  // Whatever is spent here is also spent from `parent`.
  explicit Budget(size_t steps, Budget* parent = nullptr) : limit_(steps), parent_(parent) {}

  // Returns whether work may go on.
  bool Spend(size_t steps) {
    spent_ += steps;
    if (parent_ != nullptr) parent_->Spend(steps);
    return !exhausted();
  }
  bool SpendOnCopy(std::string_view text) { return Spend(1 + text.size() / 16); }

  bool exhausted() const { return spent_ > limit_ || (parent_ != nullptr && parent_->exhausted()); }

 private:
  size_t limit_;
  Budget* parent_;
  size_t spent_ = 0;
};

}  // namespace yonder::core::includes
