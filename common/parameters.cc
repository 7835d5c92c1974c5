#include "common/parameters.h"

#include "absl/strings/str_cat.h"

namespace yonder {
namespace {

const char* KindName(v1::Parameter::Kind kind) {
  switch (kind) {
    case v1::Parameter::KIND_BUFFER:
      return "a buffer";
    case v1::Parameter::KIND_LOCAL:
      return "local memory";
    case v1::Parameter::KIND_IMAGE:
      return "an image";
    case v1::Parameter::KIND_SAMPLER:
      return "a sampler";
    case v1::Parameter::KIND_PIPE:
      return "a pipe";
    case v1::Parameter::KIND_QUEUE:
      return "a device queue";
    default:
      return "a plain value";
  }
}

cl_int MismatchCode(v1::Parameter::Kind wanted) {
  switch (wanted) {
    case v1::Parameter::KIND_BUFFER:
    case v1::Parameter::KIND_IMAGE:
    case v1::Parameter::KIND_PIPE:
      return CL_INVALID_MEM_OBJECT;
    case v1::Parameter::KIND_SAMPLER:
      return CL_INVALID_SAMPLER;
    case v1::Parameter::KIND_QUEUE:
      return CL_INVALID_DEVICE_QUEUE;
    default:
      return CL_INVALID_ARG_VALUE;
  }
}

}  // namespace

Status CheckArgumentIndex(const v1::Signature& signature, size_t index) {
  if (index < static_cast<size_t>(signature.parameters_size())) return {};
  return {CL_INVALID_ARG_INDEX,
          absl::StrCat("kernel ", signature.name(), " has ", signature.parameters_size(),
                       " arguments, so there is no argument ", index)};
}

Status CheckArgumentKind(v1::Parameter::Kind wanted, v1::Parameter::Kind given) {
  if (wanted == given || wanted == v1::Parameter::KIND_UNSPECIFIED) return {};
  return {MismatchCode(wanted),
          absl::StrCat("it takes ", KindName(wanted), ", not ", KindName(given))};
}

Status ArgumentError(const v1::Signature& signature, size_t index, const Status& failure) {
  const v1::Parameter& parameter = signature.parameters(static_cast<int>(index));
  const std::string declaration =
      parameter.name().empty()
          ? ""
          : absl::StrCat(" (", parameter.type_name(), " ", parameter.name(), ")");
  return {failure.code(), absl::StrCat("kernel ", signature.name(), ", argument ", index,
                                       declaration, ": ", failure.message())};
}

}  // namespace yonder
