// Coarse-grained shared virtual memory.

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

constexpr char kListSource[] = R"(
typedef struct Node { global struct Node* next; uint value; } Node;

kernel void walk(global Node* node, global uint* out) {
  global Node* first = node;
  for (;; node = node->next) {
    *out++ = node->value++;
    if (!node->next) break;
  }
  node->next = first;
})";

class SvmTest : public ApiTest {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(ApiTest::SetUp());
    REQUIRE_FEATURE(
        DeviceInfo<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        "coarse-grained SVM");
  }
  void TearDown() override {
    ApiTest::TearDown();
    for (void* pointer : allocations_) clSVMFree(context_, pointer);
  }

  template <typename T = uint8_t>
  T* Allocate(size_t count, cl_uint alignment = 0) {
    void* pointer = clSVMAlloc(context_, CL_MEM_READ_WRITE, count * sizeof(T), alignment);
    EXPECT_NE(pointer, nullptr);
    allocations_.push_back(pointer);
    return static_cast<T*>(pointer);
  }
  cl_int Map(void* pointer, size_t size, cl_map_flags flags) {
    return clEnqueueSVMMap(queue_, CL_TRUE, flags, pointer, size, 0, nullptr, nullptr);
  }
  cl_int Unmap(void* pointer) { return clEnqueueSVMUnmap(queue_, pointer, 0, nullptr, nullptr); }
  cl_int Copy(void* target, const void* source, size_t size, cl_bool blocking = CL_TRUE) {
    return clEnqueueSVMMemcpy(queue_, blocking, target, source, size, 0, nullptr, nullptr);
  }

  std::vector<void*> allocations_;
};

TEST_F(SvmTest, AllocationHonoursAlignmentAndRefusesNonsense) {
  EXPECT_EQ(reinterpret_cast<uintptr_t>(Allocate(10, 128)) % 128, 0u);
  EXPECT_EQ(clSVMAlloc(context_, CL_MEM_READ_WRITE, 0, 0), nullptr);
  EXPECT_EQ(clSVMAlloc(context_, CL_MEM_READ_WRITE, 16, 3), nullptr);
  clSVMFree(context_, nullptr);
}

TEST_F(SvmTest, PointersStoredByHostAndKernelAreValidOnBothSides) {
  struct Node {
    Node* next;
    cl_uint value;
  };
  Node* near = Allocate<Node>(3);
  Node* far = Allocate<Node>(2);
  ASSERT_CL(Map(near, 3 * sizeof(Node), CL_MAP_WRITE));
  ASSERT_CL(Map(far, 2 * sizeof(Node), CL_MAP_WRITE_INVALIDATE_REGION));
  near[1] = {&far[1], 10};
  far[1] = {&near[0], 20};
  near[0] = {&far[0], 30};
  far[0] = {nullptr, 40};
  EXPECT_CL(Unmap(near));
  EXPECT_CL(Unmap(far));

  const Kernel kernel = Create(clCreateKernel, SharedProgram(kListSource), "walk");
  const Memory out = NewBuffer(16);
  EXPECT_CL(clSetKernelArgSVMPointer(kernel, 0, &near[1]));
  EXPECT_CL(SetArgument(kernel, 1, out));
  EXPECT_CL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(far), &far));
  EXPECT_CL(Launch(kernel, 1));
  EXPECT_EQ(ReadWords(out), (Words{10, 20, 30, 40}));

  ASSERT_CL(Map(far, 2 * sizeof(Node), CL_MAP_READ));
  EXPECT_EQ(far[0].next, &near[1]);
  EXPECT_EQ(far[0].value, 41u);
  EXPECT_EQ(far[1].value, 21u);
  EXPECT_CL(Unmap(far));
}

TEST_F(SvmTest, MemcpyWorksInAllFourDirections) {
  for (cl_bool blocking : {CL_TRUE, CL_FALSE}) {
    for (size_t size : {size_t{100}, 3 * kMiB}) {
      const Bytes input = Noise(size, blocking);
      uint8_t* first = Allocate(size + 8);
      uint8_t* second = Allocate(size + 16);
      Bytes relay(size), output(size);
      EXPECT_CL(Copy(first + 8, input.data(), size, blocking));
      EXPECT_CL(Copy(second + 16, first + 8, size, blocking));
      EXPECT_CL(Copy(relay.data(), second + 16, size, blocking));
      EXPECT_CL(Copy(output.data(), relay.data(), size, blocking));
      if (!blocking) {
        EXPECT_CL(clFinish(queue_));
      }
      EXPECT_TRUE(SameBytes(output, input)) << "blocking " << blocking;
    }
  }
}

