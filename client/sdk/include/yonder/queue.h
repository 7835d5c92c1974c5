// Queues, and all the commands that they take.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "yonder/launch.h"
#include "yonder/mapped_view.h"

namespace yonder {

enum class QueueFlags : uint64_t { kDefault = 0, kOutOfOrder = 1, kProfiling = 2 };
template <>
inline constexpr bool detail::kIsFlags<QueueFlags> = true;

// Called on the transferring thread every few MiB, and at the end. If it throws, the transfer stops
// part of the way and the exception reaches the caller.
using Progress = std::function<void(size_t bytes_done, size_t bytes_total)>;

// A span whose element type comes from the buffer, so that a vector or an array converts to it.
template <typename T>
using HostSpan = std::type_identity_t<std::span<T>>;

// Commands run in order, unless the queue has kOutOfOrder. A function that returns an Event does
// not wait for the device; the others do. Commands are sent in batches, at the latest by Flush or
// any wait. One that fails later fails its event, and the queue's next waiting call throws.
class YONDER_API Queue : public Handle {
 public:
  Queue() = default;
  // On the context's first device.
  explicit Queue(const Context& context, QueueFlags flags = {});
  Queue(const Context& context, const Device& device, QueueFlags flags = {});

  Context context() const;
  Device device() const;
  QueueFlags flags() const;

  // Kernels. A wrong count, kind or size of argument throws, and so does an integer for a
  // floating-point number or the reverse.

  Event Launch(const Kernel& kernel, const Range& range,
               const KernelArgument auto&... arguments) const {
    const std::array<Argument, sizeof...(arguments)> list{Argument(arguments)...};
    return LaunchWith(kernel, range, list, {});
  }
  Event Launch(const LaunchBuilder& launch) const;

  // Buffers. `offset` is where in the buffer the host's elements belong.

  template <typename T>
  std::vector<T> Read(const Buffer<T>& buffer) const {
    std::vector<T> elements(buffer.size());
    Read(buffer, elements);
    return elements;
  }
  template <typename T>
  void Read(const Buffer<T>& buffer, HostSpan<T> target, size_t offset = 0,
            const Progress& progress = {}) const {
    ReadBytes(buffer, std::as_writable_bytes(target), Bytes<T>(offset), progress);
  }
  template <typename T>
  void Write(const Buffer<T>& buffer, HostSpan<const T> source, size_t offset = 0,
             const Progress& progress = {}) const {
    WriteBytes(buffer, std::as_bytes(source), Bytes<T>(offset), progress);
  }

  // The host's memory must stay alive and untouched until the event has ended.
  template <typename T>
  Event ReadAsync(const Buffer<T>& buffer, HostSpan<T> target, size_t offset = 0,
                  const WaitList& wait_list = {}) const {
    return ReadBytesAsync(buffer, std::as_writable_bytes(target), Bytes<T>(offset), wait_list);
  }
  template <typename T>
  Event WriteAsync(const Buffer<T>& buffer, HostSpan<const T> source, size_t offset = 0,
                   const WaitList& wait_list = {}) const {
    return WriteBytesAsync(buffer, std::as_bytes(source), Bytes<T>(offset), wait_list);
  }

  // These stream raw elements, and hold 16 MiB of them at most. The first replaces the file. The
  // second takes all of a regular file, and returns the number of elements in it.
  template <typename T>
  void ReadToFile(const Buffer<T>& buffer, const std::filesystem::path& file, Slice slice = {},
                  const Progress& progress = {}) const {
    ReadElementsToFile(buffer, sizeof(T), file, slice, progress);
  }
  template <typename T>
  size_t WriteFromFile(const Buffer<T>& buffer, const std::filesystem::path& file,
                       size_t offset = 0, const Progress& progress = {}) const {
    return WriteElementsFromFile(buffer, sizeof(T), file, offset, progress);
  }

  // The size of T must be a power of two up to 128.
  template <typename T>
  Event Fill(const Buffer<T>& buffer, const std::type_identity_t<T>& value, Slice slice = {},
             const WaitList& wait_list = {}) const {
    return FillElements(buffer, std::as_bytes(std::span(&value, 1)), slice, wait_list);
  }
  // Copies `slice` of the source to `offset` in the target.
  template <typename T>
  Event Copy(const Buffer<T>& source, const Buffer<T>& target, Slice slice = {}, size_t offset = 0,
             const WaitList& wait_list = {}) const {
    return CopyElements(source, target, sizeof(T), slice, offset, wait_list);
  }
  template <typename T>
  [[nodiscard]] MappedView<T> Map(const Buffer<T>& buffer, MapAccess access = MapAccess::kReadWrite,
                                  Slice slice = {}) const {
    return MappedView<T>(MapElements(buffer, sizeof(T), access, slice));
  }

