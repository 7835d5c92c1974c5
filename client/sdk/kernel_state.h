// What the handles to one kernel share.
#pragma once

#include <mutex>

#include "yonder/program.h"

namespace yonder {

struct Kernel::State {
  // Held from a launch's first argument until it is enqueued. Taken before any lock of core's.
  std::mutex launch_mutex;
};

}  // namespace yonder
