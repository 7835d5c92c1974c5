#include "server/worker/binary_envelope.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace yonder::worker {
namespace {

using std::string_view_literals::operator""sv;

// Users keep such files, so this one must open in every later version. Never change it.
constexpr std::string_view kVersion1Sample =
    "YONDERBN\x01\x00\x00\x00\x9e\x9c\xb7\x9a\xcb\x87\x92\xc6"
    "\x0a\x06"
    "driver\x12\x05\x0a\x03sum"sv;

TEST(BinaryEnvelopeTest, AVersion1FileOpens) {
  const auto binary = OpenBinary(kVersion1Sample);
  ASSERT_TRUE(binary.ok()) << binary.status().message();
  EXPECT_EQ(binary->driver_binary(), "driver");
  ASSERT_EQ(binary->signatures_size(), 1);
  EXPECT_EQ(binary->signatures(0).name(), "sum");
}

TEST(BinaryEnvelopeTest, WhatIsSealedOpensUnchanged) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    internal::v1::ProgramBinary binary;
    binary.mutable_driver_binary()->resize(1 + random() % 5000);
    std::ranges::generate(*binary.mutable_driver_binary(),
                          [&] { return static_cast<char>(random()); });
    while (random() % 3 != 0) binary.add_signatures()->set_name(std::to_string(random()));
    const auto opened = OpenBinary(SealBinary(binary));
    ASSERT_TRUE(opened.ok()) << opened.status().message();
    ASSERT_EQ(opened->SerializeAsString(), binary.SerializeAsString());
  }
}

TEST(BinaryEnvelopeTest, EveryTruncationIsRefused) {
  EXPECT_EQ(OpenBinary("").status().code(), CL_INVALID_VALUE);
  for (size_t size = 1; size < kVersion1Sample.size(); ++size) {
    EXPECT_EQ(OpenBinary(kVersion1Sample.substr(0, size)).status().code(), CL_INVALID_BINARY)
        << size;
  }
}

TEST(BinaryEnvelopeTest, EveryBitFlipIsRefused) {
  for (size_t bit = 0; bit < 8 * kVersion1Sample.size(); ++bit) {
    std::string damaged(kVersion1Sample);
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    EXPECT_EQ(OpenBinary(damaged).status().code(), CL_INVALID_BINARY) << "bit " << bit;
  }
}

TEST(BinaryEnvelopeTest, ADriversOwnBinaryPassesThrough) {
  for (const std::string_view bytes : {"x", "a binary in the format of some driver"}) {
    const auto binary = OpenBinary(bytes);
    ASSERT_TRUE(binary.ok());
    EXPECT_EQ(binary->driver_binary(), bytes);
  }
}

}  // namespace
}  // namespace yonder::worker
