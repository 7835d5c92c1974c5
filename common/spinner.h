// Bounded polling before a sleep, since waking a thread costs more than a short kernel runs.
#pragma once

#include <chrono>

#include "absl/functional/function_ref.h"

namespace yonder {

// The cores that this process may run on.
int UsableCores();
// Whether threads can poll without taking a core from the one they wait for.
bool HasCoresToSpare();

// Used by one thread at a time. After a poll that found nothing it sits out a growing number of
// turns, so that long kernels, slow links and crowded machines cost next to no processor time.
class Spinner {
 public:
  explicit Spinner(std::chrono::microseconds budget) : budget_(budget) {}

  // Polls `ready` for at most the budget, and says whether it became true.
  bool Until(absl::FunctionRef<bool()> ready);

 private:
  const std::chrono::microseconds budget_;
  int penalty_ = 0;
  int turns_to_skip_ = 0;
};

}  // namespace yonder
