// Ownership of the driver's objects, and its calling conventions.
#pragma once

#include <CL/cl.h>

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/result.h"

namespace yonder::worker {

// Owns one reference to a driver object: a copy retains, and destruction releases.
template <typename Raw, cl_int (*Retain)(Raw), cl_int (*Release)(Raw)>
class Handle {
 public:
  Handle() = default;
  explicit Handle(Raw adopted) : raw_(adopted) {}
  Handle(const Handle& other) : raw_(other.raw_) {
    if (raw_ != nullptr) Retain(raw_);
  }
  Handle(Handle&& other) noexcept : raw_(std::exchange(other.raw_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() {
    if (raw_ != nullptr) Release(raw_);
  }

  Raw get() const { return raw_; }
  explicit operator bool() const { return raw_ != nullptr; }

 private:
  Raw raw_ = nullptr;
};

using DeviceHandle = Handle<cl_device_id, clRetainDevice, clReleaseDevice>;
using ContextHandle = Handle<cl_context, clRetainContext, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue>;
using MemoryHandle = Handle<cl_mem, clRetainMemObject, clReleaseMemObject>;
using SamplerHandle = Handle<cl_sampler, clRetainSampler, clReleaseSampler>;
using ProgramHandle = Handle<cl_program, clRetainProgram, clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, clRetainKernel, clReleaseKernel>;
using EventHandle = Handle<cl_event, clRetainEvent, clReleaseEvent>;

// A driver's code as a Status: "the driver cannot `action`".
inline Status Check(cl_int code, const char* action) {
  if (code == CL_SUCCESS) return {};
  return {code, absl::StrCat("the driver cannot ", action)};
}

// Calls a clCreate* function, adding its error argument.
template <typename Owner, typename Function, typename... Arguments>
Result<Owner> CreateHandle(const char* action, Function create, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Owner handle(create(arguments..., &code));
  YONDER_TRY(Check(code, action));
  return handle;
}

// Calls a clGet*Info function for the size and then for the value.
template <typename Function, typename... Arguments>
Result<std::string> QueryBytes(Function query, Arguments... arguments) {
  size_t size = 0;
  YONDER_TRY(Check(query(arguments..., 0, nullptr, &size), "answer the query"));
  std::string bytes(size, '\0');
  if (size > 0) {
    YONDER_TRY(Check(query(arguments..., size, bytes.data(), nullptr), "answer the query"));
  }
  return bytes;
}

// Empty if the driver does not answer.
template <typename Function, typename... Arguments>
std::string QueryText(Function query, Arguments... arguments) {
  const auto bytes = QueryBytes(query, arguments...);
  return bytes.ok() ? bytes->substr(0, bytes->find('\0')) : "";
}

// Zero if the driver does not answer.
template <typename Value, typename Function, typename... Arguments>
Value QueryValue(Function query, Arguments... arguments) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  return query(arguments..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

}  // namespace yonder::worker
