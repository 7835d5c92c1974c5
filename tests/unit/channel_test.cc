#include "common/channel.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <thread>

namespace yonder {
namespace {

// Mostly small, some empty, and some larger than the ring.
std::vector<Frame> RandomFrames(unsigned seed) {
  std::mt19937 random(seed);
  std::string bytes(kMaxFrameSize + kKiB, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  std::vector<Frame> frames = {{1, bytes.substr(0, kMaxFrameSize)}};
  for (uint32_t route = 0; route < 300; ++route) {
    const size_t size = random() % (size_t{1} << (random() % 22));
    frames.push_back({route, bytes.substr(random() % kKiB, size)});
  }
  return frames;
}

// Sends and receives at once. It sleeps without a deadline, so a lost wake-up hangs the test.
void Converse(Channel& channel, const std::vector<Frame>& outgoing,
              const std::vector<Frame>& expected) {
  size_t sent = 0;
  size_t received = 0;
  Frame frame;
  while (sent < outgoing.size() || received < expected.size() || channel.backlog() > 0) {
    ASSERT_FALSE(channel.broken());
    if (sent < outgoing.size()) {
      channel.Send(outgoing[sent].route, outgoing[sent].body);
      ++sent;
    } else {
      channel.Sleep(kNever);
    }
    for (; channel.Receive(frame); ++received) {
      EXPECT_EQ(frame.route, expected.at(received).route);
      EXPECT_TRUE(frame.body == expected.at(received).body) << "frame " << received;
    }
  }
}

class ChannelTest : public testing::Test {
 protected:
  void SetUp() override { Reset(); }

  void Reset() {
    auto memory = SharedMemory::Create();
    auto sockets = MakeSocketPair();
    ASSERT_TRUE(memory.ok() && sockets.ok());
    memory_ = std::move(*memory);
    client_ = std::make_unique<Channel>(memory_->commands(), memory_->replies(),
                                        std::move(sockets->first));
    worker_ = std::make_unique<Channel>(memory_->replies(), memory_->commands(),
                                        std::move(sockets->second));
  }

  std::unique_ptr<SharedMemory> memory_;
  std::unique_ptr<Channel> client_;
  std::unique_ptr<Channel> worker_;
  Frame frame_;
};

TEST_F(ChannelTest, RandomFramesArriveInOrderBothWays) {
  const std::vector<Frame> commands = RandomFrames(1);
  const std::vector<Frame> replies = RandomFrames(2);
  const std::jthread worker([&] { Converse(*worker_, replies, commands); });
  Converse(*client_, commands, replies);
}

TEST_F(ChannelTest, FramesOutliveTheirSender) {
  client_->Send(7, "last words");
  client_ = nullptr;
  ASSERT_TRUE(worker_->Receive(frame_));
  EXPECT_EQ(frame_.body, "last words");
  worker_->Sleep(kNever);
  EXPECT_TRUE(worker_->broken());
}

TEST_F(ChannelTest, AForgedWriteCounterBreaksIt) {
  for (const uint64_t forged : {Ring::kCapacity + 1, uint64_t{1} << 63, UINT64_MAX}) {
    Reset();
    memory_->commands().written = forged;
    EXPECT_FALSE(worker_->Receive(frame_));
    EXPECT_TRUE(worker_->broken()) << forged;
  }
}

TEST_F(ChannelTest, AForgedReadCounterBreaksIt) {
  for (const uint64_t forged : {2 * Ring::kCapacity, uint64_t{1} << 63}) {
    Reset();
    memory_->replies().read = forged;
    worker_->Send(0, std::string(Ring::kCapacity, 'x'));
    EXPECT_TRUE(worker_->broken()) << forged;
  }
}

TEST_F(ChannelTest, AnOversizedFrameBreaksIt) {
  client_->Send(0, std::string(kMaxFrameSize + 1, 'x'));
  EXPECT_FALSE(worker_->Receive(frame_));
  EXPECT_TRUE(worker_->broken());
}

TEST_F(ChannelTest, WanderingCountersNeverLeadOutsideTheRings) {
  std::mt19937_64 random(3);
  const auto nudge = [&](std::atomic<uint64_t>& counter) {
    if (random() % 4 == 0) counter += random() % (2 * Ring::kCapacity) - Ring::kCapacity;
  };
  for (int trial = 0; trial < 50; ++trial) {
    Reset();
    for (int step = 0; step < 20 && !worker_->broken(); ++step) {
      client_->Send(0, std::string(random() % kMiB, '\1'));
      nudge(memory_->commands().written);
      nudge(memory_->replies().read);
      worker_->Send(0, std::string(random() % kMiB, '\2'));
      if (!worker_->Receive(frame_)) continue;
      EXPECT_LE(frame_.body.size(), kMaxFrameSize);
    }
    // The staging area follows the worker's outgoing ring.
    EXPECT_EQ(memory_->staging().front(), std::byte{0});
  }
}

}  // namespace
}  // namespace yonder
