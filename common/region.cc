#include "common/region.h"

#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace yonder {
namespace {

constexpr size_t kMaxPatternSize = 128;

size_t RowStart(const Layout& layout, size_t row) {
  return layout.OffsetOf({0, row % layout.region[1], row / layout.region[1]});
}

// Calls `copy` with the laid-out offset, the packed offset and the size of each run of bytes.
template <typename Copy>
void ForEachRun(const Layout& layout, Copy copy) {
  if (layout.IsPacked()) return copy(0, 0, layout.PackedSize());
  const auto [width, rows, slices] = layout.region;
  size_t packed = 0;
  for (size_t slice = 0; slice < slices; ++slice) {
    for (size_t row = 0; row < rows; ++row, packed += width) {
      copy(slice * layout.slice_pitch + row * layout.row_pitch, packed, width);
    }
  }
}

}  // namespace

Status CheckRange(size_t offset, size_t size, size_t total) {
  if (size == 0) return {CL_INVALID_VALUE, "the size is 0"};
  if (offset > total || size > total - offset) {
    return {CL_INVALID_VALUE,
            absl::StrCat(size, " bytes at offset ", offset, " do not fit in ", total, " bytes")};
  }
  return {};
}

Status CheckFillPattern(size_t pattern_size, size_t offset, size_t size) {
  if (!std::has_single_bit(pattern_size) || pattern_size > kMaxPatternSize) {
    return {CL_INVALID_VALUE, "a pattern's size must be a power of two up to 128"};
  }
  if (offset % pattern_size != 0 || size % pattern_size != 0) {
    return {CL_INVALID_VALUE, "the offset and size must be multiples of the pattern's size"};
  }
  return {};
}

Result<Layout> Layout::Make(const Triple& region, size_t row_pitch, size_t slice_pitch) {
  if (Volume(region) == 0) return Status(CL_INVALID_VALUE, "the region is empty");
  if (row_pitch == 0) row_pitch = region[0];
  const size_t slice_size = Multiply(row_pitch, region[1]);
  if (slice_pitch == 0) slice_pitch = slice_size;
  if (row_pitch < region[0] || slice_pitch < slice_size || slice_pitch % row_pitch != 0) {
    return Status(CL_INVALID_VALUE,
                  absl::StrCat("pitches ", row_pitch, " and ", slice_pitch, " do not suit ",
                               region[1], " rows of ", region[0], " bytes"));
  }
  return Layout{region, row_pitch, slice_pitch};
}

size_t Layout::OffsetOf(const Triple& origin) const {
  return Add(Add(Multiply(origin[2], slice_pitch), Multiply(origin[1], row_pitch)), origin[0]);
}

size_t Layout::Extent() const { return OffsetOf({region[0], region[1] - 1, region[2] - 1}); }

void Layout::Pack(const std::byte* laid_out, std::byte* packed) const {
  ForEachRun(*this, [&](size_t laid_out_offset, size_t packed_offset, size_t size) {
    std::memcpy(packed + packed_offset, laid_out + laid_out_offset, size);
  });
}

void Layout::Unpack(const std::byte* packed, std::byte* laid_out) const {
  ForEachRun(*this, [&](size_t laid_out_offset, size_t packed_offset, size_t size) {
    std::memcpy(laid_out + laid_out_offset, packed + packed_offset, size);
  });
}

bool Overlap(size_t first_offset, const Layout& first, size_t second_offset, const Layout& second) {
  if (first_offset >= Add(second_offset, second.Extent())) return false;
  if (second_offset >= Add(first_offset, first.Extent())) return false;
  // The rows of each box ascend, so one merging pass finds any pair that meets.
  const size_t first_rows = first.region[1] * first.region[2];
  const size_t second_rows = second.region[1] * second.region[2];
  for (size_t left = 0, right = 0; left < first_rows && right < second_rows;) {
    const size_t left_start = first_offset + RowStart(first, left);
    const size_t right_start = second_offset + RowStart(second, right);
    if (left_start + first.region[0] <= right_start) {
      ++left;
    } else if (right_start + second.region[0] <= left_start) {
      ++right;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace yonder
