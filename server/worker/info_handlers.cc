// Answers GetInfo.
#include <algorithm>

#include "common/info_table.h"
#include "server/worker/handlers.h"

namespace yonder::worker {
namespace {

class InfoReader {
 public:
  InfoReader(const Session& session, const v1::GetInfoRequest& request)
      : session_(session), request_(request) {}

  Result<std::string> Read(InfoScope scope) const {
    switch (scope) {
      case InfoScope::kDevice:
        return Ask<Device>(clGetDeviceInfo);
      case InfoScope::kContext:
        return Ask<Context>(clGetContextInfo);
      case InfoScope::kQueue:
        return Ask<Queue>(clGetCommandQueueInfo);
      case InfoScope::kMemory:
        return Ask<Memory>(clGetMemObjectInfo);
      case InfoScope::kImage:
        return Ask<Image>(clGetImageInfo);
      case InfoScope::kPipe:
        return Ask<Pipe>(clGetPipeInfo);
      case InfoScope::kSampler:
        return Ask<Sampler>(clGetSamplerInfo);
      case InfoScope::kProgram:
        return ReadProgramInfo();
      case InfoScope::kBuild:
        YONDER_TRY(FindIdleProgram(session_, request_.object()));
        return AskOnDevice<Program>(clGetProgramBuildInfo);
      case InfoScope::kKernel:
        return Ask<Kernel>(clGetKernelInfo);
      case InfoScope::kArgument:
        return Ask<Kernel>(clGetKernelArgInfo, request_.argument());
      case InfoScope::kWorkGroup:
        return AskOnDevice<Kernel>(clGetKernelWorkGroupInfo);
      case InfoScope::kSubGroup:
        return ReadSubGroupInfo();
      case InfoScope::kEvent:
        return Ask<Event>(clGetEventInfo);
      case InfoScope::kProfiling:
        return Ask<Event>(clGetEventProfilingInfo);
    }
    return Status(CL_INVALID_VALUE, "unknown query");
  }

  // A vendor's parameter goes to the main query function of its object.
  InfoScope ScopeOfObject() const {
    if (Is<Device>()) return InfoScope::kDevice;
    if (Is<Context>()) return InfoScope::kContext;
    if (Is<Queue>()) return InfoScope::kQueue;
    if (Is<Memory>()) return InfoScope::kMemory;
    if (Is<Sampler>()) return InfoScope::kSampler;
    if (Is<Program>()) return request_.device() != 0 ? InfoScope::kBuild : InfoScope::kProgram;
    if (Is<Kernel>()) return request_.device() != 0 ? InfoScope::kWorkGroup : InfoScope::kKernel;
    return InfoScope::kEvent;
  }

 private:
  template <typename Kind>
  bool Is() const {
    return session_.objects.Find<Kind>(request_.object()).ok();
  }

  template <typename Kind, typename Function, typename... Arguments>
  Result<std::string> Ask(Function query, Arguments... arguments) const {
    YONDER_LET(object, session_.objects.Find<Kind>(request_.object()));
    return QueryBytes(query, object->handle.get(), arguments..., request_.parameter());
  }

  Result<std::string> ReadProgramInfo() const {
    YONDER_LET(program, FindIdleProgram(session_, request_.object()));
    const cl_uint parameter = request_.parameter();
    if (!program->executable &&
        (parameter == CL_PROGRAM_KERNEL_NAMES || parameter == CL_PROGRAM_NUM_KERNELS)) {
      return Status(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
    }
    return Ask<Program>(clGetProgramInfo);
  }

  template <typename Kind, typename Function>
  Result<std::string> AskOnDevice(Function query) const {
    YONDER_LET(object, session_.objects.Find<Kind>(request_.object()));
    YONDER_LET(device, session_.objects.FindDevice(request_.device(), object->context->devices));
    return Ask<Kind>(query, device->handle.get());
  }

  // Here the size of the answer is an input.
  Result<std::string> ReadSubGroupInfo() const {
    YONDER_LET(kernel, session_.objects.Find<Kernel>(request_.object()));
    YONDER_LET(device, session_.objects.FindDevice(request_.device(), kernel->context->devices));
    if (device->Number(CL_DEVICE_MAX_NUM_SUB_GROUPS) == 0) {
      return Status(CL_INVALID_OPERATION, "the device has no sub-groups");
    }
    std::string bytes(std::clamp(request_.output_count(), 1U, 3U) * sizeof(size_t), '\0');
    const auto& input = request_.input();
    YONDER_TRY(Check(clGetKernelSubGroupInfo(kernel->handle.get(), device->handle.get(),
                                             request_.parameter(), input.size() * sizeof(size_t),
                                             input.empty() ? nullptr : input.data(), bytes.size(),
                                             bytes.data(), nullptr),
                     "answer the query"));
    return bytes;
  }

  const Session& session_;
  const v1::GetInfoRequest& request_;
};

}  // namespace

Status Answer(Session& session, const v1::GetInfoRequest& request, Call& call) {
  YONDER_LET(object, session.objects.Find<Object>(request.object()));
  const InfoReader reader(session, request);
  const InfoQuery* query = FindInfoQuery(request.parameter());
  v1::InfoValue& value = *call.reply.mutable_info();
  if (query == nullptr) {
    YONDER_LET(bytes, reader.Read(reader.ScopeOfObject()));
    value.set_raw(std::move(bytes));
    return {};
  }
  if (query->type == InfoType::kHostPointer) {
    return {CL_INVALID_VALUE, "that query gives an address, which means nothing to a client"};
  }
  if (const auto* device = dynamic_cast<const Device*>(object.get())) {
    const auto masked = device->description.info().find(request.parameter());
    if (masked != device->description.info().end()) {
      value = masked->second;
      return {};
    }
  }
  YONDER_LET(bytes, reader.Read(query->scope));
  value = InfoFromBytes(query->type, bytes);
  const auto id_of = [&](uint64_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is only compared.
    return session.objects.IdOf(reinterpret_cast<const void*>(address));
  };
  if (query->type == InfoType::kHandle) value.set_number(id_of(value.number()));
  if (query->type == InfoType::kHandles) {
    for (uint64_t& entry : *value.mutable_numbers()->mutable_values()) entry = id_of(entry);
  }
  if (query->type == InfoType::kReferenceCount) {
    value.set_number(session.objects.ReferenceCount(request.object()));
  }
  return {};
}

}  // namespace yonder::worker
