// Kernel arguments, queries, launches and printf.

#include <unistd.h>

#include <cstdio>
#include <set>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

constexpr char kKernelsSource[] = R"(
typedef struct { uchar tag; uint words[5]; ulong wide; } Record;

kernel void values(global ulong* out, char c, ushort s, ulong l, float f, int3 v, Record r) {
  out[0] = c; out[1] = s; out[2] = l; out[3] = f * 4; out[4] = v.x + 10 * v.y + 100 * v.z;
  out[5] = r.tag; out[6] = r.words[4]; out[7] = r.wide;
}
kernel void wide(global ulong* out, ulong value) { *out = value; }
kernel void maybe(global uint* restrict out, const global uint* in) { *out = in ? *in : 99; }
kernel void reverse(global uint* out, constant uint* in, local uint* scratch) {
  size_t i = get_local_id(0);
  scratch[i] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}
kernel void geometry(global uint* out) {
  if (get_global_id(0) != get_global_offset(0) || get_global_id(1) != get_global_offset(1) ||
      get_global_id(2) != get_global_offset(2)) return;
  for (uint i = 0; i < 3; ++i) {
    out[i] = get_global_offset(i); out[3 + i] = get_global_size(i); out[6 + i] = get_local_size(i);
  }
  out[9] = get_work_dim();
}
kernel __attribute__((reqd_work_group_size(8, 4, 1))) void fixed(global uint* out) {
  if (get_global_id(0) + get_global_id(1) == 0) *out = get_num_groups(0);
}
kernel void greet(uint number) { printf("kernel says %u\n", number); }
)";

class KernelTest : public ApiTest {
 protected:
  Kernel NewKernel(const char* name, const char* options = "") {
    return Create(clCreateKernel, SharedProgram(kKernelsSource, options), name);
  }
  // An empty `local` or `offset` stands for null.
  cl_int LaunchOver(cl_kernel kernel, const std::vector<size_t>& global,
                    const std::vector<size_t>& local, const std::vector<size_t>& offset = {}) {
    return clEnqueueNDRangeKernel(queue_, kernel, global.size(),
                                  offset.empty() ? nullptr : offset.data(), global.data(),
                                  local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
  }
  std::vector<cl_ulong> ReadLongs(cl_mem buffer, size_t count) {
    std::vector<cl_ulong> longs(count);
    EXPECT_CL(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, 8 * count, longs.data(), 0, nullptr,
                                  nullptr));
    return longs;
  }
};

// Sends descriptor 1 to a file for as long as it lives.
class StdoutCapture {
 public:
  StdoutCapture() {
    std::fflush(stdout);
    dup2(fileno(file_), STDOUT_FILENO);
  }
  ~StdoutCapture() {
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
    std::fclose(file_);
  }
  std::string Text() const {
    std::fflush(stdout);
    char text[4096];
    const ssize_t size = pread(fileno(file_), text, sizeof(text), 0);
    return std::string(text, size > 0 ? size : 0);
  }

 private:
  std::FILE* const file_ = std::tmpfile();
  const int saved_ = dup(STDOUT_FILENO);
};

TEST_F(KernelTest, ScalarsVectorsAndStructsArriveByValue) {
  struct Record {
    cl_uchar tag;
    cl_uint words[5];
    cl_ulong wide;
  };
  const Kernel kernel = NewKernel("values");
  const Memory out = NewBuffer(64);
  SetArguments(kernel, out, cl_char{-3}, cl_ushort{60000}, cl_ulong{0x1122334455667788}, 2.5f,
               cl_int3{{1, 2, 3}}, Record{7, {0, 0, 0, 0, 8}, cl_ulong{9} << 40});
  EXPECT_CL(Launch(kernel, 1));
  EXPECT_EQ(ReadLongs(out, 8),
            (std::vector<cl_ulong>{static_cast<cl_ulong>(-3), 60000, 0x1122334455667788, 10, 321, 7,
                                   8, cl_ulong{9} << 40}));
}

TEST_F(KernelTest, ScalarThatEqualsALiveHandleStaysAScalar) {
  const Kernel kernel = NewKernel("wide");
  const Memory out = NewBuffer(8);
  for (cl_ulong value : {reinterpret_cast<cl_ulong>(out.get()), cl_ulong{0}}) {
    SetArguments(kernel, out, value);
    EXPECT_CL(Launch(kernel, 1));
    EXPECT_EQ(ReadLongs(out, 1)[0], value);
  }
}

