#include "client/core/pipe.h"

#include "client/core/session.h"

namespace yonder::core {

Result<std::shared_ptr<Pipe>> Pipe::Create(const std::shared_ptr<Context>& context,
                                           cl_mem_flags flags, cl_uint packet_size,
                                           cl_uint max_packets) {
  constexpr cl_mem_flags kPipeFlags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
  v1::Command command;
  v1::CreatePipeRequest& request = *command.mutable_create_pipe();
  request.set_context(context->id());
  request.set_flags(flags);
  request.set_packet_size(packet_size);
  request.set_max_packets(max_packets);
  const std::string shape = request.SerializeAsString();
  request.set_id(context->connection().NewId());
  YONDER_TRY(context->session().Create(command, shape));
  Description description{CL_MEM_OBJECT_PIPE, flags != 0 ? flags : kPipeFlags,
                          size_t{packet_size} * max_packets};
  return std::make_shared<Pipe>(request.id(), context, std::move(description), packet_size,
                                max_packets);
}

Info Pipe::GetPipeInfo(cl_pipe_info parameter) const {
  switch (parameter) {
    case CL_PIPE_PACKET_SIZE:
      return InfoOf(packet_size_);
    case CL_PIPE_MAX_PACKETS:
      return InfoOf(max_packets_);
    case CL_PIPE_PROPERTIES:
      return std::string();
    default:
      return Status(CL_INVALID_VALUE, "that is no pipe query");
  }
}

}  // namespace yonder::core
