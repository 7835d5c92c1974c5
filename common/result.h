// The one way that Yonder's internals report failure.
#pragma once

#include <CL/cl.h>

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace yonder {

// Success, or an OpenCL error code with a message that names the thing and the cause.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(cl_int code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == CL_SUCCESS; }
  cl_int code() const { return code_; }
  const std::string& message() const { return message_; }
  const Status& status() const { return *this; }

 private:
  cl_int code_ = CL_SUCCESS;
  std::string message_;
};

// A value, or the failed Status that says why there is none.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(Status status) : status_(std::move(status)) {}
  template <typename U = T>
  Result(U&& value) requires(std::is_convertible_v<U, T>) : value_(std::forward<U>(value)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

// The specification's name for a code, such as "CL_INVALID_VALUE".
std::string_view ErrorName(cl_int code);

}  // namespace yonder

// Returns from the calling function if a Status or Result has failed.
#define YONDER_TRY(...)                                             \
  do {                                                              \
    if (const auto& yonder_try = (__VA_ARGS__); !yonder_try.ok()) { \
      return yonder_try.status();                                   \
    }                                                               \
  } while (false)

// Declares `name` as the value of a Result, or returns its failure from the calling function.
#define YONDER_LET(name, ...)                             \
  auto name##_result = (__VA_ARGS__);                     \
  if (!name##_result.ok()) return name##_result.status(); \
  auto& name = *name##_result
