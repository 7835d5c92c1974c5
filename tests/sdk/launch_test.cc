// Launches and their arguments.
#include <thread>

#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

template <typename T>
constexpr bool kLaunches = requires(Queue queue, Kernel kernel, T value) {
  queue.Launch(kernel, 1, value);
};
static_assert(kLaunches<float> && kLaunches<Buffer<float>> && kLaunches<std::array<float, 4>>);
static_assert(!kLaunches<float*> && !kLaunches<const void*> && !kLaunches<float[4]>);
static_assert(!kLaunches<std::span<float>> && !kLaunches<std::string_view> && !kLaunches<Ints>);
static_assert(!kLaunches<Ints::iterator> && !kLaunches<std::reference_wrapper<float>>);
static_assert(!kLaunches<bool> && !kLaunches<Context>);
static_assert(sizeof(Vector<float, 3>) == 16 && alignof(Vector<double, 16>) == 128);

class LaunchTest : public SdkTest {
 protected:
  const Program program_{context_, R"(
    typedef struct { int whole; float part; } Mixed;
    kernel void values(global double* out, char a, uchar b, short c, ushort d, int e, uint f,
                       long g, ulong h, float i, double j, float3 k, Mixed l, global int* null) {
      double all[] = {a, b, c, d, e, f, g, h, i, j, k.z, l.whole + l.part, null == 0};
      for (int index = 0; index < 13; ++index) out[index] = all[index];
    }
    kernel void reverse(global int* values, local int* tile) {
      size_t lane = get_local_id(0);
      tile[lane] = values[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      values[get_global_id(0)] = tile[get_local_size(0) - 1 - lane];
    }
    kernel void add(global int* values, int amount) {
      values[get_global_id(1) * get_global_size(0) + get_global_id(0)] += amount;
    }
    kernel void weigh(float weight) {})"};
  const Kernel add_{program_, "add"};
  const Buffer<int32_t> values_{context_, Ints(4)};
};

TEST_F(LaunchTest, PassesEveryKindOfValue) {
  struct Mixed {
    int32_t whole;
    float part;
  };
  const Buffer<double> out(context_, 13);
  queue_.Launch(Kernel(program_, "values"), 1, out, int8_t{-1}, uint8_t{255}, int16_t{-300},
                uint16_t{65000}, 0, 4000000000U, int64_t{-5000000000}, uint64_t{1} << 63, 0.5F, 0.1,
                Vector<float, 3>{1, 2, 3}, Mixed{7, 0.25F}, nullptr);
  EXPECT_EQ(queue_.Read(out), (std::vector<double>{-1, 255, -300, 65000, 0, 4e9, -5e9, 0x1p63, 0.5,
                                                   0.1, 3, 7.25, 1}));
}

TEST_F(LaunchTest, PassesLocalMemory) {
  queue_.Write(values_, Counting(4));
  queue_.Launch(Kernel(program_, "reverse"), Range(4).InGroupsOf(2), values_, Local<int32_t>(2));
  EXPECT_EQ(queue_.Read(values_), (Ints{1, 0, 3, 2}));
}

TEST_F(LaunchTest, RangesHaveDimensionsAndOffsets) {
  queue_.Launch(add_, {2, 2}, values_, 1);
  queue_.Launch(add_, Range(2).StartingAt(1), values_, 10);
  EXPECT_EQ(queue_.Read(values_), (Ints{1, 11, 11, 1}));
  EXPECT_ERROR(CL_INVALID_VALUE, "negative", Range(-1));
  EXPECT_ERROR(CL_INVALID_WORK_DIMENSION, "",
               queue_.Launch(add_, Range(2, 2).InGroupsOf(2), values_, 1));
}

TEST_F(LaunchTest, WrongCountNamesTheKernelAndTheArgument) {
  queue_.Launch(add_, 4, values_, 1);
  EXPECT_ERROR(CL_INVALID_KERNEL_ARGS, "kernel add, argument 1 (int amount): it is missing",
               queue_.Launch(add_, 4, values_));
  EXPECT_ERROR(CL_INVALID_ARG_INDEX, "kernel add has 2 arguments, so there is no argument 2",
               queue_.Launch(add_, 4, values_, 1, 2));
}

TEST_F(LaunchTest, WrongKindNamesTheKernelAndTheArgument) {
  EXPECT_ERROR(CL_INVALID_MEM_OBJECT, "kernel add, argument 0 (int* values): it takes a buffer",
               queue_.Launch(add_, 4, uint64_t{1}, 1));
  EXPECT_ERROR(CL_INVALID_MEM_OBJECT, "kernel add, argument 0 (int* values): the handle is empty",
               queue_.Launch(add_, 4, Buffer<int32_t>(), 1));
  EXPECT_ERROR(CL_INVALID_ARG_VALUE, "kernel add, argument 1 (int amount): it takes a plain value",
               queue_.Launch(add_, 4, values_, values_));
  EXPECT_ERROR(CL_INVALID_ARG_VALUE, "kernel add, argument 1 (int amount): it takes an integer",
               queue_.Launch(add_, 4, values_, 1.0F));
  EXPECT_ERROR(CL_INVALID_ARG_VALUE, "kernel weigh, argument 0 (float weight): it takes a floating",
               queue_.Launch(Kernel(program_, "weigh"), 1, 2));
}

TEST_F(LaunchTest, WrongSizeNamesTheKernelAndTheArgument) {
  EXPECT_ERROR(CL_INVALID_ARG_SIZE, "kernel add, argument 1 (int amount)",
               queue_.Launch(add_, 4, values_, int64_t{1}));
  EXPECT_ERROR(CL_INVALID_ARG_SIZE, "kernel weigh, argument 0 (float weight)",
               queue_.Launch(Kernel(program_, "weigh"), 1, 2.0));
}

TEST_F(LaunchTest, BuilderIsReusedAndChanged) {
  LaunchBuilder launch(program_, "add", 4);
  launch.SetArgument(1, 1);
  EXPECT_ERROR(CL_INVALID_KERNEL_ARGS, "argument 0 (int* values)", queue_.Launch(launch));
  EXPECT_ERROR(CL_INVALID_ARG_INDEX, "no argument 2", launch.SetArgument(2, 1));
  queue_.Launch(launch.SetArgument(0, values_));
  LaunchBuilder copy = launch;
  queue_.Launch(copy.SetRange(2).SetArguments(values_, 10));
  queue_.Launch(launch);
  EXPECT_EQ(queue_.Read(values_), (Ints{12, 12, 2, 2}));
}

TEST_F(LaunchTest, HeldLaunchKeepsItsOwnArguments) {
  const UserEvent gate(context_);
  const Event held =
      queue_.Launch(LaunchBuilder(add_, 4).SetArguments(values_, 5).SetWaitList({gate}));
  const Queue other(context_);
  other.Launch(add_, 4, Buffer(context_, Ints(4)), 1).Wait();
  EXPECT_EQ(other.Read(values_), Ints(4, 0));
  gate.Complete();
  held.Wait();
  EXPECT_EQ(other.Read(values_), Ints(4, 5));
}

TEST_F(LaunchTest, ThreadsShareAKernelAndAQueue) {
  constexpr int kLaunchCount = 500;
  std::vector<std::jthread> threads;
  for (const int amount : {1, 2, 3, 4}) {
    threads.emplace_back([this, amount] {
      const Buffer own(context_, Ints(4));
      for (int done = 0; done < kLaunchCount; ++done) queue_.Launch(add_, 4, own, amount);
      EXPECT_EQ(queue_.Read(own), Ints(4, amount * kLaunchCount));
    });
  }
}

}  // namespace
}  // namespace yonder::test
