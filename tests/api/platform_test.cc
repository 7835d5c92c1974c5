// Platforms, devices, sub-devices, contexts and queues.

#include <set>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

using PlatformTest = ApiTest;

std::set<std::string> NamesIn(const std::vector<cl_name_version>& list) {
  std::set<std::string> names;
  for (const cl_name_version& entry : list) names.insert(entry.name);
  return names;
}

std::set<std::string> NamesIn(const std::string& text) {
  const std::vector<std::string> names = Split(text, ' ');
  return {names.begin(), names.end()};
}

TEST_F(PlatformTest, VersionStringsAgreeWithNumericVersions) {
  const auto prefix = [](cl_version version) {
    return "OpenCL " + std::to_string(CL_VERSION_MAJOR(version)) + "." +
           std::to_string(CL_VERSION_MINOR(version)) + " ";
  };
  EXPECT_EQ(InfoString(clGetPlatformInfo, platform_, CL_PLATFORM_VERSION).substr(0, 11),
            prefix(Info<cl_version>(clGetPlatformInfo, platform_, CL_PLATFORM_NUMERIC_VERSION)));
  EXPECT_EQ(InfoString(clGetDeviceInfo, device_, CL_DEVICE_VERSION).substr(0, 11),
            prefix(DeviceInfo<cl_version>(CL_DEVICE_NUMERIC_VERSION)));
  EXPECT_EQ(InfoString(clGetPlatformInfo, platform_, CL_PLATFORM_PROFILE), "FULL_PROFILE");
}

TEST_F(PlatformTest, ExtensionStringsAgreeWithVersionedLists) {
  EXPECT_EQ(NamesIn(InfoString(clGetPlatformInfo, platform_, CL_PLATFORM_EXTENSIONS)),
            NamesIn(InfoList<cl_name_version>(clGetPlatformInfo, platform_,
                                              CL_PLATFORM_EXTENSIONS_WITH_VERSION)));
  EXPECT_EQ(NamesIn(InfoString(clGetDeviceInfo, device_, CL_DEVICE_EXTENSIONS)),
            NamesIn(InfoList<cl_name_version>(clGetDeviceInfo, device_,
                                              CL_DEVICE_EXTENSIONS_WITH_VERSION)));
}

TEST_F(PlatformTest, LanguageFeaturesAgreeWithCapabilities) {
  const auto features =
      NamesIn(InfoList<cl_name_version>(clGetDeviceInfo, device_, CL_DEVICE_OPENCL_C_FEATURES));
  EXPECT_EQ(features.contains("__opencl_c_images"),
            DeviceInfo<cl_bool>(CL_DEVICE_IMAGE_SUPPORT) != 0);
  EXPECT_EQ(features.contains("__opencl_c_pipes"),
            DeviceInfo<cl_bool>(CL_DEVICE_PIPE_SUPPORT) != 0);
  EXPECT_EQ(features.contains("__opencl_c_device_enqueue"),
            DeviceInfo<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES) != 0);
}

