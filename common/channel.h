// Frames in both directions over two shared rings, with a socket as the doorbell.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "common/file_descriptor.h"
#include "common/shared_memory.h"

namespace yonder {

// Frames of the command stream have this route. A unary call has one of its own.
inline constexpr uint32_t kStreamRoute = 0;

struct Frame {
  uint32_t route = kStreamRoute;
  std::string body;
};

// Any thread may send; one thread at a time does the rest. Nothing that the other side writes is
// trusted: a frame is copied out before it is looked at, and a forged counter breaks the channel.
class Channel {
 public:
  Channel(Ring& outgoing, Ring& incoming, FileDescriptor doorbell)
      : outgoing_(outgoing), incoming_(incoming), doorbell_(std::move(doorbell)) {}

  // Never blocks: what does not fit in the ring joins the backlog, which Pump works off.
  void Send(uint32_t route, std::string_view body);
  void Pump();
  size_t backlog() const { return backlog_size_; }

  // Pumps, then takes the next frame if all of it has arrived.
  bool Receive(Frame& frame);
  bool HasInput() const { return incoming_.written.load() != read_; }

  // Sleeps until there is input (if `for_input`) or room for the backlog, or until one of `others`
  // is readable, the channel breaks or the deadline passes. May return early.
  void Sleep(Deadline deadline, bool for_input = true, std::span<const int> others = {});

  // The other side has gone or has broken the rules. Its earlier frames can still be received.
  bool broken() const { return broken_; }
  int doorbell() const { return doorbell_.get(); }

 private:
  struct Header {
    uint32_t size;
    uint32_t route;
  };

  size_t Write(std::string_view bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(send_mutex_);
  void Publish() ABSL_EXCLUSIVE_LOCKS_REQUIRED(send_mutex_);
  void PumpLocked() ABSL_EXCLUSIVE_LOCKS_REQUIRED(send_mutex_);
  // Appends to `target` until it has `size` bytes, and says whether it has.
  bool Fill(std::string& target, size_t size);
  void Wake(std::atomic<uint32_t>& waits);

  Ring& outgoing_;
  Ring& incoming_;
  const FileDescriptor doorbell_;
  std::atomic<bool> broken_ = false;

  std::mutex send_mutex_;
  uint64_t written_ ABSL_GUARDED_BY(send_mutex_) = 0;
  // The other side's counter as last seen. Looking again would cost a cache miss for each frame.
  uint64_t known_read_ ABSL_GUARDED_BY(send_mutex_) = 0;
  std::deque<std::string> backlog_ ABSL_GUARDED_BY(send_mutex_);
  size_t backlog_offset_ ABSL_GUARDED_BY(send_mutex_) = 0;
  std::atomic<size_t> backlog_size_ = 0;

  uint64_t read_ = 0;
  std::string partial_header_;
  std::string partial_body_;
};

}  // namespace yonder
