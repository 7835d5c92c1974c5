// The dispatch table, and the one symbol that this library exports.
#include <array>
#include <cstring>

#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

// The loader does not check a slot for null. On Linux the Direct3D ones have no type.
void FillAllSlots(cl_icd_dispatch& table) {
  using Stub = cl_int(CL_API_CALL*)();
  std::array<Stub, sizeof table / sizeof(Stub)> stubs{};
  stubs.fill([]() -> cl_int { return CL_INVALID_OPERATION; });
  std::memcpy(&table, stubs.data(), sizeof table);
}

void AddUnsupportedEntries(cl_icd_dispatch& table) {
  // No context here is made from a GL or EGL one.
  table.clCreateFromGLBuffer = kUnsupported<CL_INVALID_CONTEXT>;
  table.clCreateFromGLTexture = kUnsupported<CL_INVALID_CONTEXT>;
  table.clCreateFromGLTexture2D = kUnsupported<CL_INVALID_CONTEXT>;
  table.clCreateFromGLTexture3D = kUnsupported<CL_INVALID_CONTEXT>;
  table.clCreateFromGLRenderbuffer = kUnsupported<CL_INVALID_CONTEXT>;
  table.clCreateEventFromGLsyncKHR = kUnsupported<CL_INVALID_CONTEXT>;
  table.clEnqueueAcquireGLObjects = kUnsupported<CL_INVALID_CONTEXT>;
  table.clEnqueueReleaseGLObjects = kUnsupported<CL_INVALID_CONTEXT>;
  table.clGetGLObjectInfo = kUnsupported<CL_INVALID_GL_OBJECT>;
  table.clGetGLTextureInfo = kUnsupported<CL_INVALID_GL_OBJECT>;
  table.clGetGLContextInfoKHR = kUnsupported<CL_INVALID_OPERATION>;
  table.clCreateFromEGLImageKHR = kUnsupported<CL_INVALID_OPERATION>;
  table.clCreateEventFromEGLSyncKHR = kUnsupported<CL_INVALID_OPERATION>;
  table.clEnqueueAcquireEGLObjectsKHR = kUnsupported<CL_INVALID_OPERATION>;
  table.clEnqueueReleaseEGLObjectsKHR = kUnsupported<CL_INVALID_OPERATION>;

  table.clEnqueueNativeKernel = kUnsupported<CL_INVALID_OPERATION>;
  table.clSetDefaultDeviceCommandQueue = kUnsupported<CL_INVALID_OPERATION>;
  table.clSetCommandQueueProperty = kUnsupported<CL_INVALID_OPERATION>;
  table.clSetProgramReleaseCallback = kUnsupported<CL_INVALID_OPERATION>;
  table.clCreateSubDevicesEXT = kUnsupported<CL_INVALID_OPERATION>;
  table.clRetainDeviceEXT = table.clRetainDevice;
  table.clReleaseDeviceEXT = table.clReleaseDevice;
}

}  // namespace

const cl_icd_dispatch& DispatchTable() {
  static cl_icd_dispatch table;
  [[maybe_unused]] static const bool filled = [] {
    for (const auto add : {FillAllSlots, AddPlatformEntries, AddContextEntries, AddQueueEntries,
                           AddEventEntries, AddMemoryEntries, AddImageEntries, AddSvmEntries,
                           AddProgramEntries, AddKernelEntries, AddUnsupportedEntries}) {
      add(table);
    }
    core::Object::SetDispatchTable(&table);
    return true;
  }();
  return table;
}

}  // namespace yonder::icd

extern "C" [[gnu::visibility("default")]] const cl_icd_dispatch* YonderDispatchTable() {
  return &yonder::icd::DispatchTable();
}