TEST_F(PlatformTest, QueriesRefuseUnknownNamesAndShortBuffers) {
  char value[8];
  EXPECT_EQ(clGetPlatformInfo(platform_, 0x7777, 8, value, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetPlatformInfo(platform_, CL_PLATFORM_VERSION, 2, value, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceInfo(device_, 0x7777, 8, value, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceInfo(device_, CL_DEVICE_TYPE, 4, value, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetContextInfo(context_, 0x7777, 8, value, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetContextInfo(context_, CL_CONTEXT_DEVICES, 1, value, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetCommandQueueInfo(queue_, 0x7777, 8, value, nullptr), CL_INVALID_VALUE);
}

TEST_F(PlatformTest, DevicesAreFoundByType) {
  const cl_device_type type = DeviceInfo<cl_device_type>(CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT;
  cl_device_id found = nullptr;
  cl_uint count = 0;
  EXPECT_CL(clGetDeviceIDs(platform_, type, 1, &found, nullptr));
  EXPECT_EQ(found, device_);
  EXPECT_CL(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_DEFAULT, 0, nullptr, &count));
  EXPECT_EQ(count, 1u);
  EXPECT_EQ(clGetDeviceIDs(platform_, CL_DEVICE_TYPE_CUSTOM, 1, &found, nullptr),
            CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(clGetDeviceIDs(platform_, type, 0, &found, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceIDs(platform_, type, 1, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_F(PlatformTest, RootDeviceDescribesItself) {
  EXPECT_EQ(DeviceInfo<cl_platform_id>(CL_DEVICE_PLATFORM), platform_);
  EXPECT_EQ(DeviceInfo<cl_device_id>(CL_DEVICE_PARENT_DEVICE), nullptr);
  EXPECT_EQ(DeviceInfo<cl_bool>(CL_DEVICE_AVAILABLE), cl_bool{CL_TRUE});
  EXPECT_NE(InfoString(clGetDeviceInfo, device_, CL_DEVICE_NAME), "");
  EXPECT_GE(DeviceInfo<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE), 1u);
  EXPECT_LE(DeviceInfo<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            DeviceInfo<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE));
  EXPECT_EQ(InfoList<size_t>(clGetDeviceInfo, device_, CL_DEVICE_MAX_WORK_ITEM_SIZES).size(),
            DeviceInfo<cl_uint>(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
}

TEST_F(PlatformTest, ContextReportsItsDevicesAndProperties) {
  const std::vector<cl_context_properties> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_), 0};
  const Context context = Create(clCreateContext, properties.data(), 1, &device_, nullptr, nullptr);
  EXPECT_EQ(Info<cl_uint>(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1u);
  EXPECT_EQ(Info<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES), device_);
  EXPECT_EQ(InfoList<cl_context_properties>(clGetContextInfo, context, CL_CONTEXT_PROPERTIES),
            properties);
  EXPECT_EQ(
      InfoList<cl_context_properties>(clGetContextInfo, context_, CL_CONTEXT_PROPERTIES).size(),
      0u);
}

TEST_F(PlatformTest, ContextIsCreatedFromAType) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_), 0};
  const Context context = Create(clCreateContextFromType, properties,
                                 DeviceInfo<cl_device_type>(CL_DEVICE_TYPE), nullptr, nullptr);
  EXPECT_EQ(InfoList<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES).at(0), device_);
}

TEST_F(PlatformTest, ContextCreationRefusesBadArguments) {
  const auto platform = reinterpret_cast<cl_context_properties>(platform_);
  const cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, platform, 0x7777, 1, 0};
  const cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM,
                                         platform, 0};
  EXPECT_EQ(ErrorOf(clCreateContext, unknown, 1, &device_, nullptr, nullptr), CL_INVALID_PROPERTY);
  EXPECT_EQ(ErrorOf(clCreateContext, twice, 1, &device_, nullptr, nullptr), CL_INVALID_PROPERTY);
  EXPECT_EQ(ErrorOf(clCreateContext, nullptr, 1, &device_, nullptr, this), CL_INVALID_VALUE);
}

TEST_F(PlatformTest, QueueReportsHowItWasMade) {
  const std::vector<cl_queue_properties> properties = {CL_QUEUE_PROPERTIES,
                                                       CL_QUEUE_PROFILING_ENABLE, 0};
  const Queue queue =
      Create(clCreateCommandQueueWithProperties, context_, device_, properties.data());
  EXPECT_EQ(Info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), context_);
  EXPECT_EQ(Info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE), device_);
  EXPECT_EQ(Info<cl_bitfield>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES), properties[1]);
  EXPECT_EQ(InfoList<cl_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY),
            properties);
  EXPECT_EQ(Info<cl_bitfield>(clGetCommandQueueInfo, queue_, CL_QUEUE_PROPERTIES), 0u);
  EXPECT_EQ(InfoList<cl_queue_properties>(clGetCommandQueueInfo, queue_, CL_QUEUE_PROPERTIES_ARRAY)
                .size(),
            0u);
}

TEST_F(PlatformTest, QueueCreationRefusesBadArguments) {
  const cl_queue_properties unknown[] = {0x7777, 1, 0};
  EXPECT_EQ(ErrorOf(clCreateCommandQueueWithProperties, context_, device_, unknown),
            CL_INVALID_VALUE);
  EXPECT_EQ(ErrorOf(clCreateCommandQueue, context_, device_, 1 << 20), CL_INVALID_VALUE);
  EXPECT_EQ(ErrorOf(clCreateCommandQueue, context_, nullptr, 0), CL_INVALID_DEVICE);
}

