// Events, user events, markers, barriers, callbacks, failures and profiling.

#include <algorithm>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

class EventTest : public ApiTest {
 protected:
  static Event Fill(cl_command_queue queue, cl_mem buffer, cl_uint value,
                    cl_event after = nullptr) {
    Event event;
    EXPECT_CL(clEnqueueFillBuffer(queue, buffer, &value, 4, 0, 4, after ? 1 : 0,
                                  after ? &after : nullptr, event.Out()));
    return event;
  }
  bool HasOutOfOrderQueues() const {
    return DeviceInfo<cl_bitfield>(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) &
           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  }
};

void CL_CALLBACK LogEventStatus(cl_event, cl_int status, void* log) {
  CallbackLog::Add(log, status);
}

TEST_F(EventTest, EachCommandsEventNamesItsTypeQueueAndContext) {
  const Memory buffer = BufferWith(Words(4));
  const Kernel kernel = AdvanceKernel();
  SetArguments(kernel, buffer, 1u);
  cl_uint word = 0;
  Event event;
  const auto check = [&](cl_command_type type, cl_int error) {
    SCOPED_TRACE(type);
    ASSERT_CL(error);
    EXPECT_CL(clWaitForEvents(1, event.list()));
    EXPECT_EQ(StatusOf(event), CL_COMPLETE);
    EXPECT_EQ(Info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE), type);
    EXPECT_EQ(Info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), queue_.get());
    EXPECT_EQ(Info<cl_context>(clGetEventInfo, event, CL_EVENT_CONTEXT), context_);
  };
  check(CL_COMMAND_WRITE_BUFFER,
        clEnqueueWriteBuffer(queue_, buffer, CL_FALSE, 0, 4, &word, 0, nullptr, event.Out()));
  check(CL_COMMAND_READ_BUFFER,
        clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, 4, &word, 0, nullptr, event.Out()));
  check(CL_COMMAND_COPY_BUFFER,
        clEnqueueCopyBuffer(queue_, buffer, buffer, 0, 4, 4, 0, nullptr, event.Out()));
  check(CL_COMMAND_FILL_BUFFER,
        clEnqueueFillBuffer(queue_, buffer, &word, 4, 0, 4, 0, nullptr, event.Out()));
  check(CL_COMMAND_NDRANGE_KERNEL, Launch(kernel, 4, event.Out()));
  check(CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList(queue_, 0, nullptr, event.Out()));
  check(CL_COMMAND_BARRIER, clEnqueueBarrierWithWaitList(queue_, 0, nullptr, event.Out()));
  check(CL_COMMAND_MIGRATE_MEM_OBJECTS,
        clEnqueueMigrateMemObjects(queue_, 1, buffer.list(), 0, 0, nullptr, event.Out()));
  void* mapped = Checked(clEnqueueMapBuffer, queue_, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, 0,
                         nullptr, event.Out());
  check(CL_COMMAND_MAP_BUFFER, CL_SUCCESS);
  check(CL_COMMAND_UNMAP_MEM_OBJECT,
        clEnqueueUnmapMemObject(queue_, buffer, mapped, 0, nullptr, event.Out()));
}

TEST_F(EventTest, UserEventIsSetOnceAndOnlyToAFinalStatus) {
  const Event event = NewUserEvent();
  EXPECT_EQ(StatusOf(event), CL_SUBMITTED);
  EXPECT_EQ(Info<cl_uint>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE), cl_uint{CL_COMMAND_USER});
  EXPECT_EQ(Info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), nullptr);
  EXPECT_EQ(clSetUserEventStatus(event, CL_RUNNING), CL_INVALID_VALUE);
  EXPECT_CL(clSetUserEventStatus(event, CL_COMPLETE));
  EXPECT_EQ(StatusOf(event), CL_COMPLETE);
  EXPECT_EQ(clSetUserEventStatus(event, CL_COMPLETE), CL_INVALID_OPERATION);
}

