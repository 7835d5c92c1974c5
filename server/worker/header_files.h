// Puts the headers that came with a build where the compiler finds them.
#pragma once

#include <string>

#include "common/result.h"
#include "yonder/v1/programs.pb.h"

namespace yonder::worker {

// Writes the headers to a folder in the working directory, and gives its relative path. The path is
// a hash of them all, so that a driver's cache hits in a later session and misses after an edit.
Result<std::string> WriteHeaders(const google::protobuf::RepeatedPtrField<v1::Header>& headers);

}  // namespace yonder::worker
