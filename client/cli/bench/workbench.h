#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "client/cli/bench/opencl_loader.h"
#include "common/result.h"

namespace yonder::cli {

// One device with a queue, a buffer of 32-bit words, and a kernel that adds a number to them.
class Workbench {
 public:
  explicit Workbench(const OpenClLoader& loader) : cl_(loader) {}

  // Takes the first GPU, or else the first device, of those with `name_part` in their name, and
  // makes a queue on it. Fails with CL_DEVICE_NOT_FOUND if there is none.
  Status Open(const std::string& name_part, bool skip_yonder);
  Status BuildKernel();

  const std::string& platform_name() const { return platform_name_; }
  const std::string& device_name() const { return device_name_; }

  // Replaces the buffer with one whose contents are undefined.
  Status Allocate(size_t bytes);
  Status SetAddend(cl_uint addend);
  Status Launch(size_t words);
  Status Finish();
  // Both block.
  Status Write(const void* data, size_t bytes);
  Status Read(void* data, size_t bytes);

 private:
  template <typename Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

  Status ChooseDevice(const std::string& name_part, bool skip_yonder);

  const OpenClLoader cl_;
  cl_device_id device_ = nullptr;
  std::string platform_name_;
  std::string device_name_;
  Owned<cl_context> context_{nullptr, cl_.clReleaseContext};
  Owned<cl_command_queue> queue_{nullptr, cl_.clReleaseCommandQueue};
  Owned<cl_program> program_{nullptr, cl_.clReleaseProgram};
  Owned<cl_kernel> kernel_{nullptr, cl_.clReleaseKernel};
  Owned<cl_mem> buffer_{nullptr, cl_.clReleaseMemObject};
};

}  // namespace yonder::cli
