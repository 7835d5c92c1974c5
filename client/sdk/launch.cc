#include "yonder/launch.h"

#include <map>

#include "client/sdk/access.h"
#include "client/sdk/kernel_state.h"
#include "common/parameters.h"

namespace yonder {
namespace {

// Drivers check only a value's size, so 2 for a float would arrive as 3e-45.
Status CheckNumberKind(const v1::Signature& signature, cl_uint index, bool is_integer) {
  constexpr std::string_view kIntegers[] = {"char", "uchar", "short", "ushort",
                                            "int",  "uint",  "long",  "ulong"};
  // C++20 has no half, so its bits come in an integer.
  constexpr std::string_view kFloats[] = {"float", "double"};
  const std::span<const std::string_view> wrong =
      is_integer ? std::span<const std::string_view>(kFloats) : kIntegers;
  const std::string& type = signature.parameters(static_cast<int>(index)).type_name();
  if (std::ranges::find(wrong, type) == wrong.end()) return {};
  return ArgumentError(
      signature, index,
      {CL_INVALID_ARG_VALUE, is_integer ? "it takes a floating-point number, not an integer"
                                        : "it takes an integer, not a floating-point number"});
}

Status CheckArgumentCount(const v1::Signature& signature, size_t count) {
  const size_t wanted = signature.parameters_size();
  if (count > wanted) return CheckArgumentIndex(signature, wanted);
  if (count == wanted) return {};
  return ArgumentError(signature, count,
                       {CL_INVALID_KERNEL_ARGS, absl::StrCat("it is missing; the launch has ",
                                                             count, " of ", wanted, " arguments")});
}

}  // namespace

core::NdRange detail::Access::ToNdRange(const Range& range) {
  const auto copy = [](const Range::Sizes& sizes) {
    return core::NdRange::Sizes(sizes.values.begin(), sizes.values.begin() + sizes.count);
  };
  return {copy(range.global_), copy(range.local_), copy(range.offset_)};
}

std::mutex& detail::Access::LaunchMutex(const Kernel& kernel) {
  return kernel.state_->launch_mutex;
}

Status detail::Access::Bind(core::Kernel& kernel, cl_uint index, const Argument& argument) {
  using Kind = Argument::Kind;
  const auto empty = [&](cl_int code) {
    return ArgumentError(kernel.signature(), index, {code, "the handle is empty"});
  };
  switch (argument.kind_) {
    case Kind::kMemory:
      if (!argument.memory_) return empty(CL_INVALID_MEM_OBJECT);
      return kernel.SetMemory(index, Share<core::Memory>(argument.memory_));
    case Kind::kSampler:
      if (!argument.sampler_) return empty(CL_INVALID_SAMPLER);
      return kernel.SetSampler(index, Share<core::Sampler>(argument.sampler_));
    case Kind::kNull:
      return kernel.SetMemory(index, nullptr);
    case Kind::kLocal:
      return kernel.SetLocal(index, argument.local_size_);
    case Kind::kInteger:
    case Kind::kFloatingPoint:
      YONDER_TRY(CheckNumberKind(kernel.signature(), index, argument.kind_ == Kind::kInteger));
      break;
    case Kind::kBytes:
      break;
  }
  return kernel.SetValue(index, argument.bytes_.data(), argument.bytes_.size());
}

Event Queue::LaunchWith(const Kernel& kernel, const Range& range,
                        std::span<const Argument> arguments, const WaitList& wait_list) const {
  auto& queue = detail::Unwrap<core::Queue>(*this);
  auto& target = detail::Unwrap<core::Kernel>(kernel);
  detail::Check(CheckArgumentCount(target.signature(), arguments.size()));
  const core::Ordering ordering = detail::After(wait_list);
  const std::lock_guard lock(detail::Access::LaunchMutex(kernel));
  for (size_t index = 0; index < arguments.size(); ++index) {
    detail::Check(detail::Access::Bind(target, index, arguments[index]));
  }
  return detail::EventOf(target.Launch(queue, ordering, detail::Access::ToNdRange(range)));
}

struct LaunchBuilder::State {
  Kernel kernel;
  Range range;
  // Those from argument 0 on, and those that are set beyond a gap.
  std::vector<Argument> arguments;
  std::map<uint32_t, Argument> beyond_gap;
  WaitList wait_list;
};

LaunchBuilder::LaunchBuilder(Kernel kernel, const Range& range)
    : state_(std::make_unique<State>(State{std::move(kernel), range})) {}

LaunchBuilder::LaunchBuilder(const Program& program, std::string_view kernel_name,
                             const Range& range)
    : LaunchBuilder(Kernel(program, kernel_name), range) {}

LaunchBuilder::LaunchBuilder(const LaunchBuilder& other)
    : state_(std::make_unique<State>(*other.state_)) {}

LaunchBuilder& LaunchBuilder::operator=(const LaunchBuilder& other) {
  *state_ = *other.state_;
  return *this;
}

LaunchBuilder::~LaunchBuilder() = default;

LaunchBuilder& LaunchBuilder::SetRange(const Range& range) {
  state_->range = range;
  return *this;
}

LaunchBuilder& LaunchBuilder::Replace(std::vector<Argument> arguments) {
  state_->arguments = std::move(arguments);
  state_->beyond_gap.clear();
  return *this;
}

LaunchBuilder& LaunchBuilder::SetArgument(uint32_t index, Argument argument) {
  detail::Check(
      CheckArgumentIndex(detail::Unwrap<core::Kernel>(state_->kernel).signature(), index));
  std::vector<Argument>& arguments = state_->arguments;
  if (index < arguments.size()) {
    arguments[index] = std::move(argument);
    return *this;
  }
  state_->beyond_gap.insert_or_assign(index, std::move(argument));
  while (auto next = state_->beyond_gap.extract(arguments.size())) {
    arguments.push_back(std::move(next.mapped()));
  }
  return *this;
}

LaunchBuilder& LaunchBuilder::SetWaitList(WaitList wait_list) {
  state_->wait_list = std::move(wait_list);
  return *this;
}

Event Queue::Launch(const LaunchBuilder& launch) const {
  const LaunchBuilder::State& state = *launch.state_;
  return LaunchWith(state.kernel, state.range, state.arguments, state.wait_list);
}

}  // namespace yonder
