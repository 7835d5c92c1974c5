// Where drivers need different treatment.
//
// Other faults are avoided by design, as the protocol cannot express what sets them off. PoCL 3.1
// exits on clEnqueueWaitForEvents, on device queues and on images with mip levels or samples; it
// hangs on a wait for a failed event, and never calls back for one. The worker has no user events,
// and keeps failed events away from the driver.
#pragma once

#include <string_view>

namespace yonder::worker {

struct Quirks {
  static Quirks For(std::string_view platform_name) {
    return {.argument_info_can_break_builds = platform_name.starts_with("NVIDIA"),
            .repeats_failed_builds = platform_name.starts_with("Intel")};
  }

  // NVIDIA 580: with -cl-kernel-arg-info, a kernel without arguments fails in ptxas.
  // Tested by the API suite's program with such a kernel.
  bool argument_info_can_break_builds = false;
  // Intel's CPU runtime 2026.22: once a program's build has failed, every later one fails alike.
  // Tested by the API suite's rebuild after a failure.
  bool repeats_failed_builds = false;
};

}  // namespace yonder::worker