TEST_F(EventTest, BadWaitListsAreRefused) {
  const Memory buffer = NewBuffer(8);
  const Event event = Fill(queue_, buffer, 1);
  cl_event null_event = nullptr;
  const auto copy = [&](cl_uint count, const cl_event* list) {
    return clEnqueueCopyBuffer(queue_, buffer, buffer, 0, 4, 4, count, list, nullptr);
  };
  EXPECT_EQ(copy(1, nullptr), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(copy(0, event.list()), CL_INVALID_EVENT_WAIT_LIST);
  EXPECT_EQ(copy(1, &null_event), CL_INVALID_EVENT_WAIT_LIST);
}

TEST_F(EventTest, CommandWaitsForEveryEventInItsList) {
  const Event first = NewUserEvent();
  const Event second = NewUserEvent();
  const cl_event gates[] = {first, second};
  const Queue gated = NewQueue();
  const Memory buffer = NewBuffer(4);
  const cl_uint value = 7;
  Event marker;
  EXPECT_CL(clEnqueueMarkerWithWaitList(gated, 2, gates, marker.Out()));
  EXPECT_CL(clEnqueueFillBuffer(gated, buffer, &value, 4, 0, 4, 0, nullptr, nullptr));
  EXPECT_CL(clFlush(gated));
  EXPECT_CL(clSetUserEventStatus(first, CL_COMPLETE));
  EXPECT_EQ(ReadWords(BufferWith(Words{1})), Words{1});
  EXPECT_GT(StatusOf(marker), CL_RUNNING);
  EXPECT_CL(clSetUserEventStatus(second, CL_COMPLETE));
  EXPECT_CL(clFinish(gated));
  EXPECT_EQ(StatusOf(marker), CL_COMPLETE);
  EXPECT_EQ(ReadWords(buffer), Words{7});
}

TEST_F(EventTest, OutOfOrderQueueFollowsEventsAgainstEnqueueOrder) {
  REQUIRE_FEATURE(HasOutOfOrderQueues(), "out-of-order queues");
  const Queue queue = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Memory buffer = NewBuffer(4);
  const Event gate = NewUserEvent();
  const Event late = Fill(queue, buffer, 1, gate);
  const Event early = Fill(queue, buffer, 2);
  EXPECT_CL(clFlush(queue));
  // The specification lets a driver run an out-of-order queue in order, but CPU drivers do not.
  const bool overtakes = DeviceInfo<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU;
  if (overtakes) {
    EXPECT_TRUE(PollUntilDone(early));
  }
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clFinish(queue));
  EXPECT_EQ(StatusOf(late), CL_COMPLETE);
  if (overtakes) {
    EXPECT_EQ(ReadWords(buffer), Words{1});
  }
}

TEST_F(EventTest, BarriersAndMarkersOrderAnOutOfOrderQueue) {
  REQUIRE_FEATURE(HasOutOfOrderQueues(), "out-of-order queues");
  const Queue queue = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Memory first = BufferWith(Words{0});
  const Memory second = BufferWith(Words{0});
  const Event gate = NewUserEvent();
  cl_uint relay = 0;
  cl_uint result = 0;
  Event marker;
  const Event filled = Fill(queue, first, 7, gate);
  EXPECT_CL(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  EXPECT_CL(clEnqueueReadBuffer(queue, first, CL_FALSE, 0, 4, &relay, 0, nullptr, nullptr));
  EXPECT_CL(clEnqueueBarrier(queue));
  EXPECT_CL(clEnqueueWriteBuffer(queue, second, CL_FALSE, 0, 4, &relay, 0, nullptr, nullptr));
  EXPECT_CL(clEnqueueMarker(queue, marker.Out()));
  Event last;
  EXPECT_CL(clEnqueueReadBuffer(queue, second, CL_FALSE, 0, 4, &result, 1, marker.list(), nullptr));
  EXPECT_CL(clEnqueueMarkerWithWaitList(queue, 0, nullptr, last.Out()));
  EXPECT_CL(clFlush(queue));
  EXPECT_GT(StatusOf(last), CL_COMPLETE);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clWaitForEvents(1, last.list()));
  EXPECT_EQ(result, 7u);
}

TEST_F(EventTest, EnqueuedWaitHoldsBackLaterCommands) {
  REQUIRE_YONDER("PoCL 3.1 exits in clEnqueueWaitForEvents");
  const Memory buffer = NewBuffer(4);
  const Event gate = NewUserEvent();
  EXPECT_CL(clEnqueueWaitForEvents(queue_, 1, gate.list()));
  const Event filled = Fill(queue_, buffer, 7);
  EXPECT_CL(clFlush(queue_));
  EXPECT_GT(StatusOf(filled), CL_COMPLETE);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(ReadWords(buffer), Words{7});
}

