#include "server/daemon/errors.h"

#include <grpc/grpc.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/messages.h"
#include "yonder/internal/v1/internal.pb.h"

namespace yonder::daemon {
namespace {

// Stock clients allow 8 KiB of trailers. The message travels percent-encoded, and again in base64
// with the Error's.
constexpr size_t kMaxEncodedMessage = 2500;
constexpr size_t kMaxEncodedError = 600;

bool NeedsEscape(char letter) { return letter < ' ' || letter > '~' || letter == '%'; }

std::string TrimEncoded(std::string_view text, size_t limit) {
  size_t encoded = 0;
  for (size_t count = 0; count < text.size(); ++count) {
    encoded += NeedsEscape(text[count]) ? 3 : 1;
    if (encoded > limit) return ToUtf8(text.substr(0, count)) + " [cut short]";
  }
  return ToUtf8(text);
}

grpc::StatusCode FittingCode(cl_int code) {
  switch (code) {
    case CL_DEVICE_NOT_FOUND:
    case CL_INVALID_DEVICE:
    case CL_INVALID_CONTEXT:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_INVALID_MEM_OBJECT:
    case CL_INVALID_SAMPLER:
    case CL_INVALID_PROGRAM:
    case CL_INVALID_KERNEL:
    case CL_INVALID_KERNEL_NAME:
    case CL_INVALID_EVENT:
    case CL_INVALID_EVENT_WAIT_LIST:
      return grpc::NOT_FOUND;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
    case CL_OUT_OF_HOST_MEMORY:
      return grpc::RESOURCE_EXHAUSTED;
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_COMPILER_NOT_AVAILABLE:
    case CL_LINKER_NOT_AVAILABLE:
    case CL_PROFILING_INFO_NOT_AVAILABLE:
    case CL_KERNEL_ARG_INFO_NOT_AVAILABLE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
    case CL_INVALID_PROGRAM_EXECUTABLE:
    case CL_INVALID_KERNEL_ARGS:
    case CL_INVALID_OPERATION:
      return grpc::FAILED_PRECONDITION;
    default:
      return grpc::INVALID_ARGUMENT;
  }
}

}  // namespace

grpc::Status CallError(grpc::StatusCode code, const Status& error, const std::string& log) {
  v1::Error detail;
  detail.set_code(error.code());
  detail.set_message(TrimEncoded(error.message(), kMaxEncodedError));
  const std::string message =
      absl::StrCat(detail.message(), " (", std::string(ErrorName(error.code())), ")",
                   log.empty() ? "" : "\n", log);

  internal::v1::StatusDetails details;
  details.set_code(code);
  details.set_message(TrimEncoded(message, kMaxEncodedMessage));
  auto& any = *details.add_details();
  any.set_type_url("type.googleapis.com/" + detail.GetTypeName());
  any.set_value(detail.SerializeAsString());
  return {code, details.message(), details.SerializeAsString()};
}

grpc::Status CallError(const Status& error, const std::string& log) {
  return CallError(FittingCode(error.code()), error, log);
}

grpc::Status MalformedError(const std::string& message_name) {
  return CallError({CL_INVALID_VALUE, "the client sent a malformed " + message_name});
}

grpc::Status EndedError(const std::string& reason) {
  return CallError(grpc::ABORTED, {CL_DEVICE_NOT_AVAILABLE, reason});
}

void AddCodeTrailer(const grpc::Status& status, grpc::ServerContext& context) {
  internal::v1::StatusDetails details;
  v1::Error error;
  if (details.ParseFromString(status.error_details()) && !details.details().empty() &&
      error.ParseFromString(details.details(0).value())) {
    context.AddTrailingMetadata("yonder-opencl-code", std::to_string(error.code()));
  }
}

void Interrupt(grpc::ServerContext& context, grpc::StatusCode code, const std::string& message) {
  // TryCancel does the same with a fixed status. On this path gRPC does not escape the message.
  std::string plain = message;
  std::ranges::replace_if(plain, NeedsEscape, '?');
  grpc_call_cancel_with_status(context.c_call(), static_cast<grpc_status_code>(code), plain.c_str(),
                               nullptr);
}

}  // namespace yonder::daemon
