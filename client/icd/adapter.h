// Makes OpenCL's C functions out of typed ones.
//
// `table.clFoo = kEntry<Foo>` passes the C arguments to Foo in order, with these conversions:
//
//   Foo takes        shared_ptr<Kind>   a checked handle
//                    Ordering           the wait list's length, the list, and the event to return
//   Foo returns      Status             the code
//                    Enqueued           the code and the event
//                    Info               the code, and the value through the last three arguments
//                    Result<T>          the handle or pointer, and the code through the last one
#pragma once

#include <CL/cl_icd.h>

#include <memory>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

#include "client/core/link/process.h"
#include "client/core/link/thread_pool.h"
#include "client/core/memory.h"

namespace yonder::icd {

using core::Enqueued;
using core::Info;
using core::InfoOf;
using core::Ordering;
template <typename Kind>
using Ref = std::shared_ptr<Kind>;

template <typename Kind>
Result<Ref<Kind>> Cast(const void* handle, cl_int code = Kind::kInvalid) {
  if (auto object = std::dynamic_pointer_cast<Kind>(core::Object::FromHandle(handle)))
    return object;
  return Status(code, "a handle is null, released, or of the wrong kind");
}

template <typename Kind, typename Handle>
Result<std::vector<Ref<Kind>>> CastAll(cl_uint count, const Handle* handles,
                                       cl_int code = Kind::kInvalid) {
  if ((count == 0) != (handles == nullptr)) {
    return Status(code == CL_INVALID_EVENT_WAIT_LIST ? code : CL_INVALID_VALUE,
                  "a list and its length disagree");
  }
  std::vector<Ref<Kind>> objects;
  for (cl_uint index = 0; index < count; ++index) {
    YONDER_LET(object, Cast<Kind>(handles[index], code));
    objects.push_back(std::move(object));
  }
  return objects;
}

// Gives the application one reference to the object.
template <typename Handle>
Handle Publish(core::Object& object) {
  object.Retain();
  return static_cast<Handle>(object.handle());
}

// CL_INVALID_VALUE with this message unless the condition holds.
inline Status Require(bool condition, const char* message) {
  return condition ? Status() : Status(CL_INVALID_VALUE, message);
}

// The code of a status. With YONDER_LOG=1, a failure's message goes to stderr.
cl_int Report(const Status& status);
Status WriteInfo(const Info& info, size_t capacity, void* value, size_t* size);

template <typename Kind>
Status Retain(const Ref<Kind>& object) {
  object->Retain();
  return {};
}

template <typename Kind>
Status Release(Ref<Kind> object) {
  if (!object->Release()) return {Kind::kInvalid, "it has been released already"};
  const uint64_t callbacks_before = core::DestructorCallbacks::posted_by_this_thread();
  object = nullptr;
  if (core::DestructorCallbacks::posted_by_this_thread() != callbacks_before)
    core::SettleCallbacks();
  return {};
}

template <typename Kind>
Info GetInfo(const Ref<Kind>& object, cl_uint parameter) {
  return object->GetInfo(parameter);
}

// A published handle that goes with an error, or may.
struct Flawed {
  void* handle;
  Status status;
};

namespace adapter {

template <typename Type>
constexpr bool kIsRef = false;
template <typename Kind>
constexpr bool kIsRef<Ref<Kind>> = true;

// Converts the C argument at `Index`. The first failure is left in `failure`.
template <typename Parameter, size_t Index, typename Arguments>
Parameter Convert(const Arguments& arguments, Status& failure) {
  const auto take = [&](auto result) {
    if (result.ok()) return std::move(*result);
    if (failure.ok()) failure = result.status();
    return std::decay_t<decltype(*result)>();
  };
  if constexpr (kIsRef<Parameter>) {
    return take(Cast<typename Parameter::element_type>(std::get<Index>(arguments)));
  } else if constexpr (std::is_same_v<Parameter, Ordering>) {
    return {take(CastAll<core::Event>(std::get<Index>(arguments), std::get<Index + 1>(arguments),
                                      CL_INVALID_EVENT_WAIT_LIST)),
            std::get<Index + 2>(arguments) != nullptr};
  } else {
    return std::get<Index>(arguments);
  }
}

template <typename Outcome, typename... Parameters, typename Arguments>
Outcome Call(Outcome (*function)(Parameters...), const Arguments& arguments) try {
  YONDER_TRY(core::CheckNotForked());
  return [&]<size_t... Index>(std::index_sequence<Index...>)->Outcome {
    Status failure;
    std::tuple<std::decay_t<Parameters>...> converted{
        Convert<std::decay_t<Parameters>, Index>(arguments, failure)...};
    YONDER_TRY(failure);
    return function(std::move(std::get<Index>(converted))...);
  }
  (std::index_sequence_for<Parameters...>());
} catch (const std::exception& exception) {
  return Status(CL_OUT_OF_HOST_MEMORY, exception.what());
}

template <size_t Distance, typename... Types>
auto FromEnd(const std::tuple<Types...>& arguments) {
  return std::get<sizeof...(Types) - Distance>(arguments);
}

inline void ReturnEvent(const core::EventPointer& event, cl_event* target) {
  if (target != nullptr) *target = Publish<cl_event>(*event);
}

template <auto Function, typename Return, typename... Types>
Return CL_API_CALL Invoke(Types... values) {
  const std::tuple<Types...> arguments(values...);
  const auto outcome = Call(Function, arguments);
  using Outcome = std::remove_const_t<decltype(outcome)>;
  if constexpr (std::is_void_v<Return>) {
    Report(outcome);
  } else if constexpr (std::is_same_v<Outcome, Info>) {
    return Report(
        WriteInfo(outcome, FromEnd<3>(arguments), FromEnd<2>(arguments), FromEnd<1>(arguments)));
  } else if constexpr (std::is_same_v<Return, cl_int>) {
    if constexpr (std::is_same_v<Outcome, Enqueued>) {
      if (outcome.ok()) ReturnEvent(*outcome, FromEnd<1>(arguments));
    }
    return Report(outcome.status());
  } else {
    const cl_int code = Report(outcome.status());
    if constexpr (std::is_same_v<decltype(FromEnd<1>(arguments)), cl_int*>) {
      if (FromEnd<1>(arguments) != nullptr) *FromEnd<1>(arguments) = code;
    }
    if constexpr (std::is_same_v<Outcome, Status>) {
      return nullptr;
    } else if (!outcome.ok()) {
      return nullptr;
    } else if constexpr (std::is_same_v<Outcome, Result<core::Mapped>>) {
      ReturnEvent(outcome->event, FromEnd<2>(arguments));
      return outcome->pointer;
    } else if constexpr (std::is_same_v<Outcome, Result<Flawed>>) {
      if (FromEnd<1>(arguments) != nullptr) *FromEnd<1>(arguments) = Report(outcome->status);
      return static_cast<Return>(outcome->handle);
    } else if constexpr (std::is_same_v<Outcome, Result<void*>>) {
      return *outcome;
    } else {
      return Publish<Return>(**outcome);
    }
  }
}

template <auto Function>
struct Entry {
  template <typename Return, typename... Types>
  using Pointer = Return(CL_API_CALL*)(Types...);

  template <typename Return, typename... Types>
  operator Pointer<Return, Types...>() const {
    return &Invoke<Function, Return, Types...>;
  }
};

template <cl_int Code>
Status Refuse() {
  return {Code, "this function cannot work on a remote device"};
}

}  // namespace adapter

template <auto Function>
inline constexpr adapter::Entry<Function> kEntry;
template <cl_int Code>
inline constexpr adapter::Entry<adapter::Refuse<Code>> kUnsupported;

}  // namespace yonder::icd
