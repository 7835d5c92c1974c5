#include "yonder/program.h"

#include "absl/strings/ascii.h"
#include "client/sdk/access.h"
#include "client/sdk/kernel_state.h"

namespace yonder {
namespace {

std::string BuildLog(core::Program& program) {
  std::string logs;
  for (const auto& device : program.devices()) {
    std::string log = detail::TextOf(program.GetBuildInfo(*device, CL_PROGRAM_BUILD_LOG));
    absl::StripTrailingAsciiWhitespace(&log);
    if (log.empty()) continue;
    if (!logs.empty()) logs += '\n';
    if (program.devices().size() > 1) absl::StrAppend(&logs, device->name(), ":\n");
    logs += log;
  }
  return logs;
}

core::ProgramPointer Built(Result<core::ProgramPointer> created, std::string_view options) {
  core::ProgramPointer program = detail::Take(std::move(created));
  const Status status = program->Build({}, std::string(options));
  if (!status.ok()) throw Error(status.code(), status.message(), BuildLog(*program));
  return program;
}

std::string_view AsText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

size_t WorkGroupValue(const Kernel& kernel, const Device& device, cl_uint parameter) {
  return detail::ValueOf<size_t>(detail::Unwrap<core::Kernel>(kernel).GetWorkGroupInfo(
      &detail::Unwrap<core::Device>(device), parameter));
}

}  // namespace

Program::Program(const Context& context, std::string_view source, std::string_view options) {
  const auto shared = detail::Share<core::Context>(context);
  detail::Attach(*this, Built(core::Program::FromSource(shared, std::string(source)), options));
}

Program Program::FromIl(const Context& context, std::span<const std::byte> il,
                        std::string_view options) {
  const auto shared = detail::Share<core::Context>(context);
  return detail::Wrap<Program>(
      Built(core::Program::FromIl(shared, std::string(AsText(il))), options));
}

Program Program::FromBinaries(const Context& context,
                              const std::vector<std::vector<std::byte>>& binaries,
                              std::string_view options) {
  const auto shared = detail::Share<core::Context>(context);
  if (binaries.size() != shared->devices().size()) {
    throw Error(CL_INVALID_VALUE, "there must be one binary for each device of the context");
  }
  std::vector<std::string_view> views(binaries.size());
  std::ranges::transform(binaries, views.begin(), AsText);
  return detail::Wrap<Program>(
      Built(core::Program::FromBinaries(shared, shared->devices(), views), options));
}

Context Program::context() const {
  return detail::Wrap<Context>(detail::Unwrap<core::Program>(*this).context());
}

std::vector<std::string> Program::kernel_names() const {
  return detail::Take(detail::Unwrap<core::Program>(*this).KernelNames());
}

std::string Program::build_log() const { return BuildLog(detail::Unwrap<core::Program>(*this)); }

std::vector<std::vector<std::byte>> Program::binaries() const {
  std::vector<std::vector<std::byte>> binaries;
  for (std::string& binary : detail::Take(detail::Unwrap<core::Program>(*this).Binaries())) {
    binaries.push_back(detail::ListOf<std::byte>(std::move(binary)));
  }
  return binaries;
}

Kernel::Kernel(const Program& program, std::string_view name) : state_(std::make_shared<State>()) {
  detail::Attach(*this, detail::Take(core::Kernel::Create(detail::Share<core::Program>(program),
                                                          std::string(name))));
}

std::string Kernel::name() const { return detail::Unwrap<core::Kernel>(*this).signature().name(); }

uint32_t Kernel::argument_count() const {
  return detail::Unwrap<core::Kernel>(*this).signature().parameters_size();
}

ArgumentInfo Kernel::argument(uint32_t index) const {
  const auto ask = [&](cl_kernel_arg_info parameter) {
    return detail::Unwrap<core::Kernel>(*this).GetArgumentInfo(index, parameter);
  };
  const auto qualifiers =
      detail::ValueOf<cl_kernel_arg_type_qualifier>(ask(CL_KERNEL_ARG_TYPE_QUALIFIER));
  return {.name = detail::TextOf(ask(CL_KERNEL_ARG_NAME)),
          .type_name = detail::TextOf(ask(CL_KERNEL_ARG_TYPE_NAME)),
          .address_space = detail::ValueOf<AddressSpace>(ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER)),
          .access = detail::ValueOf<ArgumentAccess>(ask(CL_KERNEL_ARG_ACCESS_QUALIFIER)),
          .is_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0,
          .is_restrict = (qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) != 0,
          .is_volatile = (qualifiers & CL_KERNEL_ARG_TYPE_VOLATILE) != 0,
          .is_pipe = (qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0};
}

Context Kernel::context() const {
  return detail::Wrap<Context>(detail::Unwrap<core::Kernel>(*this).context());
}

Program Kernel::program() const {
  return detail::Wrap<Program>(detail::Unwrap<core::Kernel>(*this).program());
}

std::string Kernel::attributes() const {
  return detail::TextOf(detail::Unwrap<core::Kernel>(*this).GetInfo(CL_KERNEL_ATTRIBUTES));
}

size_t Kernel::max_work_group_size(const Device& device) const {
  return WorkGroupValue(*this, device, CL_KERNEL_WORK_GROUP_SIZE);
}

size_t Kernel::preferred_work_group_multiple(const Device& device) const {
  return WorkGroupValue(*this, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
}

}  // namespace yonder
