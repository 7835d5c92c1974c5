// Kernels: their arguments and their launches.
#pragma once

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "client/core/program.h"
#include "client/core/queue.h"

namespace yonder::core {

class Sampler;

struct NdRange {
  using Sizes = absl::InlinedVector<size_t, 3>;
  Sizes global;
  // Each of these is empty, or as long as `global`.
  Sizes local;
  Sizes offset;
};

// What the kernels of one name in one build share, including what the driver has accepted of them.
struct KernelDefinition {
  // All about a launch that the driver may refuse and that is not checked here.
  using LaunchShape = std::array<uint64_t, 7>;

  v1::CreateKernelResponse description;
  std::mutex mutex;
  absl::flat_hash_set<std::pair<cl_uint, size_t>> accepted_sizes ABSL_GUARDED_BY(mutex);
  absl::flat_hash_set<LaunchShape> accepted_launches ABSL_GUARDED_BY(mutex);
  absl::flat_hash_map<std::string, Info> answers ABSL_GUARDED_BY(mutex);
};

// Thread-safe. Setting an argument sends nothing: those that have changed go with the next launch.
class Kernel final : public ContextChild {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_KERNEL;

  static Result<std::shared_ptr<Kernel>> Create(const ProgramPointer& program,
                                                const std::string& name);
  Result<std::shared_ptr<Kernel>> Clone();
  Kernel(uint64_t id, ProgramPointer program, std::shared_ptr<KernelDefinition> definition);
  ~Kernel() override;

  const ProgramPointer& program() const { return program_; }
  const v1::Signature& signature() const { return definition_->description.signature(); }

  // A failure's message names the kernel and the argument.
  Status SetValue(cl_uint index, const void* value, size_t size);
  // Null is the null buffer.
  Status SetMemory(cl_uint index, const std::shared_ptr<Memory>& memory);
  Status SetSampler(cl_uint index, const std::shared_ptr<Sampler>& sampler);
  Status SetLocal(cl_uint index, size_t size);
  Status SetSvmPointer(cl_uint index, const void* pointer);
  // As clSetKernelArg: the parameter's kind says what the bytes are.
  Status SetBytes(cl_uint index, size_t size, const void* value);
  Status SetIndirectSvm(std::span<const void* const> pointers);

  // `type` is CL_COMMAND_NDRANGE_KERNEL or CL_COMMAND_TASK.
  Enqueued Launch(Queue& queue, const Ordering& ordering, const NdRange& range,
                  cl_command_type type = CL_COMMAND_NDRANGE_KERNEL);

  Info GetInfo(cl_uint parameter) override;
  Info GetArgumentInfo(cl_uint index, cl_kernel_arg_info parameter);
  // The device may be null if the program has only one.
  Info GetWorkGroupInfo(const Device* device, cl_kernel_work_group_info parameter);
  Info GetSubGroupInfo(const Device* device, cl_kernel_sub_group_info parameter,
                       std::span<const size_t> input, size_t output_count);

 private:
  class LaunchTask;
  struct Binding {
    v1::Argument argument;
    // As in OpenCL, a kernel does not keep its arguments alive.
    std::weak_ptr<Object> object;
    bool changed = true;
  };

  Status CheckParameter(cl_uint index, v1::Parameter::Kind given) const;
  Status CheckValueSize(cl_uint index, const void* value, size_t size);
  // Gives the argument to fill in.
  v1::Argument& Bind(cl_uint index, const std::shared_ptr<Object>& object)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Sets an argument on the server ahead of a launch.
  Status SendArgument(const v1::Argument& argument, bool wait);
  Result<Uses> CollectUses() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Result<KernelDefinition::LaunchShape> CheckRange(const Device& device, const NdRange& range) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DescribeLaunch(const NdRange& range, bool all_arguments, v1::Command& command)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Result<const Device*> ChooseDevice(const Device* device) const;
  // Null if the server did not send that value with the kernel.
  const v1::InfoValue* WorkGroupValue(const Device& device, cl_uint parameter) const;
  Info AskOnce(v1::GetInfoRequest request);

  const ProgramPointer program_;
  const std::shared_ptr<KernelDefinition> definition_;

  // Taken before the session lock.
  std::mutex mutex_;
  std::vector<Binding> bindings_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<Svm>> indirect_svm_ ABSL_GUARDED_BY(mutex_);
  // Reused, so that a launch allocates nothing.
  v1::Command command_ ABSL_GUARDED_BY(mutex_);
  // The server has each argument that has not changed. Guarded by the session lock.
  bool server_is_current_ = false;
};

}  // namespace yonder::core
