// The protocol's descriptors, which the generated lite code lacks.
#pragma once

#include <google/protobuf/descriptor.h>

namespace yonder::daemon {

// The generated pool, which gRPC's reflection serves, after adding the protocol's files to it.
const google::protobuf::DescriptorPool& Schema();

}  // namespace yonder::daemon
