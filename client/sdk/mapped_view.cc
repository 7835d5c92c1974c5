#include "yonder/mapped_view.h"

#include "client/sdk/access.h"
#include "client/sdk/view_state.h"

namespace yonder {

AnyMappedView::AnyMappedView(std::unique_ptr<State> state) : state_(std::move(state)) {}
AnyMappedView::AnyMappedView(AnyMappedView&& other) noexcept = default;

AnyMappedView::~AnyMappedView() noexcept(false) {
  if (state_ == nullptr || core::InForkedChild()) return;
  const bool unwinding = std::uncaught_exceptions() > state_->exceptions_at_start;
  try {
    Unmap();
  } catch (const Error&) {
    if (!unwinding) throw;
  }
}

void AnyMappedView::Unmap() {
  const std::unique_ptr<State> state = std::move(state_);
  if (state == nullptr) return;
  detail::Take(detail::Unwrap<core::Memory>(state->memory)
                   .Unmap(detail::Unwrap<core::Queue>(state->queue), {.blocking = true},
                          state->bytes.data()));
}

std::span<std::byte> AnyMappedView::bytes() const noexcept {
  return state_ != nullptr ? state_->bytes : std::span<std::byte>();
}

size_t AnyMappedView::row_pitch() const noexcept { return state_ ? state_->row_pitch : 0; }
size_t AnyMappedView::slice_pitch() const noexcept { return state_ ? state_->slice_pitch : 0; }

AnyMappedView Queue::MapElements(const AnyBuffer& buffer, size_t element_size, MapAccess access,
                                 Slice slice) const {
  const auto [offset, size] = detail::Resolve(buffer, element_size, slice);
  if (size == 0) return AnyMappedView(nullptr);
  const core::Mapped mapped = detail::Take(detail::Unwrap<core::Buffer>(buffer).Map(
      detail::Unwrap<core::Queue>(*this), {.blocking = true}, static_cast<cl_map_flags>(access),
      offset, size));
  return AnyMappedView(std::make_unique<AnyMappedView::State>(
      AnyMappedView::State{*this, buffer, {core::HostBytes(mapped.pointer), size}}));
}

}  // namespace yonder
