// Learns what a kernel's parameters are. Eight bytes may be a number or a handle, and only the
// server can tell.
#pragma once

#include "server/worker/objects.h"
#include "yonder/v1/programs.pb.h"

namespace yonder::worker {

// Asks the driver; failing that, looks among the program's stored ones; failing that, tries
// arguments on the kernel. Leaves arguments set that the caller must treat as unset.
v1::Signature LearnSignature(cl_kernel kernel, const Program& program);

}  // namespace yonder::worker
