// Transfers between host and device: their sizes, their shapes and their order.

#include <algorithm>
#include <thread>

#include "tests/api/fixture.h"

namespace yonder::api_test {
namespace {

class TransferTest : public ApiTest {
 protected:
  // Non-blocking transfers of all of `host`, after the event `after` if there is one.
  static Event StartRead(cl_command_queue queue, cl_mem buffer, Bytes& host,
                         cl_event after = nullptr) {
    Event event;
    EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, host.size(), host.data(),
                                  after ? 1 : 0, after ? &after : nullptr, event.Out()));
    return event;
  }
  static Event StartWrite(cl_command_queue queue, cl_mem buffer, const Bytes& host,
                          cl_event after = nullptr) {
    Event event;
    EXPECT_CL(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, host.size(), host.data(),
                                   after ? 1 : 0, after ? &after : nullptr, event.Out()));
    return event;
  }

  void CheckRoundTrip(size_t size, cl_bool blocking) {
    SCOPED_TRACE(testing::Message() << size << " bytes, blocking " << blocking);
    // Odd offsets and a margin on both sides, in the buffer and in host memory.
    constexpr size_t kMargin = 3;
    Bytes model(size + 2 * kMargin, 0xee);
    const Memory buffer = BufferWith(model);
    Bytes host = Noise(size, size + blocking);
    std::copy(host.begin(), host.end(), &model[kMargin]);
    EXPECT_CL(clEnqueueWriteBuffer(queue_, buffer, blocking, kMargin, size, host.data(), 0, nullptr,
                                   nullptr));
    if (blocking) std::fill(host.begin(), host.end(), uint8_t{0});
    Bytes back(model.size(), 0xee);
    EXPECT_CL(clEnqueueReadBuffer(queue_, buffer, blocking, kMargin, size, &back[kMargin], 0,
                                  nullptr, nullptr));
    if (!blocking) {
      EXPECT_CL(clFinish(queue_));
    }
    EXPECT_TRUE(SameBytes(back, model));
    EXPECT_TRUE(SameBytes(Read(buffer), model));
  }

  // Writes, copies and reads a box, with other padding at each step.
  void CheckRectangle(const Triple& region, cl_bool blocking) {
    const auto padded = [&](const Triple& origin, size_t padding) {
      const size_t row_pitch = origin[0] + region[0] + padding;
      return Layout{origin, row_pitch, row_pitch * (origin[1] + region[1] + 1)};
    };
    const auto noise = [&](const Layout& layout) {
      return Noise(layout.slice_pitch * (layout.origin[2] + region[2]), layout.row_pitch);
    };
    const Layout in = padded({3, 1, 0}, 10), first = padded({5, 2, 1}, 3);
    const Layout second = padded({0, 0, 0}, 0), out = padded({1, 3, 1}, 30);
    const Bytes input = noise(in);
    Bytes first_model = noise(first), second_model = noise(second), output = noise(out);
    Bytes output_model = output;
    const Memory first_buffer = BufferWith(first_model), second_buffer = BufferWith(second_model);

    EXPECT_CL(clEnqueueWriteBufferRect(queue_, first_buffer, blocking, first.origin.data(),
                                       in.origin.data(), region.data(), first.row_pitch,
                                       first.slice_pitch, in.row_pitch, in.slice_pitch,
                                       input.data(), 0, nullptr, nullptr));
    EXPECT_CL(clEnqueueCopyBufferRect(queue_, first_buffer, second_buffer, first.origin.data(),
                                      second.origin.data(), region.data(), first.row_pitch,
                                      first.slice_pitch, second.row_pitch, second.slice_pitch, 0,
                                      nullptr, nullptr));
    EXPECT_CL(clEnqueueReadBufferRect(queue_, first_buffer, blocking, first.origin.data(),
                                      out.origin.data(), region.data(), first.row_pitch,
                                      first.slice_pitch, out.row_pitch, out.slice_pitch,
                                      output.data(), 0, nullptr, nullptr));
    if (!blocking) {
      EXPECT_CL(clFinish(queue_));
    }

    CopyBox(input, in, first_model, first, region);
    CopyBox(input, in, second_model, second, region);
    CopyBox(input, in, output_model, out, region);
    EXPECT_TRUE(SameBytes(output, output_model));
    EXPECT_TRUE(SameBytes(Read(first_buffer), first_model));
    EXPECT_TRUE(SameBytes(Read(second_buffer), second_model));
  }
};

