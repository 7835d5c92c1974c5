// Pipes.
#pragma once

#include "client/core/memory.h"

namespace yonder::core {

class Pipe final : public Memory {
 public:
  static Result<std::shared_ptr<Pipe>> Create(const std::shared_ptr<Context>& context,
                                              cl_mem_flags flags, cl_uint packet_size,
                                              cl_uint max_packets);
  Pipe(uint64_t id, std::shared_ptr<Context> context, Description description, cl_uint packet_size,
       cl_uint max_packets)
      : Memory(id, std::move(context), std::move(description)),
        packet_size_(packet_size),
        max_packets_(max_packets) {}

  Info GetPipeInfo(cl_pipe_info parameter) const;

 private:
  const cl_uint packet_size_;
  const cl_uint max_packets_;
};

}  // namespace yonder::core
