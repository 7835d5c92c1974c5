// Buffers, sub-buffers, the commands that stay on the device, and maps.

#include <algorithm>
#include <cstring>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

class BufferTest : public ApiTest {
 protected:
  uint8_t* Map(cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    return static_cast<uint8_t*>(Checked(clEnqueueMapBuffer, queue_, buffer, CL_TRUE, flags, offset,
                                         size, 0, nullptr, nullptr));
  }
  cl_int MapError(cl_mem buffer, cl_map_flags flags, size_t offset = 0, size_t size = 4) {
    return ErrorOf(clEnqueueMapBuffer, queue_, buffer, CL_TRUE, flags, offset, size, 0, nullptr,
                   nullptr);
  }
  cl_int Unmap(cl_mem buffer, void* pointer) {
    const cl_int error = clEnqueueUnmapMemObject(queue_, buffer, pointer, 0, nullptr, nullptr);
    EXPECT_CL(clFinish(queue_));
    return error;
  }
  cl_int Write(cl_mem buffer, const Bytes& bytes, size_t offset = 0) {
    return clEnqueueWriteBuffer(queue_, buffer, CL_TRUE, offset, bytes.size(), bytes.data(), 0,
                                nullptr, nullptr);
  }
  cl_int ReadWord(cl_mem buffer, size_t offset = 0) {
    cl_uint word;
    return clEnqueueReadBuffer(queue_, buffer, CL_TRUE, offset, 4, &word, 0, nullptr, nullptr);
  }
  cl_int Copy(cl_mem source, cl_mem target, size_t from, size_t to, size_t size) {
    return clEnqueueCopyBuffer(queue_, source, target, from, to, size, 0, nullptr, nullptr);
  }
  cl_int Fill(cl_mem buffer, const Bytes& pattern, size_t offset, size_t size) {
    return clEnqueueFillBuffer(queue_, buffer, pattern.data(), pattern.size(), offset, size, 0,
                               nullptr, nullptr);
  }
  // Reads a buffer whatever its host-access flags are.
  Bytes ReadByCopy(cl_mem buffer, size_t size) {
    const Memory copy = NewBuffer(size);
    EXPECT_CL(Copy(buffer, copy, 0, 0, size));
    return Read(copy);
  }
};

using MapTest = BufferTest;

TEST_F(BufferTest, EveryCombinationOfFlagsHoldsDataAndIsReportedBack) {
  for (cl_mem_flags access : {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY}) {
    for (cl_mem_flags host_access :
         {0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS}) {
      for (cl_mem_flags storage :
           {0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR,
            CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR}) {
        const cl_mem_flags flags = access | host_access | storage;
        SCOPED_TRACE(flags);
        const Bytes expected = Noise(1000, flags);
        Bytes host = expected;
        const bool initialized = (storage & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
        const Memory buffer = NewBuffer(1000, flags, initialized ? host.data() : nullptr);
        if (!initialized) {
          EXPECT_CL(Copy(BufferWith(expected), buffer, 0, 0, 1000));
        }
        EXPECT_EQ(Info<cl_mem_flags>(clGetMemObjectInfo, buffer, CL_MEM_FLAGS), flags);
        EXPECT_EQ(Info<void*>(clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR),
                  storage == CL_MEM_USE_HOST_PTR ? host.data() : nullptr);
        EXPECT_TRUE(SameBytes(ReadByCopy(buffer, 1000), expected));
      }
    }
  }
}

TEST_F(BufferTest, AnswersEveryQuery) {
  const Memory buffer = NewBuffer(123, CL_MEM_READ_WRITE);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_TYPE), cl_uint{CL_MEM_OBJECT_BUFFER});
  EXPECT_EQ(Info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE), 123u);
  EXPECT_EQ(Info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_OFFSET), 0u);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0u);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1u);
  EXPECT_EQ(Info<cl_context>(clGetMemObjectInfo, buffer, CL_MEM_CONTEXT), context_);
  EXPECT_EQ(Info<cl_mem>(clGetMemObjectInfo, buffer, CL_MEM_ASSOCIATED_MEMOBJECT), nullptr);
  EXPECT_EQ(Info<cl_bool>(clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER), 0u);
  EXPECT_EQ(InfoList<cl_mem_properties>(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES).size(), 0u);
}

TEST_F(BufferTest, KeepsAnEmptyPropertyListAndRefusesAnUnknownProperty) {
  const std::vector<cl_mem_properties> empty = {0};
  const Memory buffer = Create(clCreateBufferWithProperties, context_, empty.data(), 0, 8, nullptr);
  EXPECT_EQ(InfoList<cl_mem_properties>(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES), empty);
  if (DirectlyOn(kIntel)) return;  // It ignores unknown properties.
  const cl_mem_properties unknown[] = {0x7777, 1, 0};
  EXPECT_EQ(ErrorOf(clCreateBufferWithProperties, context_, unknown, 0, 8, nullptr),
            CL_INVALID_PROPERTY);
}

