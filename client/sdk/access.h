// Converts between the SDK's handles and exceptions, and core's objects and results.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "client/core/image.h"
#include "client/core/kernel.h"
#include "client/core/link/process.h"
#include "client/core/pipe.h"
#include "client/core/sampler.h"
#include "yonder/yonder.h"

namespace yonder::detail {

// The friend of the public classes.
struct Access {
  static void*& object(Handle& handle) { return handle.object_; }
  static void* object(const Handle& handle) { return handle.object_; }
  static core::NdRange ToNdRange(const Range& range);
  static Status Bind(core::Kernel& kernel, cl_uint index, const Argument& argument);
  static std::mutex& LaunchMutex(const Kernel& kernel);
};

[[noreturn]] inline void Throw(const Status& failure) {
  throw Error(failure.code(), failure.message());
}
inline void Check(const Status& status) {
  if (!status.ok()) Throw(status);
}
template <typename T>
T Take(Result<T> result) {
  Check(result.status());
  return std::move(*result);
}

// Every call into core passes through here, so it also stops those of a forked child.
template <typename Kind>
Kind& Unwrap(const Handle& handle) {
  Check(core::CheckNotForked());
  if (!handle) throw Error(Kind::kInvalid, "the handle is empty, or has been moved from");
  return static_cast<Kind&>(*static_cast<core::Object*>(Access::object(handle)));
}

template <typename Kind>
std::shared_ptr<Kind> Share(const Handle& handle) {
  Kind& object = Unwrap<Kind>(handle);
  return {object.shared_from_this(), &object};
}

// Gives an empty handle one reference to the object, if there is one.
inline void Attach(Handle& handle, const std::shared_ptr<core::Object>& object) {
  if (object != nullptr) object->Retain();
  Access::object(handle) = object.get();
}

template <typename Public>
Public Wrap(const std::shared_ptr<core::Object>& object) {
  Public handle;
  Attach(handle, object);
  return handle;
}

// These read the bytes of a query's answer.
template <typename Value>
std::vector<Value> ListOf(core::Info info) {
  const std::string bytes = Take(std::move(info));
  std::vector<Value> values(bytes.size() / sizeof(Value));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(Value));
  return values;
}
template <typename Value>
Value ValueOf(core::Info info) {
  Value value{};
  Take(std::move(info)).copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}
inline std::string TextOf(core::Info info) {
  const std::string bytes = Take(std::move(info));
  return bytes.substr(0, bytes.find('\0'));
}

inline std::vector<core::EventPointer> ShareAll(const WaitList& events) {
  std::vector<core::EventPointer> shared;
  shared.reserve(events.size());
  for (const Event& event : events) shared.push_back(Share<core::Event>(event));
  return shared;
}

// The ordering of a command that returns an event, and that event.
inline core::Ordering After(const WaitList& wait_list) { return {ShareAll(wait_list), true}; }
inline Event EventOf(core::Enqueued enqueued) { return Wrap<Event>(Take(std::move(enqueued))); }

struct ByteRange {
  size_t offset;
  size_t size;
};

// Throws unless the slice lies within the buffer. It may be empty.
ByteRange Resolve(const AnyBuffer& buffer, size_t element_size, Slice slice);

// Throws unless the host has as many bytes as the region has of the image.
void CheckPixelCount(const ImageShape& shape, const Triple& region, size_t host_size);

}  // namespace yonder::detail
