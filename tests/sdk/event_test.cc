// Events, time limits, callbacks and late failures.
#include <future>

#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

using EventTest = SdkTest;

TEST_F(EventTest, WaitsGiveUpAtTheirLimitAndCanBeRepeated) {
  constexpr std::chrono::milliseconds kBrief(20);
  const UserEvent gate(context_);
  const Event held = queue_.Marker({gate});
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(held.Wait(kBrief));
  EXPECT_FALSE(queue_.Finish(start + 2 * kBrief));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 2 * kBrief);
  EXPECT_FALSE(Event::WaitAll({gate, held}, std::chrono::hours::min()));
  EXPECT_EQ(held.state(), EventState::kQueued);
  gate.Complete();
  EXPECT_TRUE(held.Wait(std::chrono::hours::max()));
  EXPECT_TRUE(queue_.Finish(kPatience));
  EXPECT_EQ(held.state(), EventState::kComplete);
  EXPECT_EQ(held.context(), context_);
}

TEST_F(EventTest, AsynchronousTransfersFollowTheirWaitLists) {
  const Queue queue(context_, QueueFlags::kOutOfOrder);
  const Buffer<int32_t> buffer(context_, 3);
  const UserEvent gate(context_);
  const Ints source = {1, 2, 3};
  Ints target(2);
  const Event written = queue.WriteAsync(buffer, source, 0, {gate});
  queue.Barrier({written});
  const Event read = queue.ReadAsync(buffer, target, 1);
  EXPECT_FALSE(read.Wait(std::chrono::milliseconds(5)));
  gate.Complete();
  Event::WaitAll({written, read});
  EXPECT_EQ(target, (Ints{2, 3}));
}

TEST_F(EventTest, CallbackRunsWithoutAWaitAndMayUseTheSdk) {
  const Buffer<int32_t> buffer(context_, 2);
  const auto seen = std::make_shared<std::promise<Ints>>();
  queue_.Fill(buffer, 4).OnState(EventState::kComplete, [=, queue = queue_](EventState state) {
    seen->set_value(state == EventState::kComplete ? queue.Read(buffer) : Ints());
  });
  queue_.Flush();
  std::future<Ints> values = seen->get_future();
  ASSERT_EQ(values.wait_for(kPatience), std::future_status::ready);
  EXPECT_EQ(values.get(), (Ints{4, 4}));
}

TEST_F(EventTest, FailureReachesDependantsAndCallbacks) {
  const UserEvent gate(context_);
  const Event held = queue_.Marker({gate});
  const auto seen = std::make_shared<std::promise<EventState>>();
  held.OnState(EventState::kComplete, [seen](EventState state) { seen->set_value(state); });
  gate.Fail();
  EXPECT_ERROR(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "user event", held.Wait());
  EXPECT_EQ(held.state(), EventState::kFailed);
  EXPECT_EQ(seen->get_future().get(), EventState::kFailed);
  EXPECT_ERROR(CL_INVALID_OPERATION, "already", gate.Complete());
}

TEST_F(EventTest, ProfilingGivesOrderedTimes) {
  const Buffer<int32_t> buffer(context_, 1 << 20);
  const Event timed = Queue(context_, QueueFlags::kProfiling).Fill(buffer, 1);
  timed.Wait();
  const EventTimes times = timed.times();
  EXPECT_LE(times.queued, times.submitted);
  EXPECT_LE(times.submitted, times.started);
  EXPECT_LT(times.started, times.ended);
  EXPECT_ERROR(CL_PROFILING_INFO_NOT_AVAILABLE, "", queue_.Fill(buffer, 1).times());
}

TEST_F(EventTest, CrashedKernelFailsItsSessionAndNoViewIsLostUnnoticed) {
  const Context doomed(Client().default_device());
  const Queue queue(doomed);
  const Kernel crash(Program(doomed, "kernel void crash(global int* null) { *null = 1; }"),
                     "crash");
  const auto crash_while_mapped = [&] {
    const MappedView view = queue.Map(Buffer<int32_t>(doomed, 1));
    EXPECT_THROW(queue.Launch(crash, 1, nullptr).Wait(), Error);
  };
  EXPECT_THROW(crash_while_mapped(), Error);
  EXPECT_EQ(queue_.Read(Buffer(context_, Ints{1})), Ints{1});
}

}  // namespace
}  // namespace yonder::test
