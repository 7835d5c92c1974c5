// Kernels.
#include "client/core/kernel.h"

#include "client/core/svm.h"
#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Kernel;

Result<Ref<Kernel>> CreateKernel(const Ref<core::Program>& program, const char* name) {
  YONDER_TRY(Require(name != nullptr, "the name is null"));
  return Kernel::Create(program, name);
}

Status CreateKernelsInProgram(const Ref<core::Program>& program, cl_uint capacity,
                              cl_kernel* handles, cl_uint* count) {
  YONDER_LET(names, program->KernelNames());
  if (handles != nullptr) {
    YONDER_TRY(Require(capacity >= names.size(), "there is no room for all the kernels"));
    std::vector<Ref<Kernel>> kernels;
    for (const std::string& name : names) {
      YONDER_LET(kernel, Kernel::Create(program, name));
      kernels.push_back(kernel);
    }
    for (const auto& kernel : kernels) *handles++ = Publish<cl_kernel>(*kernel);
  }
  if (count != nullptr) *count = names.size();
  return {};
}

Result<Ref<Kernel>> CloneKernel(const Ref<Kernel>& kernel) { return kernel->Clone(); }

Status SetKernelArg(const Ref<Kernel>& kernel, cl_uint index, size_t size, const void* value) {
  return kernel->SetBytes(index, size, value);
}

Status SetKernelArgSvmPointer(const Ref<Kernel>& kernel, cl_uint index, const void* pointer) {
  return kernel->SetSvmPointer(index, pointer);
}

Status SetKernelExecInfo(const Ref<Kernel>& kernel, cl_kernel_exec_info parameter, size_t size,
                         const void* value) {
  YONDER_TRY(core::CheckHasSvm(*kernel->program()->devices().front()));
  YONDER_TRY(Require(value != nullptr, "the value is null"));
  if (parameter == CL_KERNEL_EXEC_INFO_SVM_PTRS && size % sizeof(void*) == 0) {
    return kernel->SetIndirectSvm({static_cast<const void* const*>(value), size / sizeof(void*)});
  }
  YONDER_TRY(
      Require(parameter == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == sizeof(cl_bool),
              "the parameter is unknown, or has the wrong size"));
  if (*static_cast<const cl_bool*>(value) == CL_FALSE) return {};
  return {CL_INVALID_OPERATION, "fine-grained SVM cannot work remotely"};
}

Result<Ref<core::Device>> DeviceOrNull(cl_device_id handle) {
  return handle != nullptr ? Cast<core::Device>(handle) : nullptr;
}

Info GetKernelArgInfo(const Ref<Kernel>& kernel, cl_uint index, cl_kernel_arg_info parameter) {
  return kernel->GetArgumentInfo(index, parameter);
}

Info GetKernelWorkGroupInfo(const Ref<Kernel>& kernel, cl_device_id handle,
                            cl_kernel_work_group_info parameter) {
  YONDER_LET(device, DeviceOrNull(handle));
  return kernel->GetWorkGroupInfo(device.get(), parameter);
}

Info GetKernelSubGroupInfo(const Ref<Kernel>& kernel, cl_device_id handle,
                           cl_kernel_sub_group_info parameter, size_t input_size, const void* input,
                           size_t output_size) {
  YONDER_LET(device, DeviceOrNull(handle));
  const size_t input_count = input != nullptr ? input_size / sizeof(size_t) : 0;
  YONDER_TRY(Require(input_count <= 3, "the input has more than three sizes"));
  return kernel->GetSubGroupInfo(device.get(), parameter,
                                 {static_cast<const size_t*>(input), input_count},
                                 std::min<size_t>(output_size / sizeof(size_t), 3));
}

Enqueued EnqueueNdRangeKernel(const Ref<core::Queue>& queue, const Ref<Kernel>& kernel,
                              cl_uint dimensions, const size_t* offset, const size_t* global,
                              const size_t* local, const Ordering& ordering) {
  if (dimensions < 1 || dimensions > 3) {
    return Status(CL_INVALID_WORK_DIMENSION, "a range needs 1 to 3 dimensions");
  }
  const auto copy = [&](const size_t* sizes) {
    return core::NdRange::Sizes(sizes, sizes != nullptr ? sizes + dimensions : sizes);
  };
  // No global size means no work-items.
  constexpr Triple kEmpty{};
  if (global == nullptr) global = kEmpty.data();
  return kernel->Launch(*queue, ordering, {copy(global), copy(local), copy(offset)});
}

Enqueued EnqueueTask(const Ref<core::Queue>& queue, const Ref<Kernel>& kernel,
                     const Ordering& ordering) {
  return kernel->Launch(*queue, ordering, {{1}, {1}}, CL_COMMAND_TASK);
}

}  // namespace

void AddKernelEntries(cl_icd_dispatch& table) {
  table.clCreateKernel = kEntry<CreateKernel>;
  table.clCreateKernelsInProgram = kEntry<CreateKernelsInProgram>;
  table.clCloneKernel = kEntry<CloneKernel>;
  table.clRetainKernel = kEntry<Retain<Kernel>>;
  table.clReleaseKernel = kEntry<Release<Kernel>>;
  table.clSetKernelArg = kEntry<SetKernelArg>;
  table.clSetKernelArgSVMPointer = kEntry<SetKernelArgSvmPointer>;
  table.clSetKernelExecInfo = kEntry<SetKernelExecInfo>;
  table.clGetKernelInfo = kEntry<GetInfo<Kernel>>;
  table.clGetKernelArgInfo = kEntry<GetKernelArgInfo>;
  table.clGetKernelWorkGroupInfo = kEntry<GetKernelWorkGroupInfo>;
  table.clGetKernelSubGroupInfo = kEntry<GetKernelSubGroupInfo>;
  table.clGetKernelSubGroupInfoKHR = table.clGetKernelSubGroupInfo;
  table.clEnqueueNDRangeKernel = kEntry<EnqueueNdRangeKernel>;
  table.clEnqueueTask = kEntry<EnqueueTask>;
}

}  // namespace yonder::icd
