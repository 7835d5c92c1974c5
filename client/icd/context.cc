// Contexts.
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Context;
using ErrorCallback = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);
using Properties = std::vector<cl_context_properties>;

// The platform that the properties name, or null.
Result<const void*> ReadContextProperties(const Properties& properties) {
  std::optional<const void*> platform;
  YONDER_TRY(ReadProperties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the API passes the handle as a number.
    if (name == CL_CONTEXT_PLATFORM) platform = reinterpret_cast<const void*>(value);
    return name == CL_CONTEXT_PLATFORM ||
           (name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE));
  }));
  if (platform) YONDER_TRY(Cast<core::Platform>(*platform));
  return platform.value_or(nullptr);
}

Result<Ref<Context>> CreateContext(const cl_context_properties* list, cl_uint count,
                                   const cl_device_id* handles, ErrorCallback callback,
                                   void* data) {
  const Properties properties = CopyProperties(list);
  YONDER_LET(platform, ReadContextProperties(properties));
  YONDER_TRY(Require(callback != nullptr || data == nullptr, "there is data but no callback"));
  YONDER_LET(devices, CastAll<core::Device>(count, handles));
  if (platform != nullptr && count > 0 && devices.front()->platform()->handle() != platform) {
    return Status(CL_INVALID_DEVICE, "the device is of another platform");
  }
  return Context::Create(devices, properties);
}

Result<Ref<Context>> CreateContextFromType(const cl_context_properties* list, cl_device_type type,
                                           ErrorCallback callback, void* data) {
  const Properties properties = CopyProperties(list);
  YONDER_LET(platform, ReadContextProperties(properties));
  YONDER_TRY(Require(callback != nullptr || data == nullptr, "there is data but no callback"));
  YONDER_LET(devices, DevicesOfType(platform, type));
  return Context::Create(devices, properties);
}

Status SetContextDestructorCallback(const Ref<Context>& context,
                                    void(CL_CALLBACK* callback)(cl_context, void*), void* data) {
  YONDER_TRY(Require(callback != nullptr, "the callback is null"));
  context->AddDestructorCallback(
      [=, handle = static_cast<cl_context>(context->handle())] { callback(handle, data); });
  return {};
}

}  // namespace

void AddContextEntries(cl_icd_dispatch& table) {
  table.clCreateContext = kEntry<CreateContext>;
  table.clCreateContextFromType = kEntry<CreateContextFromType>;
  table.clRetainContext = kEntry<Retain<Context>>;
  table.clReleaseContext = kEntry<Release<Context>>;
  table.clGetContextInfo = kEntry<GetInfo<Context>>;
  table.clSetContextDestructorCallback = kEntry<SetContextDestructorCallback>;
}

}  // namespace yonder::icd
