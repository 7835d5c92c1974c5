// What all handles have in common.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "yonder/error.h"

namespace yonder {

// Nothing in this namespace is for applications.
namespace detail {
struct Access;
template <typename Enum>
inline constexpr bool kIsFlags = false;
template <typename Enum>
concept Flags = kIsFlags<Enum>;
}  // namespace detail

// A counted reference to an object on a server: a copy retains, and destruction releases. An object
// also lives while a child or an unfinished command needs it, so handles may die in any order.
//
// As with std::shared_ptr, threads may use and copy one handle at once, but not while another
// assigns to it. A default-constructed or moved-from handle is empty, and using it throws.
class YONDER_API Handle {
 public:
  Handle() = default;
  Handle(const Handle& other);
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  ~Handle();

  // False if the handle is empty.
  explicit operator bool() const noexcept { return object_ != nullptr; }
  // Whether both refer to the same object.
  friend bool operator==(const Handle& left, const Handle& right) noexcept {
    return left.object_ == right.object_;
  }

  // The number of handles to the object.
  uint32_t reference_count() const;
  // The bytes that this kind's clGet*Info function gives. It is meant for vendors' parameters.
  std::vector<std::byte> RawInfo(uint32_t parameter) const;

 protected:
  // Not public, as a reference to the base would then let a handle change its kind.
  Handle& operator=(const Handle& other);
  Handle& operator=(Handle&& other) noexcept;

 private:
  friend struct detail::Access;
  void* object_ = nullptr;
};

// Combines and tests DeviceType, MemoryFlags or QueueFlags. All enumerators in the SDK have
// OpenCL's values, so a cast converts either way.
template <detail::Flags Enum>
constexpr Enum operator|(Enum left, Enum right) {
  return static_cast<Enum>(static_cast<uint64_t>(left) | static_cast<uint64_t>(right));
}
template <detail::Flags Enum>
constexpr bool Has(Enum flags, Enum wanted) {
  return (flags | wanted) == flags;
}

}  // namespace yonder
