// Creates kernels, sets their arguments and launches them.
#include <algorithm>

#include "common/info_table.h"
#include "common/parameters.h"
#include "server/worker/handlers.h"
#include "server/worker/signatures.h"

namespace yonder::worker {
namespace {

// Checks one argument against its parameter and hands it to the driver.
class ArgumentSetter {
 public:
  ArgumentSetter(const ObjectTable& objects, const Kernel& kernel, cl_uint index)
      : objects_(objects),
        kernel_(kernel),
        index_(index),
        kind_(kernel.signature.parameters(static_cast<int>(index)).kind()) {}

  Status Set(const v1::Argument& argument) {
    switch (argument.argument_case()) {
      case v1::Argument::kValue:
        return SetValue(argument.value().data(), argument.value().size());
      case v1::Argument::kMemory:
        return SetMemory(argument.memory());
      case v1::Argument::kSampler:
        return SetSampler(argument.sampler());
      case v1::Argument::kLocalSize:
        YONDER_TRY(Expect(v1::Parameter::KIND_LOCAL));
        binding_.local_size = argument.local_size();
        return Pass(nullptr, argument.local_size());
      case v1::Argument::kSvm:
        return SetSvm(argument.svm());
      case v1::Argument::kIntValue:
        return SetNumber(argument.int_value());
      case v1::Argument::kUintValue:
        return SetNumber(argument.uint_value());
      case v1::Argument::kLongValue:
        return SetNumber(argument.long_value());
      case v1::Argument::kUlongValue:
        return SetNumber(argument.ulong_value());
      case v1::Argument::kFloatValue:
        return SetNumber(argument.float_value());
      case v1::Argument::kDoubleValue:
        return SetNumber(argument.double_value());
      default:
        return {CL_INVALID_ARG_VALUE, "the argument is empty"};
    }
  }

  const Kernel::Binding& binding() const { return binding_; }

 private:
  Status Expect(v1::Parameter::Kind given) const { return CheckArgumentKind(kind_, given); }

  Status Pass(const void* value, size_t size) const {
    const cl_int code = clSetKernelArg(kernel_.handle.get(), index_, size, value);
    if (code == CL_INVALID_ARG_SIZE) return {code, absl::StrCat(size, " bytes is the wrong size")};
    return Check(code, "take the argument");
  }

  template <typename Raw>
  Status PassHandle(Raw handle) const {
    return Pass(&handle, sizeof(void*));
  }

  Status SetValue(const void* value, size_t size) const {
    YONDER_TRY(Expect(v1::Parameter::KIND_VALUE));
    return Pass(value, size);
  }

  template <typename Number>
  Status SetNumber(Number number) const {
    return SetValue(&number, sizeof number);
  }

  Status SetMemory(uint64_t id) {
    if (id == 0) {
      YONDER_TRY(Expect(v1::Parameter::KIND_BUFFER));
      return PassHandle(cl_mem{});
    }
    YONDER_LET(memory, objects_.FindIn<Memory>(*kernel_.context, id));
    if (!memory->handle) return {CL_INVALID_MEM_OBJECT, "pass SVM as `svm`"};
    YONDER_TRY(Expect(memory->kind()));
    binding_.object = memory;
    return PassHandle(memory->handle.get());
  }

  Status SetSampler(uint64_t id) {
    YONDER_TRY(Expect(v1::Parameter::KIND_SAMPLER));
    YONDER_LET(sampler, objects_.FindIn<Sampler>(*kernel_.context, id));
    binding_.object = sampler;
    return PassHandle(sampler->handle.get());
  }

  Status SetSvm(const v1::SvmPointer& pointer) {
    if (pointer.allocation() == 0) return SetMemory(0);
    YONDER_TRY(Expect(v1::Parameter::KIND_BUFFER));
    YONDER_LET(svm, objects_.FindIn<Svm>(*kernel_.context, pointer.allocation()));
    if (pointer.offset() > svm->size) return {CL_INVALID_ARG_VALUE, "it points past its SVM"};
    binding_.object = svm;
    return Check(
        clSetKernelArgSVMPointer(kernel_.handle.get(), index_, svm->svm + pointer.offset()),
        "take the pointer");
  }

