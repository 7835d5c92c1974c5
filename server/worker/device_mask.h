// Advertises only what works remotely.
#pragma once

#include "yonder/v1/types.pb.h"

namespace yonder::worker {

// Hides fine-grained SVM, native kernels, device queues and extensions that are not known to work,
// and lowers the versions that would promise them.
void MaskDevice(v1::Device& device);

}  // namespace yonder::worker
