// Programs from source, binaries and SPIR-V; building, compiling and linking.

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

constexpr char kAnswerSource[] = "kernel void answer(global uint* out) { *out = VALUE; }";
constexpr char kAnswerOptions[] = "-DVALUE=42";

class ProgramTest : public ApiTest {
 protected:
  cl_build_status BuildStatus(cl_program program) {
    return Info<cl_build_status>(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_STATUS);
  }
  int BinaryType(cl_program program) {
    return Info<cl_uint>(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BINARY_TYPE);
  }
  Bytes BinaryOf(cl_program program) {
    Bytes binary(Info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    uint8_t* pointers[] = {binary.data()};
    EXPECT_CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(pointers), pointers, nullptr));
    EXPECT_TRUE(pointers[0] == binary.data());
    return binary;
  }
  Program FromBinary(const Bytes& binary) {
    const size_t size = binary.size();
    const uint8_t* data = binary.data();
    cl_int status = 1;
    Program program =
        Create(clCreateProgramWithBinary, context_, 1, &device_, &size, &data, &status);
    EXPECT_CL(status);
    return program;
  }
  Program Compile(const std::string& source) {
    Program program = NewProgram(source);
    EXPECT_CL(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr))
        << BuildLog(program);
    return program;
  }
  Program Link(const std::vector<cl_program>& inputs, const char* options = "") {
    return Create(clLinkProgram, context_, 0, nullptr, options, inputs.size(), inputs.data(),
                  nullptr, nullptr);
  }
};

void CL_CALLBACK LogBuildStatus(cl_program program, void* log) {
  const auto device = Info<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  CallbackLog::Add(
      log, Info<cl_build_status>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS));
}

// A kernel `answer(global uint* out)` that stores specialization constant 7, by default 42.
Words SpirvModule(cl_uint address_bits) {
  enum Id : cl_uint {
    kVoid = 1,
    kUint,
    kPointer,
    kSignature,
    kValue,
    kKernel,
    kOut,
    kBody,
    kBound
  };
  Words module = {0x07230203, 0x00010000, 0, kBound, 0};
  const auto add = [&](cl_uint opcode, const Words& operands) {
    module.push_back(static_cast<cl_uint>(operands.size() + 1) << 16 | opcode);
    for (cl_uint operand : operands) module.push_back(operand);
  };
  add(17, {4});                                   // OpCapability Addresses
  add(17, {6});                                   // OpCapability Kernel
  add(14, {address_bits / 32, 2});                // OpMemoryModel Physical32 or 64, OpenCL
  add(15, {6, kKernel, 0x77736e61, 0x00007265});  // OpEntryPoint Kernel "answer"
  add(71, {kValue, 1, 7});                        // OpDecorate SpecId 7
  add(19, {kVoid});                               // OpTypeVoid
  add(21, {kUint, 32, 0});                        // OpTypeInt
  add(32, {kPointer, 5, kUint});                  // OpTypePointer CrossWorkgroup
  add(33, {kSignature, kVoid, kPointer});         // OpTypeFunction
  add(50, {kUint, kValue, 42});                   // OpSpecConstant
  add(54, {kVoid, kKernel, 0, kSignature});       // OpFunction
  add(55, {kPointer, kOut});                      // OpFunctionParameter
  add(248, {kBody});                              // OpLabel
  add(62, {kOut, kValue});                        // OpStore
  add(253, {});                                   // OpReturn
  add(56, {});                                    // OpFunctionEnd
  return module;
}

TEST_F(ProgramTest, JoinsCountedAndTerminatedStrings) {
  const char* strings[] = {"kernel void IGNORED", "empty() {}"};
  const size_t lengths[] = {12, 0};
  const Program program = Create(clCreateProgramWithSource, context_, 2, strings, lengths);
  EXPECT_EQ(InfoString(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "kernel void empty() {}");
  EXPECT_EQ(Info<cl_context>(clGetProgramInfo, program, CL_PROGRAM_CONTEXT), context_);
  EXPECT_EQ(Info<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES), 1u);
  EXPECT_EQ(Info<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES), device_);
  EXPECT_EQ(ErrorOf(clCreateProgramWithSource, context_, 0, strings, lengths), CL_INVALID_VALUE);
}