// Yonder moves data in another way from each of these sizes on.
constexpr size_t kPathThresholds[] = {64 * kKiB, 256 * kKiB, 2 * kMiB};
// More than Yonder keeps in flight.
constexpr size_t kHugeTransfer = 80 * kMiB + 13;

TEST_F(TransferTest, SizesAroundEachThresholdArriveIntact) {
  for (cl_bool blocking : {CL_TRUE, CL_FALSE}) {
    CheckRoundTrip(1, blocking);
    for (size_t threshold : kPathThresholds) {
      for (size_t size : {threshold - 1, threshold, threshold + 1}) CheckRoundTrip(size, blocking);
    }
  }
}

TEST_F(TransferTest, HugeBlockingTransferArrivesIntact) { CheckRoundTrip(kHugeTransfer, CL_TRUE); }

TEST_F(TransferTest, HugeNonBlockingTransferArrivesIntact) {
  CheckRoundTrip(kHugeTransfer, CL_FALSE);
}

TEST_F(TransferTest, HugeGatedWriteHoldsUpNeitherOtherQueuesNorItsGate) {
  const Bytes bytes = Noise(kHugeTransfer, 1);
  const Memory buffer = NewBuffer(bytes.size());
  const Queue gated = NewQueue();
  const Event gate = NewUserEvent();
  const Event written = StartWrite(gated, buffer, bytes, gate);
  EXPECT_CL(clFlush(gated));
  CheckRoundTrip(3 * kMiB, CL_TRUE);
  EXPECT_GT(StatusOf(written), CL_COMPLETE);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clWaitForEvents(1, written.list()));
  EXPECT_TRUE(SameBytes(Read(buffer), bytes));
}

TEST_F(TransferTest, RectanglesLeaveThePaddingAlone) {
  for (cl_bool blocking : {CL_TRUE, CL_FALSE}) {
    for (const Triple& region : {Triple{7, 1, 1}, Triple{13, 5, 1}, Triple{13, 5, 3}}) {
      SCOPED_TRACE(testing::PrintToString(region));
      CheckRectangle(region, blocking);
    }
  }
}

TEST_F(TransferTest, LargeRectanglesLeaveThePaddingAlone) {
  // Many rows, many slices, and rows that are each longer than a threshold.
  for (cl_bool blocking : {CL_TRUE, CL_FALSE}) {
    for (const Triple& region :
         {Triple{2501, 2003, 1}, Triple{301, 203, 77}, Triple{2 * kMiB + 5, 2, 1}}) {
      SCOPED_TRACE(testing::PrintToString(region));
      CheckRectangle(region, blocking);
    }
  }
}

TEST_F(TransferTest, RectangleWithZeroPitchesIsPackedAndOneOutOfBoundsIsRefused) {
  const Bytes bytes = Noise(60, 1);
  const Memory buffer = BufferWith(bytes);
  Bytes host(200);
  const auto read = [&](const Triple& region, size_t host_row_pitch) {
    const size_t zero[3] = {};
    return clEnqueueReadBufferRect(queue_, buffer, CL_TRUE, zero, zero, region.data(), 0, 0,
                                   host_row_pitch, 0, host.data(), 0, nullptr, nullptr);
  };
  EXPECT_CL(read({5, 4, 3}, 0));
  EXPECT_TRUE(SameBytes(host.data(), bytes));
  EXPECT_EQ(read({5, 0, 3}, 0), CL_INVALID_VALUE);
  EXPECT_EQ(read({5, 4, 3}, 4), CL_INVALID_VALUE);
  if (DirectlyOn(kIntel)) return;  // It reads past the end of the buffer.
  EXPECT_EQ(read({5, 4, 4}, 0), CL_INVALID_VALUE);
}