TEST_F(PlatformTest, ObjectsOfAnotherContextAreRefused) {
  const Context other = NewContext();
  const Memory buffer = Create(clCreateBuffer, other, 0, 4, nullptr);
  const Memory own = NewBuffer(4);
  const Event event = Create(clCreateUserEvent, other);
  EXPECT_CL(clSetUserEventStatus(event, CL_COMPLETE));
  cl_uint word = 0;
  EXPECT_EQ(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(clEnqueueReadBuffer(queue_, own, CL_TRUE, 0, 4, &word, 1, event.list(), nullptr),
            CL_INVALID_CONTEXT);
}

// Has two sub-devices of one compute unit each.
class SubDeviceTest : public ApiTest {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(ApiTest::SetUp());
    const auto kinds = InfoList<cl_device_partition_property>(clGetDeviceInfo, device_,
                                                              CL_DEVICE_PARTITION_PROPERTIES);
    REQUIRE_FEATURE(std::set(kinds.begin(), kinds.end()).contains(CL_DEVICE_PARTITION_BY_COUNTS) &&
                        DeviceInfo<cl_uint>(CL_DEVICE_PARTITION_MAX_SUB_DEVICES) >= 2,
                    "sub-devices");
    cl_uint count = 0;
    ASSERT_CL(clCreateSubDevices(device_, partition_.data(), 2, parts_.data(), &count));
    ASSERT_EQ(count, 2u);
    // PoCL's threads may still look at a sub-device after its last command has finished.
    if (DirectlyOn(kPocl)) return;
    for (cl_device_id part : parts_) owners_.emplace_back(part);
  }

  const std::vector<cl_device_partition_property> partition_ = {
      CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
  std::vector<cl_device_id> parts_ = {nullptr, nullptr};
  std::vector<Handle<cl_device_id>> owners_;
};

TEST_F(SubDeviceTest, ReportsItsParentAndPartition) {
  EXPECT_NE(parts_[0], parts_[1]);
  for (cl_device_id part : parts_) {
    EXPECT_EQ(Info<cl_device_id>(clGetDeviceInfo, part, CL_DEVICE_PARENT_DEVICE), device_);
    EXPECT_EQ(Info<cl_platform_id>(clGetDeviceInfo, part, CL_DEVICE_PLATFORM), platform_);
    EXPECT_EQ(Info<cl_uint>(clGetDeviceInfo, part, CL_DEVICE_MAX_COMPUTE_UNITS), 1u);
    auto type =
        InfoList<cl_device_partition_property>(clGetDeviceInfo, part, CL_DEVICE_PARTITION_TYPE);
    if (type.size() + 1 == partition_.size()) type.push_back(0);  // Drivers drop the last zero.
    EXPECT_EQ(type, partition_);
  }
}

TEST_F(SubDeviceTest, CountsReferencesUnlikeItsRoot) {
  EXPECT_CL(clRetainDevice(parts_[0]));
  EXPECT_EQ(Info<cl_uint>(clGetDeviceInfo, parts_[0], CL_DEVICE_REFERENCE_COUNT), 2u);
  EXPECT_CL(clReleaseDevice(parts_[0]));
  EXPECT_EQ(Info<cl_uint>(clGetDeviceInfo, parts_[0], CL_DEVICE_REFERENCE_COUNT), 1u);
  EXPECT_CL(clRetainDevice(device_));
  EXPECT_EQ(DeviceInfo<cl_uint>(CL_DEVICE_REFERENCE_COUNT), 1u);
  EXPECT_CL(clReleaseDevice(device_));
}

TEST_F(SubDeviceTest, EqualPartitionIsCountedWithoutBeingMade) {
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_uint count = 0;
  EXPECT_CL(clCreateSubDevices(device_, equally, 0, nullptr, &count));
  EXPECT_EQ(count, DeviceInfo<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
  cl_device_id only = nullptr;
  const cl_int error = clCreateSubDevices(device_, equally, 1, &only, nullptr);
  // The specification asks for the first, and Intel's runtime gives the second.
  EXPECT_TRUE(error == CL_INVALID_VALUE || error == CL_DEVICE_PARTITION_FAILED) << error;
}

TEST_F(SubDeviceTest, TwoDevicesInAContextShareABufferAndAProgram) {
  const Context context = Create(clCreateContext, nullptr, 2, parts_.data(), nullptr, nullptr);
  const Queue first = Create(clCreateCommandQueue, context, parts_[0], 0);
  const Queue second = Create(clCreateCommandQueue, context, parts_[1], 0);
  const char* source = kAdvanceSource;
  const Program program = Create(clCreateProgramWithSource, context, 1, &source, nullptr);
  ASSERT_CL(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  const Kernel kernel = Create(clCreateKernel, program, "advance");
  Words words = {1, 2, 3, 4};
  const Memory buffer = Create(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 16, words.data());
  const size_t items = words.size();
  Event launched;
  SetArguments(kernel, buffer, 1u);
  EXPECT_CL(clEnqueueNDRangeKernel(first, kernel, 1, nullptr, &items, nullptr, 0, nullptr,
                                   launched.Out()));
  EXPECT_CL(clFlush(first));
  EXPECT_CL(clEnqueueMigrateMemObjects(second, 1, buffer.list(), 0, 1, launched.list(), nullptr));
  SetArguments(kernel, buffer, 2u);
  EXPECT_CL(
      clEnqueueNDRangeKernel(second, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
  EXPECT_CL(clEnqueueReadBuffer(second, buffer, CL_TRUE, 0, 16, words.data(), 0, nullptr, nullptr));
  EXPECT_EQ(words, (Words{14, 23, 32, 41}));
}

TEST_F(SubDeviceTest, QueriesNameTheSubDevicesAndNotTheirRoot) {
  SKIP_DIRECTLY_ON(kPocl, "a context swaps sub-devices for their root");
  const Context context = Create(clCreateContext, nullptr, 2, parts_.data(), nullptr, nullptr);
  const Queue queue = Create(clCreateCommandQueue, context, parts_[1], 0);
  const char* source = kAdvanceSource;
  const Program program = Create(clCreateProgramWithSource, context, 1, &source, nullptr);
  EXPECT_EQ(InfoList<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES), parts_);
  EXPECT_EQ(InfoList<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES), parts_);
  EXPECT_EQ(Info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE), parts_[1]);
}

}  // namespace
}  // namespace yonder::api_test