TEST_F(KernelTest, BufferArgumentCanBeNullInBothSpellings) {
  const Kernel kernel = NewKernel("maybe");
  const Memory out = NewBuffer(4);
  const Memory in = BufferWith(Words{5});
  cl_mem null_buffer = nullptr;
  for (const cl_mem* value : std::array<const cl_mem*, 3>{&null_buffer, in.list(), nullptr}) {
    SetArguments(kernel, out);
    EXPECT_CL(clSetKernelArg(kernel, 1, sizeof(cl_mem), value));
    EXPECT_CL(Launch(kernel, 1));
    EXPECT_EQ(ReadWords(out)[0], value == in.list() ? 5u : 99u);
  }
}

TEST_F(KernelTest, LocalAndConstantArgumentsWork) {
  const Kernel kernel = NewKernel("reverse");
  const Memory out = NewBuffer(32);
  const Memory in = BufferWith(Words{1, 2, 3, 4, 5, 6, 7, 8});
  SetArguments(kernel, out, in);
  // The first size is also that of a handle.
  EXPECT_CL(clSetKernelArg(kernel, 2, 8, nullptr));
  EXPECT_CL(LaunchOver(kernel, {8}, {2}));
  EXPECT_EQ(ReadWords(out), (Words{2, 1, 4, 3, 6, 5, 8, 7}));
  EXPECT_CL(clSetKernelArg(kernel, 2, 4096, nullptr));
  EXPECT_GE(Info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device_, CL_KERNEL_LOCAL_MEM_SIZE),
            4096u);
  EXPECT_CL(LaunchOver(kernel, {8}, {4}));
  EXPECT_EQ(ReadWords(out), (Words{4, 3, 2, 1, 8, 7, 6, 5}));
}

TEST_F(KernelTest, WrongArgumentSizeFailsThatVeryCallEveryTime) {
  const Kernel kernel = NewKernel("wide");
  const Memory out = NewBuffer(8);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(SetArgument(kernel, 1, cl_uint{1}), CL_INVALID_ARG_SIZE);
    EXPECT_EQ(clSetKernelArg(kernel, 0, 4, out.list()), CL_INVALID_ARG_SIZE);
    SetArguments(kernel, out, cl_ulong{6});
    EXPECT_CL(Launch(kernel, 1));
    EXPECT_EQ(ReadLongs(out, 1)[0], 6u);
  }
}

TEST_F(KernelTest, BadArgumentIndexesAndValuesAreRefused) {
  const Kernel wide = NewKernel("wide");
  EXPECT_EQ(SetArgument(wide, 2, cl_ulong{1}), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(wide, 1, 8, nullptr), CL_INVALID_ARG_VALUE);
  const Kernel reverse = NewKernel("reverse");
  EXPECT_EQ(SetArgument(reverse, 2, cl_ulong{0}), CL_INVALID_ARG_VALUE);
}

