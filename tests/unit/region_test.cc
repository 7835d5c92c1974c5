#include "common/region.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace yonder {
namespace {

Layout RandomLayout(std::mt19937& random) {
  const Triple region = {1 + random() % 5, 1 + random() % 4, 1 + random() % 3};
  const size_t row_pitch = region[0] + random() % 6;
  return *Layout::Make(region, row_pitch, row_pitch * (region[1] + random() % 3));
}

// In ascending order.
std::vector<size_t> BytesOf(size_t offset, const Layout& layout) {
  std::vector<size_t> bytes;
  for (size_t slice = 0; slice < layout.region[2]; ++slice) {
    for (size_t row = 0; row < layout.region[1]; ++row) {
      for (size_t byte = 0; byte < layout.region[0]; ++byte) {
        bytes.push_back(offset + slice * layout.slice_pitch + row * layout.row_pitch + byte);
      }
    }
  }
  return bytes;
}

TEST(RegionTest, OverlapAgreesWithComparingEveryByte) {
  std::mt19937 random(1);
  int overlaps = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const Layout first = RandomLayout(random);
    const Layout second = RandomLayout(random);
    const size_t first_offset = random() % 40;
    const size_t second_offset = random() % 40;
    const std::vector<size_t> bytes = BytesOf(first_offset, first);
    const bool expected =
        std::ranges::find_first_of(bytes, BytesOf(second_offset, second)) != bytes.end();
    ASSERT_EQ(Overlap(first_offset, first, second_offset, second), expected) << "trial " << trial;
    overlaps += expected ? 1 : 0;
  }
  EXPECT_NEAR(overlaps, 10'000, 5'000);
}

TEST(RegionTest, UnpackingWritesTheBoxAndLeavesThePadding) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 1000; ++trial) {
    const Layout layout = RandomLayout(random);
    const std::vector<size_t> places = BytesOf(0, layout);
    ASSERT_EQ(layout.Extent(), places.back() + 1);
    std::vector<std::byte> packed(layout.PackedSize());
    std::vector<std::byte> expected(layout.Extent());
    for (size_t index = 0; index < places.size(); ++index) {
      expected[places[index]] = packed.at(index) = static_cast<std::byte>(index + 1);
    }
    std::vector<std::byte> laid_out(expected.size());
    layout.Unpack(packed.data(), laid_out.data());
    ASSERT_EQ(laid_out, expected) << "trial " << trial;
    std::vector<std::byte> repacked(packed.size());
    layout.Pack(laid_out.data(), repacked.data());
    ASSERT_EQ(repacked, packed) << "trial " << trial;
  }
}

TEST(RegionTest, ArithmeticSaturatesInsteadOfWrapping) {
  using Wide = unsigned __int128;
  const auto clamp = [](Wide value) {
    return static_cast<size_t>(std::min<Wide>(value, SIZE_MAX));
  };
  std::mt19937_64 random(3);
  const auto any_size = [&] {
    const size_t size = random() >> (random() % 64);
    return random() % 4 == 0 ? ~size : size;
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const size_t left = any_size();
    const size_t right = any_size();
    const size_t total = any_size();
    ASSERT_EQ(Add(left, right), clamp(Wide{left} + right));
    ASSERT_EQ(Multiply(left, right), clamp(Wide{left} * right));
    ASSERT_EQ(CheckRange(left, right, total).ok(), right > 0 && Wide{left} + right <= total);
  }
}

TEST(RegionTest, ABoxThatWrapsAroundFitsNowhere) {
  constexpr size_t kHalf = size_t{1} << 32;
  EXPECT_EQ(Volume({kHalf, kHalf, 1}), SIZE_MAX);
  EXPECT_EQ(Layout::Packed({kHalf, kHalf, 2}).Extent(), SIZE_MAX);
  EXPECT_EQ(Layout::Packed({kHalf, 1, 1}).OffsetOf({0, kHalf, 0}), SIZE_MAX);
  EXPECT_EQ(Layout::Make({4, kHalf, 1}, kHalf, kHalf).status().code(), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace yonder
