#include "client/core/program.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/core/session.h"

namespace yonder::core {
namespace {

constexpr size_t kMaxSourceSize = 64 * kMiB;

Result<Devices> ChooseDevices(const Devices& chosen, const Devices& among) {
  for (const auto& device : chosen) {
    if (std::ranges::find(among, device) == among.end()) {
      return Status(CL_INVALID_DEVICE, "the device is not one of the context's or the program's");
    }
  }
  return chosen.empty() ? among : chosen;
}

template <typename Request>
void AddDevices(const Devices& devices, Request& request) {
  for (const auto& device : devices) request.add_devices(device->id());
}

bool HasBuiltInKernel(const Devices& devices, absl::string_view name) {
  return std::ranges::any_of(devices, [&](const auto& device) {
    const std::vector<absl::string_view> names =
        absl::StrSplit(device->Value(CL_DEVICE_BUILT_IN_KERNELS).text(), ';', absl::SkipEmpty());
    return std::ranges::find(names, name) != names.end();
  });
}

}  // namespace

Result<ProgramPointer> Program::FromSource(const std::shared_ptr<Context>& context,
                                           std::string source) {
  if (source.size() > kMaxSourceSize) {
    return Status(CL_OUT_OF_RESOURCES, "the source is larger than the limit of 64 MiB");
  }
  v1::Command command;
  v1::CreateProgramRequest& request = *command.mutable_create_program();
  request.set_id(context->connection().NewId());
  request.set_context(context->id());
  request.set_source_bytes(source);
  YONDER_TRY(context->connection().Post(command));
  auto program = std::make_shared<Program>(request.id(), context, context->devices());
  program->source_ = std::move(source);
  return program;
}

Result<ProgramPointer> Program::Load(const std::shared_ptr<Context>& context,
                                     const Devices& devices, v1::Command& command,
                                     std::span<cl_int> binary_status) {
  YONDER_LET(chosen, ChooseDevices(devices, context->devices()));
  v1::CreateProgramRequest& request = *command.mutable_create_program();
  request.set_id(context->connection().NewId());
  request.set_context(context->id());
  AddDevices(chosen, request);
  const v1::Reply reply = context->connection().Exchange(command);
  const auto& statuses = reply.program().binary_status();
  std::copy_n(statuses.begin(), std::min<size_t>(statuses.size(), binary_status.size()),
              binary_status.begin());
  YONDER_TRY(ReplyStatus(reply));
  auto program = std::make_shared<Program>(request.id(), context, chosen);
  program->Record(reply.program().state(), chosen, "");
  return program;
}

Result<ProgramPointer> Program::FromIl(const std::shared_ptr<Context>& context, std::string il) {
  v1::Command command;
  command.mutable_create_program()->set_il(il);
  YONDER_LET(program, Load(context, {}, command, {}));
  program->il_ = std::move(il);
  return program;
}

Result<ProgramPointer> Program::FromBinaries(const std::shared_ptr<Context>& context,
                                             const Devices& devices,
                                             std::span<const std::string_view> binaries,
                                             std::span<cl_int> binary_status) {
  v1::Command command;
  v1::Binaries& list = *command.mutable_create_program()->mutable_binaries();
  for (const std::string_view binary : binaries) list.add_binaries(binary.data(), binary.size());
  return Load(context, devices, command, binary_status);
}

Result<ProgramPointer> Program::FromBuiltInKernels(const std::shared_ptr<Context>& context,
                                                   const Devices& devices,
                                                   const std::string& names) {
  YONDER_TRY(ChooseDevices(devices, context->devices()));
  for (const absl::string_view name : absl::StrSplit(names, ';')) {
    if (HasBuiltInKernel(devices, name)) continue;
    return Status(CL_INVALID_VALUE, absl::StrCat("there is no built-in kernel '", name, "'"));
  }
  v1::Command command;
  command.mutable_create_program()->set_built_in_kernels(names);
  YONDER_LET(program, Load(context, devices, command, {}));
  program->is_built_in_ = true;
  return program;
}

Status Program::Link(const std::shared_ptr<Context>& context, const Devices& devices,
                     const std::string& options, std::span<const ProgramPointer> inputs,
                     ProgramPointer& program) {
  YONDER_LET(chosen, ChooseDevices(devices, context->devices()));
  v1::Command command;
  v1::LinkProgramRequest& request = *command.mutable_link_program();
  request.set_id(context->connection().NewId());
  request.set_context(context->id());
  request.set_options(ToUtf8(options));
  AddDevices(chosen, request);
  for (const ProgramPointer& input : inputs) {
    if (input->context() != context) return {CL_INVALID_PROGRAM, "an input is of another context"};
    request.add_inputs(input->id());
  }
  const v1::Reply reply = context->connection().Exchange(command);
  if (reply.build().program() != 0) {
    program = std::make_shared<Program>(request.id(), context, chosen);
    program->Record(reply.build(), chosen, options);
  }
  return ReplyStatus(reply);
}

Status Program::Build(const Devices& devices, const std::string& options) {
  return RunBuild(devices, options, {}, false);
}

Status Program::Compile(const Devices& devices, const std::string& options,
                        std::span<const SourceFile> headers) {
  if (!source_ && il_.empty()) return {CL_INVALID_OPERATION, "the program has nothing to compile"};
  return RunBuild(devices, options, headers, true);
}

Status Program::BeginBuild() {
  const std::lock_guard lock(mutex_);
  if (building_) return {CL_INVALID_OPERATION, "the program is being built already"};
  if (kernel_count_ > 0) return {CL_INVALID_OPERATION, "the program still has kernels"};
  building_ = true;
  return {};
}

Status Program::RunBuild(const Devices& devices, const std::string& options,
                         std::span<const SourceFile> headers, bool compile_only) {
  YONDER_LET(chosen, ChooseDevices(devices, devices_));
  YONDER_TRY(BeginBuild());
  const absl::Cleanup end_build = [&] {
    const std::lock_guard lock(mutex_);
    building_ = false;
  };
  v1::Command command;
  v1::BuildProgramRequest& request = *command.mutable_build_program();
  request.set_program(id());
  request.set_compile_only(compile_only);
  AddDevices(chosen, request);
  auto bundle = BundleIncludes(source_ ? *source_ : std::string_view(), options, headers);
  if (!bundle.ok()) {
    const std::lock_guard lock(mutex_);
    for (const auto& device : chosen) {
      builds_[device->id()] = {CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE, options,
                               bundle.status().message()};
    }
    return bundle.status();
  }
  request.set_options_bytes(std::move(bundle->options));
  if (source_ && bundle->source != *source_) request.set_source(std::move(bundle->source));
  for (SourceFile& file : bundle->headers) {
    v1::Header& header = *request.add_headers();
    header.set_name(file.name);
    header.set_content(std::move(file.content));
  }
  const v1::Reply reply = connection().Exchange(command);
  if (reply.has_build()) Record(reply.build(), chosen, options);
  return ReplyStatus(reply);
}

void Program::Record(const v1::BuildResponse& response, const Devices& built,
                     const std::string& options) {
  const std::lock_guard lock(mutex_);
  for (const v1::DeviceBuild& result : response.builds()) {
    DeviceBuild& build = builds_[result.device()];
    build = {result.status(), result.binary_type(), build.options, result.log()};
  }
  for (const auto& device : built) builds_[device->id()].options = options;
  kernel_names_.reset();
  if (response.executable()) {
    kernel_names_.emplace(response.kernel_names().begin(), response.kernel_names().end());
  }
  binaries_.reset();
  definitions_.clear();
}

Status Program::SetSpecializationConstant(cl_uint constant, std::string_view value) {
  v1::Command command;
  v1::SetSpecializationConstantRequest& request = *command.mutable_set_specialization_constant();
  request.set_program(id());
  request.mutable_constant()->set_id(constant);
  request.mutable_constant()->set_value(value.data(), value.size());
  return connection().Call(command).status();
}

Info Program::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return InfoOf(reference_count());
    case CL_PROGRAM_CONTEXT:
      return InfoOf(context());
    case CL_PROGRAM_NUM_DEVICES:
      return InfoOf<cl_uint>(devices_.size());
    case CL_PROGRAM_DEVICES:
      return InfoOf(devices_);
    case CL_PROGRAM_SOURCE:
      return InfoOf(source_.value_or(""));
    case CL_PROGRAM_IL:
      return il_;
    case CL_PROGRAM_BINARY_SIZES: {
      YONDER_LET(binaries, Binaries());
      std::string sizes;
      for (const std::string& binary : binaries) sizes += InfoOf(binary.size());
      return sizes;
    }
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES: {
      YONDER_LET(names, KernelNames());
      if (parameter == CL_PROGRAM_NUM_KERNELS) return InfoOf(names.size());
      return InfoOf(absl::StrJoin(names, ";"));
    }
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      // These need OpenCL 2.2, which a device is never reported to have.
      YONDER_TRY(KernelNames());
      return InfoOf(false);
    default:
      return VendorInfo(parameter);
  }
}