// Has two buffers of different known contents, and host memory, all of the parameter's size.
class TransferOrderTest : public TransferTest, public testing::WithParamInterface<size_t> {
 protected:
  void SetUp() override {
    ASSERT_NO_FATAL_FAILURE(TransferTest::SetUp());
    first_ = BufferWith(first_bytes_);
    second_ = BufferWith(second_bytes_);
  }

  const Bytes first_bytes_ = Noise(GetParam(), 1);
  const Bytes second_bytes_ = Noise(GetParam(), 2);
  Bytes host_ = Bytes(GetParam());
  Memory first_;
  Memory second_;
};

INSTANTIATE_TEST_SUITE_P(Sizes, TransferOrderTest, testing::Values(100, 100 * kKiB, 5 * kMiB),
                         testing::PrintToStringParamName());

TEST_P(TransferOrderTest, WriteCarriesWhatAnEarlierReadBrought) {
  StartRead(queue_, first_, host_);
  StartWrite(queue_, second_, host_);
  EXPECT_TRUE(SameBytes(Read(second_), first_bytes_));
}

TEST_P(TransferOrderTest, WriteCarriesWhatAReadOnAnotherQueueBrought) {
  const Queue other = NewQueue();
  const Event read = StartRead(other, first_, host_);
  EXPECT_CL(clFlush(other));
  StartWrite(queue_, second_, host_, read);
  EXPECT_TRUE(SameBytes(Read(second_), first_bytes_));
}

TEST_P(TransferOrderTest, WriteCarriesWhatAReadBroughtByWayOfAMarker) {
  const Queue other = NewQueue();
  const Event gate = NewUserEvent();
  const Event read = StartRead(other, first_, host_, gate);
  EXPECT_CL(clFlush(other));
  EXPECT_CL(clEnqueueMarkerWithWaitList(queue_, 1, read.list(), nullptr));
  StartWrite(queue_, second_, host_);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(SameBytes(Read(second_), first_bytes_));
}

TEST_P(TransferOrderTest, WriteCarriesTheOldBytesWhenAReadFollowsIt) {
  const Event gate = NewUserEvent();
  StartWrite(queue_, second_, host_, gate);
  StartRead(queue_, first_, host_);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(SameBytes(Read(second_), Bytes(GetParam())));
  EXPECT_TRUE(SameBytes(host_, first_bytes_));
}

TEST_P(TransferOrderTest, LaterOfTwoReadsIntoOnePlaceWins) {
  StartRead(queue_, first_, host_);
  StartRead(queue_, second_, host_);
  EXPECT_CL(clFinish(queue_));
  EXPECT_TRUE(SameBytes(host_, second_bytes_));
}

TEST_P(TransferOrderTest, ShortReadIsNotOvertakenByAnEarlierLongOne) {
  StartRead(queue_, first_, host_);
  const size_t tail = GetParam() - 16;
  EXPECT_CL(
      clEnqueueReadBuffer(queue_, second_, CL_TRUE, tail, 16, &host_[tail], 0, nullptr, nullptr));
  Bytes model = first_bytes_;
  std::copy_n(&second_bytes_[tail], 16, &model[tail]);
  EXPECT_TRUE(SameBytes(host_, model));
}

TEST_P(TransferOrderTest, ReadIsNotChangedByALaterFill) {
  const uint8_t zero = 0;
  StartRead(queue_, first_, host_);
  EXPECT_CL(clEnqueueFillBuffer(queue_, first_, &zero, 1, 0, GetParam(), 0, nullptr, nullptr));
  EXPECT_CL(clFinish(queue_));
  EXPECT_TRUE(SameBytes(host_, first_bytes_));
}

