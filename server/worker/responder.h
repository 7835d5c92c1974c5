// Sends replies, and what kernels print.
#pragma once

#include <string>

#include "common/channel.h"
#include "common/messages.h"

namespace yonder::worker {

// Who is owed a command's reply.
struct Caller {
  uint32_t route = kStreamRoute;
  uint64_t tag = 0;
};

// Used by the dispatch thread only.
class Responder {
 public:
  // `output` is the memory file that stands in for this process's standard output, if there is one.
  Responder(Channel& channel, int output) : channel_(channel), output_(output) {}

  // A success is dropped if the caller gave no tag. Stream replies are kept until Flush.
  void Send(const Caller& caller, const Status& status, v1::Reply& reply);
  void Flush();

  // Output goes to the stream once it has been used, and until then to TakeOutput.
  void UseStream() { has_stream_ = true; }
  void StreamOutput();
  std::string TakeOutput();

 private:
  Channel& channel_;
  const int output_;
  off_t output_offset_ = 0;
  bool has_stream_ = false;
  std::string pending_;
};

// Redirects standard output, where drivers put what kernels print, to a memory file. A pipe would
// deadlock a driver that prints from the dispatch thread.
Result<FileDescriptor> CaptureOutput();

}  // namespace yonder::worker