TEST_F(BufferTest, CreationRefusesBadArguments) {
  cl_uint word = 0;
  const auto error = [&](cl_mem_flags flags, size_t size, void* host) {
    return ErrorOf(clCreateBuffer, context_, flags, size, host);
  };
  EXPECT_EQ(error(0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(error(0, SIZE_MAX / 2, nullptr), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(error(0, 4, &word), CL_INVALID_HOST_PTR);
  EXPECT_EQ(error(CL_MEM_USE_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);
  EXPECT_EQ(error(CL_MEM_COPY_HOST_PTR, 4, nullptr), CL_INVALID_HOST_PTR);
  EXPECT_EQ(error(CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, &word), CL_INVALID_VALUE);
  EXPECT_EQ(error(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(error(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS, 4, nullptr), CL_INVALID_VALUE);
}

TEST_F(BufferTest, CommandsRefuseBadRanges) {
  const Memory buffer = NewBuffer(64);
  EXPECT_EQ(ReadWord(buffer, 61), CL_INVALID_VALUE);
  EXPECT_EQ(Write(buffer, Bytes(65)), CL_INVALID_VALUE);
  EXPECT_EQ(Copy(buffer, buffer, 0, 60, 8), CL_INVALID_VALUE);
  EXPECT_EQ(Copy(buffer, buffer, 0, 4, 8), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(Fill(buffer, Bytes(3), 0, 12), CL_INVALID_VALUE);
  EXPECT_EQ(Fill(buffer, Bytes(4), 2, 8), CL_INVALID_VALUE);
  EXPECT_EQ(Fill(buffer, Bytes(4), 60, 8), CL_INVALID_VALUE);
  EXPECT_EQ(MapError(buffer, CL_MAP_READ, 61), CL_INVALID_VALUE);
  EXPECT_EQ(ReadWord(nullptr), CL_INVALID_MEM_OBJECT);
  if (DirectlyOn(kIntel)) return;  // It maps an empty range.
  EXPECT_EQ(MapError(buffer, CL_MAP_READ, 0, 0), CL_INVALID_VALUE);
}

TEST_F(BufferTest, HostAccessFlagsAreEnforcedAndInherited) {
  const Memory read_only = NewBuffer(64, CL_MEM_HOST_READ_ONLY);
  const Memory write_only = NewBuffer(64, CL_MEM_HOST_WRITE_ONLY);
  const Memory no_access = NewBuffer(64, CL_MEM_HOST_NO_ACCESS);
  const Memory child = SubBuffer(no_access, 0, 32);
  const cl_int map_error = DirectlyOn(kIntel) ? CL_INVALID_VALUE : CL_INVALID_OPERATION;
  for (cl_mem buffer : {write_only.get(), no_access.get(), child.get()}) {
    EXPECT_EQ(ReadWord(buffer), CL_INVALID_OPERATION);
    EXPECT_EQ(MapError(buffer, CL_MAP_READ), map_error);
  }
  for (cl_mem buffer : {read_only.get(), no_access.get(), child.get()}) {
    EXPECT_EQ(Write(buffer, Bytes(4)), CL_INVALID_OPERATION);
    EXPECT_EQ(MapError(buffer, CL_MAP_WRITE), map_error);
    EXPECT_EQ(MapError(buffer, CL_MAP_WRITE_INVALIDATE_REGION), map_error);
  }
  EXPECT_CL(ReadWord(read_only));
  EXPECT_CL(Write(write_only, Bytes(4)));
}

TEST_F(BufferTest, SubBufferIsAWindowOnItsParent) {
  const size_t origin = 2 * SubBufferAlignment();
  Bytes model = Noise(origin + 200, 1);
  const Memory parent = BufferWith(model, CL_MEM_READ_ONLY);
  const Memory child = SubBuffer(parent, origin, 100);
  EXPECT_EQ(Info<cl_mem>(clGetMemObjectInfo, child, CL_MEM_ASSOCIATED_MEMOBJECT), parent.get());
  EXPECT_EQ(Info<size_t>(clGetMemObjectInfo, child, CL_MEM_OFFSET), origin);
  EXPECT_EQ(Info<cl_mem_flags>(clGetMemObjectInfo, child, CL_MEM_FLAGS),
            cl_mem_flags{CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR});
  EXPECT_TRUE(SameBytes(Read(child), Slice(model, origin, 100)));
  EXPECT_CL(Write(child, Bytes(20, 7), 10));
  std::fill_n(&model[origin + 10], 20, 7);
  EXPECT_TRUE(SameBytes(Read(parent), model));
}

TEST_F(BufferTest, SubBufferCreationRefusesBadArguments) {
  const Memory parent = NewBuffer(4096, CL_MEM_READ_ONLY);
  const auto error = [](cl_mem buffer, cl_mem_flags flags, cl_buffer_region region) {
    return ErrorOf(clCreateSubBuffer, buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(error(parent, 0, {0, 4097}), CL_INVALID_VALUE);
  EXPECT_EQ(error(parent, 0, {0, 0}), CL_INVALID_BUFFER_SIZE);
  EXPECT_EQ(error(parent, 0, {1, 16}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
  EXPECT_EQ(error(parent, CL_MEM_WRITE_ONLY, {0, 16}), CL_INVALID_VALUE);
  EXPECT_EQ(error(parent, CL_MEM_ALLOC_HOST_PTR, {0, 16}), CL_INVALID_VALUE);
  EXPECT_EQ(error(SubBuffer(parent, 0, 64), 0, {0, 16}), CL_INVALID_MEM_OBJECT);
}

TEST_F(BufferTest, CopyChangesOnlyItsRange) {
  const Bytes source = Noise(500, 1);
  Bytes model = Noise(500, 2);
  const Memory target = BufferWith(model);
  EXPECT_CL(Copy(BufferWith(source), target, 7, 101, 90));
  EXPECT_CL(Copy(target, target, 100, 300, 50));
  std::copy_n(&source[7], 90, &model[101]);
  std::copy_n(&model[100], 50, &model[300]);
  EXPECT_TRUE(SameBytes(Read(target), model));
}

TEST_F(BufferTest, FillRepeatsPatternsOfEverySize) {
  for (size_t size = 1; size <= 128; size *= 2) {
    Bytes model = Noise(1024, size);
    const Memory buffer = BufferWith(model);
    Bytes pattern = Noise(size, 0);
    for (size_t i = 0; i < 5 * size; ++i) model[size + i] = pattern[i % size];
    EXPECT_CL(Fill(buffer, pattern, size, 5 * size));
    pattern.assign(size, 0);  // The call has taken its copy.
    EXPECT_TRUE(SameBytes(Read(buffer), model)) << size;
  }
}

TEST_F(BufferTest, MigrationKeepsContents) {
  const Bytes bytes = Noise(5000, 1);
  const Memory first = BufferWith(bytes);
  const Memory second = BufferWith(bytes);
  const cl_mem both[] = {first, second};
  for (cl_mem_migration_flags flags : {CL_MIGRATE_MEM_OBJECT_HOST, 0}) {
    EXPECT_CL(clEnqueueMigrateMemObjects(queue_, 2, both, flags, 0, nullptr, nullptr));
  }
  EXPECT_TRUE(SameBytes(Read(first), bytes));
  EXPECT_TRUE(SameBytes(Read(second), bytes));
  EXPECT_CL(clEnqueueMigrateMemObjects(queue_, 2, both, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                       nullptr, nullptr));
  EXPECT_EQ(clEnqueueMigrateMemObjects(queue_, 0, both, 0, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_F(MapTest, EveryKindOfMapShowsAndStoresTheRightBytes) {
  constexpr size_t kOffset = 40;
  for (size_t size : {size_t{100}, 3 * kMiB}) {
    for (cl_mem_flags storage : {0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR}) {
      for (cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                 CL_MAP_WRITE_INVALIDATE_REGION}) {
        SCOPED_TRACE(testing::Message()
                     << size << " bytes, storage " << storage << ", map " << flags);
        Bytes model = Noise(size + 2 * kOffset, flags);
        Bytes host(model.size());
        const bool in_place = storage == CL_MEM_USE_HOST_PTR;
        const Memory buffer = NewBuffer(model.size(), storage, in_place ? host.data() : nullptr);
        EXPECT_CL(Write(buffer, model));
        uint8_t* mapped = Map(buffer, flags, kOffset, size);
        ASSERT_NE(mapped, nullptr);
        if (in_place) {
          EXPECT_EQ(static_cast<void*>(mapped), &host[kOffset]);
        }
        size_t changed = size;
        if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
          EXPECT_TRUE(SameBytes(mapped, Slice(model, kOffset, size)));
          changed = flags == CL_MAP_READ ? 0 : size / 2;
        }
        std::memset(mapped, 0x5a, changed);
        std::memset(&model[kOffset], 0x5a, changed);
        EXPECT_CL(Unmap(buffer, mapped));
        EXPECT_TRUE(SameBytes(Read(buffer), model));
      }
    }
  }
}

TEST_F(MapTest, SubBufferOfHostMemoryMapsInPlaceWithAKernelsResults) {
  const size_t origin = SubBufferAlignment();
  Words host(origin / 4 + 4, 10);
  cl_uint* window = &host[origin / 4];
  const Memory parent = NewBuffer(host.size() * 4, CL_MEM_USE_HOST_PTR, host.data());
  const Memory child = SubBuffer(parent, origin, 16);
  if (!DirectlyOn(kIntel)) {  // It reports an aligned pointer of its own.
    EXPECT_EQ(Info<void*>(clGetMemObjectInfo, child, CL_MEM_HOST_PTR), window);
  }
  const Kernel kernel = AdvanceKernel();
  SetArguments(kernel, child, 5u);
  EXPECT_CL(Launch(kernel, 4));
  void* mapped = Map(child, CL_MAP_READ, 4, 12);
  EXPECT_EQ(mapped, window + 1);
  EXPECT_EQ(Words(window + 1, window + 4), Words(3, 35));
  EXPECT_EQ(host[0], 10u);
  EXPECT_CL(Unmap(child, mapped));
}

TEST_F(MapTest, WriteMapOfAHostWriteOnlyBufferKeepsUntouchedBytes) {
  Bytes model = Noise(256, 1);
  const Memory buffer = BufferWith(model, CL_MEM_HOST_WRITE_ONLY);
  uint8_t* mapped = Map(buffer, CL_MAP_WRITE, 0, 256);
  ASSERT_NE(mapped, nullptr);
  mapped[9] = ++model[9];
  EXPECT_CL(Unmap(buffer, mapped));
  EXPECT_TRUE(SameBytes(ReadByCopy(buffer, 256), model));
}

TEST_F(MapTest, OverlappingReadMapsAreCountedAndUnmappedOneByOne) {
  const Bytes bytes = Noise(256, 1);
  const Memory buffer = BufferWith(bytes, CL_MEM_HOST_READ_ONLY);
  void* first = Map(buffer, CL_MAP_READ, 0, 200);
  void* again = Map(buffer, CL_MAP_READ, 0, 200);
  void* last = Map(buffer, CL_MAP_READ, 100, 156);
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 3u);
  EXPECT_CL(Unmap(buffer, first));
  EXPECT_TRUE(SameBytes(again, Slice(bytes, 0, 200)));
  EXPECT_CL(Unmap(buffer, again));
  EXPECT_TRUE(SameBytes(last, Slice(bytes, 100, 156)));
  EXPECT_CL(Unmap(buffer, last));
  EXPECT_EQ(Info<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0u);
  EXPECT_EQ(Unmap(buffer, last), CL_INVALID_VALUE);
}

TEST_F(MapTest, GatedMapReturnsAtOnceAndShowsLaterData) {
  const Memory buffer = BufferWith(Bytes(256, 1));
  const Event gate = NewUserEvent();
  const uint8_t pattern = 2;
  EXPECT_CL(clEnqueueFillBuffer(queue_, buffer, &pattern, 1, 0, 256, 1, gate.list(), nullptr));
  Event ready;
  void* mapped = Checked(clEnqueueMapBuffer, queue_, buffer, CL_FALSE, CL_MAP_READ, 0, 256, 0,
                         nullptr, ready.Out());
  EXPECT_GT(StatusOf(ready), CL_COMPLETE);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clWaitForEvents(1, ready.list()));
  EXPECT_TRUE(SameBytes(mapped, Bytes(256, 2)));
  EXPECT_CL(Unmap(buffer, mapped));
}

TEST_F(MapTest, UnmapCarriesWhatAnUnfinishedReadPutsInTheMapping) {
  for (size_t size : {size_t{64}, 3 * kMiB}) {
    const Bytes bytes = Noise(size, 1);
    const Memory source = BufferWith(bytes);
    const Memory target = BufferWith(Bytes(size));
    void* mapped = Map(target, CL_MAP_WRITE, 0, size);
    const Event gate = NewUserEvent();
    EXPECT_CL(
        clEnqueueReadBuffer(queue_, source, CL_FALSE, 0, size, mapped, 1, gate.list(), nullptr));
    EXPECT_CL(clEnqueueUnmapMemObject(queue_, target, mapped, 0, nullptr, nullptr));
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    EXPECT_TRUE(SameBytes(Read(target), bytes));
  }
}

TEST_F(MapTest, UnmapRightAfterAnUnfinishedMapChangesNothing) {
  const Bytes bytes = Noise(5000, 1);
  const Memory buffer = BufferWith(bytes);
  void* mapped = Checked(clEnqueueMapBuffer, queue_, buffer, CL_FALSE, CL_MAP_WRITE, 0, 5000, 0,
                         nullptr, nullptr);
  EXPECT_CL(Unmap(buffer, mapped));
  EXPECT_TRUE(SameBytes(Read(buffer), bytes));
}

}  // namespace
}  // namespace yonder::api_test
