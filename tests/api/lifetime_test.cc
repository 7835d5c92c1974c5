// Reference counts, handle identity, destructor callbacks and what outlives a release.

#include <malloc.h>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

using LifetimeTest = ApiTest;

template <int kValue, typename T>
void CL_CALLBACK LogDestruction(T, void* log) {
  CallbackLog::Add(log, kValue);
}

template <typename T, typename Retain, typename Query>
void CheckCounting(const Handle<T>& object, Retain retain, Query query, cl_uint name) {
  SCOPED_TRACE(name);
  EXPECT_EQ(Info<cl_uint>(query, object, name), 1u);
  EXPECT_CL(retain(object));
  EXPECT_EQ(Info<cl_uint>(query, object, name), 2u);
  EXPECT_CL(Release(object));
  EXPECT_EQ(Info<cl_uint>(query, object, name), 1u);
}

TEST_F(LifetimeTest, RetainAndReleaseMoveEachCountByOne) {
  CheckCounting(NewContext(), clRetainContext, clGetContextInfo, CL_CONTEXT_REFERENCE_COUNT);
  CheckCounting(NewQueue(), clRetainCommandQueue, clGetCommandQueueInfo, CL_QUEUE_REFERENCE_COUNT);
  CheckCounting(NewBuffer(4), clRetainMemObject, clGetMemObjectInfo, CL_MEM_REFERENCE_COUNT);
  CheckCounting(NewProgram(kAdvanceSource), clRetainProgram, clGetProgramInfo,
                CL_PROGRAM_REFERENCE_COUNT);
  CheckCounting(AdvanceKernel(), clRetainKernel, clGetKernelInfo, CL_KERNEL_REFERENCE_COUNT);
  const Event event = NewUserEvent();
  CheckCounting(event, clRetainEvent, clGetEventInfo, CL_EVENT_REFERENCE_COUNT);
  EXPECT_CL(clSetUserEventStatus(event, CL_COMPLETE));
}

TEST_F(LifetimeTest, CountsLeaveOutChildrenAndUnfinishedCommands) {
  REQUIRE_YONDER("drivers count their own references too");
  const Context context = NewContext();
  const Queue queue = Create(clCreateCommandQueue, context, device_, 0);
  const Memory buffer = Create(clCreateBuffer, context, 0, 64, nullptr);
  const Memory child = SubBuffer(buffer, 0, 16);
  const Event gate = Create(clCreateUserEvent, context);
  Event event;
  EXPECT_CL(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 32, 8, 1, gate.list(), event.Out()));
  EXPECT_EQ(Info<cl_uint>(clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT), 1u);
  EXPECT_EQ(Info<cl_uint>(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT), 1u);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1u);
  EXPECT_EQ(Info<cl_uint>(clGetEventInfo, gate, CL_EVENT_REFERENCE_COUNT), 1u);
  EXPECT_EQ(Info<cl_uint>(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT), 1u);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clFinish(queue));
}

TEST_F(LifetimeTest, ReleasedBufferLivesOnInItsSubBuffer) {
  const Bytes bytes = Noise(64, 1);
  Memory parent = BufferWith(bytes);
  cl_mem released = parent;
  const Memory child = SubBuffer(parent, 0, 16);
  parent.Reset();
  ASSERT_EQ(Info<cl_mem>(clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT), released);
  EXPECT_TRUE(SameBytes(Read(child), Slice(bytes, 0, 16)));
  if (DirectlyOn(kIntel)) return;  // It refuses a released handle.
  ASSERT_CL(clRetainMemObject(released));
  EXPECT_TRUE(SameBytes(Read(Memory(released)), bytes));
}

TEST_F(LifetimeTest, ReleasedProgramLivesOnInItsKernel) {
  Program program = NewProgram(kAdvanceSource);
  cl_program released = program;
  ASSERT_CL(Build(program));
  const Kernel kernel = Create(clCreateKernel, program, "advance");
  program.Reset();
  ASSERT_EQ(Info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), released);
  const Memory buffer = BufferWith(Words{1});
  SetArguments(kernel, buffer, 2u);
  EXPECT_CL(Launch(kernel, 1));
  EXPECT_EQ(ReadWords(buffer), Words{5});
  if (DirectlyOn(kIntel)) return;  // It refuses a released handle.
  EXPECT_EQ(InfoString(clGetProgramInfo, released, CL_PROGRAM_KERNEL_NAMES), "advance");
}

