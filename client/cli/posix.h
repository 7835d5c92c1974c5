// Small helpers over the C library that the subcommands share.
#pragma once

#include <string>
#include <string_view>

#include "common/file_descriptor.h"
#include "common/result.h"

namespace yonder::cli {

struct Pipe {
  FileDescriptor reader;
  FileDescriptor writer;
};

// Both ends close on exec, and neither takes the number of a closed standard stream.
Result<Pipe> MakePipe();

// A failure that has no OpenCL error code of its own.
Status Failure(std::string message);

// A failure that reads "ACTION: what errno says; ADVICE".
Status SystemFailure(std::string_view action, std::string_view advice);

// Writes one line to stderr under the program's name.
void Say(std::string_view message);

}  // namespace yonder::cli