TEST_F(ProgramTest, HasNoKernelsBeforeItIsBuilt) {
  const Program program = NewProgram(kAnswerSource);
  size_t count = 0;
  EXPECT_EQ(BuildStatus(program), CL_BUILD_NONE);
  EXPECT_EQ(BinaryType(program), CL_PROGRAM_BINARY_TYPE_NONE);
  EXPECT_EQ(ErrorOf(clCreateKernel, program, "answer"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_EQ(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof(count), &count, nullptr),
            CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(ProgramTest, ReportsItsKernelsAndTheCallersOwnOptions) {
  cl_program program = SharedProgram(kAnswerSource, kAnswerOptions);
  EXPECT_EQ(BuildStatus(program), CL_BUILD_SUCCESS);
  EXPECT_EQ(BinaryType(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_EQ(InfoString(clGetProgramBuildInfo, program, device_, CL_PROGRAM_BUILD_OPTIONS),
            kAnswerOptions);
  EXPECT_EQ(Info<size_t>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 1u);
  EXPECT_EQ(InfoString(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "answer");
  EXPECT_EQ(ErrorOf(clCreateKernel, program, "question"), CL_INVALID_KERNEL_NAME);
  EXPECT_EQ(Answer(program), 42u);
}

TEST_F(ProgramTest, FailedBuildCallsBackHasALogAndCanBeRepeated) {
  const Program program = NewProgram(kAnswerSource);
  CallbackLog* log = CallbackLog::New();
  // With a callback, the call may return before the build has failed.
  const cl_int error =
      clBuildProgram(program, 0, nullptr, "-DVALUE=no_such_name", LogBuildStatus, log);
  EXPECT_TRUE(error == CL_SUCCESS || error == CL_BUILD_PROGRAM_FAILURE) << error;
  ASSERT_EQ(log->Await(1), std::vector{CL_BUILD_ERROR});
  EXPECT_PRED2(Contains, BuildLog(program), "no_such_name");
  EXPECT_EQ(ErrorOf(clCreateKernel, program, "answer"), CL_INVALID_PROGRAM_EXECUTABLE);
  if (DirectlyOn(kIntel)) return;  // Once a build has failed, it repeats that failure.
  EXPECT_CL(clBuildProgram(program, 0, nullptr, kAnswerOptions, LogBuildStatus, log));
  ASSERT_EQ(log->Await(2), (std::vector{CL_BUILD_ERROR, CL_BUILD_SUCCESS}));
  EXPECT_EQ(Answer(program), 42u);
}

TEST_F(ProgramTest, BuildWithoutACallbackReturnsItsFailure) {
  const Program program = NewProgram("#error this_is_broken\n");
  EXPECT_EQ(Build(program), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_EQ(BuildStatus(program), CL_BUILD_ERROR);
  EXPECT_PRED2(Contains, BuildLog(program), "this_is_broken");
  EXPECT_EQ(clBuildProgram(program, 1, nullptr, "", nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, this), CL_INVALID_VALUE);
}

TEST_F(ProgramTest, IsRebuiltOnlyOnceItsKernelsAreGone) {
  const Program program = NewProgram(kAnswerSource);
  ASSERT_CL(Build(program, kAnswerOptions));
  Kernel kernel = Create(clCreateKernel, program, "answer");
  EXPECT_EQ(Build(program, "-DVALUE=43"), CL_INVALID_OPERATION);
  kernel.Reset();
  ASSERT_CL(Build(program, "-DVALUE=43"));
  EXPECT_EQ(Answer(program), 43u);
}

TEST_F(ProgramTest, BinaryRunsAndStillTellsBuffersFromScalars) {
  const Program program = FromBinary(BinaryOf(SharedProgram(kAdvanceSource)));
  ASSERT_CL(Build(program));
  const Kernel kernel = Create(clCreateKernel, program, "advance");
  const Memory buffer = BufferWith(Words{1, 2, 3, 4});
  SetArguments(kernel, buffer, 1u);
  EXPECT_CL(Launch(kernel, 4));
  EXPECT_EQ(ReadWords(buffer), (Words{4, 7, 10, 13}));
}

TEST_F(ProgramTest, NullBinaryPointerSkipsItsDevice) {
  REQUIRE_YONDER("PoCL 3.1 crashes and Intel's runtime refuses");
  uint8_t* pointers[] = {nullptr};
  EXPECT_CL(clGetProgramInfo(SharedProgram(kAdvanceSource), CL_PROGRAM_BINARIES, sizeof(pointers),
                             pointers, nullptr));
  EXPECT_TRUE(pointers[0] == nullptr);
}

TEST_F(ProgramTest, GarbageBinaryIsRefusedWithAStatus) {
  const Bytes garbage = Noise(256, 1);
  const size_t size = garbage.size();
  const uint8_t* data = garbage.data();
  cl_int status = 1;
  cl_int error = 1;
  const Program program(
      clCreateProgramWithBinary(context_, 1, &device_, &size, &data, &status, &error));
  if (error == CL_SUCCESS) {
    // A driver may put off looking at the bytes until the build.
    EXPECT_NE(Build(program), CL_SUCCESS);
  } else {
    EXPECT_EQ(error, CL_INVALID_BINARY);
    EXPECT_EQ(status, CL_INVALID_BINARY);
  }
}

TEST_F(ProgramTest, CompilesWithEmbeddedHeadersAndLinksWithALibrary) {
  const Program outer = NewProgram("#include \"inner.h\"\nuint twice(uint value);\n");
  const Program inner = NewProgram("#define BASE 20\n");
  const cl_program headers[] = {outer, inner};
  const char* names[] = {"outer.h", "inner.h"};
  const Program caller = NewProgram(
      "#include \"outer.h\"\n"
      "kernel void answer(global uint* out) { *out = twice(BASE) + EXTRA; }");
  CallbackLog* log = CallbackLog::New();
  ASSERT_CL(
      clCompileProgram(caller, 0, nullptr, "-DEXTRA=2", 2, headers, names, LogBuildStatus, log));
  ASSERT_EQ(log->Await(1), std::vector{CL_BUILD_SUCCESS}) << BuildLog(caller);
  EXPECT_EQ(BinaryType(caller), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);

  const Program callee = Compile("uint twice(uint value) { return 2 * value; }");
  const Program library = Link({callee}, "-create-library");
  EXPECT_EQ(BinaryType(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);

  const cl_program inputs[] = {caller, library};
  const Program linked =
      Create(clLinkProgram, context_, 0, nullptr, "", 2, inputs, LogBuildStatus, log);
  ASSERT_EQ(log->Await(2), (std::vector{CL_BUILD_SUCCESS, CL_BUILD_SUCCESS}));
  EXPECT_EQ(BinaryType(linked), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_EQ(Answer(linked), 42u);
}

TEST_F(ProgramTest, CompiledObjectLinksAfterARoundTripAsABinary) {
  const Program object =
      FromBinary(BinaryOf(Compile("kernel void answer(global uint* out) { *out = 5; }")));
  EXPECT_EQ(Answer(Link({object})), 5u);
}

TEST_F(ProgramTest, FailedCompileHasALog) {
  const Program program = NewProgram("#error this_is_broken\n");
  EXPECT_EQ(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr),
            CL_COMPILE_PROGRAM_FAILURE);
  EXPECT_PRED2(Contains, BuildLog(program), "this_is_broken");
}

TEST_F(ProgramTest, FailedLinkHasALog) {
  const Program object = Compile(
      "uint missing(void);\n"
      "kernel void answer(global uint* out) { *out = missing(); }");
  cl_int error = 1;
  const Program linked(
      clLinkProgram(context_, 0, nullptr, "", 1, object.list(), nullptr, nullptr, &error));
  EXPECT_EQ(error, CL_LINK_PROGRAM_FAILURE);
  if (linked.get() == nullptr) GTEST_SKIP() << "The driver returns no program to hold the log";
  EXPECT_EQ(BuildStatus(linked), CL_BUILD_ERROR);
  EXPECT_PRED2(Contains, BuildLog(linked), "missing");
}

TEST_F(ProgramTest, SourceLargerThanAMessageBuildsAndComesBack) {
  std::string source;
  while (source.size() < 5 * kMiB) source += "// " + std::string(1000, 'x') + "\n";
  source += kAnswerSource;
  const Program program = NewProgram(source);
  ASSERT_CL(Build(program, kAnswerOptions));
  EXPECT_TRUE(InfoString(clGetProgramInfo, program, CL_PROGRAM_SOURCE) == source);
  EXPECT_EQ(Answer(program), 42u);
}

TEST_F(ProgramTest, BuiltInKernelIsCreatedByName) {
  const auto names = Split(InfoString(clGetDeviceInfo, device_, CL_DEVICE_BUILT_IN_KERNELS), ';');
  REQUIRE_FEATURE(!names.empty(), "built-in kernels");
  const Program program =
      Create(clCreateProgramWithBuiltInKernels, context_, 1, &device_, names[0].c_str());
  EXPECT_EQ(Info<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES), device_);
  // The specification needs no build here, but PoCL 3.1 does, from files that Debian leaves out.
  REQUIRE_FEATURE(Build(program) != CL_BUILD_PROGRAM_FAILURE, "the code of its built-in kernels");
  const Kernel kernel = Create(clCreateKernel, program, names[0].c_str());
  EXPECT_EQ(InfoString(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), names[0]);
}

TEST_F(ProgramTest, UnknownBuiltInKernelIsRefused) {
  SKIP_DIRECTLY_ON(kIntel, "it accepts the name and aborts at exit");
  EXPECT_EQ(ErrorOf(clCreateProgramWithBuiltInKernels, context_, 1, &device_, "no.such.kernel"),
            CL_INVALID_VALUE);
}

TEST_F(ProgramTest, SpirvRunsWithDefaultAndSpecializedConstants) {
  REQUIRE_FEATURE(Contains(InfoString(clGetDeviceInfo, device_, CL_DEVICE_IL_VERSION), "SPIR-V"),
                  "SPIR-V");
  const Words module = SpirvModule(DeviceInfo<cl_uint>(CL_DEVICE_ADDRESS_BITS));
  const Program plain = Create(clCreateProgramWithIL, context_, module.data(), module.size() * 4);
  EXPECT_EQ(InfoList<cl_uint>(clGetProgramInfo, plain, CL_PROGRAM_IL), module);
  ASSERT_CL(Build(plain)) << BuildLog(plain);
  EXPECT_EQ(Answer(plain), 42u);

  const Program special = Create(clCreateProgramWithIL, context_, module.data(), module.size() * 4);
  const cl_uint value = 1234;
  EXPECT_EQ(clSetProgramSpecializationConstant(special, 8, 4, &value), CL_INVALID_SPEC_ID);
  EXPECT_EQ(clSetProgramSpecializationConstant(special, 7, 2, &value), CL_INVALID_VALUE);
  EXPECT_CL(clSetProgramSpecializationConstant(special, 7, 4, &value));
  ASSERT_CL(Build(special)) << BuildLog(special);
  EXPECT_EQ(Answer(special), 1234u);
}

TEST_F(ProgramTest, SpirvIsRefusedByADeviceWithoutIt) {
  SKIP_DIRECTLY_ON(kPocl, "it gives CL_INVALID_VALUE");
  if (!InfoString(clGetDeviceInfo, device_, CL_DEVICE_IL_VERSION).empty()) {
    GTEST_SKIP() << "The device has an intermediate language";
  }
  const Words module = SpirvModule(64);
  EXPECT_EQ(ErrorOf(clCreateProgramWithIL, context_, module.data(), module.size() * 4),
            CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace yonder::api_test
