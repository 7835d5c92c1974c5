// What the SDK's tests share. They take OpenCL's constants from its header, but do not link it.
#pragma once

#include <CL/cl.h>
#include <gtest/gtest.h>
#include <yonder/yonder.h>

#include <cstring>
#include <numeric>
#include <string>
#include <vector>

namespace yonder::test {

using Ints = std::vector<int32_t>;

// Only a failing test waits this long.
inline constexpr std::chrono::seconds kPatience(60);

// Each test has its own context, in one session that all share.
class SdkTest : public testing::Test {
 protected:
  static const Client& SharedClient() {
    static const Client client;
    return client;
  }

  const Device device_ = SharedClient().default_device();
  const Context context_{device_};
  const Queue queue_{context_};
};

inline Ints Counting(size_t count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

template <typename Value>
Value RawValue(const Handle& handle, uint32_t parameter) {
  const std::vector<std::byte> bytes = handle.RawInfo(parameter);
  Value value{};
  EXPECT_EQ(bytes.size(), sizeof value);
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

// Whether `action` throws an Error with this code, whose message has `text` in it.
template <typename Action>
testing::AssertionResult Throws(int32_t code, std::string_view text, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.code() == code && error.message().find(text) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "it throws " << error.what();
  }
  return testing::AssertionFailure() << "it does not throw";
}

}  // namespace yonder::test

#define EXPECT_ERROR(code, text, ...) \
  EXPECT_TRUE(yonder::test::Throws(code, text, [&] { static_cast<void>(__VA_ARGS__); }))
