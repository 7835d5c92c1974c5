#include "client/cli/posix.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "absl/strings/str_format.h"

namespace yonder::cli {

Result<Pipe> MakePipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) == 0) {
    const Pipe lowest{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
    Pipe moved{FileDescriptor(fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
               FileDescriptor(fcntl(ends[1], F_DUPFD_CLOEXEC, STDERR_FILENO + 1))};
    if (moved.reader.valid() && moved.writer.valid()) return moved;
  }
  return SystemFailure("cannot create a pipe", "raise the limit on open files (ulimit -n)");
}

Status Failure(std::string message) { return {CL_INVALID_OPERATION, std::move(message)}; }

Status SystemFailure(std::string_view action, std::string_view advice) {
  const char* cause = std::strerror(errno);
  return Failure(absl::StrFormat("%s: %s; %s", action, cause, advice));
}

void Say(std::string_view message) { absl::FPrintF(stderr, "yonder: %s\n", message); }

}  // namespace yonder::cli
