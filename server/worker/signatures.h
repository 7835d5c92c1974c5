// Learns what a kernel's parameters are. Eight bytes may be a number or a handle, and only the
// server can tell.
#pragma once

#include <span>

#include "server/worker/driver.h"
#include "yonder/v1/programs.pb.h"

namespace yonder::worker {

// Asks the driver; failing that, looks among `stored` ones; failing that, tries arguments on the
// kernel. Leaves arguments set that the caller must treat as unset.
v1::Signature LearnSignature(cl_kernel kernel, std::span<const v1::Signature> stored);

}  // namespace yonder::worker
