// Ranges and boxes of memory, with arithmetic that cannot overflow.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/result.h"

namespace yonder {

using Triple = std::array<size_t, 3>;

// Saturating arithmetic: a result of SIZE_MAX fails every later comparison with a real size.
inline size_t Add(size_t left, size_t right) {
  size_t sum = 0;
  return __builtin_add_overflow(left, right, &sum) ? SIZE_MAX : sum;
}
inline size_t Multiply(size_t left, size_t right) {
  size_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}
inline size_t Volume(const Triple& region) {
  return Multiply(Multiply(region[0], region[1]), region[2]);
}

// CL_INVALID_VALUE unless the range is not empty and lies within `total` bytes.
Status CheckRange(size_t offset, size_t size, size_t total);

// CL_INVALID_VALUE unless a fill's pattern has a valid size that divides the offset and the size.
Status CheckFillPattern(size_t pattern_size, size_t offset, size_t size);

// How a box of bytes lies in linear memory.
struct Layout {
  // Applies the defaults and the rules of clEnqueueReadBufferRect to the pitches.
  static Result<Layout> Make(const Triple& region, size_t row_pitch, size_t slice_pitch);
  static Layout Packed(const Triple& region) {
    return {region, region[0], Multiply(region[0], region[1])};
  }
  static Layout Linear(size_t size) { return Packed({size, 1, 1}); }

  size_t OffsetOf(const Triple& origin) const;
  // The distance from the box's first byte to just past its last.
  size_t Extent() const;
  size_t PackedSize() const { return Volume(region); }
  bool IsPacked() const { return Extent() == PackedSize(); }

  // Copy between this layout and tightly packed bytes. The padding is left alone.
  void Pack(const std::byte* laid_out, std::byte* packed) const;
  void Unpack(const std::byte* packed, std::byte* laid_out) const;

  Triple region{};  // Bytes, rows and slices.
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
};

// Whether two boxes in one allocation share a byte.
bool Overlap(size_t first_offset, const Layout& first, size_t second_offset, const Layout& second);

}  // namespace yonder
