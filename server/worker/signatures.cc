#include "server/worker/signatures.h"

#include <algorithm>

#include "common/messages.h"

namespace yonder::worker {
namespace {

using Parameter = v1::Parameter;

constexpr size_t kLargestVector = sizeof(cl_long16);

bool Accepts(cl_kernel kernel, cl_uint index, size_t size) {
  static constexpr cl_long16 kZeros{};
  return clSetKernelArg(kernel, index, size, &kZeros) == CL_SUCCESS;
}

// False if the driver has no argument info.
bool ReadArgumentInfo(cl_kernel kernel, cl_uint index, Parameter& parameter) {
  const auto address = QueryValue<cl_kernel_arg_address_qualifier>(
      clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (address == 0) return false;
  const auto access = QueryValue<cl_kernel_arg_access_qualifier>(clGetKernelArgInfo, kernel, index,
                                                                 CL_KERNEL_ARG_ACCESS_QUALIFIER);
  const auto qualifiers = QueryValue<cl_kernel_arg_type_qualifier>(
      clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  const std::string type = QueryText(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  parameter.set_type_name(ToUtf8(type));
  parameter.set_name(ToUtf8(QueryText(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME)));
  if ((qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0) {
    parameter.set_kind(Parameter::KIND_PIPE);
  } else if (access != 0 && access != CL_KERNEL_ARG_ACCESS_NONE && !type.ends_with('*')) {
    parameter.set_kind(Parameter::KIND_IMAGE);
    parameter.set_access(access);
  } else if (type == "sampler_t") {
    parameter.set_kind(Parameter::KIND_SAMPLER);
  } else if (type == "queue_t") {
    parameter.set_kind(Parameter::KIND_QUEUE);
  } else if (address == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    parameter.set_kind(Parameter::KIND_LOCAL);
  } else {
    const bool pointer = address != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    parameter.set_kind(pointer ? Parameter::KIND_BUFFER : Parameter::KIND_VALUE);
  }
  return true;
}

// Zeros are safe to try: as a handle they are null, which drivers check for.
Parameter::Kind Probe(cl_kernel kernel, cl_uint index, const Quirks& quirks) {
  const void* null_handle = nullptr;
  const bool takes_nothing = clSetKernelArg(kernel, index, sizeof null_handle, nullptr) == 0;
  switch (clSetKernelArg(kernel, index, sizeof null_handle, &null_handle)) {
    case CL_SUCCESS:
      if (takes_nothing) return Parameter::KIND_BUFFER;
      return quirks.refuses_null_objects ? Parameter::KIND_VALUE : Parameter::KIND_UNSPECIFIED;
    case CL_INVALID_ARG_SIZE:
      return Parameter::KIND_VALUE;
    case CL_INVALID_MEM_OBJECT:
      return Parameter::KIND_IMAGE;
    case CL_INVALID_SAMPLER:
      return Parameter::KIND_SAMPLER;
    default:
      return takes_nothing ? Parameter::KIND_LOCAL : Parameter::KIND_UNSPECIFIED;
  }
}

}  // namespace

v1::Signature LearnSignature(cl_kernel kernel, const Program& program) {
  const auto& stored = program.signatures;
  v1::Signature signature;
  signature.set_name(ToUtf8(QueryText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME)));
  const auto count = QueryValue<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  const auto known = std::ranges::find_if(stored, [&](const v1::Signature& other) {
    return other.name() == signature.name() && other.parameters_size() == static_cast<int>(count);
  });
  for (cl_uint index = 0; index < count; ++index) {
    Parameter& parameter = *signature.add_parameters();
    if (!ReadArgumentInfo(kernel, index, parameter)) {
      if (known != stored.end()) {
        parameter = known->parameters(static_cast<int>(index));
        continue;
      }
      parameter.set_kind(Probe(kernel, index, program.devices.front()->quirks));
    }
    if (parameter.kind() == Parameter::KIND_UNSPECIFIED) parameter.add_sizes(sizeof(cl_long));
    if (parameter.kind() != Parameter::KIND_VALUE) continue;
    for (size_t size = 1; size <= kLargestVector; size *= 2) {
      if (Accepts(kernel, index, size)) parameter.add_sizes(size);
    }
  }
  return signature;
}

}  // namespace yonder::worker
