// Buffers and their commands.
#pragma once

#include "client/core/memory.h"

namespace yonder::core {

// One side of a rectangular command. A pitch of 0 means tight.
struct Placement {
  Triple origin{};
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
};

class Buffer final : public Memory {
 public:
  // `properties` are only kept, for queries.
  static Result<std::shared_ptr<Buffer>> Create(const std::shared_ptr<Context>& context,
                                                cl_mem_flags flags, size_t size, void* host_pointer,
                                                std::vector<cl_mem_properties> properties = {});
  Result<std::shared_ptr<Buffer>> CreateSubBuffer(cl_mem_flags flags, size_t offset, size_t size);
  Buffer(uint64_t id, std::shared_ptr<Context> context, Description description)
      : Memory(id, std::move(context), std::move(description)) {}

  Enqueued Read(Queue& queue, const Ordering& ordering, size_t offset, size_t size, void* target);
  Enqueued Write(Queue& queue, const Ordering& ordering, size_t offset, size_t size,
                 const void* source);
  Enqueued TransferRectangle(Queue& queue, const Ordering& ordering,
                             HostTransfer::Direction direction, const Triple& region,
                             const Placement& in_buffer, const Placement& in_host,
                             const void* host);
  Enqueued CopyTo(Queue& queue, const Ordering& ordering, Buffer& target, size_t offset,
                  size_t target_offset, size_t size);
  Enqueued CopyRectangleTo(Queue& queue, const Ordering& ordering, Buffer& target,
                           const Triple& region, const Placement& in_source,
                           const Placement& in_target);
  Enqueued Fill(Queue& queue, const Ordering& ordering, const void* pattern, size_t pattern_size,
                size_t offset, size_t size);
  Result<Mapped> Map(Queue& queue, const Ordering& ordering, cl_map_flags flags, size_t offset,
                     size_t size);

  // Whether the queue's device can use a sub-buffer at this one's offset.
  Status CheckAlignment(const Queue& queue) const;

 private:
  Result<DeviceArea> Area(const Queue& queue, size_t offset, const Layout& layout) const;
  Result<DeviceArea> Area(const Queue& queue, const Triple& region, const Placement& place) const;
  Enqueued Copy(Queue& queue, cl_command_type type, const Ordering& ordering,
                const DeviceArea& from, Buffer& target, const DeviceArea& to);
};

// The commands that buffers and SVM share.
v1::Command CopyCommand(const DeviceArea& source, const DeviceArea& target);
Result<v1::Command> FillCommand(const DeviceArea& area, const void* pattern, size_t pattern_size);

}  // namespace yonder::core
