// Queue's functions for images.
#include "client/sdk/access.h"
#include "client/sdk/view_state.h"

namespace yonder {
namespace {

Triple RegionOf(const core::Image& image, const Box& box) {
  Triple region = box.size;
  for (size_t axis = 0; axis < region.size(); ++axis) {
    const size_t edge = image.shape().size[axis];
    if (region[axis] == 0) region[axis] = edge - std::min(box.origin[axis], edge);
  }
  detail::Check(image.shape().CheckBox(box.origin, region));
  return region;
}

// Gives an empty handle if it has waited.
Event TransferPixels(const Queue& queue, core::HostTransfer::Direction direction,
                     const Image& image, std::span<const std::byte> host, const Box& box,
                     const WaitList& wait_list, bool wait) {
  auto& target = detail::Unwrap<core::Image>(image);
  const Triple region = RegionOf(target, box);
  detail::CheckPixelCount(target.shape(), region, host.size());
  const core::Ordering ordering{detail::ShareAll(wait_list), !wait, wait};
  return detail::EventOf(target.TransferPixels(detail::Unwrap<core::Queue>(queue), ordering,
                                               direction, box.origin, region, 0, 0, host.data()));
}

}  // namespace

Event Queue::ReadPixels(const Image& image, std::span<std::byte> target, const Box& box,
                        const WaitList& wait_list, bool wait) const {
  return TransferPixels(*this, core::HostTransfer::Direction::kDownload, image, target, box,
                        wait_list, wait);
}

Event Queue::WritePixels(const Image& image, std::span<const std::byte> source, const Box& box,
                         const WaitList& wait_list, bool wait) const {
  return TransferPixels(*this, core::HostTransfer::Direction::kUpload, image, source, box,
                        wait_list, wait);
}

Event Queue::FillPixels(const Image& image, const void* color, const Box& box,
                        const WaitList& wait_list) const {
  auto& target = detail::Unwrap<core::Image>(image);
  return detail::EventOf(target.Fill(detail::Unwrap<core::Queue>(*this), detail::After(wait_list),
                                     color, box.origin, RegionOf(target, box)));
}

Event Queue::Copy(const Image& source, const Image& target, const Box& box,
                  const std::array<size_t, 3>& origin, const WaitList& wait_list) const {
  auto& from = detail::Unwrap<core::Image>(source);
  return detail::EventOf(from.CopyTo(detail::Unwrap<core::Queue>(*this), detail::After(wait_list),
                                     detail::Unwrap<core::Image>(target), box.origin, origin,
                                     RegionOf(from, box)));
}

AnyMappedView Queue::MapPixels(const Image& image, MapAccess access, const Box& box) const {
  auto& target = detail::Unwrap<core::Image>(image);
  const Triple region = RegionOf(target, box);
  const core::Mapped mapped =
      detail::Take(target.Map(detail::Unwrap<core::Queue>(*this), {.blocking = true},
                              static_cast<cl_map_flags>(access), box.origin, region));
  // The second coordinate of an array of 1D images counts slices.
  const bool rows_are_slices = target.shape().type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const Layout layout{target.shape().InBytes(region),
                      rows_are_slices ? mapped.slice_pitch : mapped.row_pitch, mapped.slice_pitch};
  return AnyMappedView(std::make_unique<AnyMappedView::State>(
      AnyMappedView::State{*this,
                           image,
                           {core::HostBytes(mapped.pointer), layout.Extent()},
                           mapped.row_pitch,
                           mapped.slice_pitch}));
}

}  // namespace yonder
