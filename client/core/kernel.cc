// Creation and queries. Arguments and launches have files of their own.
#include "client/core/kernel.h"

#include <algorithm>

#include "client/core/session.h"
#include "common/info_table.h"
#include "common/parameters.h"
#include "common/shortcuts.h"

namespace yonder::core {
namespace {

Status CheckScope(cl_uint parameter, InfoScope scope) {
  const InfoQuery* query = FindInfoQuery(parameter);
  if (query == nullptr || query->scope == scope) return {};
  return {CL_INVALID_VALUE, "that query belongs to another function"};
}

}  // namespace

Result<std::shared_ptr<Kernel>> Kernel::Create(const ProgramPointer& program,
                                               const std::string& name) {
  YONDER_LET(names, program->KernelNames());
  if (std::ranges::find(names, name) == names.end()) {
    return Status(CL_INVALID_KERNEL_NAME, absl::StrCat("the program has no kernel '", name, "'"));
  }
  Connection& connection = program->connection();
  v1::Command command;
  v1::CreateKernelRequest& request = *command.mutable_create_kernel();
  request.set_id(connection.NewId());
  request.set_program(program->id());
  request.set_name(name);

  const std::lock_guard lock(program->mutex_);
  std::shared_ptr<KernelDefinition>& definition = program->definitions_[name];
  if (definition != nullptr && Enabled(Shortcut::kKnownShapes)) {
    YONDER_TRY(connection.Post(command));
  } else {
    YONDER_LET(reply, connection.Call(command));
    definition = std::make_shared<KernelDefinition>();
    definition->description = std::move(*reply.mutable_kernel());
  }
  return std::make_shared<Kernel>(request.id(), program, definition);
}

Result<std::shared_ptr<Kernel>> Kernel::Clone() {
  YONDER_LET(clone, Create(program_, signature().name()));
  const std::lock_guard lock(mutex_);
  clone->bindings_ = bindings_;
  clone->indirect_svm_ = indirect_svm_;
  return clone;
}

Kernel::Kernel(uint64_t id, ProgramPointer program, std::shared_ptr<KernelDefinition> definition)
    : ContextChild(program->context(), id),
      program_(std::move(program)),
      definition_(std::move(definition)),
      bindings_(signature().parameters_size()) {
  ++program_->kernel_count_;
}

Kernel::~Kernel() { --program_->kernel_count_; }

Info Kernel::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_KERNEL_FUNCTION_NAME:
      return InfoOf(signature().name());
    case CL_KERNEL_NUM_ARGS:
      return InfoOf<cl_uint>(signature().parameters_size());
    case CL_KERNEL_REFERENCE_COUNT:
      return InfoOf(reference_count());
    case CL_KERNEL_CONTEXT:
      return InfoOf(context());
    case CL_KERNEL_PROGRAM:
      return InfoOf(program_);
    case CL_KERNEL_ATTRIBUTES: {
      v1::GetInfoRequest request;
      request.set_parameter(parameter);
      return AskOnce(request);
    }
    default:
      return VendorInfo(parameter);
  }
}

Info Kernel::GetArgumentInfo(cl_uint index, cl_kernel_arg_info parameter) {
  YONDER_TRY(CheckArgumentIndex(signature(), index));
  if (parameter < CL_KERNEL_ARG_ADDRESS_QUALIFIER || parameter > CL_KERNEL_ARG_NAME) {
    return Status(CL_INVALID_VALUE, "that is no argument query");
  }
  if (program_->hides_argument_info_) {
    return Status(CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "build the program with -cl-kernel-arg-info");
  }
  v1::GetInfoRequest request;
  request.set_parameter(parameter);
  request.set_argument(index);
  return AskOnce(request);
}

Info Kernel::GetWorkGroupInfo(const Device* device, cl_kernel_work_group_info parameter) {
  YONDER_LET(chosen, ChooseDevice(device));
  YONDER_TRY(CheckScope(parameter, InfoScope::kWorkGroup));
  v1::GetInfoRequest request;
  request.set_parameter(parameter);
  request.set_device(chosen->id());
  if (parameter == CL_KERNEL_LOCAL_MEM_SIZE) {
    // The answer includes the local arguments, which the server may not have seen yet.
    const std::lock_guard lock(mutex_);
    for (const Binding& binding : bindings_) {
      if (!binding.argument.has_local_size()) continue;
      YONDER_TRY(SendArgument(binding.argument, false));
      request.set_object(id());
    }
    if (request.object() != 0) return session().AskInfo(request);
  }
  if (const v1::InfoValue* value = WorkGroupValue(*chosen, parameter)) {
    return InfoToBytes(parameter, *value);
  }
  return AskOnce(request);
}

Info Kernel::GetSubGroupInfo(const Device* device, cl_kernel_sub_group_info parameter,
                             std::span<const size_t> input, size_t output_count) {
  YONDER_LET(chosen, ChooseDevice(device));
  if (chosen->Number(CL_DEVICE_MAX_NUM_SUB_GROUPS) == 0) {
    return Status(CL_INVALID_OPERATION, "the device has no sub-groups");
  }
  const InfoQuery* query = FindInfoQuery(parameter);
  if (query == nullptr || query->scope != InfoScope::kSubGroup) {
    return Status(CL_INVALID_VALUE, "that is no sub-group query");
  }
  v1::GetInfoRequest request;
  request.set_parameter(parameter);
  request.set_device(chosen->id());
  request.mutable_input()->Add(input.begin(), input.end());
  if (query->type == InfoType::kSizes) request.set_output_count(output_count);
  return AskOnce(request);
}

Result<const Device*> Kernel::ChooseDevice(const Device* device) const {
  const Devices& devices = program_->devices();
  for (const auto& own : devices) {
    if (own.get() == device || (device == nullptr && devices.size() == 1)) return own.get();
  }
  return Status(CL_INVALID_DEVICE, "name one of the program's devices");
}

const v1::InfoValue* Kernel::WorkGroupValue(const Device& device, cl_uint parameter) const {
  for (const v1::WorkGroupInfo& work_group : definition_->description.work_groups()) {
    if (work_group.device() != device.id()) continue;
    const auto found = work_group.info().find(parameter);
    if (found != work_group.info().end()) return &found->second;
  }
  return nullptr;
}

Info Kernel::AskOnce(v1::GetInfoRequest request) {
  const std::string question = request.SerializeAsString();
  request.set_object(id());
  const std::lock_guard lock(definition_->mutex);
  const auto known = definition_->answers.find(question);
  if (known != definition_->answers.end()) return known->second;
  return definition_->answers.emplace(question, session().AskInfo(request)).first->second;
}

}  // namespace yonder::core
