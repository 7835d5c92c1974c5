// Buffers, their mapped views, and pipes.
#include <algorithm>

#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

using BufferTest = SdkTest;

TEST_F(BufferTest, Queries) {
  const Buffer<double> buffer(context_, 10, MemoryFlags::kReadOnly);
  EXPECT_EQ(buffer.type(), MemoryType::kBuffer);
  EXPECT_EQ(buffer.flags(), MemoryFlags::kReadOnly);
  EXPECT_EQ(buffer.size(), 10U);
  EXPECT_EQ(buffer.size_bytes(), 80U);
  EXPECT_EQ(buffer.host_pointer(), nullptr);
  EXPECT_EQ(buffer.map_count(), 0U);
  EXPECT_EQ(buffer.reference_count(), 1U);
  EXPECT_EQ(buffer.context(), context_);
  EXPECT_FALSE(buffer.parent());
  EXPECT_EQ(buffer.offset(), 0U);
  EXPECT_FALSE(buffer.uses_svm());
  EXPECT_TRUE(buffer.properties().empty());
  EXPECT_EQ(RawValue<size_t>(buffer, CL_MEM_SIZE), 80U);
  EXPECT_EQ(Buffer<float>(buffer).size(), 20U);
}

TEST_F(BufferTest, SubBufferCountsInElementsAndSharesStorage) {
  const size_t offset = device_.sub_buffer_alignment() / sizeof(int32_t);
  const Buffer whole(context_, Counting(offset + 8));
  const Buffer part = whole.SubBuffer({offset, 2});
  EXPECT_EQ(part.parent(), whole);
  EXPECT_EQ(part.offset(), offset);
  EXPECT_EQ(part.offset_bytes(), device_.sub_buffer_alignment());
  EXPECT_EQ(part.size(), 2U);
  EXPECT_EQ(whole.SubBuffer({offset}).size(), 8U);
  queue_.Fill(part, -1);
  Ints expected = Counting(offset + 8);
  expected[offset] = expected[offset + 1] = -1;
  EXPECT_EQ(queue_.Read(whole), expected);
  EXPECT_ERROR(CL_MISALIGNED_SUB_BUFFER_OFFSET, "alignment", whole.SubBuffer({1, 1}));
}

TEST_F(BufferTest, WritesCopiesAndReadsAtOffsets) {
  const Buffer source(context_, Counting(6));
  const Buffer target(context_, Ints(6));
  queue_.Write(source, Ints{8, 9}, 2);
  queue_.Copy(source, target, {1, 3}, 3);
  queue_.Fill(target, 5, {0, 2});
  EXPECT_EQ(queue_.Read(target), (Ints{5, 5, 0, 1, 8, 9}));
  int32_t tail[2];
  queue_.Read(target, tail, 4);
  EXPECT_EQ(tail[0] * 10 + tail[1], 89);
}

TEST_F(BufferTest, EmptyRangesDoNothing) {
  const Buffer buffer(context_, Ints{1});
  queue_.Write(buffer, {}, 1);
  queue_.Fill(buffer, 2, {1}).Wait();
  queue_.ReadAsync(buffer, {}).Wait();
  EXPECT_EQ(queue_.Map(buffer, MapAccess::kRead, {1}).size(), 0U);
  EXPECT_EQ(queue_.Read(buffer), Ints{1});
}

TEST_F(BufferTest, RefusesWhatDoesNotFit) {
  const Buffer<int32_t> buffer(context_, 4);
  EXPECT_ERROR(CL_INVALID_VALUE, "do not fit", queue_.Write(buffer, Ints(4), 1));
  EXPECT_ERROR(CL_INVALID_VALUE, "do not fit", queue_.Fill(buffer, 0, {5}));
  EXPECT_ERROR(CL_INVALID_VALUE, "do not fit", queue_.Copy(buffer, Buffer<int32_t>(context_, 3)));
  // In bytes, each of these would wrap around to a small number.
  constexpr size_t kWraps = (size_t{1} << 62) + 1;
  EXPECT_ERROR(CL_INVALID_VALUE, "overflows", Buffer<int32_t>(context_, kWraps));
  EXPECT_ERROR(CL_INVALID_VALUE, "overflows", queue_.Write(buffer, Ints(1), kWraps));
  EXPECT_ERROR(CL_INVALID_VALUE, "do not fit", buffer.SubBuffer({0, kWraps}));
  EXPECT_ERROR(CL_INVALID_BUFFER_SIZE, "not 0", Buffer<int32_t>(context_, 0));
  EXPECT_ERROR(CL_INVALID_BUFFER_SIZE, "not 0", Buffer(context_, Ints()));
}

TEST_F(BufferTest, ViewWritesBackAtTheEndOfItsScope) {
  const Buffer buffer(context_, Counting(4));
  {
    const MappedView view = queue_.Map(buffer, MapAccess::kReadWrite, {1, 2});
    EXPECT_EQ(buffer.map_count(), 1U);
    for (int32_t& value : view) value *= 10;
  }
  EXPECT_EQ(buffer.map_count(), 0U);
  EXPECT_EQ(queue_.Read(buffer), (Ints{0, 10, 20, 3}));

  MappedView view = queue_.Map(buffer, MapAccess::kOverwrite);
  std::ranges::fill(view, 6);
  view.Unmap();
  EXPECT_EQ(view.size(), 0U);
  EXPECT_EQ(queue_.Read(buffer), Ints(4, 6));
}

TEST_F(BufferTest, BufferOverHostMemoryMapsThere) {
  Ints host = Counting(4);
  const auto buffer = Buffer<int32_t>::Over(context_, host);
  EXPECT_EQ(buffer.host_pointer(), host.data());
  EXPECT_TRUE(Has(buffer.flags(), MemoryFlags::kUseHostPointer));
  queue_.Fill(buffer, 9, {3});
  const MappedView view = queue_.Map(buffer, MapAccess::kRead);
  EXPECT_EQ(view.data(), host.data());
  EXPECT_EQ(host, (Ints{0, 1, 2, 9}));
}

class PipeTest : public SdkTest {
 protected:
  void SetUp() override {
    if (!device_.has_pipes()) GTEST_SKIP() << device_.driver() << " has no pipes";
  }
};

TEST_F(PipeTest, Queries) {
  const Pipe pipe(context_, 4, 16);
  EXPECT_EQ(pipe.type(), MemoryType::kPipe);
  EXPECT_EQ(pipe.packet_size(), 4U);
  EXPECT_EQ(pipe.max_packets(), 16U);
  EXPECT_TRUE(pipe.pipe_properties().empty());
  EXPECT_EQ(RawValue<cl_uint>(pipe, CL_PIPE_MAX_PACKETS), 16U);
}

TEST_F(PipeTest, CarriesPacketsBetweenKernels) {
  const Program program(context_, R"(
    kernel void produce(write_only pipe int packets) {
      int value = get_global_id(0);
      write_pipe(packets, &value);
    }
    kernel void consume(read_only pipe int packets, global int* values) {
      read_pipe(packets, &values[get_global_id(0)]);
    })",
                        "-cl-std=CL2.0");
  const Pipe pipe(context_, sizeof(int32_t), 16);
  const Buffer<int32_t> values(context_, 16);
  queue_.Launch(Kernel(program, "produce"), 16, pipe);
  queue_.Launch(Kernel(program, "consume"), 16, pipe, values);
  Ints received = queue_.Read(values);
  std::ranges::sort(received);
  EXPECT_EQ(received, Counting(16));
}

}  // namespace
}  // namespace yonder::test