Info Program::GetBuildInfo(const Device& device, cl_program_build_info parameter) {
  if (!context()->Has(device)) return Status(CL_INVALID_DEVICE, "the device is not in the context");
  std::unique_lock lock(mutex_);
  const DeviceBuild& build = builds_[device.id()];
  switch (parameter) {
    case CL_PROGRAM_BUILD_STATUS:
      return InfoOf<cl_build_status>(building_ ? CL_BUILD_IN_PROGRESS : build.status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return InfoOf(build.options);
    case CL_PROGRAM_BUILD_LOG:
      return InfoOf(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return InfoOf(build.binary_type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      break;
    default:
      return Status(CL_INVALID_VALUE, "that is no build query");
  }
  lock.unlock();
  v1::GetInfoRequest request;
  request.set_object(id());
  request.set_device(device.id());
  request.set_parameter(parameter);
  return session().AskInfo(request);
}

Result<std::vector<std::string>> Program::Binaries() {
  std::unique_lock lock(mutex_);
  if (binaries_) return *binaries_;
  const bool has_binary = std::ranges::any_of(builds_, [](const auto& entry) {
    return entry.second.binary_type != CL_PROGRAM_BINARY_TYPE_NONE;
  });
  if (!has_binary || is_built_in_) return std::vector<std::string>(devices_.size());
  lock.unlock();
  v1::Command command;
  command.mutable_get_binaries()->set_program(id());
  YONDER_LET(reply, connection().Call(command));
  lock.lock();
  binaries_.emplace(reply.binaries().binaries().begin(), reply.binaries().binaries().end());
  binaries_->resize(devices_.size());
  return *binaries_;
}

Result<std::vector<std::string>> Program::KernelNames() {
  const std::lock_guard lock(mutex_);
  if (kernel_names_) return *kernel_names_;
  return Status(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
}

}  // namespace yonder::core
