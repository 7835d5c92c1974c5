// Many threads, and random commands on two queues against a model on the host.

#include <algorithm>
#include <deque>
#include <random>
#include <thread>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

class ConcurrencyTest : public ApiTest {
 protected:
  static constexpr cl_uint kThreads = 8;

  template <typename Body>
  static void OnManyThreads(Body body) {
    std::vector<std::jthread> threads;
    for (cl_uint index = 0; index < kThreads; ++index) threads.emplace_back(body, index);
  }

  void CheckRandomCommands(unsigned seed);
};

TEST_F(ConcurrencyTest, ThreadsComputeOnSharedAndOwnQueues) {
  cl_program program = SharedProgram(kAdvanceSource);
  OnManyThreads([&](cl_uint index) {
    const Queue own = NewQueue();
    cl_command_queue queue = index % 2 == 0 ? own.get() : queue_.get();
    const size_t items = 4;
    for (cl_uint round = 0; round < 50; ++round) {
      const Kernel kernel = Create(clCreateKernel, program, "advance");
      const Memory buffer = NewBuffer(16);
      Words words(items, round);
      SetArguments(kernel, buffer, 1000 * index);
      EXPECT_CL(
          clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 16, words.data(), 0, nullptr, nullptr));
      EXPECT_CL(
          clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
      EXPECT_CL(
          clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 16, words.data(), 0, nullptr, nullptr));
      ASSERT_EQ(words, Words(items, 3 * round + 1000 * index));
    }
  });
}

TEST_F(ConcurrencyTest, LargeTransfersFromManyThreadsDoNotMix) {
  OnManyThreads([&](cl_uint index) {
    const Queue queue = NewQueue();
    const Bytes input = Noise(index * kMiB + 100 * kKiB, index);
    Bytes output(input.size());
    const Memory buffer = NewBuffer(input.size());
    EXPECT_CL(clEnqueueWriteBuffer(queue, buffer, index % 2, 0, input.size(), input.data(), 0,
                                   nullptr, nullptr));
    EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, output.size(), output.data(), 0,
                                  nullptr, nullptr));
    EXPECT_TRUE(SameBytes(output, input));
  });
}

TEST_F(ConcurrencyTest, RetainsAndReleasesFromManyThreadsBalance) {
  const Memory buffer = NewBuffer(4);
  OnManyThreads([&](cl_uint) {
    for (int round = 0; round < 2000; ++round) {
      ASSERT_CL(clRetainMemObject(buffer));
      ASSERT_CL(clReleaseMemObject(buffer));
    }
  });
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1u);
}

TEST_F(ConcurrencyTest, EveryThreadThatWaitsForOneEventWakes) {
  const Memory buffer = BufferWith(Words{7});
  const Event gate = NewUserEvent();
  cl_int word = 0;
  Event read;
  EXPECT_CL(clEnqueueReadBuffer(queue_, buffer, CL_FALSE, 0, 4, &word, 1, gate.list(), read.Out()));
  CallbackLog* started = CallbackLog::New();
  const std::jthread opener([&] {
    started->Await(kThreads);
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  });
  OnManyThreads([&](cl_uint index) {
    CallbackLog::Add(started, 1);
    EXPECT_CL(index % 2 == 0 ? clWaitForEvents(1, read.list()) : clFinish(queue_));
    EXPECT_EQ(word, 7);
  });
}