TEST_P(TransferOrderTest, ReadWithoutAnEventHasArrivedWhenALaterEventCompletes) {
  for (std::string_view way : {"wait", "poll", "callback", "other queue"}) {
    std::fill(host_.begin(), host_.end(), uint8_t{0});
    EXPECT_CL(clEnqueueReadBuffer(queue_, first_, CL_FALSE, 0, GetParam(), host_.data(), 0, nullptr,
                                  nullptr));
    Event later;
    EXPECT_CL(clEnqueueCopyBuffer(queue_, second_, second_, 0, 8, 8, 0, nullptr, later.Out()));
    EXPECT_CL(clFlush(queue_));
    if (way == "wait") {
      EXPECT_CL(clWaitForEvents(1, later.list()));
    } else if (way == "poll") {
      EXPECT_TRUE(PollUntilDone(later));
    } else if (way == "callback") {
      CallbackLog* log = CallbackLog::New();
      EXPECT_CL(clSetEventCallback(
          later, CL_COMPLETE,
          [](cl_event, cl_int status, void* data) { CallbackLog::Add(data, status); }, log));
      EXPECT_EQ(log->Await(1), std::vector{CL_COMPLETE});
    } else {
      const Queue other = NewQueue();
      EXPECT_CL(clEnqueueMarkerWithWaitList(other, 1, later.list(), nullptr));
      EXPECT_CL(clFinish(other));
    }
    EXPECT_EQ(host_.back(), first_bytes_.back()) << way;
    EXPECT_TRUE(SameBytes(host_, first_bytes_)) << way;
  }
}

TEST_P(TransferOrderTest, GatedWriteCarriesWhatTheHostStoredBeforeOpeningTheGate) {
  const Event gate = NewUserEvent();
  StartWrite(queue_, second_, host_, gate);
  EXPECT_CL(clFlush(queue_));
  std::copy(first_bytes_.begin(), first_bytes_.end(), host_.begin());
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_TRUE(SameBytes(Read(second_), first_bytes_));
}

TEST_P(TransferOrderTest, GatedReadSeesWhatAnotherQueueWroteMeanwhile) {
  const Queue gated = NewQueue();
  const Event gate = NewUserEvent();
  const Event read = StartRead(gated, first_, host_, gate);
  EXPECT_CL(clFlush(gated));
  StartWrite(queue_, first_, second_bytes_);
  EXPECT_CL(clFinish(queue_));
  EXPECT_GT(StatusOf(read), CL_COMPLETE);
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clWaitForEvents(1, read.list()));
  EXPECT_TRUE(SameBytes(host_, second_bytes_));
}

TEST_P(TransferOrderTest, OneThreadBlocksOnAGatedTransferWhileAnotherOpensTheGate) {
  for (bool write : {false, true}) {
    const Queue gated = NewQueue();
    const Event gate = NewUserEvent();
    CallbackLog* log = CallbackLog::New();
    std::thread blocked([&] {
      CallbackLog::Add(log, 1);
      EXPECT_CL(write ? clEnqueueWriteBuffer(gated, second_, CL_TRUE, 0, GetParam(), host_.data(),
                                             1, gate.list(), nullptr)
                      : clEnqueueReadBuffer(gated, first_, CL_TRUE, 0, GetParam(), host_.data(), 1,
                                            gate.list(), nullptr));
      EXPECT_CL(clFinish(gated));
    });
    log->Await(1);
    // These must get through meanwhile, and they give the other thread time to block.
    for (int i = 0; i < 10; ++i) CheckRoundTrip(100, CL_TRUE);
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    blocked.join();
  }
  EXPECT_TRUE(SameBytes(host_, first_bytes_));
  EXPECT_TRUE(SameBytes(Read(second_), first_bytes_));
}

}  // namespace
}  // namespace yonder::api_test