TEST_F(KernelTest, LaunchNeedsEveryArgument) {
  const Kernel kernel = NewKernel("wide");
  const Memory out = NewBuffer(8);
  SetArguments(kernel, out);
  EXPECT_EQ(Launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
}

TEST_F(KernelTest, ArgumentsAreCapturedAtEnqueue) {
  const Kernel kernel = AdvanceKernel();
  const Memory first = BufferWith(Words{1});
  const Memory second = BufferWith(Words{1});
  const Event gate = NewUserEvent();
  EXPECT_CL(clEnqueueBarrierWithWaitList(queue_, 1, gate.list(), nullptr));
  SetArguments(kernel, first, 10u);
  EXPECT_CL(Launch(kernel, 1));
  EXPECT_CL(SetArgument(kernel, 1, 20u));
  EXPECT_CL(Launch(kernel, 1));
  EXPECT_CL(SetArgument(kernel, 0, second));
  EXPECT_CL(Launch(kernel, 1));
  SetArguments(kernel, first, 1000u);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(ReadWords(first), Words{59});
  EXPECT_EQ(ReadWords(second), Words{23});
}

TEST_F(KernelTest, CloneStartsWithTheArgumentsAndThenGoesItsOwnWay) {
  const Kernel original = AdvanceKernel();
  const Memory buffer = BufferWith(Words{0});
  SetArguments(original, buffer, 1u);
  EXPECT_CL(Launch(original, 1));
  EXPECT_CL(SetArgument(original, 1, 2u));
  const Kernel clone = Create(clCloneKernel, original);
  EXPECT_CL(SetArgument(original, 1, 100u));
  EXPECT_CL(Launch(clone, 1));
  EXPECT_CL(SetArgument(clone, 1, 7u));
  EXPECT_CL(Launch(original, 1));
  EXPECT_EQ(ReadWords(buffer), Words{115});
}

TEST_F(KernelTest, AllKernelsOfAProgramAreCreatedAtOnce) {
  cl_program program = SharedProgram(kKernelsSource);
  cl_kernel kernels[7] = {};
  cl_uint count = 0;
  EXPECT_EQ(clCreateKernelsInProgram(program, 6, kernels, nullptr), CL_INVALID_VALUE);
  ASSERT_CL(clCreateKernelsInProgram(program, 7, kernels, &count));
  ASSERT_EQ(count, 7u);
  std::set<std::string> found;
  for (cl_kernel created : kernels) {
    const Kernel kernel(created);
    EXPECT_EQ(Info<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM), program);
    EXPECT_EQ(Info<cl_context>(clGetKernelInfo, kernel, CL_KERNEL_CONTEXT), context_);
    found.insert(InfoString(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME) + "/" +
                 std::to_string(Info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS)));
  }
  EXPECT_EQ(found, (std::set<std::string>{"values/7", "wide/2", "maybe/2", "reverse/3",
                                          "geometry/1", "fixed/1", "greet/1"}));
}

