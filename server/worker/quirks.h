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
            .calls_back_late = platform_name.starts_with("NVIDIA"),
            .refuses_null_objects = platform_name.starts_with("NVIDIA"),
            .repeats_failed_builds = platform_name.starts_with("Intel"),
            .calls_loaded_binaries_built = platform_name.starts_with("Intel"),
            .uses_released_sub_devices = platform_name.starts_with("Portable")};
  }

  // NVIDIA 580: with -cl-kernel-arg-info, a kernel without arguments fails in ptxas.
  // Tested by the API suite's program with such a kernel.
  bool argument_info_can_break_builds = false;
  // NVIDIA 580 calls back milliseconds late for an event that was not about to complete, so the
  // worker polls. Shown by clpeak, whose figures otherwise fall by 6 to 35%.
  bool calls_back_late = false;
  // NVIDIA 580 refuses a null image or sampler, where PoCL 3.1 takes one as it would a long. So a
  // probe can tell eight-byte values from them. Tested by the same program.
  bool refuses_null_objects = false;
  // Intel's CPU runtime 2026.22: once a program's build has failed, every later one fails alike.
  // Tested by the API suite's rebuild after a failure.
  bool repeats_failed_builds = false;
  // The same runtime reports a loaded binary as built, but crashes if asked for its kernels before
  // clBuildProgram. Tested by the SDK suite's run from binaries.
  bool calls_loaded_binaries_built = false;
  // PoCL 3.1: a thread that lets go of a finished command late looks at its sub-device, which
  // nothing has retained. Tested by the API suite's two devices in a context, on a busy machine.
  bool uses_released_sub_devices = false;
};

}  // namespace yonder::worker
