// Buffers and pipes, and what they have in common with images.
#pragma once

#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <vector>

#include "yonder/context.h"

namespace yonder {

enum class MemoryFlags : uint64_t {
  // Read-write, or for an object over a buffer, whatever that buffer allows.
  kDefault = 0,
  // What kernels may do.
  kReadWrite = 1 << 0,
  kWriteOnly = 1 << 1,
  kReadOnly = 1 << 2,
  // Where the contents came from. The constructors add kUseHostPointer and kCopyHostPointer.
  kUseHostPointer = 1 << 3,
  kAllocateHostPointer = 1 << 4,
  kCopyHostPointer = 1 << 5,
  // What the host may do.
  kHostWriteOnly = 1 << 7,
  kHostReadOnly = 1 << 8,
  kHostNoAccess = 1 << 9,
};
template <>
inline constexpr bool detail::kIsFlags<MemoryFlags> = true;

enum class MemoryType : uint32_t {
  kBuffer = 0x10F0,
  kImage2D,
  kImage3D,
  kImage2DArray,
  kImage1D,
  kImage1DArray,
  kImage1DBuffer,
  kPipe,
};

// A type whose bytes can go to a device.
template <typename T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

// Host memory of any element type: a vector, an array or a span.
template <typename T>
concept HostArray = std::ranges::contiguous_range<T> && Element<std::ranges::range_value_t<T>>;

// Consecutive elements of a buffer; by default all.
struct Slice {
  static constexpr size_t kRest = SIZE_MAX;
  size_t offset = 0;
  size_t count = kRest;
};

namespace detail {
// Throws on overflow.
YONDER_API size_t ByteCount(size_t count, size_t element_size);
}  // namespace detail

// A buffer, an image or a pipe.
class YONDER_API Memory : public Handle {
 public:
  MemoryType type() const;
  MemoryFlags flags() const;
  size_t size_bytes() const;
  // Null without kUseHostPointer.
  void* host_pointer() const;
  // The number of living mapped views.
  uint32_t map_count() const;
  Context context() const;
  // The object whose storage this one shares, or an empty handle.
  Memory parent() const;
  // Where a sub-buffer starts in its parent.
  size_t offset_bytes() const;
  bool uses_svm() const;
  // OpenCL's list of creation properties. It is empty, since OpenCL 3.0 defines none.
  std::vector<uint64_t> properties() const;

  // Runs once the object has no handles, children or unfinished commands, the last added first. See
  // Event::OnState for what a callback may do.
  void OnDestroy(std::function<void()> callback) const;
};

// A buffer of any element type.
class YONDER_API AnyBuffer : public Memory {
 public:
  AnyBuffer() = default;

 protected:
  AnyBuffer(const Context& context, size_t size, MemoryFlags flags, const void* host);
  AnyBuffer(const AnyBuffer& parent, size_t element_size, Slice slice, MemoryFlags flags);
};

// An array on the device. Sizes and offsets count elements, unless their names say bytes.
template <Element T>
class Buffer : public AnyBuffer {
 public:
  Buffer() = default;
  // The contents are undefined.
  Buffer(const Context& context, size_t size, MemoryFlags flags = {})
      : AnyBuffer(context, detail::ByteCount(size, sizeof(T)), flags, nullptr) {}
  // Copies `contents` before it returns.
  Buffer(const Context& context, std::span<const T> contents, MemoryFlags flags = {})
      : AnyBuffer(context, contents.size_bytes(), flags | MemoryFlags::kCopyHostPointer,
                  contents.data()) {}
  // Another handle to the same buffer, which sees its bytes as elements of this type.
  explicit Buffer(const AnyBuffer& other) : AnyBuffer(other) {}

  // A buffer that starts as a copy of `host`, and whose mapped views lie in `host`. That memory
  // must outlive the buffer, and is current only while it is mapped.
  static Buffer Over(const Context& context, std::span<T> host, MemoryFlags flags = {}) {
    return Buffer(context, host.size_bytes(), flags | MemoryFlags::kUseHostPointer, host.data());
  }

  // A buffer that shares part of this one's storage; see Device::sub_buffer_alignment.
  Buffer SubBuffer(Slice slice, MemoryFlags flags = {}) const {
    return Buffer(*this, sizeof(T), slice, flags);
  }

  size_t size() const { return size_bytes() / sizeof(T); }
  size_t offset() const { return offset_bytes() / sizeof(T); }

 private:
  using AnyBuffer::AnyBuffer;
};

template <HostArray Contents>
Buffer(const Context&, const Contents&, MemoryFlags = {})
    -> Buffer<std::ranges::range_value_t<Contents>>;

// A queue of packets between kernels; see Device::has_pipes. The host cannot read or write it.
class YONDER_API Pipe : public Memory {
 public:
  Pipe() = default;
  Pipe(const Context& context, uint32_t packet_size, uint32_t max_packets);

  // In bytes.
  uint32_t packet_size() const;
  uint32_t max_packets() const;
  // OpenCL's list of pipe properties. It is empty, since OpenCL 3.0 defines none.
  std::vector<intptr_t> pipe_properties() const;
};

}  // namespace yonder