  // Images. The host's memory holds exactly the box's pixels, with no padding.

  void Read(const Image& image, HostArray auto&& target, const Box& box = {}) const {
    ReadPixels(image, std::as_writable_bytes(std::span(target)), box, {}, /*wait=*/true);
  }
  void Write(const Image& image, const HostArray auto& source, const Box& box = {}) const {
    WritePixels(image, std::as_bytes(std::span(source)), box, {}, /*wait=*/true);
  }
  Event ReadAsync(const Image& image, HostArray auto&& target, const Box& box = {},
                  const WaitList& wait_list = {}) const {
    return ReadPixels(image, std::as_writable_bytes(std::span(target)), box, wait_list, false);
  }
  Event WriteAsync(const Image& image, const HostArray auto& source, const Box& box = {},
                   const WaitList& wait_list = {}) const {
    return WritePixels(image, std::as_bytes(std::span(source)), box, wait_list, false);
  }

  // T is int32_t for kSignedInt channels, uint32_t for kUnsignedInt, and float for the others.
  template <typename T>
  Event Fill(const Image& image, const Vector<T, 4>& color, const Box& box = {},
             const WaitList& wait_list = {}) const {
    static_assert(sizeof(T) == 4, "a color has 32-bit channels");
    return FillPixels(image, &color, box, wait_list);
  }
  // Copies `box` of the source to `origin` in the target, which has the same format.
  Event Copy(const Image& source, const Image& target, const Box& box = {},
             const std::array<size_t, 3>& origin = {}, const WaitList& wait_list = {}) const;
  // The view starts at the box's origin, and has the image's pitches.
  template <Element T = std::byte>
  [[nodiscard]] MappedView<T> Map(const Image& image, MapAccess access = MapAccess::kReadWrite,
                                  const Box& box = {}) const {
    return MappedView<T>(MapPixels(image, access, box));
  }

  // Order and waiting.

  // Completes after the events, or with none, after all earlier commands.
  Event Marker(const WaitList& wait_list = {}) const;
  // A marker that all later commands wait for.
  Event Barrier(const WaitList& wait_list = {}) const;
  // Sends the commands so far, and does not wait.
  void Flush() const;
  // Waits for all the commands so far, and throws if one has failed.
  void Finish() const;
  // False if the limit comes first. The commands then go on.
  [[nodiscard]] bool Finish(TimeLimit limit) const;

 private:
  template <typename T>
  static size_t Bytes(size_t count) {
    return detail::ByteCount(count, sizeof(T));
  }

  Event LaunchWith(const Kernel& kernel, const Range& range, std::span<const Argument> arguments,
                   const WaitList& wait_list) const;
  void ReadBytes(const AnyBuffer& buffer, std::span<std::byte> target, size_t offset,
                 const Progress& progress) const;
  void WriteBytes(const AnyBuffer& buffer, std::span<const std::byte> source, size_t offset,
                  const Progress& progress) const;
  Event ReadBytesAsync(const AnyBuffer& buffer, std::span<std::byte> target, size_t offset,
                       const WaitList& wait_list) const;
  Event WriteBytesAsync(const AnyBuffer& buffer, std::span<const std::byte> source, size_t offset,
                        const WaitList& wait_list) const;
  void ReadElementsToFile(const AnyBuffer& buffer, size_t element_size,
                          const std::filesystem::path& file, Slice slice,
                          const Progress& progress) const;
  size_t WriteElementsFromFile(const AnyBuffer& buffer, size_t element_size,
                               const std::filesystem::path& file, size_t offset,
                               const Progress& progress) const;
  Event FillElements(const AnyBuffer& buffer, std::span<const std::byte> value, Slice slice,
                     const WaitList& wait_list) const;
  Event CopyElements(const AnyBuffer& source, const AnyBuffer& target, size_t element_size,
                     Slice slice, size_t offset, const WaitList& wait_list) const;
  AnyMappedView MapElements(const AnyBuffer& buffer, size_t element_size, MapAccess access,
                            Slice slice) const;
  Event ReadPixels(const Image& image, std::span<std::byte> target, const Box& box,
                   const WaitList& wait_list, bool wait) const;
  Event WritePixels(const Image& image, std::span<const std::byte> source, const Box& box,
                    const WaitList& wait_list, bool wait) const;
  Event FillPixels(const Image& image, const void* color, const Box& box,
                   const WaitList& wait_list) const;
  AnyMappedView MapPixels(const Image& image, MapAccess access, const Box& box) const;
};

}  // namespace yonder
