// Programs, and the queries of kernels.
#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

using ProgramTest = SdkTest;

constexpr const char* kScaleSource = R"(
  __attribute__((reqd_work_group_size(2, 1, 1)))
  kernel void scale(global const int* restrict input, global volatile int* output, int factor) {
    output[get_global_id(0)] = input[get_global_id(0)] * factor;
  })";

TEST_F(ProgramTest, FailedBuildCarriesItsLog) {
  try {
    const Program program(context_, "kernel void broken() { no_such_name = 1; }");
    FAIL() << "it builds";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_EQ(error.name(), "CL_BUILD_PROGRAM_FAILURE");
    EXPECT_NE(error.build_log().find("no_such_name"), std::string::npos);
    EXPECT_EQ(error.message().find("no_such_name"), std::string::npos);
    EXPECT_EQ(error.what(),
              "CL_BUILD_PROGRAM_FAILURE: " + error.message() + "\n" + error.build_log());
  }
}

TEST_F(ProgramTest, KernelQueries) {
  const Program program(context_, kScaleSource, "-cl-kernel-arg-info");
  EXPECT_EQ(program.context(), context_);
  EXPECT_EQ(program.kernel_names(), std::vector<std::string>{"scale"});
  EXPECT_ERROR(CL_INVALID_KERNEL_NAME, "missing", Kernel(program, "missing"));

  const Kernel kernel(program, "scale");
  EXPECT_EQ(kernel.name(), "scale");
  EXPECT_EQ(kernel.argument_count(), 3U);
  EXPECT_EQ(kernel.reference_count(), 1U);
  EXPECT_EQ(kernel.context(), context_);
  EXPECT_EQ(kernel.program(), program);
  EXPECT_NE(kernel.attributes().find("reqd_work_group_size(2,"), std::string::npos);
  EXPECT_GE(kernel.max_work_group_size(device_), 2U);
  EXPECT_GE(kernel.preferred_work_group_multiple(device_), 1U);
  EXPECT_EQ(RawValue<cl_uint>(kernel, CL_KERNEL_NUM_ARGS), 3U);

  const ArgumentInfo input = kernel.argument(0);
  EXPECT_EQ(input.name, "input");
  EXPECT_EQ(input.type_name, "int*");
  EXPECT_EQ(input.address_space, AddressSpace::kGlobal);
  EXPECT_EQ(input.access, ArgumentAccess::kNone);
  EXPECT_TRUE(input.is_const && input.is_restrict && !input.is_volatile && !input.is_pipe);
  EXPECT_TRUE(kernel.argument(1).is_volatile);
  EXPECT_EQ(kernel.argument(2).address_space, AddressSpace::kPrivate);
  EXPECT_ERROR(CL_INVALID_ARG_INDEX, "kernel scale", kernel.argument(3));
}

TEST_F(ProgramTest, RunsFromItsBinaries) {
  const Program loaded =
      Program::FromBinaries(context_, Program(context_, kScaleSource).binaries());
  const Buffer<int32_t> output(context_, 2);
  queue_.Launch(Kernel(loaded, "scale"), Range(2).InGroupsOf(2), Buffer(context_, Ints{1, 2}),
                output, 3);
  EXPECT_EQ(queue_.Read(output), (Ints{3, 6}));
  EXPECT_ERROR(CL_INVALID_VALUE, "one binary for each", Program::FromBinaries(context_, {}));
  EXPECT_THROW(Program::FromIl(context_, std::vector<std::byte>(8)), Error);
}

}  // namespace
}  // namespace yonder::test
