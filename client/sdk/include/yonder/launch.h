// The parts of a kernel launch: its range and its arguments.
#pragma once

#include <array>
#include <iterator>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "yonder/event.h"
#include "yonder/image.h"
#include "yonder/program.h"

namespace yonder {

// The work-items of a launch, in one to three dimensions: `count`, `{width, height}` or
// `Range(width, height).InGroupsOf(8, 8)`.
class Range {
 public:
  template <std::integral... Size>
  requires(sizeof...(Size) >= 1 && sizeof...(Size) <= 3) Range(Size... sizes)
      : global_(Collect(sizes...)) {}

  // The same range with this work-group size, which the driver otherwise chooses.
  [[nodiscard]] Range InGroupsOf(std::integral auto... sizes) const {
    Range range = *this;
    range.local_ = Collect(sizes...);
    return range;
  }
  // The same range with global IDs that start here.
  [[nodiscard]] Range StartingAt(std::integral auto... offsets) const {
    Range range = *this;
    range.offset_ = Collect(offsets...);
    return range;
  }

 private:
  friend struct detail::Access;
  struct Sizes {
    std::array<size_t, 3> values{};
    size_t count = 0;
  };

  static Sizes Collect(std::integral auto... sizes) {
    if ((... || std::cmp_less(+sizes, 0))) {
      throw Error(kInvalidValue, "a range has a negative size");
    }
    return {{static_cast<size_t>(sizes)...}, sizeof...(sizes)};
  }

  static constexpr int32_t kInvalidValue = -30;
  Sizes global_;
  Sizes local_;
  Sizes offset_;
};

// Has the layout of an OpenCL C vector: Vector<float, 4> is float4.
template <typename T, size_t N>
requires(std::is_arithmetic_v<T> && (N == 2 || N == 3 || N == 4 || N == 8 ||
                                     N == 16)) struct alignas(sizeof(T) * (N == 3 ? 4 : N)) Vector {
  constexpr T& operator[](size_t index) { return values[index]; }
  constexpr const T& operator[](size_t index) const { return values[index]; }
  friend bool operator==(const Vector&, const Vector&) = default;

  T values[N];
};

// The argument for a `local T*`: room for `count` elements in each work-group.
template <Element T>
struct Local {
  explicit Local(size_t elements) : count(elements) {}
  size_t count;
};

// What a kernel can take by value: a number, an enumerator, a Vector or a trivially copyable
// struct. Host pointers and views of host memory are left out, since they mean nothing to a device.
template <typename T>
concept KernelValue =
    Element<T> && !std::is_array_v<T> && !std::is_member_pointer_v<T> &&
    !std::is_null_pointer_v<T> && !std::is_same_v<T, bool> && !std::ranges::borrowed_range<T> &&
    !std::ranges::view<T> && !std::input_or_output_iterator<T> &&
    std::is_same_v<std::unwrap_reference_t<T>, T>;

// One argument of a launch. It holds a copy of the value or the handle.
class Argument {
 public:
  Argument(const Memory& memory) : kind_(Kind::kMemory), memory_(memory) {}
  Argument(const Sampler& sampler) : kind_(Kind::kSampler), sampler_(sampler) {}
  // A null `global` pointer. It is a template so that the literal 0 stays a number.
  template <std::same_as<std::nullptr_t> Null>
  Argument(Null /*null*/) : kind_(Kind::kNull) {}
  template <typename T>
  Argument(const Local<T>& local)
      : kind_(Kind::kLocal), local_size_(detail::ByteCount(local.count, sizeof(T))) {}
  template <KernelValue T>
  Argument(const T& value)
      : kind_(std::is_integral_v<T>         ? Kind::kInteger
              : std::is_floating_point_v<T> ? Kind::kFloatingPoint
                                            : Kind::kBytes),
        bytes_(reinterpret_cast<const char*>(std::addressof(value)), sizeof value) {}

 private:
  friend struct detail::Access;
  enum class Kind { kMemory, kSampler, kNull, kLocal, kInteger, kFloatingPoint, kBytes };

  Kind kind_;
  Memory memory_;
  Sampler sampler_;
  size_t local_size_ = 0;
  std::string bytes_;
};

template <typename T>
concept KernelArgument = std::is_constructible_v<Argument, const T&>;

// A launch that is described once and given to Queue::Launch many times. It keeps its arguments
// alive. This is a plain value: a copy is independent, and one thread changes it at a time.
class YONDER_API LaunchBuilder {
 public:
  LaunchBuilder(Kernel kernel, const Range& range);
  LaunchBuilder(const Program& program, std::string_view kernel_name, const Range& range);
  LaunchBuilder(const LaunchBuilder& other);
  LaunchBuilder& operator=(const LaunchBuilder& other);
  ~LaunchBuilder();

  LaunchBuilder& SetRange(const Range& range);
  // Replaces all the arguments.
  LaunchBuilder& SetArguments(const KernelArgument auto&... arguments) {
    return Replace({Argument(arguments)...});
  }
  LaunchBuilder& SetArgument(uint32_t index, Argument argument);
  LaunchBuilder& SetWaitList(WaitList wait_list);

 private:
  friend class Queue;
  LaunchBuilder& Replace(std::vector<Argument> arguments);

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace yonder
