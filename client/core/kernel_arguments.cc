// Kernel's Set* functions.
#include <algorithm>
#include <cstring>

#include "client/core/image.h"
#include "client/core/kernel.h"
#include "client/core/sampler.h"
#include "client/core/svm.h"
#include "common/parameters.h"
#include "common/shortcuts.h"

namespace yonder::core {
namespace {

using Parameter = v1::Parameter;

// No device takes nearly this much, and a wrong size must not make the client read that far.
constexpr size_t kMaxValueSize = 64 * kKiB;

Parameter::Kind KindOf(const Memory* memory) {
  const cl_mem_object_type type = memory ? memory->description().type : CL_MEM_OBJECT_BUFFER;
  if (type == CL_MEM_OBJECT_BUFFER) return Parameter::KIND_BUFFER;
  return type == CL_MEM_OBJECT_PIPE ? Parameter::KIND_PIPE : Parameter::KIND_IMAGE;
}

bool AllowsAccess(const Memory& image, cl_kernel_arg_access_qualifier access) {
  return !(access == CL_KERNEL_ARG_ACCESS_READ_ONLY && (image.flags() & CL_MEM_WRITE_ONLY) != 0) &&
         !(access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && (image.flags() & CL_MEM_READ_ONLY) != 0);
}

const void* ReadHandle(const void* value) {
  const void* handle = nullptr;
  if (value != nullptr) std::memcpy(&handle, value, sizeof handle);
  return handle;
}

}  // namespace

Status Kernel::CheckParameter(cl_uint index, Parameter::Kind given) const {
  YONDER_TRY(CheckArgumentIndex(signature(), index));
  const Status kind =
      CheckArgumentKind(signature().parameters(static_cast<int>(index)).kind(), given);
  return kind.ok() ? kind : ArgumentError(signature(), index, kind);
}

v1::Argument& Kernel::Bind(cl_uint index, const std::shared_ptr<Object>& object) {
  Binding& binding = bindings_[index];
  binding.object = object;
  binding.changed = true;
  binding.argument.set_index(index);
  return binding.argument;
}

Status Kernel::SendArgument(const v1::Argument& argument, bool wait) {
  v1::Command command;
  command.mutable_set_kernel_arg()->set_kernel(id());
  *command.mutable_set_kernel_arg()->mutable_argument() = argument;
  Status status = wait ? connection().Call(command).status() : connection().Post(command);
  const Connection::Lock lock = connection().Acquire();
  server_is_current_ = false;
  return status;
}

Status Kernel::CheckValueSize(cl_uint index, const void* value, size_t size) {
  if (size == 0 || size > kMaxValueSize) {
    return ArgumentError(signature(), index,
                         {CL_INVALID_ARG_SIZE, absl::StrCat(size, " bytes is the wrong size")});
  }
  const auto& sizes = signature().parameters(static_cast<int>(index)).sizes();
  const bool may_assume = Enabled(Shortcut::kKnownShapes);
  if (may_assume && std::ranges::find(sizes, size) != sizes.end()) return {};
  const std::lock_guard lock(definition_->mutex);
  if (may_assume && definition_->accepted_sizes.contains(std::pair(index, size))) return {};
  v1::Argument argument;
  argument.set_index(index);
  argument.set_value(value, size);
  YONDER_TRY(SendArgument(argument, true));
  definition_->accepted_sizes.emplace(index, size);
  return {};
}

Status Kernel::SetValue(cl_uint index, const void* value, size_t size) {
  YONDER_TRY(CheckParameter(index, Parameter::KIND_VALUE));
  if (value == nullptr) {
    return ArgumentError(signature(), index, {CL_INVALID_ARG_VALUE, "the value is null"});
  }
  YONDER_TRY(CheckValueSize(index, value, size));
  const std::lock_guard lock(mutex_);
  Bind(index, nullptr).mutable_value()->assign(static_cast<const char*>(value), size);
  return {};
}

Status Kernel::SetMemory(cl_uint index, const std::shared_ptr<Memory>& memory) {
  YONDER_TRY(CheckParameter(index, KindOf(memory.get())));
  if (memory != nullptr && memory->context() != context()) {
    return ArgumentError(signature(), index, {CL_INVALID_MEM_OBJECT, "it is of another context"});
  }
  if (memory != nullptr &&
      !AllowsAccess(*memory, signature().parameters(static_cast<int>(index)).access())) {
    return ArgumentError(signature(), index,
                         {CL_INVALID_ARG_VALUE, "the image's flags forbid this access"});
  }
  const uint64_t memory_id = memory != nullptr ? memory->id() : 0;
  const std::lock_guard lock(mutex_);
  const v1::Argument& current = bindings_[index].argument;
  if (!current.has_memory() || current.memory() != memory_id) {
    Bind(index, memory).set_memory(memory_id);
  }
  return {};
}

Status Kernel::SetSampler(cl_uint index, const std::shared_ptr<Sampler>& sampler) {
  YONDER_TRY(CheckParameter(index, Parameter::KIND_SAMPLER));
  if (sampler == nullptr || sampler->context() != context()) {
    return ArgumentError(signature(), index,
                         {CL_INVALID_SAMPLER, "it is no sampler of this context"});
  }
  const std::lock_guard lock(mutex_);
  Bind(index, sampler).set_sampler(sampler->id());
  return {};
}

Status Kernel::SetLocal(cl_uint index, size_t size) {
  YONDER_TRY(CheckParameter(index, Parameter::KIND_LOCAL));
  if (size == 0) return ArgumentError(signature(), index, {CL_INVALID_ARG_SIZE, "the size is 0"});
  const std::lock_guard lock(mutex_);
  Bind(index, nullptr).set_local_size(size);
  return {};
}

Status Kernel::SetSvmPointer(cl_uint index, const void* pointer) {
  YONDER_TRY(CheckHasSvm(*program_->devices().front()));
  YONDER_TRY(CheckArgumentIndex(signature(), index));
  const auto svm = context()->FindSvm(pointer);
  if (!CheckParameter(index, Parameter::KIND_BUFFER).ok() || (pointer != nullptr && !svm)) {
    return ArgumentError(
        signature(), index,
        {CL_INVALID_ARG_VALUE, "it needs a pointer parameter and SVM to point to"});
  }
  if (svm == nullptr) return SetMemory(index, nullptr);
  const std::lock_guard lock(mutex_);
  v1::SvmPointer& place = *Bind(index, svm).mutable_svm();
  place.set_allocation(svm->id());
  place.set_offset(svm->OffsetOf(pointer));
  return {};
}

Status Kernel::SetBytes(cl_uint index, size_t size, const void* value) {
  YONDER_TRY(CheckArgumentIndex(signature(), index));
  const Parameter::Kind kind = signature().parameters(static_cast<int>(index)).kind();
  if (kind == Parameter::KIND_VALUE) return SetValue(index, value, size);
  const bool unknown = kind == Parameter::KIND_UNSPECIFIED;
  if (kind == Parameter::KIND_LOCAL) {
    return value == nullptr ? SetLocal(index, size) : CheckParameter(index, Parameter::KIND_VALUE);
  }
  if (size != sizeof(void*)) {
    if (unknown) return SetValue(index, value, size);
    return ArgumentError(signature(), index, {CL_INVALID_ARG_SIZE, "it takes a handle"});
  }
  if (value == nullptr && kind != Parameter::KIND_BUFFER) {
    return ArgumentError(signature(), index, {CL_INVALID_ARG_VALUE, "the value is null"});
  }
  const void* handle = ReadHandle(value);
  if (handle == nullptr && !unknown) return SetMemory(index, nullptr);
  const std::shared_ptr<Object> object = FromHandle(handle);
  if (auto memory = std::dynamic_pointer_cast<Memory>(object)) return SetMemory(index, memory);
  if (auto sampler = std::dynamic_pointer_cast<Sampler>(object)) return SetSampler(index, sampler);
  // This is an error unless the driver has left the parameter's kind open.
  return SetValue(index, value, size);
}

Status Kernel::SetIndirectSvm(std::span<const void* const> pointers) {
  YONDER_TRY(CheckHasSvm(*program_->devices().front()));
  std::vector<std::weak_ptr<Svm>> allocations;
  for (const void* pointer : pointers) {
    if (pointer == nullptr) continue;
    const auto svm = context()->FindSvm(pointer);
    if (svm == nullptr) return {CL_INVALID_VALUE, "a pointer is not in the context's SVM"};
    allocations.push_back(svm);
  }
  const std::lock_guard lock(mutex_);
  indirect_svm_ = std::move(allocations);
  return {};
}

}  // namespace yonder::core