  const ObjectTable& objects_;
  const Kernel& kernel_;
  const cl_uint index_;
  const v1::Parameter::Kind kind_;
  Kernel::Binding binding_{.set = true};
};

Status SetArgument(const ObjectTable& objects, Kernel& kernel, const v1::Argument& argument) {
  YONDER_TRY(CheckArgumentIndex(kernel.signature, argument.index()));
  ArgumentSetter setter(objects, kernel, argument.index());
  if (const Status status = setter.Set(argument); !status.ok()) {
    return ArgumentError(kernel.signature, argument.index(), status);
  }
  kernel.bindings[argument.index()] = setter.binding();
  return {};
}

Status CheckBindings(const Kernel& kernel, const Device& device) {
  size_t local_size = 0;
  for (size_t index = 0; index < kernel.bindings.size(); ++index) {
    const Kernel::Binding& binding = kernel.bindings[index];
    if (!binding.set || (binding.object && binding.object->expired())) {
      return ArgumentError(
          kernel.signature, index,
          {CL_INVALID_KERNEL_ARGS, binding.set ? "it was released" : "it is not set"});
    }
    local_size = Add(local_size, binding.local_size);
  }
  // PoCL 3.1 does not check this, and overruns its local memory.
  if (local_size > 0 && local_size > device.Number(CL_DEVICE_LOCAL_MEM_SIZE)) {
    return {CL_OUT_OF_RESOURCES,
            absl::StrCat("kernel ", kernel.signature.name(), " asks for ", local_size,
                         " bytes of local memory, more than the device has")};
  }
  return {};
}

Status SetIndirectSvm(const Submission& submission, const Kernel& kernel,
                      const google::protobuf::RepeatedPtrField<v1::SvmPointer>& places) {
  if (places.empty()) return {};
  std::vector<void*> pointers;
  for (const v1::SvmPointer& place : places) {
    YONDER_LET(svm, submission.Find<Svm>(place.allocation()));
    pointers.push_back(svm->svm);
  }
  return Check(clSetKernelExecInfo(kernel.handle.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                   pointers.size() * sizeof(void*), pointers.data()),
               "take the SVM pointers");
}

}  // namespace

Made Make(Session& session, const v1::CreateKernelRequest& request, v1::Reply& reply) {
  YONDER_LET(program, FindIdleProgram(session, request.program()));
  if (!program->executable) {
    return Status(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  }
  auto handle =
      CreateHandle<KernelHandle>("", clCreateKernel, program->handle.get(), request.name().c_str());
  if (!handle.ok()) {
    return Status(handle.status().code(),
                  absl::StrCat("the program has no kernel '", Printable(request.name()), "'"));
  }
  auto kernel = Adopt<Kernel>(program->context, std::move(*handle));
  kernel->program = program;
  v1::CreateKernelResponse& response = *reply.mutable_kernel();
  for (const auto& device : program->devices) {
    v1::WorkGroupInfo& work_group = *response.add_work_groups();
    work_group.set_device(device->description.id());
    for (const InfoQuery& query : InfoQueries()) {
      if (query.scope != InfoScope::kWorkGroup) continue;
      const auto bytes = QueryBytes(clGetKernelWorkGroupInfo, kernel->handle.get(),
                                    device->handle.get(), query.parameter);
      if (!bytes.ok()) continue;
      (*work_group.mutable_info())[query.parameter] = InfoFromBytes(query.type, *bytes);
    }
  }
  kernel->signature = LearnSignature(kernel->handle.get(), *program);
  kernel->bindings.resize(kernel->signature.parameters_size());
  *response.mutable_signature() = kernel->signature;
  return kernel;
}

Status Answer(Session& session, const v1::SetKernelArgRequest& request, Call& /*call*/) {
  YONDER_LET(kernel, session.objects.Find<Kernel>(request.kernel()));
  return SetArgument(session.objects, *kernel, request.argument());
}

Status Submit(Submission& submission, const v1::EnqueueKernelRequest& request) {
  YONDER_LET(kernel, submission.Find<Kernel>(request.kernel()));
  // The client sends an argument once, so each is set or unset here whatever becomes of the launch.
  Status first_failure;
  for (const v1::Argument& argument : request.arguments()) {
    Status status = SetArgument(submission.objects(), *kernel, argument);
    if (status.ok()) continue;
    if (argument.index() < kernel->bindings.size()) kernel->bindings[argument.index()] = {};
    if (first_failure.ok()) first_failure = std::move(status);
  }
  YONDER_TRY(first_failure);
  YONDER_TRY(CheckBindings(*kernel, *submission.queue().device));
  YONDER_TRY(SetIndirectSvm(submission, *kernel, request.indirect_svm()));

  const int dimensions = request.global_size_size();
  const auto fits = [&](const auto& sizes) { return sizes.empty() || sizes.size() == dimensions; };
  if (dimensions < 1 || dimensions > 3 || !fits(request.local_size()) ||
      !fits(request.global_offset())) {
    return {CL_INVALID_WORK_DIMENSION,
            "global_size needs 1 to 3 entries, and local_size and global_offset none or as many"};
  }
  if (std::ranges::count(request.local_size(), 0) > 0) {
    return {CL_INVALID_WORK_GROUP_SIZE, "a local size is 0"};
  }
  const auto list = [](const auto& sizes) { return sizes.empty() ? nullptr : sizes.data(); };
  return submission.Enqueue(clEnqueueNDRangeKernel, kernel->handle.get(), dimensions,
                            list(request.global_offset()), list(request.global_size()),
                            list(request.local_size()));
}

}  // namespace yonder::worker
