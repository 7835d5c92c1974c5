#include "yonder/queue.h"

#include "client/sdk/access.h"

namespace yonder {

Queue::Queue(const Context& context, QueueFlags flags)
    : Queue(context, context.devices().front(), flags) {}

Queue::Queue(const Context& context, const Device& device, QueueFlags flags) {
  detail::Attach(
      *this, detail::Take(core::Queue::Create(detail::Share<core::Context>(context),
                                              detail::Share<core::Device>(device),
                                              static_cast<cl_command_queue_properties>(flags))));
}

Context Queue::context() const {
  return detail::Wrap<Context>(detail::Unwrap<core::Queue>(*this).context());
}

Device Queue::device() const {
  return detail::Wrap<Device>(detail::Unwrap<core::Queue>(*this).device());
}

QueueFlags Queue::flags() const {
  return detail::ValueOf<QueueFlags>(
      detail::Unwrap<core::Queue>(*this).GetInfo(CL_QUEUE_PROPERTIES));
}

Event Queue::FillElements(const AnyBuffer& buffer, std::span<const std::byte> value, Slice slice,
                          const WaitList& wait_list) const {
  const auto [offset, size] = detail::Resolve(buffer, value.size(), slice);
  if (size == 0) return Marker(wait_list);
  return detail::EventOf(detail::Unwrap<core::Buffer>(buffer).Fill(
      detail::Unwrap<core::Queue>(*this), detail::After(wait_list), value.data(), value.size(),
      offset, size));
}

Event Queue::CopyElements(const AnyBuffer& source, const AnyBuffer& target, size_t element_size,
                          Slice slice, size_t offset, const WaitList& wait_list) const {
  const detail::ByteRange from = detail::Resolve(source, element_size, slice);
  const detail::ByteRange to =
      detail::Resolve(target, element_size, {offset, from.size / element_size});
  if (from.size == 0) return Marker(wait_list);
  return detail::EventOf(detail::Unwrap<core::Buffer>(source).CopyTo(
      detail::Unwrap<core::Queue>(*this), detail::After(wait_list),
      detail::Unwrap<core::Buffer>(target), from.offset, to.offset, from.size));
}

Event Queue::Marker(const WaitList& wait_list) const {
  return detail::EventOf(
      detail::Unwrap<core::Queue>(*this).Mark(CL_COMMAND_MARKER, detail::After(wait_list)));
}

Event Queue::Barrier(const WaitList& wait_list) const {
  return detail::EventOf(
      detail::Unwrap<core::Queue>(*this).Mark(CL_COMMAND_BARRIER, detail::After(wait_list)));
}

void Queue::Flush() const { detail::Check(detail::Unwrap<core::Queue>(*this).Flush()); }

void Queue::Finish() const { static_cast<void>(Finish(kNever)); }

bool Queue::Finish(TimeLimit limit) const {
  return detail::Take(detail::Unwrap<core::Queue>(*this).Finish(limit.deadline()));
}

}  // namespace yonder
