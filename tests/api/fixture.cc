#include "tests/api/fixture.h"

#include <chrono>
#include <cstring>
#include <deque>
#include <map>
#include <sstream>
#include <thread>

namespace yonder::api_test {
namespace {

// Only a failing test waits this long.
constexpr std::chrono::seconds kDeadline(30);

struct Environment {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
};

const Environment& SharedEnvironment() {
  static const Environment environment = [] {
    Environment found;
    if (clGetPlatformIDs(1, &found.platform, nullptr) == CL_SUCCESS &&
        clGetDeviceIDs(found.platform, CL_DEVICE_TYPE_ALL, 1, &found.device, nullptr) ==
            CL_SUCCESS) {
      found.context = clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
    }
    return found;
  }();
  return environment;
}

}  // namespace

bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) {
    if (!part.empty()) parts.push_back(part);
  }
  return parts;
}

bool PlatformIs(std::string_view name) {
  return Contains(InfoString(clGetPlatformInfo, SharedEnvironment().platform, CL_PLATFORM_NAME),
                  name);
}

bool DirectlyOn(std::string_view name) { return PlatformIs(name) && !PlatformIs("Yonder"); }

cl_int StatusOf(cl_event event) {
  return Info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

bool PollUntilDone(cl_event event) {
  const auto deadline = std::chrono::steady_clock::now() + kDeadline;
  while (StatusOf(event) > CL_COMPLETE) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

Bytes Noise(size_t size, uint64_t seed) {
  Bytes bytes(size + sizeof(uint64_t));
  uint8_t* data = bytes.data();
  uint64_t state = (seed + 1) * 0x9e3779b97f4a7c15;
  for (size_t offset = 0; offset < size; offset += sizeof(state)) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    std::memcpy(data + offset, &state, sizeof(state));
  }
  bytes.resize(size);
  return bytes;
}

Bytes Slice(const Bytes& bytes, size_t offset, size_t size) {
  return Bytes(bytes.begin() + offset, bytes.begin() + offset + size);
}

testing::AssertionResult SameBytes(const void* actual, const Bytes& expected) {
  if (actual == nullptr) return testing::AssertionFailure() << "the pointer is null";
  if (std::memcmp(actual, expected.data(), expected.size()) == 0) {
    return testing::AssertionSuccess();
  }
  const auto* bytes = static_cast<const uint8_t*>(actual);
  size_t index = 0;
  while (index + 1 < expected.size() && bytes[index] == expected[index]) ++index;
  return testing::AssertionFailure() << "byte " << index << " of " << expected.size() << " is "
                                     << int{bytes[index]} << ", not " << int{expected[index]};
}

testing::AssertionResult SameBytes(const Bytes& actual, const Bytes& expected) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " bytes, not " << expected.size();
  }
  return SameBytes(actual.data(), expected);
}

void CopyBox(const Bytes& source, const Layout& from, Bytes& target, const Layout& to,
             const Triple& region) {
  const auto row = [](const Layout& layout, size_t y, size_t z) {
    return layout.origin[0] + (layout.origin[1] + y) * layout.row_pitch +
           (layout.origin[2] + z) * layout.slice_pitch;
  };
  for (size_t z = 0; z < region[2]; ++z) {
    for (size_t y = 0; y < region[1]; ++y) {
      ASSERT_LE(row(from, y, z) + region[0], source.size());
      ASSERT_LE(row(to, y, z) + region[0], target.size());
      std::memcpy(&target[row(to, y, z)], &source[row(from, y, z)], region[0]);
    }
  }
}

CallbackLog* CallbackLog::New() {
  static auto& logs = *new std::deque<CallbackLog>;
  return &logs.emplace_back();
}

void CallbackLog::Add(void* log, int value) {
  auto* self = static_cast<CallbackLog*>(log);
  std::lock_guard lock(self->mutex_);
  self->values_.push_back(value);
  self->changed_.notify_all();
}

