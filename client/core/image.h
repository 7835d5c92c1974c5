// Images and their commands.
#pragma once

#include "client/core/buffer.h"
#include "common/image_shape.h"

namespace yonder::core {

class Image final : public Memory {
 public:
  // `parent` stands for the description's mem_object. `properties` are only kept, for queries.
  static Result<std::shared_ptr<Image>> Create(const std::shared_ptr<Context>& context,
                                               cl_mem_flags flags, const cl_image_format& format,
                                               const cl_image_desc& description,
                                               const std::shared_ptr<Memory>& parent,
                                               void* host_pointer,
                                               std::vector<cl_mem_properties> properties = {});
  Image(uint64_t id, std::shared_ptr<Context> context, Description description,
        const ImageShape& shape, size_t row_pitch, size_t slice_pitch)
      : Memory(id, std::move(context), std::move(description)),
        shape_(shape),
        row_pitch_(row_pitch),
        slice_pitch_(slice_pitch) {}

  const ImageShape& shape() const { return shape_; }
  Info GetImageInfo(cl_image_info parameter) const;

  // The pitches are the host's, and 0 means tight.
  Enqueued TransferPixels(Queue& queue, const Ordering& ordering, HostTransfer::Direction direction,
                          const Triple& origin, const Triple& region, size_t row_pitch,
                          size_t slice_pitch, const void* host);
  Enqueued CopyTo(Queue& queue, const Ordering& ordering, Image& target, const Triple& origin,
                  const Triple& target_origin, const Triple& region);
  // `type` is CL_COMMAND_COPY_IMAGE_TO_BUFFER or CL_COMMAND_COPY_BUFFER_TO_IMAGE.
  Enqueued CopyWithBuffer(Queue& queue, cl_command_type type, const Ordering& ordering,
                          const Triple& origin, const Triple& region,
                          const std::shared_ptr<Buffer>& buffer, size_t offset);
  Enqueued Fill(Queue& queue, const Ordering& ordering, const void* color, const Triple& origin,
                const Triple& region);
  Result<Mapped> Map(Queue& queue, const Ordering& ordering, cl_map_flags flags,
                     const Triple& origin, const Triple& region);

 private:
  Result<DeviceArea> Area(const Queue& queue, const Triple& origin, const Triple& region) const;

  const ImageShape shape_;
  // Those of the image's host view. The slice pitch is 0 for a type without slices.
  const size_t row_pitch_;
  const size_t slice_pitch_;
};

}  // namespace yonder::core
