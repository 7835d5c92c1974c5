#include "client/cli/bench/workbench.h"

#include <cstring>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace yonder::cli {
namespace {

constexpr const char* kAddSource =
    "kernel void add(global uint* words, uint addend) { words[get_global_id(0)] += addend; }";

Status CheckCall(const char* function, cl_int code,
                 const char* advice = "see any messages from the driver or the daemon") {
  if (code == CL_SUCCESS) return {};
  return {code,
          absl::StrFormat("%s failed with %s (%d); %s", function, ErrorName(code), code, advice)};
}

// Empty if the query fails.
template <typename Query, typename Object>
std::string QueryText(Query query, Object object, cl_uint name) {
  size_t size = 0;
  if (query(object, name, 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string text(size, '\0');
  query(object, name, size, text.data(), nullptr);
  text.resize(std::strlen(text.c_str()));
  return text;
}

// Empty if the query fails, which is how OpenCL says that there are none.
template <typename Handle, typename Query, typename... Arguments>
std::vector<Handle> QueryHandles(Query query, Arguments... arguments) {
  cl_uint count = 0;
  if (query(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  if (query(arguments..., count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

}  // namespace

Status Workbench::ChooseDevice(const std::string& name_part, bool skip_yonder) {
  std::vector<std::string> seen;
  for (cl_platform_id platform : QueryHandles<cl_platform_id>(cl_.clGetPlatformIDs)) {
    const std::string platform_name = QueryText(cl_.clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    if (skip_yonder && absl::StrContains(platform_name, "Yonder")) continue;
    for (cl_device_id device :
         QueryHandles<cl_device_id>(cl_.clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      seen.push_back(QueryText(cl_.clGetDeviceInfo, device, CL_DEVICE_NAME));
      if (!absl::StrContains(seen.back(), name_part)) continue;
      cl_device_type type = 0;
      cl_.clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
      const bool is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0;
      if (device_ != nullptr && !is_gpu) continue;
      device_ = device;
      device_name_ = seen.back();
      platform_name_ = platform_name;
      if (is_gpu) return {};
    }
  }
  if (device_ != nullptr) return {};
  if (seen.empty()) {
    return {CL_DEVICE_NOT_FOUND, "found no OpenCL device; check the driver, or the server"};
  }
  return {CL_DEVICE_NOT_FOUND,
          absl::StrFormat("no device has '%s' in its name; give --device a part of one of: %s",
                          name_part, absl::StrJoin(seen, ", "))};
}

Status Workbench::Open(const std::string& name_part, bool skip_yonder) {
  YONDER_TRY(ChooseDevice(name_part, skip_yonder));
  cl_int code = CL_SUCCESS;
  context_.reset(cl_.clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &code));
  YONDER_TRY(CheckCall("clCreateContext", code));
  queue_.reset(cl_.clCreateCommandQueue(context_.get(), device_, 0, &code));
  YONDER_TRY(CheckCall("clCreateCommandQueue", code));
  return Finish();  // A platform that creates objects lazily is not ready before this.
}

Status Workbench::BuildKernel() {
  cl_int code = CL_SUCCESS;
  const char* source = kAddSource;
  program_.reset(cl_.clCreateProgramWithSource(context_.get(), 1, &source, nullptr, &code));
  YONDER_TRY(CheckCall("clCreateProgramWithSource", code));
  YONDER_TRY(CheckCall("clBuildProgram",
                       cl_.clBuildProgram(program_.get(), 1, &device_, "", nullptr, nullptr)));
  kernel_.reset(cl_.clCreateKernel(program_.get(), "add", &code));
  return CheckCall("clCreateKernel", code);
}

Status Workbench::Allocate(size_t bytes) {
  cl_int code = CL_SUCCESS;
  cl_mem buffer = cl_.clCreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &code);
  YONDER_TRY(CheckCall("clCreateBuffer", code, "try a lower --size"));
  buffer_.reset(buffer);
  return CheckCall("clSetKernelArg", cl_.clSetKernelArg(kernel_.get(), 0, sizeof(cl_mem), &buffer));
}

Status Workbench::SetAddend(cl_uint addend) {
  return CheckCall("clSetKernelArg", cl_.clSetKernelArg(kernel_.get(), 1, sizeof addend, &addend));
}

Status Workbench::Launch(size_t words) {
  return CheckCall("clEnqueueNDRangeKernel",
                   cl_.clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), 1, nullptr, &words,
                                              nullptr, 0, nullptr, nullptr));
}

Status Workbench::Finish() { return CheckCall("clFinish", cl_.clFinish(queue_.get())); }

Status Workbench::Write(const void* data, size_t bytes) {
  return CheckCall("clEnqueueWriteBuffer",
                   cl_.clEnqueueWriteBuffer(queue_.get(), buffer_.get(), CL_TRUE, 0, bytes, data, 0,
                                            nullptr, nullptr));
}

Status Workbench::Read(void* data, size_t bytes) {
  return CheckCall("clEnqueueReadBuffer",
                   cl_.clEnqueueReadBuffer(queue_.get(), buffer_.get(), CL_TRUE, 0, bytes, data, 0,
                                           nullptr, nullptr));
}

}  // namespace yonder::cli
