#include "client/core/link/shared_memory_transport.h"

#include <algorithm>

#include "common/channel.h"
#include "common/messages.h"
#include "common/spinner.h"

namespace yonder::core {
namespace {

constexpr std::chrono::seconds kDaemonTimeout{5};
constexpr size_t kMaxDaemonMessage = 4 * kKiB;

class SharedMemoryTransport final : public Transport {
 public:
  SharedMemoryTransport(FileDescriptor lease, std::unique_ptr<SharedMemory> memory,
                        FileDescriptor doorbell)
      : lease_(std::move(lease)),
        memory_(std::move(memory)),
        channel_(memory_->commands(), memory_->replies(), std::move(doorbell)) {}

  // With cores to spare each command goes at once, and the device starts sooner. Without them,
  // batches save switches between threads, and a few small pieces stay in the cache.
  Tuning tuning() const override {
    const bool roomy = HasCoresToSpare();
    return {.shared_memory = true,
            .batch_size = roomy ? 1 : 32 * kKiB,
            .inline_limit = 64 * kKiB,
            .copiers = std::clamp(UsableCores() / 2, 1, 8),
            .piece_size = roomy ? kSlotSize : kMiB,
            .pieces_in_flight = roomy ? 16 : 4};
  }

  void Send(const std::string& batch) override { channel_.Send(kStreamRoute, batch); }
  size_t backlog() const override { return channel_.backlog(); }
  bool connected() const override { return !WaitReadable(lease_.get(), Deadline()); }

  Result<bool> Receive(std::string& replies, Deadline deadline, bool soon) override {
    if (!channel_.HasInput() && !channel_.broken()) {
      if (!soon || backlog() > 0 || !spinner_.Until([&] { return channel_.HasInput(); })) {
        channel_.Sleep(deadline);
      }
    }
    const bool was_broken = channel_.broken();
    if (channel_.Receive(frame_)) {
      replies.swap(frame_.body);
      return true;
    }
    if (!was_broken) return false;
    const auto reason =
        ReceiveMessage(lease_.get(), kMaxDaemonMessage, Clock::now() + kDaemonTimeout);
    return Status(CL_OUT_OF_RESOURCES,
                  reason ? Printable(*reason, kMaxDaemonMessage) : "the server has gone");
  }

  Status Put(uint32_t slot, const std::byte* host, const Layout& layout) override {
    YONDER_LET(bytes, memory_->Slot(slot, layout.PackedSize()));
    layout.Pack(host, bytes.data());
    return {};
  }

  Status Get(uint32_t slot, std::byte* host, const Layout& layout) override {
    YONDER_LET(bytes, memory_->Slot(slot, layout.PackedSize()));
    layout.Unpack(bytes.data(), host);
    return {};
  }

  // The session ends with the lease socket in any case.
  void Leave() override {}

 private:
  const FileDescriptor lease_;
  const std::unique_ptr<SharedMemory> memory_;
  Channel channel_;
  Frame frame_;
  Spinner spinner_{std::chrono::microseconds(HasCoresToSpare() ? 2000 : 200)};
};

}  // namespace

std::unique_ptr<Transport> AttachSharedMemory(const ServerAddress& address,
                                              const v1::OpenSessionResponse& session) {
  const v1::SharedMemoryOffer& offer = session.shared_memory();
  if (offer.layout_version() != kSharedMemoryLayout) return nullptr;
  auto socket =
      ConnectUnix(address.unix_path.empty() ? '\0' + offer.abstract_socket() : address.unix_path);
  if (!socket.ok() ||
      !SendMessage(socket->get(), std::string(kAttachGreeting) + session.session())) {
    return nullptr;
  }
  std::vector<FileDescriptor> descriptors;
  const auto proof =
      ReceiveMessage(socket->get(), kMaxDaemonMessage, Clock::now() + kDaemonTimeout, &descriptors);
  if (proof != offer.proof() || descriptors.size() != 2) return nullptr;
  auto memory = SharedMemory::Open(std::move(descriptors[0]));
  if (!memory.ok()) return nullptr;
  return std::make_unique<SharedMemoryTransport>(std::move(*socket), std::move(*memory),
                                                 std::move(descriptors[1]));
}

}  // namespace yonder::core
