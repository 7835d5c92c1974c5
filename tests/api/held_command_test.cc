// Commands that a remote client has to hold back: behind user events and behind large transfers.

#include <sys/resource.h>

#include <atomic>
#include <thread>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

class HeldCommandTest : public ApiTest {
 protected:
  static cl_int FillWord(cl_command_queue queue, cl_mem buffer, cl_uint word,
                         const std::vector<cl_event>& gates = {}, cl_event* event = nullptr) {
    return clEnqueueFillBuffer(queue, buffer, &word, 4, 0, 4, gates.size(),
                               gates.empty() ? nullptr : gates.data(), event);
  }

  static size_t PeakMemory() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * kKiB;
  }
};

TEST_F(HeldCommandTest, StaysQueuedWhenItsUserEventIsReleasedUnset) {
  REQUIRE_YONDER("drivers may block in releasing such a queue");
  const Queue queue = NewQueue();
  const Memory buffer = BufferWith(Words{1});
  EXPECT_CL(FillWord(queue, buffer, 2, {NewUserEvent().get()}));
  Event later;
  EXPECT_CL(FillWord(queue, buffer, 3, {}, later.Out()));
  EXPECT_EQ(ReadWords(buffer), Words{1});
  EXPECT_EQ(StatusOf(later), CL_QUEUED);
}

TEST_F(HeldCommandTest, FailsWithOneUserEventThoughAnotherIsNeverSet) {
  REQUIRE_YONDER("the specification leaves the time of the failure open");
  const Memory buffer = BufferWith(Words{1});
  const Event failing = NewUserEvent();
  const Event unset = NewUserEvent();
  Event event;
  EXPECT_CL(FillWord(queue_, buffer, 2, {unset.get(), failing.get()}, event.Out()));
  EXPECT_CL(clSetUserEventStatus(failing, -1));
  EXPECT_EQ(clWaitForEvents(1, event.list()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_CL(clFinish(queue_));
  EXPECT_CL(clSetUserEventStatus(unset, CL_COMPLETE));
  EXPECT_EQ(ReadWords(buffer), Words{1});
}

TEST_F(HeldCommandTest, BadLaunchBehindALargeWriteIsRefusedByItsOwnCall) {
  REQUIRE_YONDER("PoCL 3.1 does not check local memory");
  const Bytes bytes = Noise(40 * kMiB, 1);
  const Memory buffer = NewBuffer(bytes.size());
  const Kernel kernel = Create(
      clCreateKernel,
      SharedProgram(
          "kernel void stash(global int* out, local int* room) { *room = 1; *out = *room; }"),
      "stash");
  EXPECT_CL(SetArgument(kernel, 0, buffer));
  EXPECT_CL(clSetKernelArg(kernel, 1, DeviceInfo<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) + 4, nullptr));
  EXPECT_CL(clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, 0, bytes.size(), bytes.data(), 0,
                                 nullptr, nullptr));
  EXPECT_EQ(Launch(kernel, 1), CL_OUT_OF_RESOURCES);
  EXPECT_TRUE(SameBytes(Read(buffer), bytes));
}

TEST_F(HeldCommandTest, ManyBarriersBehindAUserEventTakeLittleMemory) {
  REQUIRE_YONDER("it measures the client's own memory");
  const Queue queue = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Memory buffer = BufferWith(Words{0});
  const Event gate = NewUserEvent();
  const size_t peak_before = PeakMemory();
  constexpr cl_uint kPairs = 8000;
  EXPECT_CL(clEnqueueBarrierWithWaitList(queue, 1, gate.list(), nullptr));
  for (cl_uint word = 1; word <= kPairs; ++word) {
    ASSERT_CL(FillWord(queue, buffer, word));
    ASSERT_CL(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  }
  // They are failed, since PoCL 3.1 would take cubic time to run them.
  EXPECT_CL(clSetUserEventStatus(gate, -1));
  EXPECT_CL(clFinish(queue));
  EXPECT_EQ(ReadWords(buffer), Words{0});
  EXPECT_LT(PeakMemory() - peak_before, 256 * kMiB);
}

TEST_F(HeldCommandTest, OpeningAGateDoesNotCopyAllItsWritesAtOnce) {
  REQUIRE_YONDER("it measures the client's own memory");
  const Bytes bytes = Noise(60 * kKiB, 2);
  const Memory buffer = NewBuffer(bytes.size());
  const Event gate = NewUserEvent();
  const size_t peak_before = PeakMemory();
  EXPECT_CL(clEnqueueBarrierWithWaitList(queue_, 1, gate.list(), nullptr));
  for (size_t total = 0; total < 1000 * kMiB; total += bytes.size()) {
    ASSERT_CL(clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, 0, bytes.size(), bytes.data(), 0,
                                   nullptr, nullptr));
  }
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(SameBytes(Read(buffer), bytes));
  // AddressSanitizer holds on to 256 MiB of freed memory.
  EXPECT_LT(PeakMemory() - peak_before, 512 * kMiB);
}

TEST_F(HeldCommandTest, KernelsCanBeMadeWhileAnotherThreadExportsTheProgram) {
  REQUIRE_YONDER("it is about the server's background jobs");
  const Program program = NewProgram(kAdvanceSource);
  ASSERT_CL(Build(program));
  std::atomic<bool> exported = false;
  const std::jthread exporter([&] {
    EXPECT_GT(Info<size_t>(clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES), 0U);
    exported = true;
  });
  const Memory buffer = BufferWith(Words{0});
  do {
    const Kernel kernel = Create(clCreateKernel, program.get(), "advance");
    SetArguments(kernel, buffer, cl_uint{0});
    ASSERT_CL(Launch(kernel, 1));
    ASSERT_CL(clFinish(queue_));
  } while (!exported);
}

}  // namespace
}  // namespace yonder::api_test