TEST_F(SvmTest, OverlappingMemcpyIsRefused) {
  uint8_t* memory = Allocate(64);
  EXPECT_EQ(Copy(memory + 8, memory, 16), CL_MEM_COPY_OVERLAP);
}

TEST_F(SvmTest, FillMigrationAndAPartialMapChangeOnlyTheirRanges) {
  cl_uint* memory = Allocate<cl_uint>(8);
  Words words(8, 1);
  const cl_uint pattern = 7;
  const void* pointers[] = {memory};
  EXPECT_CL(Copy(memory, words.data(), 32));
  EXPECT_CL(clEnqueueSVMMemFill(queue_, memory + 2, &pattern, 4, 12, 0, nullptr, nullptr));
  EXPECT_CL(clEnqueueSVMMigrateMem(queue_, 1, pointers, nullptr, 0, 0, nullptr, nullptr));
  ASSERT_CL(Map(memory + 4, 12, CL_MAP_READ | CL_MAP_WRITE));
  memory[5] += memory[4];
  EXPECT_CL(Unmap(memory + 4));
  EXPECT_CL(Copy(words.data(), memory, 32));
  EXPECT_EQ(words, (Words{1, 1, 7, 7, 7, 8, 1, 1}));
}

TEST_F(SvmTest, EnqueuedFreeWaitsForEarlierCommands) {
  void* memory = clSVMAlloc(context_, CL_MEM_READ_WRITE, 64, 0);
  const Event gate = NewUserEvent();
  const uint8_t pattern = 7;
  Bytes host(64);
  Event freed;
  EXPECT_CL(clEnqueueSVMMemFill(queue_, memory, &pattern, 1, 64, 1, gate.list(), nullptr));
  EXPECT_CL(Copy(host.data(), memory, 64, CL_FALSE));
  EXPECT_CL(clEnqueueSVMFree(queue_, 1, &memory, nullptr, nullptr, 0, nullptr, freed.Out()));
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clWaitForEvents(1, freed.list()));
  EXPECT_EQ(Info<cl_int>(clGetEventInfo, freed, CL_EVENT_COMMAND_TYPE), CL_COMMAND_SVM_FREE);
  EXPECT_TRUE(SameBytes(host, Bytes(64, 7)));
}

TEST_F(SvmTest, EnqueuedFreeLeavesTheFreeingToItsCallback) {
  cl_int* memory = Allocate<cl_int>(1);
  void* pointers[] = {memory, Allocate(8)};
  struct Job {
    cl_command_queue queue;
    std::vector<void*> pointers;
    CallbackLog* log;
  };
  Job job = {queue_, allocations_, CallbackLog::New()};
  const auto compare = [](cl_command_queue queue, cl_uint count, void** given, void* data) {
    const Job& own = *static_cast<Job*>(data);
    CallbackLog::Add(own.log,
                     queue == own.queue && std::vector(given, given + count) == own.pointers);
  };
  cl_int value = 7;
  EXPECT_CL(Copy(memory, &value, 4));
  EXPECT_CL(clEnqueueSVMFree(queue_, 2, pointers, compare, &job, 0, nullptr, nullptr));
  EXPECT_CL(clFinish(queue_));
  EXPECT_EQ(job.log->Await(1), std::vector{1});
  value = 0;
  EXPECT_CL(Copy(&value, memory, 4));
  EXPECT_EQ(value, 7);
}

TEST_F(SvmTest, BufferOverSvmSharesItsStorage) {
  cl_uint* memory = Allocate<cl_uint>(4);
  Words words = {1, 2, 3, 4};
  EXPECT_CL(Copy(memory, words.data(), 16));
  const Memory buffer = NewBuffer(16, CL_MEM_USE_HOST_PTR, memory);
  EXPECT_EQ(Info<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER), cl_bool{CL_TRUE});
  const Kernel kernel = AdvanceKernel();
  SetArguments(kernel, buffer, 1u);
  EXPECT_CL(Launch(kernel, 4));
  EXPECT_CL(Copy(words.data(), memory, 16));
  EXPECT_EQ(words, (Words{4, 7, 10, 13}));
  EXPECT_CL(clSetKernelArgSVMPointer(kernel, 0, memory));
  EXPECT_CL(Launch(kernel, 4));
  EXPECT_EQ(ReadWords(buffer), (Words{13, 22, 31, 40}));
}

}  // namespace
}  // namespace yonder::api_test
