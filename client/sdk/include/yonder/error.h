// The one exception that the SDK throws.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#define YONDER_API __attribute__((visibility("default")))

namespace yonder {

// what() reads "NAME: message", followed by the build log if there is one.
class YONDER_API Error : public std::runtime_error {
 public:
  Error(int32_t code, const std::string& message, const std::string& build_log = {});
  Error(const Error&) = default;
  Error& operator=(const Error&) = default;
  ~Error() override;

  // OpenCL's code, such as -30.
  int32_t code() const noexcept;
  // OpenCL's name for the code, such as "CL_INVALID_VALUE".
  std::string_view name() const noexcept;
  // The thing that failed, and the cause.
  const std::string& message() const noexcept;
  // The compiler's output if a build has failed, and otherwise empty.
  const std::string& build_log() const noexcept;

 private:
  struct Details;
  std::shared_ptr<const Details> details_;
};

}  // namespace yonder