// Each command waits for the one before, so the order is fixed although the queue is random.
void ConcurrencyTest::CheckRandomCommands(unsigned seed) {
  constexpr size_t kWords = 3 * kMiB / 4;
  constexpr size_t kGroup = 16;
  std::mt19937 random(seed);
  const Queue queues[] = {NewQueue(), NewQueue()};
  Words models[] = {Words(kWords, 1), Words(kWords, 2)};
  const Memory buffers[] = {BufferWith(models[0]), BufferWith(models[1])};
  // Reads go here and writes come from here, with no wait on the host in between.
  Words relay(kWords, 3);
  Words relay_model = relay;
  std::deque<Bytes> sources;
  const Kernel kernel = AdvanceKernel();
  Event previous;
  ASSERT_CL(clEnqueueMarkerWithWaitList(queues[0], 0, nullptr, previous.Out()));
  EXPECT_CL(clFlush(queues[0]));

  for (int step = 0; step < 300 && !HasFailure(); ++step) {
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", step " << step);
    cl_command_queue queue = queues[random() % 2];
    const size_t which = random() % 2;
    cl_mem buffer = buffers[which];
    // Small and large ranges are about equally likely.
    const size_t scale = random() % 16;
    const size_t count = kGroup * (1 + random() % std::max<size_t>(1, kWords / kGroup >> scale));
    const size_t first = random() % (kWords - count + 1);
    const size_t other = random() % (kWords - count + 1);
    const size_t offset = 4 * first, size = 4 * count;
    const cl_uint value = random();
    const cl_bool blocking = random() % 8 == 0;
    cl_uint* model = &models[which][first];
    const cl_event* after = previous.list();
    Event done;
    switch (random() % 7) {
      case 0: {
        const Bytes& source = sources.emplace_back(Noise(size, value));
        EXPECT_CL(clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, source.data(), 1,
                                       after, done.Out()));
        std::copy(source.begin(), source.end(), reinterpret_cast<uint8_t*>(model));
        break;
      }
      case 1:
        EXPECT_CL(clEnqueueReadBuffer(queue, buffer, blocking, offset, size, &relay[other], 1,
                                      after, done.Out()));
        std::copy_n(model, count, &relay_model[other]);
        break;
      case 2:
        // Never blocking: Intel's runtime may take such a write's bytes before the wait is over.
        EXPECT_CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, offset, size, &relay[other], 1,
                                       after, done.Out()));
        std::copy_n(&relay_model[other], count, model);
        break;
      case 3:
        EXPECT_CL(clEnqueueCopyBuffer(queue, buffers[1 - which], buffer, 4 * other, offset, size, 1,
                                      after, done.Out()));
        std::copy_n(&models[1 - which][other], count, model);
        break;
      case 4:
        EXPECT_CL(
            clEnqueueFillBuffer(queue, buffer, &value, 4, offset, size, 1, after, done.Out()));
        std::fill_n(model, count, value);
        break;
      case 5:
        SetArguments(kernel, buffer, value);
        EXPECT_CL(clEnqueueNDRangeKernel(queue, kernel, 1, &first, &count, &kGroup, 1, after,
                                         done.Out()));
        for (size_t i = 0; i < count; ++i) model[i] = 3 * model[i] + value;
        break;
      default: {
        auto* mapped = static_cast<cl_uint*>(Checked(clEnqueueMapBuffer, queue, buffer, CL_TRUE,
                                                     CL_MAP_READ | CL_MAP_WRITE, offset, size, 1,
                                                     after, nullptr));
        if (mapped == nullptr) continue;
        EXPECT_TRUE(std::equal(model, model + count, mapped));
        mapped[value % count] = model[value % count] = value;
        EXPECT_CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, done.Out()));
      }
    }
    EXPECT_CL(clFlush(queue));
    previous = std::move(done);
  }

  for (const Queue& queue : queues) EXPECT_CL(clFinish(queue));
  EXPECT_TRUE(relay == relay_model) << "seed " << seed;
  EXPECT_TRUE(ReadWords(buffers[0]) == models[0]) << "seed " << seed;
  EXPECT_TRUE(ReadWords(buffers[1]) == models[1]) << "seed " << seed;
}

TEST_F(ConcurrencyTest, RandomCommandsOnTwoQueuesMatchAHostModel) {
  for (unsigned seed : {1, 2, 3}) CheckRandomCommands(seed);
}

}  // namespace
}  // namespace yonder::api_test
