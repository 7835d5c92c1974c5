#include "client/core/buffer.h"

#include <algorithm>
#include <climits>

#include "client/core/session.h"
#include "client/core/svm.h"

namespace yonder::core {
namespace {

bool IsAligned(size_t offset, const Device& device) {
  return offset % std::max<size_t>(device.Number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / CHAR_BIT, 1) == 0;
}

}  // namespace

Result<std::shared_ptr<Buffer>> Buffer::Create(const std::shared_ptr<Context>& context,
                                               cl_mem_flags flags, size_t size, void* host_pointer,
                                               std::vector<cl_mem_properties> properties) {
  YONDER_TRY(CheckMemoryFlags(flags, host_pointer));
  const uint64_t limit = context->Largest(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  if (size == 0 || size > limit) {
    return Status(CL_INVALID_BUFFER_SIZE,
                  absl::StrCat("a buffer needs 1 to ", limit, " bytes, not ", size));
  }
  auto* contents = static_cast<std::byte*>(host_pointer);
  Description description{.flags = flags != 0 ? flags : CL_MEM_READ_WRITE,
                          .size = size,
                          .properties = std::move(properties)};
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    description.host_pointer = contents;
    description.svm = context->FindSvm(contents);
  }

  Connection& connection = context->connection();
  v1::Command command;
  v1::CreateBufferRequest& request = *command.mutable_create_buffer();
  request.set_context(context->id());
  request.set_flags(flags & kKernelAccessFlags);
  request.set_size(size);
  if (description.svm != nullptr) {
    const size_t offset = description.svm->OffsetOf(contents);
    if (size > description.svm->size() - offset) {
      return Status(CL_INVALID_BUFFER_SIZE, "the buffer is larger than its SVM allocation");
    }
    request.mutable_svm()->set_allocation(description.svm->id());
    request.mutable_svm()->set_offset(offset);
    contents = nullptr;
  } else if (contents != nullptr && size <= connection.tuning().inline_limit) {
    request.set_data(std::exchange(contents, nullptr), size);
  }
  // All that a driver checks has been checked. Drivers allocate lazily, so they too report a lack
  // of memory only at the first use.
  request.set_id(connection.NewId());
  YONDER_TRY(connection.Post(command));
  auto buffer = std::make_shared<Buffer>(request.id(), context, std::move(description));
  if (contents != nullptr) {
    YONDER_TRY(buffer->Initialize({HostTransfer::Direction::kUpload,
                                   DeviceArea::Linear(buffer->id(), 0, size), contents,
                                   Layout::Linear(size)}));
  }
  return buffer;
}

Result<std::shared_ptr<Buffer>> Buffer::CreateSubBuffer(cl_mem_flags flags, size_t offset,
                                                        size_t size) {
  if (description().parent != nullptr) {
    return Status(CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
  }
  YONDER_LET(inherited, InheritFlags(flags));
  if (size == 0) return Status(CL_INVALID_BUFFER_SIZE, "the size is 0");
  YONDER_TRY(CheckRange(offset, size, this->size()));
  if (std::ranges::none_of(context()->devices(),
                           [&](const auto& device) { return IsAligned(offset, *device); })) {
    return Status(CL_MISALIGNED_SUB_BUFFER_OFFSET,
                  absl::StrCat("offset ", offset, " is no multiple of the device's alignment"));
  }
  v1::Command command;
  v1::CreateSubBufferRequest& request = *command.mutable_create_sub_buffer();
  request.set_id(connection().NewId());
  request.set_buffer(id());
  request.set_flags(flags & kKernelAccessFlags);
  request.set_offset(offset);
  request.set_size(size);
  YONDER_TRY(connection().Post(command));
  std::byte* host_pointer = description().host_pointer;
  return std::make_shared<Buffer>(
      request.id(), context(),
      Description{.flags = inherited,
                  .size = size,
                  .host_pointer = host_pointer != nullptr ? host_pointer + offset : nullptr,
                  .parent = Shared(this),
                  .offset = offset,
                  .svm = description().svm});
}

Status Buffer::CheckAlignment(const Queue& queue) const {
  if (description().offset == 0 || IsAligned(description().offset, *queue.device())) return {};
  return {CL_MISALIGNED_SUB_BUFFER_OFFSET, "the sub-buffer is not aligned for the queue's device"};
}

Result<DeviceArea> Buffer::Area(const Queue& queue, size_t offset, const Layout& layout) const {
  YONDER_TRY(CheckSameContext(queue));
  YONDER_TRY(CheckRange(offset, layout.Extent(), size()));
  YONDER_TRY(CheckAlignment(queue));
  return DeviceArea{id(), layout, offset};
}

Result<DeviceArea> Buffer::Area(const Queue& queue, const Triple& region,
                                const Placement& place) const {
  YONDER_LET(layout, Layout::Make(region, place.row_pitch, place.slice_pitch));
  return Area(queue, layout.OffsetOf(place.origin), layout);
}

Enqueued Buffer::Read(Queue& queue, const Ordering& ordering, size_t offset, size_t size,
                      void* target) {
  if (size == 0 && offset <= this->size()) return queue.Mark(CL_COMMAND_READ_BUFFER, ordering);
  YONDER_LET(area, Area(queue, offset, Layout::Linear(size)));
  return Transfer(
      queue, CL_COMMAND_READ_BUFFER, ordering,
      {HostTransfer::Direction::kDownload, area, static_cast<std::byte*>(target), area.layout});
}

Enqueued Buffer::Write(Queue& queue, const Ordering& ordering, size_t offset, size_t size,
                       const void* source) {
  if (size == 0 && offset <= this->size()) return queue.Mark(CL_COMMAND_WRITE_BUFFER, ordering);
  YONDER_LET(area, Area(queue, offset, Layout::Linear(size)));
  return Transfer(queue, CL_COMMAND_WRITE_BUFFER, ordering,
                  {HostTransfer::Direction::kUpload, area, HostBytes(source), area.layout});
}

Enqueued Buffer::TransferRectangle(Queue& queue, const Ordering& ordering,
                                   HostTransfer::Direction direction, const Triple& region,
                                   const Placement& in_buffer, const Placement& in_host,
                                   const void* host) {
  YONDER_LET(area, Area(queue, region, in_buffer));
  YONDER_LET(host_layout, Layout::Make(region, in_host.row_pitch, in_host.slice_pitch));
  const size_t host_offset = host_layout.OffsetOf(in_host.origin);
  if (host == nullptr || Add(host_offset, host_layout.Extent()) > PTRDIFF_MAX) {
    return Status(CL_INVALID_VALUE, "the host pointer is null, or its rectangle overflows");
  }
  const cl_command_type type = direction == HostTransfer::Direction::kUpload
                                   ? CL_COMMAND_WRITE_BUFFER_RECT
                                   : CL_COMMAND_READ_BUFFER_RECT;
  return Transfer(queue, type, ordering,
                  {direction, area, HostBytes(host) + host_offset, host_layout});
}

Enqueued Buffer::CopyTo(Queue& queue, const Ordering& ordering, Buffer& target, size_t offset,
                        size_t target_offset, size_t size) {
  YONDER_LET(from, Area(queue, offset, Layout::Linear(size)));
  YONDER_LET(to, target.Area(queue, target_offset, Layout::Linear(size)));
  return Copy(queue, CL_COMMAND_COPY_BUFFER, ordering, from, target, to);
}

Enqueued Buffer::CopyRectangleTo(Queue& queue, const Ordering& ordering, Buffer& target,
                                 const Triple& region, const Placement& in_source,
                                 const Placement& in_target) {
  YONDER_LET(from, Area(queue, region, in_source));
  YONDER_LET(to, target.Area(queue, region, in_target));
  if (&target == this && from.layout.row_pitch != to.layout.row_pitch &&
      from.layout.slice_pitch != to.layout.slice_pitch) {
    return Status(CL_INVALID_VALUE, "a copy within one buffer needs equal pitches");
  }
  return Copy(queue, CL_COMMAND_COPY_BUFFER_RECT, ordering, from, target, to);
}

Enqueued Buffer::Copy(Queue& queue, cl_command_type type, const Ordering& ordering,
                      const DeviceArea& from, Buffer& target, const DeviceArea& to) {
  const auto root = [](const Buffer& buffer) {
    const auto& parent = buffer.description().parent;
    return parent != nullptr ? parent.get() : &buffer;
  };
  if (root(*this) == root(target) && Overlap(description().offset + from.offset, from.layout,
                                             target.description().offset + to.offset, to.layout)) {
    return Status(CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  }
  Uses uses = Used();
  uses.Add(target.Shared<Memory>(&target));
  return queue.Submit(type, ordering, uses, CopyCommand(from, to));
}

Enqueued Buffer::Fill(Queue& queue, const Ordering& ordering, const void* pattern,
                      size_t pattern_size, size_t offset, size_t size) {
  YONDER_LET(command, FillCommand(DeviceArea::Linear(id(), offset, size), pattern, pattern_size));
  if (size == 0 && offset <= this->size()) return queue.Mark(CL_COMMAND_FILL_BUFFER, ordering);
  YONDER_TRY(Area(queue, offset, Layout::Linear(size)));
  return queue.Submit(CL_COMMAND_FILL_BUFFER, ordering, Used(), std::move(command));
}

Result<Mapped> Buffer::Map(Queue& queue, const Ordering& ordering, cl_map_flags flags,
                           size_t offset, size_t size) {
  YONDER_LET(area, Area(queue, offset, Layout::Linear(size)));
  return MapArea(queue, CL_COMMAND_MAP_BUFFER, ordering, flags, area, offset, area.layout);
}

v1::Command CopyCommand(const DeviceArea& source, const DeviceArea& target) {
  v1::Command command;
  v1::CopyBufferRequest& request = *command.mutable_copy_buffer();
  request.set_source(source.id);
  request.set_source_offset(source.offset);
  request.set_target(target.id);
  request.set_target_offset(target.offset);
  request.set_size(source.layout.PackedSize());
  if (!source.layout.IsPacked() || !target.layout.IsPacked()) {
    SetRectangle(source.layout, *request.mutable_source_rectangle());
    SetRectangle(target.layout, *request.mutable_target_rectangle());
  }
  return command;
}

Result<v1::Command> FillCommand(const DeviceArea& area, const void* pattern, size_t pattern_size) {
  if (pattern == nullptr) return Status(CL_INVALID_VALUE, "the pattern is null");
  YONDER_TRY(CheckFillPattern(pattern_size, area.offset, area.layout.PackedSize()));
  v1::Command command;
  v1::FillBufferRequest& request = *command.mutable_fill_buffer();
  request.set_buffer(area.id);
  request.set_offset(area.offset);
  request.set_size(area.layout.PackedSize());
  request.set_pattern(pattern, pattern_size);
  return command;
}

}  // namespace yonder::core
