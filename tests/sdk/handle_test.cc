// Clients, devices, contexts, and what applies to every handle.
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <optional>
#include <thread>

#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

using HandleTest = SdkTest;

// A socket below a file cannot exist.
constexpr const char* kNoServer = "unix:/dev/null/socket";

TEST_F(HandleTest, ClientNamesTheServerThatFails) {
  EXPECT_ERROR(CL_DEVICE_NOT_FOUND, kNoServer, Client(kNoServer));
  EXPECT_ERROR(CL_DEVICE_NOT_FOUND, "YONDER_SERVERS", Client(" , "));
}

TEST_F(HandleTest, ClientGoesOnWithTheServersThatWork) {
  const Client client(std::string(kNoServer) + ", " + device_.server());
  EXPECT_EQ(client.default_device().name(), device_.name());
  ASSERT_EQ(client.failures().size(), 1U);
  EXPECT_NE(client.failures()[0].message().find(kNoServer), std::string::npos);
}

TEST_F(HandleTest, DeviceQueriesAgreeWithRawOnes) {
  const auto text = [&](uint32_t parameter) {
    return std::string(reinterpret_cast<const char*>(device_.RawInfo(parameter).data()));
  };
  EXPECT_EQ(device_.name(), text(CL_DEVICE_NAME));
  EXPECT_EQ(device_.vendor(), text(CL_DEVICE_VENDOR));
  EXPECT_EQ(device_.driver_version(), text(CL_DRIVER_VERSION));
  EXPECT_NE(device_.driver(), "");
  EXPECT_EQ(device_.type(), RawValue<DeviceType>(device_, CL_DEVICE_TYPE));
  EXPECT_EQ(device_.compute_units(), RawValue<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS));
  EXPECT_EQ(device_.global_memory_size(), RawValue<cl_ulong>(device_, CL_DEVICE_GLOBAL_MEM_SIZE));
  EXPECT_EQ(device_.local_memory_size(), RawValue<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE));
  EXPECT_EQ(device_.max_allocation_size(),
            RawValue<cl_ulong>(device_, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  EXPECT_EQ(device_.max_work_group_size(),
            RawValue<size_t>(device_, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  EXPECT_TRUE(device_.has_extension("cl_khr_byte_addressable_store"));
  EXPECT_FALSE(device_.has_extension("cl_khr_byte"));
}

TEST_F(HandleTest, ContextQueries) {
  const Context context(device_);
  EXPECT_EQ(context.devices(), std::vector{device_});
  EXPECT_EQ(context.device_count(), 1U);
  EXPECT_TRUE(context.properties().empty());
  EXPECT_EQ(context.reference_count(), 1U);
  EXPECT_EQ(RawValue<cl_uint>(context, CL_CONTEXT_NUM_DEVICES), 1U);
  EXPECT_ERROR(CL_INVALID_VALUE, "0x1234", context.RawInfo(0x1234));
}

TEST_F(HandleTest, QueueQueries) {
  const Queue queue(context_, device_, QueueFlags::kProfiling);
  EXPECT_EQ(queue.context(), context_);
  EXPECT_EQ(queue.device(), device_);
  EXPECT_EQ(queue.flags(), QueueFlags::kProfiling);
}

TEST_F(HandleTest, CopyRetainsAndDestructionReleases) {
  const Buffer<int32_t> buffer(context_, 1);
  std::optional copy = buffer;
  EXPECT_EQ(buffer.reference_count(), 2U);
  Buffer<int32_t> moved = std::move(*copy);
  EXPECT_FALSE(*copy);
  EXPECT_EQ(buffer.reference_count(), 2U);
  *copy = moved;
  EXPECT_EQ(buffer.reference_count(), 3U);
  copy.reset();
  moved = {};
  EXPECT_EQ(buffer.reference_count(), 1U);
}

TEST_F(HandleTest, EmptyHandlesThrow) {
  EXPECT_ERROR(CL_INVALID_MEM_OBJECT, "empty", Buffer<float>().size());
  EXPECT_ERROR(CL_INVALID_COMMAND_QUEUE, "empty", Queue().Finish());
  EXPECT_ERROR(CL_INVALID_CONTEXT, "empty", Queue(Context()));
  EXPECT_ERROR(CL_INVALID_KERNEL, "empty", queue_.Launch(Kernel(), 1));
  EXPECT_ERROR(CL_INVALID_EVENT, "empty", queue_.Marker({Event()}));
}

TEST_F(HandleTest, ObjectsOutliveTheirClientAndContextHandles) {
  const Queue queue(Context(Client().default_device()));
  EXPECT_EQ(queue.Read(Buffer(queue.context(), Ints{4, 5})), (Ints{4, 5}));
}

TEST_F(HandleTest, DestructorCallbacksRunChildrenFirstAndLastAddedFirst) {
  std::string order;
  std::promise<void> done;
  {
    Context context(device_);
    const Buffer<int32_t> buffer(context, 1);
    context.OnDestroy([&] {
      order += "context";
      done.set_value();
    });
    buffer.OnDestroy([&] { order += "first,"; });
    buffer.OnDestroy([&] { order += "second,"; });
    context = {};
    EXPECT_EQ(order, "");
  }
  ASSERT_EQ(done.get_future().wait_for(kPatience), std::future_status::ready);
  EXPECT_EQ(order, "second,first,context");
}

TEST_F(HandleTest, ThreadsCopyOneHandle) {
  const Buffer<int32_t> buffer(context_, 1);
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { const std::vector<Buffer<int32_t>> copies(5000, buffer); });
    }
  }
  EXPECT_EQ(buffer.reference_count(), 1U);
}

TEST_F(HandleTest, ForkedChildThrowsAndLeavesTheParentAlone) {
  Buffer buffer(context_, Ints{7});
  const pid_t child = fork();
  if (child == 0) {
    const bool throws = Throws(CL_OUT_OF_RESOURCES, "forked", [&] { queue_.Read(buffer); }) &&
                        Throws(CL_OUT_OF_RESOURCES, "forked", [] { Client(); });
    buffer = {};
    _exit(throws ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(queue_.Read(buffer), Ints{7});
}

}  // namespace
}  // namespace yonder::test