TEST_F(EventTest, CallbacksFireOnceForEachStateBeforeAndAfterItPasses) {
  const Memory buffer = NewBuffer(4);
  const Event gate = NewUserEvent();
  const Event event = Fill(queue_, buffer, 1, gate);
  const auto listen = [&] {
    CallbackLog* log = CallbackLog::New();
    for (cl_int state : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}) {
      EXPECT_CL(clSetEventCallback(event, state, LogEventStatus, log));
    }
    return log;
  };
  CallbackLog* before = listen();
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clFinish(queue_));
  CallbackLog* after = listen();
  for (CallbackLog* log : {after, before}) {
    std::vector<int> states = log->Await(3);
    std::sort(states.begin(), states.end());
    EXPECT_EQ(states, (std::vector{CL_COMPLETE, CL_RUNNING, CL_SUBMITTED}));
  }
  EXPECT_EQ(clSetEventCallback(event, CL_QUEUED, LogEventStatus, after), CL_INVALID_VALUE);
  EXPECT_EQ(clSetEventCallback(event, CL_COMPLETE, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_F(EventTest, CallbackFiresAfterItsEventIsReleasedWithNobodyWaiting) {
  const Memory buffer = NewBuffer(4);
  const Event gate = NewUserEvent();
  CallbackLog* log = CallbackLog::New();
  EXPECT_CL(clSetEventCallback(Fill(queue_, buffer, 1, gate), CL_COMPLETE, LogEventStatus, log));
  EXPECT_CL(clFlush(queue_));
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(log->Await(1), std::vector{CL_COMPLETE});
}

TEST_F(EventTest, CallbackMayOpenAGateThatABlockingCallWaitsFor) {
  const Memory buffer = NewBuffer(4);
  const Queue other = NewQueue();
  const Event start = NewUserEvent();
  const Event relay = NewUserEvent();
  const Event first = Fill(other, buffer, 1, start);
  const auto open = [](cl_event, cl_int, void* data) {
    const Event gate(static_cast<cl_event>(data));
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  };
  EXPECT_CL(clRetainEvent(relay));
  EXPECT_CL(clSetEventCallback(first, CL_COMPLETE, open, relay.get()));
  EXPECT_CL(clFlush(other));
  const Event second = Fill(queue_, buffer, 2, relay);
  EXPECT_CL(clSetUserEventStatus(start, CL_COMPLETE));
  EXPECT_EQ(ReadWords(buffer), Words{2});
}

TEST_F(EventTest, CallbackMayMakeACallThatNeedsAReply) {
  REQUIRE_YONDER("the specification leaves blocking calls in callbacks undefined");
  struct Job {
    cl_command_queue queue;
    cl_mem buffer;
    CallbackLog* log;
  };
  const Memory buffer = NewBuffer(4);
  const Queue other = NewQueue();
  const Event gate = NewUserEvent();
  const Event filled = Fill(queue_, buffer, 7, gate);
  Job job = {other, buffer, CallbackLog::New()};
  const auto read = [](cl_event, cl_int, void* data) {
    const Job own = *static_cast<Job*>(data);
    cl_int value = 0;
    EXPECT_CL(
        clEnqueueReadBuffer(own.queue, own.buffer, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr));
    CallbackLog::Add(own.log, value);
  };
  EXPECT_CL(clSetEventCallback(filled, CL_COMPLETE, read, &job));
  EXPECT_CL(clFlush(queue_));
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(job.log->Await(1), std::vector{7});
}

// A failure may leave its context unusable, so each of these tests has its own.
class FailureTest : public EventTest {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(EventTest::SetUp());
    own_context_ = NewContext();
    context_ = own_context_;
    failing_ = NewQueue();
    buffer_ = BufferWith(Words{1});
    gate_ = NewUserEvent();
  }

  Context own_context_;
  Queue failing_;
  Memory buffer_;
  Event gate_;
};

TEST_F(FailureTest, FailedUserEventFailsItsDependantsInTurn) {
  const Queue other = NewQueue();
  const Event direct = Fill(failing_, buffer_, 2, gate_);
  const Event indirect = Fill(other, buffer_, 3, direct);
  EXPECT_CL(clFlush(failing_));
  EXPECT_CL(clFlush(other));
  EXPECT_CL(clSetUserEventStatus(gate_, -1234));
  EXPECT_EQ(StatusOf(gate_), -1234);
  for (const Event* event : {&direct, &indirect}) {
    EXPECT_EQ(clWaitForEvents(1, event->list()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    if (DirectlyOn(kIntel)) continue;  // It reports CL_COMPLETE.
    EXPECT_LT(StatusOf(*event), 0);
  }
}

TEST_F(FailureTest, CallbackOfAFailedCommandGetsTheError) {
  REQUIRE_YONDER("PoCL 3.1 never calls it");
  const Event event = Fill(failing_, buffer_, 2, gate_);
  CallbackLog* log = CallbackLog::New();
  EXPECT_CL(clSetEventCallback(event, CL_COMPLETE, LogEventStatus, log));
  EXPECT_CL(clFlush(failing_));
  EXPECT_CL(clSetUserEventStatus(gate_, -1));
  const std::vector<int> statuses = log->Await(1);
  ASSERT_EQ(statuses.size(), 1u);
  EXPECT_LT(statuses[0], 0);
}

TEST_F(FailureTest, CommandAfterAnAlreadyFailedEventFailsAndNothingHangs) {
  REQUIRE_YONDER("PoCL 3.1 hangs");
  EXPECT_CL(clSetUserEventStatus(gate_, -1));
  cl_uint word = 5;
  EXPECT_EQ(clEnqueueReadBuffer(failing_, buffer_, CL_TRUE, 0, 4, &word, 1, gate_.list(), nullptr),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(word, 5u);
  Event event;
  // Either the call or its event may carry the failure.
  if (clEnqueueFillBuffer(failing_, buffer_, &word, 4, 0, 4, 1, gate_.list(), event.Out()) ==
      CL_SUCCESS) {
    EXPECT_EQ(clWaitForEvents(1, event.list()), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  }
  clFinish(failing_);
}

TEST_F(FailureTest, FailedCommandsWithoutEventsLeaveOtherContextsWorking) {
  REQUIRE_YONDER("PoCL 3.1 is unsafe when an event that nobody holds fails");
  const cl_uint word = 5;
  for (int i = 0; i < 10; ++i) {
    EXPECT_CL(clEnqueueFillBuffer(failing_, buffer_, &word, 4, 0, 4, 1, gate_.list(), nullptr));
  }
  EXPECT_CL(clFlush(failing_));
  EXPECT_CL(clSetUserEventStatus(gate_, -1));
  clFinish(failing_);
  context_ = Info<cl_context>(clGetCommandQueueInfo, queue_, CL_QUEUE_CONTEXT);
  EXPECT_EQ(ReadWords(BufferWith(Words{9})), Words{9});
}

TEST_F(EventTest, ProfilingTimesRiseWithinAndBetweenCommands) {
  const Queue queue = NewQueue(CL_QUEUE_PROFILING_ENABLE);
  Bytes host(3 * kMiB);
  const Memory buffer = NewBuffer(host.size());
  const Kernel kernel = AdvanceKernel();
  SetArguments(kernel, buffer, 1u);
  const size_t items = host.size() / 4;
  Event events[3];
  EXPECT_CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, host.size(), host.data(), 0, nullptr,
                                 events[0].Out()));
  EXPECT_CL(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr,
                                   events[1].Out()));
  EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, host.size(), host.data(), 0, nullptr,
                                events[2].Out()));
  EXPECT_CL(clFinish(queue));
  cl_ulong previous_end = 0;
  for (const Event& event : events) {
    const auto time = [&](cl_profiling_info name) {
      return Info<cl_ulong>(clGetEventProfilingInfo, event, name);
    };
    EXPECT_GT(time(CL_PROFILING_COMMAND_QUEUED), 0u);
    EXPECT_LE(time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_SUBMIT));
    EXPECT_LE(time(CL_PROFILING_COMMAND_SUBMIT), time(CL_PROFILING_COMMAND_START));
    EXPECT_LT(time(CL_PROFILING_COMMAND_START), time(CL_PROFILING_COMMAND_END));
    EXPECT_LE(time(CL_PROFILING_COMMAND_END), time(CL_PROFILING_COMMAND_COMPLETE));
    EXPECT_LE(previous_end, time(CL_PROFILING_COMMAND_START));
    previous_end = time(CL_PROFILING_COMMAND_END);
  }
}

TEST_F(EventTest, ProfilingNeedsAFinishedCommandOnAProfilingQueue) {
  const auto error = [](cl_event event) {
    cl_ulong time;
    return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(time), &time, nullptr);
  };
  const Memory buffer = NewBuffer(4);
  const Event unprofiled = Fill(queue_, buffer, 1);
  EXPECT_CL(clFinish(queue_));
  EXPECT_EQ(error(unprofiled), CL_PROFILING_INFO_NOT_AVAILABLE);
  const Queue queue = NewQueue(CL_QUEUE_PROFILING_ENABLE);
  const Event gate = NewUserEvent();
  const Event profiled = Fill(queue, buffer, 1, gate);
  EXPECT_EQ(error(profiled), CL_PROFILING_INFO_NOT_AVAILABLE);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clFinish(queue));
  EXPECT_CL(error(profiled));
  EXPECT_EQ(error(gate), CL_PROFILING_INFO_NOT_AVAILABLE);
}

}  // namespace
}  // namespace yonder::api_test
