// Device memory that the host sees for the length of a scope.
#pragma once

#include <memory>
#include <span>

#include "yonder/memory.h"

namespace yonder {

enum class MapAccess : uint64_t {
  kRead = 1,
  kReadWrite = 3,
  // Skips the download: the view starts with undefined contents, and all of it is written back.
  kOverwrite = 4,
};

// The part of MappedView that does not depend on the element type.
class YONDER_API AnyMappedView {
 public:
  AnyMappedView(AnyMappedView&& other) noexcept;
  // Calls Unmap. So that no write is lost unnoticed, it throws that error unless the scope is being
  // left by another exception.
  ~AnyMappedView() noexcept(false);

  // Writes the view back if it is writable, waits for that, and leaves it empty.
  void Unmap();

  std::span<std::byte> bytes() const noexcept;
  // For an image, the distances in bytes between its rows and between its slices.
  size_t row_pitch() const noexcept;
  size_t slice_pitch() const noexcept;

 private:
  friend class Queue;
  struct State;
  explicit AnyMappedView(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// A contiguous range, made by Queue::Map. Kernels must not use the memory while it lives.
template <Element T>
class MappedView : public AnyMappedView {
 public:
  T* data() const noexcept { return reinterpret_cast<T*>(bytes().data()); }
  size_t size() const noexcept { return bytes().size() / sizeof(T); }
  T* begin() const noexcept { return data(); }
  T* end() const noexcept { return data() + size(); }
  T& operator[](size_t index) const noexcept { return data()[index]; }

 private:
  friend class Queue;
  explicit MappedView(AnyMappedView&& view) : AnyMappedView(std::move(view)) {}
};

}  // namespace yonder
