#pragma once

#include "client/cli/bench/rows.h"
#include "common/result.h"

namespace yonder::cli {

// Measures an OpenCL device and prints the findings. For the start-up row to mean anything, this
// must be the process's first use of OpenCL.
Status MeasureDevice(const Workload& workload, bool skip_yonder);

}  // namespace yonder::cli
