#include "client/core/image.h"

#include <algorithm>

#include "client/core/session.h"

namespace yonder::core {
namespace {

// A region's layout in host memory, or nothing if a pitch is too small. In a 1D array each image is
// a row of the region, and the slice pitch leads from one to the next.
std::optional<Layout> HostLayout(const ImageShape& shape, const Triple& region, size_t row_pitch,
                                 size_t slice_pitch) {
  const Triple bytes = shape.InBytes(region);
  const bool is_1d_array = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (row_pitch == 0) row_pitch = bytes[0];
  const size_t slice_size = Multiply(row_pitch, is_1d_array ? 1 : bytes[1]);
  if (slice_pitch == 0 || !shape.HasSlices()) slice_pitch = slice_size;
  const Layout layout = is_1d_array ? Layout{bytes, slice_pitch, Multiply(slice_pitch, bytes[1])}
                                    : Layout{bytes, row_pitch, slice_pitch};
  if (row_pitch < bytes[0] || slice_pitch < slice_size || layout.Extent() > PTRDIFF_MAX) {
    return std::nullopt;
  }
  return layout;
}

Status CheckDimensions(const Context& context, const ImageShape& shape) {
  const auto limit = [&](cl_device_info parameter) { return context.Largest(parameter); };
  Triple limits{limit(CL_DEVICE_IMAGE2D_MAX_WIDTH), limit(CL_DEVICE_IMAGE2D_MAX_HEIGHT),
                limit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)};
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) limits[1] = limits[2];
  if (shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    limits[0] = limit(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
  if (shape.type == CL_MEM_OBJECT_IMAGE3D) {
    limits = {limit(CL_DEVICE_IMAGE3D_MAX_WIDTH), limit(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
              limit(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  }
  if (std::ranges::equal(shape.size, limits, std::less_equal<>())) return {};
  return {CL_INVALID_IMAGE_SIZE, "the image is larger than the device allows"};
}

Status CheckParent(const Context& context, const ImageShape& shape, const Memory* parent) {
  const bool needs_buffer = shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  if (parent == nullptr && !needs_buffer) return {};
  if (parent != nullptr && parent->context().get() == &context) {
    const cl_mem_object_type type = parent->description().type;
    const bool is_2d = shape.type == CL_MEM_OBJECT_IMAGE2D;
    if (type == CL_MEM_OBJECT_BUFFER ? needs_buffer || is_2d : is_2d && type == shape.type)
      return {};
  }
  return {CL_INVALID_IMAGE_DESCRIPTOR, "this type of image cannot be made from that object"};
}

v1::Command CreateImageCommand(const Context& context, cl_mem_flags flags,
                               const ImageShape& shape) {
  v1::Command command;
  v1::CreateImageRequest& request = *command.mutable_create_image();
  const cl_image_desc sizes = shape.Describe();
  request.set_context(context.id());
  request.set_flags(flags & kKernelAccessFlags);
  request.mutable_format()->set_channel_order(shape.format.image_channel_order);
  request.mutable_format()->set_channel_type(shape.format.image_channel_data_type);
  request.set_type(shape.type);
  request.set_width(sizes.image_width);
  request.set_height(sizes.image_height);
  request.set_depth(sizes.image_depth);
  request.set_array_size(sizes.image_array_size);
  return command;
}

v1::Command CopyImageCommand(uint64_t source, const Triple& source_origin, uint64_t target,
                             const Triple& target_origin, const Triple& region) {
  v1::Command command;
  v1::CopyImageRequest& request = *command.mutable_copy_image();
  request.set_source(source);
  SetBox(source_origin, *request.mutable_source_origin());
  request.set_target(target);
  SetBox(target_origin, *request.mutable_target_origin());
  SetBox(region, *request.mutable_region());
  return command;
}

}  // namespace

Result<std::shared_ptr<Image>> Image::Create(const std::shared_ptr<Context>& context,
                                             cl_mem_flags flags, const cl_image_format& format,
                                             const cl_image_desc& description,
                                             const std::shared_ptr<Memory>& parent,
                                             void* host_pointer,
                                             std::vector<cl_mem_properties> properties) {
  if (context->Largest(CL_DEVICE_IMAGE_SUPPORT) == 0) {
    return Status(CL_INVALID_OPERATION, "no device of the context has images");
  }
  flags &= ~CL_MEM_KERNEL_READ_AND_WRITE;
  YONDER_TRY(CheckMemoryFlags(flags, host_pointer));
  YONDER_LET(shape, ImageShape::Make(format, description));
  YONDER_TRY(CheckDimensions(*context, shape));
  YONDER_TRY(CheckParent(*context, shape, parent.get()));
  size_t row_pitch = description.image_row_pitch;
  size_t slice_pitch = shape.HasSlices() ? description.image_slice_pitch : 0;
  const auto* parent_image = dynamic_cast<const Image*>(parent.get());
  if (parent_image != nullptr) row_pitch = parent_image->row_pitch_;
  const auto layout = HostLayout(shape, shape.size, row_pitch, slice_pitch);
  const bool may_have_pitches = host_pointer != nullptr || parent != nullptr;
  if (!layout || row_pitch % shape.element_size != 0 ||
      (!may_have_pitches && (row_pitch != 0 || slice_pitch != 0))) {
    return Status(CL_INVALID_IMAGE_DESCRIPTOR, "the pitches do not suit the image");
  }

  Description memory{.type = shape.type,
                     .flags = flags != 0 ? flags : CL_MEM_READ_WRITE,
                     .size = Multiply(layout->slice_pitch, shape.size[2]),
                     .parent = parent,
                     .properties = std::move(properties)};
  auto* contents = static_cast<std::byte*>(host_pointer);
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) memory.host_pointer = contents;
  v1::Command command = CreateImageCommand(*context, flags, shape);
  v1::CreateImageRequest& request = *command.mutable_create_image();
  if (parent != nullptr) {
    YONDER_LET(inherited, parent->InheritFlags(flags));
    memory.flags = inherited;
    memory.host_pointer = parent->description().host_pointer;
    request.set_parent(parent->id());
    request.set_row_pitch(description.image_row_pitch);
  }
  const std::string known_shape = request.SerializeAsString();
  if (contents != nullptr && layout->PackedSize() <= context->connection().tuning().inline_limit) {
    request.mutable_data()->resize(layout->PackedSize());
    layout->Pack(std::exchange(contents, nullptr), HostBytes(request.data().data()));
  }
  request.set_id(context->connection().NewId());
  YONDER_TRY(context->session().Create(command, known_shape));

  if (row_pitch == 0) row_pitch = layout->region[0];
  if (shape.HasSlices()) {
    slice_pitch =
        shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? layout->row_pitch : layout->slice_pitch;
  }
  auto image = std::make_shared<Image>(request.id(), context, std::move(memory), shape, row_pitch,
                                       slice_pitch);
  if (contents != nullptr) {
    const DeviceArea whole{image->id(), Layout::Packed(layout->region), 0, shape.element_size};
    YONDER_TRY(image->Initialize({HostTransfer::Direction::kUpload, whole, contents, *layout}));
  }
  return image;
}

Info Image::GetImageInfo(cl_image_info parameter) const {
  const cl_image_desc sizes = shape_.Describe();
  const auto& parent = description().parent;
  switch (parameter) {
    case CL_IMAGE_FORMAT:
      return InfoOf(shape_.format);
    case CL_IMAGE_ELEMENT_SIZE:
      return InfoOf(shape_.element_size);
    case CL_IMAGE_ROW_PITCH:
      return InfoOf(row_pitch_);
    case CL_IMAGE_SLICE_PITCH:
      return InfoOf(slice_pitch_);
    case CL_IMAGE_WIDTH:
      return InfoOf(sizes.image_width);
    case CL_IMAGE_HEIGHT:
      return InfoOf(sizes.image_height);
    case CL_IMAGE_DEPTH:
      return InfoOf(sizes.image_depth);
    case CL_IMAGE_ARRAY_SIZE:
      return InfoOf(sizes.image_array_size);
    case CL_IMAGE_BUFFER:
      return InfoOf(std::dynamic_pointer_cast<Buffer>(parent));
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return InfoOf<cl_uint>(0);
    default:
      return Status(CL_INVALID_VALUE, "that is no image query");
  }
}

Result<DeviceArea> Image::Area(const Queue& queue, const Triple& origin,
                               const Triple& region) const {
  YONDER_TRY(CheckSameContext(queue));
  YONDER_TRY(shape_.CheckBox(origin, region));
  return DeviceArea{id(), Layout::Packed(shape_.InBytes(region)), 0, shape_.element_size, origin};
}

Enqueued Image::TransferPixels(Queue& queue, const Ordering& ordering,
                               HostTransfer::Direction direction, const Triple& origin,
                               const Triple& region, size_t row_pitch, size_t slice_pitch,
                               const void* host) {
  YONDER_LET(area, Area(queue, origin, region));
  const auto layout = HostLayout(shape_, region, row_pitch, slice_pitch);
  if (!layout) return Status(CL_INVALID_VALUE, "the pitches do not suit the region");
  const cl_command_type type = direction == HostTransfer::Direction::kUpload
                                   ? CL_COMMAND_WRITE_IMAGE
                                   : CL_COMMAND_READ_IMAGE;
  return Transfer(queue, type, ordering, {direction, area, HostBytes(host), *layout});
}

Enqueued Image::CopyTo(Queue& queue, const Ordering& ordering, Image& target, const Triple& origin,
                       const Triple& target_origin, const Triple& region) {
  YONDER_TRY(CheckSameContext(target));
  if (shape_.format.image_channel_order != target.shape_.format.image_channel_order ||
      shape_.format.image_channel_data_type != target.shape_.format.image_channel_data_type) {
    return Status(CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
  }
  YONDER_TRY(Area(queue, origin, region));
  YONDER_TRY(target.Area(queue, target_origin, region));
  bool overlap = &target == this;
  for (size_t axis = 0; axis < region.size(); ++axis) {
    const auto [low, high] = std::minmax(origin[axis], target_origin[axis]);
    overlap = overlap && high - low < region[axis];
  }
  if (overlap) return Status(CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  Uses uses = Used();
  uses.Add(target.Shared<Memory>(&target));
  return queue.Submit(CL_COMMAND_COPY_IMAGE, ordering, uses,
                      CopyImageCommand(id(), origin, target.id(), target_origin, region));
}

Enqueued Image::CopyWithBuffer(Queue& queue, cl_command_type type, const Ordering& ordering,
                               const Triple& origin, const Triple& region,
                               const std::shared_ptr<Buffer>& buffer, size_t offset) {
  if (description().parent == buffer) {
    return Status(CL_INVALID_MEM_OBJECT, "the image is made from that very buffer");
  }
  YONDER_TRY(CheckSameContext(*buffer));
  YONDER_LET(area, Area(queue, origin, region));
  YONDER_TRY(CheckRange(offset, area.layout.PackedSize(), buffer->size()));
  YONDER_TRY(buffer->CheckAlignment(queue));
  Uses uses = Used();
  uses.Add(std::shared_ptr<Memory>(buffer));
  return queue.Submit(type, ordering, uses,
                      type == CL_COMMAND_COPY_IMAGE_TO_BUFFER
                          ? CopyImageCommand(id(), origin, buffer->id(), {offset}, region)
                          : CopyImageCommand(buffer->id(), {offset}, id(), origin, region));
}

Enqueued Image::Fill(Queue& queue, const Ordering& ordering, const void* color,
                     const Triple& origin, const Triple& region) {
  YONDER_TRY(Area(queue, origin, region));
  if (color == nullptr) return Status(CL_INVALID_VALUE, "the color is null");
  v1::Command command;
  v1::FillImageRequest& request = *command.mutable_fill_image();
  request.set_image(id());
  SetBox(origin, *request.mutable_origin());
  SetBox(region, *request.mutable_region());
  request.set_color(color, shape_.FillColorSize());
  return queue.Submit(CL_COMMAND_FILL_IMAGE, ordering, Used(), std::move(command));
}

Result<Mapped> Image::Map(Queue& queue, const Ordering& ordering, cl_map_flags flags,
                          const Triple& origin, const Triple& region) {
  YONDER_LET(area, Area(queue, origin, region));
  const Layout layout = *HostLayout(shape_, region, row_pitch_, slice_pitch_);
  YONDER_LET(mapped, MapArea(queue, CL_COMMAND_MAP_IMAGE, ordering, flags, area,
                             layout.OffsetOf(shape_.InBytes(origin)), layout));
  mapped.row_pitch = row_pitch_;
  mapped.slice_pitch = slice_pitch_;
  return mapped;
}

}  // namespace yonder::core
