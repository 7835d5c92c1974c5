// What the API tests share: owning handles, info queries, test data and the fixture.
#pragma once

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <array>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#define EXPECT_CL(call) EXPECT_EQ(call, CL_SUCCESS)
#define ASSERT_CL(call) ASSERT_EQ(call, CL_SUCCESS)

// Skips a test of something that the device lacks.
#define REQUIRE_FEATURE(present, name) \
  if (!(present)) GTEST_SKIP() << "The device lacks " << name

// Skips a test of a promise that Yonder makes and local drivers do not keep.
#define REQUIRE_YONDER(reason) \
  if (!PlatformIs("Yonder")) GTEST_SKIP() << "Only through Yonder: " << reason

// Skips a test that one local driver fails. It still runs through Yonder in front of that driver.
#define SKIP_DIRECTLY_ON(platform, fault) \
  if (DirectlyOn(platform)) GTEST_SKIP() << platform << ": " << fault

namespace yonder::api_test {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr char kPocl[] = "Portable Computing Language";
inline constexpr char kIntel[] = "Intel";

using Bytes = std::vector<uint8_t>;
using Words = std::vector<cl_uint>;
using Triple = std::array<size_t, 3>;

inline cl_int Release(cl_device_id object) { return clReleaseDevice(object); }
inline cl_int Release(cl_context object) { return clReleaseContext(object); }
inline cl_int Release(cl_command_queue object) { return clReleaseCommandQueue(object); }
inline cl_int Release(cl_mem object) { return clReleaseMemObject(object); }
inline cl_int Release(cl_sampler object) { return clReleaseSampler(object); }
inline cl_int Release(cl_program object) { return clReleaseProgram(object); }
inline cl_int Release(cl_kernel object) { return clReleaseKernel(object); }
inline cl_int Release(cl_event object) { return clReleaseEvent(object); }

// Owns one reference. It never retains, so tests can count references exactly.
template <typename T>
class Handle {
 public:
  Handle() = default;
  explicit Handle(T object) : object_(object) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { Reset(); }

  operator T() const { return object_; }
  T get() const { return object_; }
  // The handle as a list of one.
  const T* list() const { return &object_; }
  // Where a call may store a new handle.
  T* Out() {
    Reset();
    return &object_;
  }
  void Reset() {
    if (object_ == nullptr) return;
    EXPECT_CL(Release(std::exchange(object_, nullptr)));
  }

 private:
  T object_ = nullptr;
};

using Context = Handle<cl_context>;
using Queue = Handle<cl_command_queue>;
using Memory = Handle<cl_mem>;
using Program = Handle<cl_program>;
using Kernel = Handle<cl_kernel>;
using Event = Handle<cl_event>;

// Calls a function whose last parameter is errcode_ret, expecting success.
template <typename Function, typename... Arguments>
auto Checked(Function function, Arguments&&... arguments) {
  cl_int error = 1;
  auto result = function(arguments..., &error);
  EXPECT_CL(error);
  return result;
}

template <typename Function, typename... Arguments>
auto Create(Function function, Arguments&&... arguments) {
  return Handle(Checked(function, arguments...));
}

// Calls a function whose last parameter is errcode_ret, expecting null, and returns the error.
template <typename Function, typename... Arguments>
cl_int ErrorOf(Function function, Arguments&&... arguments) {
  cl_int error = 1;
  EXPECT_TRUE(function(arguments..., &error) == nullptr);
  return error;
}

// These three take a clGet*Info function and its arguments up to the parameter's name.
template <typename T, typename Function, typename... Arguments>
T Info(Function function, const Arguments&... arguments) {
  T value{};
  size_t size = 0;
  EXPECT_CL(function(arguments..., sizeof(T), &value, &size));
  EXPECT_EQ(size, sizeof(T));
  return value;
}

template <typename T, typename Function, typename... Arguments>
std::vector<T> InfoList(Function function, const Arguments&... arguments) {
  size_t size = 0;
  EXPECT_CL(function(arguments..., 0, nullptr, &size));
  std::vector<T> values(size / sizeof(T));
  if (size == 0) return values;
  EXPECT_CL(function(arguments..., size, values.data(), nullptr));
  return values;
}

template <typename Function, typename... Arguments>
std::string InfoString(Function function, const Arguments&... arguments) {
  const std::vector<char> text = InfoList<char>(function, arguments...);
  if (text.empty()) return "";
  EXPECT_EQ(text.back(), '\0');
  return std::string(text.data(), text.size() - 1);
}

template <typename T>
cl_int SetArgument(cl_kernel kernel, cl_uint index, const T& value) {
  return clSetKernelArg(kernel, index, sizeof(T), &value);
}

template <typename T>
cl_int SetArgument(cl_kernel kernel, cl_uint index, const Handle<T>& value) {
  return clSetKernelArg(kernel, index, sizeof(T), value.list());
}

template <typename... Arguments>
void SetArguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  for (cl_int error : {SetArgument(kernel, index++, arguments)...}) EXPECT_CL(error);
}

