// The OpenCL loader, opened at run time so that `yonder` starts on a machine without one.
#pragma once

#include <CL/cl.h>

#include "common/result.h"

#define YONDER_LOADER_FUNCTIONS(X) \
  X(clBuildProgram)                \
  X(clCreateBuffer)                \
  X(clCreateCommandQueue)          \
  X(clCreateContext)               \
  X(clCreateKernel)                \
  X(clCreateProgramWithSource)     \
  X(clEnqueueNDRangeKernel)        \
  X(clEnqueueReadBuffer)           \
  X(clEnqueueWriteBuffer)          \
  X(clFinish)                      \
  X(clGetDeviceIDs)                \
  X(clGetDeviceInfo)               \
  X(clGetPlatformIDs)              \
  X(clGetPlatformInfo)             \
  X(clReleaseCommandQueue)         \
  X(clReleaseContext)              \
  X(clReleaseKernel)               \
  X(clReleaseMemObject)            \
  X(clReleaseProgram)              \
  X(clSetKernelArg)

namespace yonder::cli {

struct OpenClLoader {
  // The library stays loaded for good, since drivers leave threads running.
  static Result<OpenClLoader> Open();

#define YONDER_DECLARE(name) decltype(&::name) name = nullptr;
  YONDER_LOADER_FUNCTIONS(YONDER_DECLARE)
#undef YONDER_DECLARE
};

}  // namespace yonder::cli
