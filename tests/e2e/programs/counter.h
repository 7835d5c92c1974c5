// A total on the first OpenCL device, for the test programs. Any error ends the program.
#pragma once

#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>

namespace yonder::test {

inline void Check(cl_int status, int line = __builtin_LINE(), const char* file = __builtin_FILE()) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "%s:%d: OpenCL error %d\n", file, line, status);
  std::_Exit(1);
}

// Calls a clCreate function, whose last parameter takes the status.
template <typename Function, typename... Arguments>
auto Create(Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto object = function(arguments..., &status);
  Check(status);
  return object;
}

inline void Report(cl_ulong total) {
  std::printf("{\"total\": %lu}\n", total);
  std::fflush(stdout);
}

struct Counter {
  Counter() {
    cl_platform_id platform = nullptr;
    Check(clGetPlatformIDs(1, &platform, nullptr));
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = Create(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    queue = Create(clCreateCommandQueue, context, device, 0);
    const char* source = "kernel void add(global ulong* total, ulong amount) { *total += amount; }";
    program = Create(clCreateProgramWithSource, context, 1, &source, nullptr);
    Check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    kernel = Create(clCreateKernel, program, "add");
    cl_ulong zero = 0;
    total = Create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero);
    Check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &total));
  }
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;

  ~Counter() {
    Check(clReleaseMemObject(total));
    Check(clReleaseKernel(kernel));
    Check(clReleaseProgram(program));
    Check(clReleaseCommandQueue(queue));
    Check(clReleaseContext(context));
  }

  void Add(cl_ulong amount, cl_event* event = nullptr) const {
    const size_t one = 1;
    Check(clSetKernelArg(kernel, 1, sizeof amount, &amount));
    Check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, event));
  }

  cl_ulong Read() const {
    cl_ulong value = 0;
    Check(clEnqueueReadBuffer(queue, total, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
    return value;
  }

  cl_device_id device = nullptr;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
  cl_mem total;
};

}  // namespace yonder::test