TEST_F(LifetimeTest, ReleasedContextLivesOnInItsQueueAndThenCallsBackInReverse) {
  Context context = NewContext();
  cl_context released = context;
  CallbackLog* log = CallbackLog::New();
  EXPECT_CL(clSetContextDestructorCallback(context, LogDestruction<1>, log));
  EXPECT_CL(clSetContextDestructorCallback(context, LogDestruction<2>, log));
  Queue queue = Create(clCreateCommandQueue, context, device_, 0);
  context.Reset();
  EXPECT_EQ(Info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), released);
  EXPECT_CL(clFinish(queue));
  EXPECT_EQ(log->Await(0), std::vector<int>{});
  queue.Reset();
  EXPECT_EQ(log->Await(2), (std::vector{2, 1}));
}

TEST_F(LifetimeTest, CommandOutlivesItsKernelAndItsQueue) {
  const Memory buffer = BufferWith(Words{1});
  const Event gate = NewUserEvent();
  Queue queue = NewQueue();
  Kernel kernel = AdvanceKernel();
  SetArguments(kernel, buffer, 2u);
  Event event;
  EXPECT_CL(clEnqueueTask(queue, kernel, 1, gate.list(), event.Out()));
  kernel.Reset();
  // A driver may wait for a queue's commands when it is released, so the gate opens first.
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  queue.Reset();
  EXPECT_TRUE(PollUntilDone(event));
  EXPECT_EQ(ReadWords(buffer), Words{5});
}

TEST_F(LifetimeTest, BufferCallsBackInReverseOnceItsCommandsAreDone) {
  Words host = {7};
  Memory source = NewBuffer(4, CL_MEM_USE_HOST_PTR, host.data());
  const Memory target = NewBuffer(4);
  const Event gate = NewUserEvent();
  const Queue gated = NewQueue();
  CallbackLog* log = CallbackLog::New();
  EXPECT_CL(clSetMemObjectDestructorCallback(source, LogDestruction<1>, log));
  EXPECT_CL(clSetMemObjectDestructorCallback(source, LogDestruction<2>, log));
  EXPECT_CL(clSetMemObjectDestructorCallback(source, LogDestruction<3>, log));
  EXPECT_CL(clEnqueueCopyBuffer(gated, source, target, 0, 0, 4, 1, gate.list(), nullptr));
  source.Reset();
  EXPECT_EQ(ReadWords(BufferWith(Words{1})), Words{1});
  EXPECT_EQ(log->Await(0), std::vector<int>{});
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clFinish(gated));
  EXPECT_EQ(log->Await(3), (std::vector{3, 2, 1}));
  EXPECT_EQ(ReadWords(target), Words{7});
}

TEST_F(LifetimeTest, ParentCallsBackOnlyOnceItsSubBufferIsGone) {
  Memory parent = NewBuffer(64);
  Memory child = SubBuffer(parent, 0, 16);
  CallbackLog* log = CallbackLog::New();
  EXPECT_CL(clSetMemObjectDestructorCallback(parent, LogDestruction<1>, log));
  parent.Reset();
  EXPECT_EQ(Read(child).size(), 16u);
  EXPECT_EQ(log->Await(0), std::vector<int>{});
  child.Reset();
  EXPECT_EQ(log->Await(1), std::vector{1});
}

TEST_F(LifetimeTest, KernelDoesNotRetainItsArguments) {
  const Kernel kernel = AdvanceKernel();
  Memory buffer = BufferWith(Words{1});
  CallbackLog* log = CallbackLog::New();
  EXPECT_CL(clSetMemObjectDestructorCallback(buffer, LogDestruction<1>, log));
  SetArguments(kernel, buffer, 1u);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1u);
  buffer.Reset();
  EXPECT_EQ(log->Await(1), std::vector{1});
}

TEST_F(LifetimeTest, ManyCreateAndReleaseRoundsKeepTheHeapFlat) {
  const auto heap_after = [&](int rounds) {
    for (int round = 0; round < rounds && !HasFailure(); ++round) {
      const Memory buffer = NewBuffer(64);
      EXPECT_CL(clSetUserEventStatus(NewUserEvent(), CL_COMPLETE));
    }
    EXPECT_EQ(ReadWords(BufferWith(Words{1})), Words{1});
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const size_t warm = heap_after(10'000);
  // Less than the smallest allocation for each round.
  EXPECT_LT(heap_after(100'000), warm + 2 * kMiB);
}

}  // namespace
}  // namespace yonder::api_test