bool Contains(std::string_view text, std::string_view part);
std::vector<std::string> Split(const std::string& text, char separator);
bool PlatformIs(std::string_view name);
// Whether this platform is the one named, with no Yonder in between to hide its faults.
bool DirectlyOn(std::string_view name);
cl_int StatusOf(cl_event event);
// Returns false if the event has neither completed nor failed by the deadline.
bool PollUntilDone(cl_event event);

// Pseudo-random bytes, so that a chunk in the wrong place shows.
Bytes Noise(size_t size, uint64_t seed);
Bytes Slice(const Bytes& bytes, size_t offset, size_t size);
// These name the first difference instead of printing megabytes.
testing::AssertionResult SameBytes(const void* actual, const Bytes& expected);
testing::AssertionResult SameBytes(const Bytes& actual, const Bytes& expected);

// Where a box lies in linear memory. The first coordinate is in bytes.
struct Layout {
  Triple origin;
  size_t row_pitch;
  size_t slice_pitch;
};

// The host's model of every rectangle and image transfer.
void CopyBox(const Bytes& source, const Layout& from, Bytes& target, const Layout& to,
             const Triple& region);

// Collects values from callbacks on any thread.
class CallbackLog {
 public:
  // A log lives until exit, so a late callback fails its test instead of corrupting another.
  static CallbackLog* New();
  static void Add(void* log, int value);
  // Returns the values so far, once there are `count` of them or the deadline has passed.
  std::vector<int> Await(size_t count);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<int> values_;  // Guarded by mutex_.
};

// Gives each test its own in-order queue in a context that all tests share.
class ApiTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  template <typename T>
  T DeviceInfo(cl_device_info name) const {
    return Info<T>(clGetDeviceInfo, device_, name);
  }

  Context NewContext() const;
  Queue NewQueue(cl_command_queue_properties properties = 0) const;
  Event NewUserEvent() const;
  Memory NewBuffer(size_t size, cl_mem_flags flags = 0, void* host = nullptr) const;
  Memory BufferWith(const Bytes& contents, cl_mem_flags flags = 0) const;
  Memory BufferWith(const Words& contents) const;
  Memory SubBuffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags = 0) const;
  size_t SubBufferAlignment() const;
  Bytes Read(cl_mem buffer) const;
  Words ReadWords(cl_mem buffer) const;

  Program NewProgram(const std::string& source) const;
  cl_int Build(cl_program program, const std::string& options = "") const;
  std::string BuildLog(cl_program program) const;
  // Builds are slow, so this builds each source once for the whole run.
  cl_program SharedProgram(const std::string& source, const std::string& options = "") const;
  // A new kernel `advance(global uint* data, uint addend)`, which sets each x to 3 * x + addend.
  Kernel AdvanceKernel() const;
  cl_int Launch(cl_kernel kernel, size_t items, cl_event* event = nullptr) const;
  // Runs the program's `answer(global uint* out)` and returns what it stored.
  cl_uint Answer(cl_program program) const;

  static const char kAdvanceSource[];

  cl_platform_id platform_ = nullptr;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  Queue queue_;
};

}  // namespace yonder::api_test
