// Progress, and streaming to and from files.
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "tests/sdk/fixture.h"

namespace yonder::test {
namespace {

constexpr size_t kMebibyte = 1 << 20;
// Three pieces, the last one short.
constexpr size_t kLongCount = 5 * kMebibyte + 3;

class TransferTest : public SdkTest {
 protected:
  ~TransferTest() override { std::filesystem::remove(file_); }

  void ExpectSteadyReportsUpTo(size_t total) {
    ASSERT_GE(reports_.size(), 3U);
    EXPECT_EQ(std::ranges::adjacent_find(reports_, std::greater_equal()), reports_.end());
    EXPECT_EQ(reports_.back(), std::pair(total, total));
    reports_.clear();
  }

  const std::filesystem::path file_ =
      std::filesystem::temp_directory_path() / ("yonder-sdk-test-" + std::to_string(getpid()));
  std::vector<std::pair<size_t, size_t>> reports_;
  const Progress record_ = [this](size_t done, size_t total) {
    reports_.emplace_back(done, total);
  };
};

// Leaves out the memory that is shared with the server.
size_t PrivateResidentBytes() {
  size_t total = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream("/proc/self/statm") >> total >> resident >> shared;
  return (resident - shared) * getpagesize();
}

TEST_F(TransferTest, ReportsProgressBothWays) {
  const Ints source = Counting(kLongCount);
  const Buffer<int32_t> buffer(context_, kLongCount + 1);
  queue_.Write(buffer, source, 1, record_);
  ExpectSteadyReportsUpTo(4 * kLongCount);
  Ints target(kLongCount);
  queue_.Read(buffer, target, 1, record_);
  ExpectSteadyReportsUpTo(4 * kLongCount);
  EXPECT_TRUE(target == source);
}

TEST_F(TransferTest, ExceptionFromProgressStopsTheTransfer) {
  const Buffer buffer(context_, Ints(kLongCount, 1));
  Ints target(kLongCount);
  const auto stop = [](size_t, size_t) { throw std::range_error("enough"); };
  EXPECT_THROW(queue_.Read(buffer, target, 0, stop), std::range_error);
  queue_.Finish();
  EXPECT_EQ(target.front(), 1);
  EXPECT_EQ(target.back(), 0);
}

TEST_F(TransferTest, FileCarriesASliceToAnOffset) {
  const Ints source = Counting(kLongCount + 2);
  queue_.ReadToFile(Buffer(context_, source), file_, {2}, record_);
  ExpectSteadyReportsUpTo(4 * kLongCount);
  EXPECT_EQ(std::filesystem::file_size(file_), 4 * kLongCount);

  const Buffer<int32_t> target(context_, source.size());
  queue_.Write(target, Ints{0, 1});
  EXPECT_EQ(queue_.WriteFromFile(target, file_, 2, record_), kLongCount);
  ExpectSteadyReportsUpTo(4 * kLongCount);
  EXPECT_TRUE(queue_.Read(target) == source);
}

TEST_F(TransferTest, FileIsNotHeldInMemory) {
  const Buffer<int32_t> buffer(context_, 64 * kMebibyte);
  queue_.Fill(buffer, 1);
  const size_t before = PrivateResidentBytes();
  size_t peak = before;
  const auto watch = [&](size_t, size_t) { peak = std::max(peak, PrivateResidentBytes()); };
  queue_.ReadToFile(buffer, file_, {}, watch);
  queue_.WriteFromFile(buffer, file_, 0, watch);
  EXPECT_LT(peak - before, buffer.size_bytes() / 2);
}

TEST_F(TransferTest, FileErrorsNameTheFileAndTheCause) {
  const Buffer buffer(context_, Ints{1});
  EXPECT_ERROR(CL_INVALID_VALUE, file_.string() + ": No such file",
               queue_.WriteFromFile(buffer, file_));
  EXPECT_ERROR(CL_INVALID_VALUE, "/dev/full: No space", queue_.ReadToFile(buffer, "/dev/full"));
  std::ofstream(file_) << "12345";
  EXPECT_ERROR(CL_INVALID_VALUE, "no multiple of 4", queue_.WriteFromFile(buffer, file_));
  std::ofstream(file_) << "12345678";
  EXPECT_ERROR(CL_INVALID_VALUE, "do not fit", queue_.WriteFromFile(buffer, file_));
}

}  // namespace
}  // namespace yonder::test