TEST_F(KernelTest, ArgumentsAreDescribedWhenTheBuildAsksForIt) {
  const Kernel reverse = NewKernel("reverse", "-cl-kernel-arg-info");
  const auto query = [&](cl_uint index, cl_kernel_arg_info name) -> int {
    return Info<cl_uint>(clGetKernelArgInfo, reverse, index, name);
  };
  EXPECT_EQ(query(0, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_GLOBAL);
  EXPECT_EQ(query(1, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_CONSTANT);
  EXPECT_EQ(query(2, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_LOCAL);
  EXPECT_EQ(query(0, CL_KERNEL_ARG_ACCESS_QUALIFIER), CL_KERNEL_ARG_ACCESS_NONE);
  EXPECT_EQ(InfoString(clGetKernelArgInfo, reverse, 2, CL_KERNEL_ARG_NAME), "scratch");
  EXPECT_EQ(InfoString(clGetKernelArgInfo, reverse, 2, CL_KERNEL_ARG_TYPE_NAME), "uint*");
  EXPECT_EQ(Info<cl_bitfield>(clGetKernelArgInfo, reverse, 1, CL_KERNEL_ARG_TYPE_QUALIFIER),
            cl_bitfield{CL_KERNEL_ARG_TYPE_CONST});
  if (DirectlyOn(kIntel)) return;  // It gives CL_INVALID_VALUE.
  size_t size = 0;
  EXPECT_EQ(clGetKernelArgInfo(reverse, 3, CL_KERNEL_ARG_NAME, 0, nullptr, &size),
            CL_INVALID_ARG_INDEX);
}

TEST_F(KernelTest, RequiredWorkGroupSizeIsReportedAndEnforced) {
  const Kernel kernel = NewKernel("fixed");
  EXPECT_EQ(
      Info<Triple>(clGetKernelWorkGroupInfo, kernel, device_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
      (Triple{8, 4, 1}));
  EXPECT_EQ(Info<Triple>(clGetKernelWorkGroupInfo, NewKernel("wide"), nullptr,
                         CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
            (Triple{0, 0, 0}));
  const Memory out = NewBuffer(4);
  SetArguments(kernel, out);
  EXPECT_CL(LaunchOver(kernel, {24, 4}, {8, 4}));
  EXPECT_EQ(LaunchOver(kernel, {24, 4}, {4, 4}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(ReadWords(out), Words{3});
}

TEST_F(KernelTest, WorkGroupLimitsFitTheDevice) {
  const Kernel kernel = NewKernel("wide");
  for (cl_uint name : {CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE}) {
    const auto size = Info<size_t>(clGetKernelWorkGroupInfo, kernel, device_, name);
    EXPECT_GE(size, 1u);
    EXPECT_LE(size, DeviceInfo<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
  }
}

TEST_F(KernelTest, SubGroupsCoverTheWorkGroup) {
  REQUIRE_FEATURE(DeviceInfo<cl_uint>(CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0, "sub-groups");
  const Kernel kernel = NewKernel("geometry");
  const size_t local = 64;
  const auto query = [&](cl_kernel_sub_group_info name) {
    return Info<size_t>(clGetKernelSubGroupInfo, kernel, device_, name, sizeof(local), &local);
  };
  const size_t size = query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE);
  ASSERT_GE(size, 1u);
  EXPECT_EQ(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), (local + size - 1) / size);
}

TEST_F(KernelTest, LaunchGeometryReachesTheKernel) {
  const Kernel kernel = NewKernel("geometry");
  const Memory out = NewBuffer(40);
  SetArguments(kernel, out);
  EXPECT_CL(LaunchOver(kernel, {8, 6, 4}, {4, 3, 2}, {10, 20, 30}));
  EXPECT_EQ(ReadWords(out), (Words{10, 20, 30, 8, 6, 4, 4, 3, 2, 3}));
  EXPECT_CL(clEnqueueTask(queue_, kernel, 0, nullptr, nullptr));
  EXPECT_EQ(ReadWords(out), (Words{0, 0, 0, 1, 1, 1, 1, 1, 1, 1}));
}

TEST_F(KernelTest, BadGeometryFailsThatVeryCallEvenAfterAGoodLaunch) {
  const Kernel kernel = AdvanceKernel();
  const Memory buffer = BufferWith(Words(8, 0));
  SetArguments(kernel, buffer, 1u);
  const size_t too_many = 2 * DeviceInfo<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(LaunchOver(kernel, {}, {}), CL_INVALID_WORK_DIMENSION);
    EXPECT_EQ(LaunchOver(kernel, {1, 1, 1, 1}, {}), CL_INVALID_WORK_DIMENSION);
    EXPECT_EQ(LaunchOver(kernel, {7}, {4}), CL_INVALID_WORK_GROUP_SIZE);
    const cl_int error = LaunchOver(kernel, {too_many}, {too_many});
    EXPECT_TRUE(error == CL_INVALID_WORK_GROUP_SIZE || error == CL_INVALID_WORK_ITEM_SIZE) << error;
    EXPECT_CL(LaunchOver(kernel, {8}, {4}));
  }
  EXPECT_EQ(ReadWords(buffer), Words(8, 4));
}

TEST_F(KernelTest, EmptyRangeCompletesWithoutRunning) {
  const Kernel kernel = AdvanceKernel();
  const Memory buffer = BufferWith(Words{1});
  SetArguments(kernel, buffer, 1u);
  Event event;
  ASSERT_CL(Launch(kernel, 0, event.Out()));
  EXPECT_CL(clWaitForEvents(1, event.list()));
  EXPECT_EQ(ReadWords(buffer), Words{1});
}

// NVIDIA's compiler fails on such a program if it is asked for argument information.
TEST_F(KernelTest, ProgramMayHaveAKernelWithoutArguments) {
  cl_program program = SharedProgram(
      "kernel void nothing(void) {}\n"
      "kernel void wide(global ulong* out, ulong value) { *out = value; }");
  EXPECT_CL(Launch(Create(clCreateKernel, program, "nothing"), 1));
  const Kernel wide = Create(clCreateKernel, program, "wide");
  const Memory out = NewBuffer(8);
  const auto value = reinterpret_cast<cl_ulong>(out.get());
  SetArguments(wide, out, value);
  EXPECT_CL(Launch(wide, 1));
  EXPECT_EQ(ReadLongs(out, 1)[0], value);
}

TEST_F(KernelTest, PrintfReachesStdoutBeforeTheEventCompletes) {
  const Kernel kernel = NewKernel("greet");
  std::vector<std::string> seen;
  {
    const StdoutCapture capture;
    for (cl_uint number : {1, 2}) {
      Event event;
      SetArguments(kernel, number);
      Launch(kernel, 1, event.Out());
      clWaitForEvents(1, event.list());
      seen.push_back(capture.Text());
    }
  }
  EXPECT_EQ(seen, (std::vector<std::string>{"kernel says 1\n", "kernel says 1\nkernel says 2\n"}));
}

}  // namespace
}  // namespace yonder::api_test
