// The memory that a worker shares with the daemon, or with a client on the same host.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "common/file_descriptor.h"
#include "common/limits.h"
#include "common/result.h"

namespace yonder {

// Changes whenever the structures below, Channel's framing or the hand-over below do.
inline constexpr uint32_t kSharedMemoryLayout = 1;

// A client asks for its session's memory by sending this and the session's name as one message on
// a Unix socket. The answer is the offer's proof with two descriptors: the memory and the doorbell.
// The session lasts while that socket is open, and a last message on it says why it ended.
inline constexpr std::string_view kAttachGreeting = "yonder-attach ";

// A stream of bytes in one direction. The counters only grow, and the other side may forge its own.
struct Ring {
  static constexpr size_t kCapacity = kMiB - 4 * kKiB;

  alignas(128) std::atomic<uint64_t> written;
  alignas(128) std::atomic<uint64_t> read;
  // Set by a side that wants the doorbell rung, and cleared by the side that rings it.
  alignas(128) std::atomic<uint32_t> reader_waits;
  alignas(128) std::atomic<uint32_t> writer_waits;
  alignas(4 * kKiB) char bytes[kCapacity];
};

// A sealed memory file, mapped. Its size cannot change, so neither side can make the other fault.
class SharedMemory {
 public:
  static Result<std::unique_ptr<SharedMemory>> Create();
  static Result<std::unique_ptr<SharedMemory>> Open(FileDescriptor file);
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  int descriptor() const { return file_.get(); }
  Ring& commands() const { return contents_->commands; }
  Ring& replies() const { return contents_->replies; }
  std::span<std::byte> staging() const { return contents_->staging; }
  // The first `size` bytes of a staging slot, counted from 1.
  Result<std::span<std::byte>> Slot(uint64_t slot, size_t size) const;

 private:
  struct Contents {
    Ring commands;
    Ring replies;
    std::byte staging[kSlotCount * kSlotSize];
  };

  SharedMemory(FileDescriptor file, Contents* contents)
      : file_(std::move(file)), contents_(contents) {}

  FileDescriptor file_;
  Contents* contents_;
};

}  // namespace yonder
