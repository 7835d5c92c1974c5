// What Yonder refuses although a local driver may offer it, accept it or crash on it.

#include <CL/cl_gl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

class RefusalTest : public ApiTest {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(ApiTest::SetUp());
    REQUIRE_YONDER("a local driver may offer this, accept it or crash");
  }
};

TEST_F(RefusalTest, NativeKernels) {
  EXPECT_EQ(DeviceInfo<cl_bitfield>(CL_DEVICE_EXECUTION_CAPABILITIES), cl_bitfield{CL_EXEC_KERNEL});
  EXPECT_EQ(clEnqueueNativeKernel(
                queue_, [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
}

TEST_F(RefusalTest, GraphicsSharing) {
  const std::string extensions = InfoString(clGetDeviceInfo, device_, CL_DEVICE_EXTENSIONS);
  for (const char* part : {"_gl_", "_egl_", "_d3d", "_dx9_"}) {
    EXPECT_FALSE(Contains(extensions, part)) << extensions;
  }
  // The specification's error for a context that was not made from an OpenGL one.
  EXPECT_EQ(ErrorOf(clCreateFromGLBuffer, context_, CL_MEM_READ_WRITE, 1), CL_INVALID_CONTEXT);
  const Memory buffer = NewBuffer(4);
  EXPECT_EQ(clEnqueueAcquireGLObjects(queue_, 1, buffer.list(), 0, nullptr, nullptr),
            CL_INVALID_CONTEXT);
  EXPECT_EQ(clGetGLObjectInfo(buffer, nullptr, nullptr), CL_INVALID_GL_OBJECT);
}

TEST_F(RefusalTest, DeviceQueues) {
  EXPECT_EQ(DeviceInfo<cl_bitfield>(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 0u);
  EXPECT_EQ(DeviceInfo<cl_bitfield>(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES), 0u);
  EXPECT_EQ(DeviceInfo<cl_uint>(CL_DEVICE_MAX_ON_DEVICE_QUEUES), 0u);
  const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  EXPECT_EQ(ErrorOf(clCreateCommandQueueWithProperties, context_, device_, properties),
            CL_INVALID_QUEUE_PROPERTIES);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context_, device_, queue_), CL_INVALID_OPERATION);
  EXPECT_EQ(Info<cl_command_queue>(clGetCommandQueueInfo, queue_, CL_QUEUE_DEVICE_DEFAULT),
            nullptr);
}

TEST_F(RefusalTest, FineGrainedSvm) {
  EXPECT_EQ(
      DeviceInfo<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & ~CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 0u);
  EXPECT_EQ(clSVMAlloc(context_, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 64, 0), nullptr);
  const cl_bool enable = CL_TRUE;
  EXPECT_EQ(clSetKernelExecInfo(AdvanceKernel(), CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM,
                                sizeof(enable), &enable),
            CL_INVALID_OPERATION);
}

TEST_F(RefusalTest, PlainBytesOrAnotherObjectForABufferArgument) {
  const Kernel kernel = AdvanceKernel();
  EXPECT_EQ(SetArgument(kernel, 0, cl_ulong{0x1122334455667788}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(SetArgument(kernel, 0, cl_ulong{1}), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(SetArgument(kernel, 0, queue_), CL_INVALID_MEM_OBJECT);
  const Memory buffer = BufferWith(Words{1});
  SetArguments(kernel, buffer, 2u);
  EXPECT_CL(Launch(kernel, 1));
  EXPECT_EQ(ReadWords(buffer), Words{5});
}

TEST_F(RefusalTest, HandleOfTheWrongType) {
  const Memory buffer = NewBuffer(4);
  void* const not_a_buffer = queue_.get();
  void* const other = buffer.get();
  const auto not_an_event = static_cast<cl_event>(other);
  cl_uint word = 0;
  EXPECT_EQ(clRetainMemObject(static_cast<cl_mem>(not_a_buffer)), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clEnqueueReadBuffer(queue_, static_cast<cl_mem>(not_a_buffer), CL_TRUE, 0, 4, &word, 0,
                                nullptr, nullptr),
            CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clRetainDevice(static_cast<cl_device_id>(other)), CL_INVALID_DEVICE);
  EXPECT_EQ(clRetainContext(static_cast<cl_context>(other)), CL_INVALID_CONTEXT);
  EXPECT_EQ(clFinish(static_cast<cl_command_queue>(other)), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clRetainSampler(static_cast<cl_sampler>(other)), CL_INVALID_SAMPLER);
  EXPECT_EQ(Build(static_cast<cl_program>(other)), CL_INVALID_PROGRAM);
  EXPECT_EQ(Launch(static_cast<cl_kernel>(other), 1), CL_INVALID_KERNEL);
  EXPECT_EQ(clWaitForEvents(1, &not_an_event), CL_INVALID_EVENT);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue_, 1, &not_an_event, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
}

TEST_F(RefusalTest, RangesThatWrapAround) {
  const Memory buffer = NewBuffer(64);
  Bytes host(64);
  EXPECT_EQ(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, SIZE_MAX - 3, 8, host.data(), 0, nullptr,
                                nullptr),
            CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueCopyBuffer(queue_, buffer, buffer, 0, SIZE_MAX - 3, 8, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  const size_t zero[3] = {};
  const size_t region[] = {4, 3, 1};
  EXPECT_EQ(clEnqueueReadBufferRect(queue_, buffer, CL_TRUE, zero, zero, region, SIZE_MAX / 2 + 1,
                                    0, 0, 0, host.data(), 0, nullptr, nullptr),
            CL_INVALID_VALUE);
}

using ForkTest = ApiTest;

TEST_F(ForkTest, ChildsCallsWorkOrFailAtOnceAndTheParentCarriesOn) {
  REQUIRE_YONDER("a local driver's threads are missing in the child");
  const Memory buffer = BufferWith(Words{7});
  EXPECT_EQ(ReadWords(buffer), Words{7});
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(30);
    cl_uint word = 0;
    const cl_int error =
        clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr);
    clReleaseMemObject(buffer);
    _exit(error != CL_SUCCESS || word == 7 ? 0 : 1);
  }
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(ReadWords(buffer), Words{7});
}

}  // namespace
}  // namespace yonder::api_test
