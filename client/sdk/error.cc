#include "yonder/error.h"

#include "absl/strings/str_cat.h"
#include "common/result.h"

namespace yonder {

struct Error::Details {
  int32_t code;
  std::string message;
  std::string build_log;
};

Error::Error(int32_t code, const std::string& message, const std::string& build_log)
    : std::runtime_error(absl::StrCat(std::string(ErrorName(code)), ": ", message,
                                      build_log.empty() ? "" : "\n", build_log)),
      details_(std::make_shared<Details>(Details{code, message, build_log})) {}

Error::~Error() = default;

int32_t Error::code() const noexcept { return details_->code; }
std::string_view Error::name() const noexcept { return ErrorName(details_->code); }
const std::string& Error::message() const noexcept { return details_->message; }
const std::string& Error::build_log() const noexcept { return details_->build_log; }

}  // namespace yonder