std::vector<int> CallbackLog::Await(size_t count) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kDeadline, [&] { return values_.size() >= count; });
  return values_;
}

const char ApiTest::kAdvanceSource[] = R"(
kernel void advance(global uint* data, uint addend) {
  data[get_global_id(0)] = 3 * data[get_global_id(0)] + addend;
})";

void ApiTest::SetUp() {
  const Environment& environment = SharedEnvironment();
  ASSERT_NE(environment.platform, nullptr) << "The ICD loader found no OpenCL platform";
  ASSERT_NE(environment.context, nullptr) << "The first platform has no usable device";
  platform_ = environment.platform;
  device_ = environment.device;
  context_ = environment.context;
  queue_ = NewQueue();
}

void ApiTest::TearDown() {
  if (queue_.get() == nullptr) return;
  EXPECT_CL(clFinish(queue_));
}

Context ApiTest::NewContext() const {
  return Create(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
}

Queue ApiTest::NewQueue(cl_command_queue_properties properties) const {
  return Create(clCreateCommandQueue, context_, device_, properties);
}

Event ApiTest::NewUserEvent() const { return Create(clCreateUserEvent, context_); }

Memory ApiTest::NewBuffer(size_t size, cl_mem_flags flags, void* host) const {
  return Create(clCreateBuffer, context_, flags, size, host);
}

Memory ApiTest::BufferWith(const Bytes& contents, cl_mem_flags flags) const {
  return NewBuffer(contents.size(), flags | CL_MEM_COPY_HOST_PTR,
                   const_cast<uint8_t*>(contents.data()));
}

Memory ApiTest::BufferWith(const Words& contents) const {
  return NewBuffer(contents.size() * sizeof(cl_uint), CL_MEM_COPY_HOST_PTR,
                   const_cast<cl_uint*>(contents.data()));
}

Memory ApiTest::SubBuffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags) const {
  const cl_buffer_region region = {origin, size};
  return Create(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

size_t ApiTest::SubBufferAlignment() const {
  return DeviceInfo<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
}

Bytes ApiTest::Read(cl_mem buffer) const {
  Bytes bytes(Info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE));
  EXPECT_CL(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr,
                                nullptr));
  return bytes;
}

Words ApiTest::ReadWords(cl_mem buffer) const {
  const Bytes bytes = Read(buffer);
  Words words(bytes.size() / sizeof(cl_uint));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(cl_uint));
  return words;
}

Program ApiTest::NewProgram(const std::string& source) const {
  const char* text = source.c_str();
  return Create(clCreateProgramWithSource, context_, 1, &text, nullptr);
}

cl_int ApiTest::Build(cl_program program, const std::string& options) const {
  return clBuildProgram(program, 1, &device_, options.c_str(), nullptr, nullptr);
}

std::string ApiTest::BuildLog(cl_program program) const {
  return InfoString(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_LOG);
}

cl_program ApiTest::SharedProgram(const std::string& source, const std::string& options) const {
  static auto& programs = *new std::map<std::pair<std::string, std::string>, Program>;
  Program& program = programs[{source, options}];
  if (program.get() == nullptr) {
    program = NewProgram(source);
    EXPECT_CL(Build(program, options)) << BuildLog(program);
  }
  return program;
}

Kernel ApiTest::AdvanceKernel() const {
  return Create(clCreateKernel, SharedProgram(kAdvanceSource), "advance");
}

cl_int ApiTest::Launch(cl_kernel kernel, size_t items, cl_event* event) const {
  return clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, nullptr, 0, nullptr, event);
}

cl_uint ApiTest::Answer(cl_program program) const {
  const Kernel kernel = Create(clCreateKernel, program, "answer");
  const Memory out = BufferWith(Words{0});
  SetArguments(kernel, out);
  EXPECT_CL(Launch(kernel, 1));
  return ReadWords(out).at(0);
}

}  // namespace yonder::api_test
