// The Stream call: sequence numbers, acknowledgements and resumption.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "common/channel.h"
#include "server/daemon/raw_call.h"
#include "yonder/internal/v1/internal.pb.h"

namespace yonder::daemon {

// One session's stream, across all its Stream calls. A call's thread only reads and the relay's
// pump only writes, so a client that is slow to read is still heard.
class CommandStream {
 public:
  struct Outcome {
    grpc::Status status;
    // The client has said that it will not be back.
    bool left = false;
  };

  CommandStream(Channel& channel, std::function<void()> wake_pump)
      : channel_(channel), wake_pump_(std::move(wake_pump)) {}

  // For a call's thread. Replaces any earlier call, and returns when this one is over.
  Outcome Serve(grpc::ServerContext& context, RawStream& stream);

  // For the pump: how many more bytes of replies the window takes.
  size_t Room();
  // Numbers serialized Replies, and keeps them until they are acknowledged.
  void Add(const std::string& replies);
  // Writes all that is due. Blocks while the client does not read.
  void Flush();

 private:
  struct Call {
    grpc::ServerContext& context;
    RawStream& stream;
    // The next response to write; 0 until the first message has said where to resume.
    uint64_t next = 0;
    bool answered = false;
    bool broken = false;
  };

  grpc::Status Accept(Call& call, const internal::v1::StreamFrame& frame);
  void Forget(uint64_t acknowledged) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // False if nothing is due.
  bool NextResponse(Call& call, grpc::ByteBuffer& response) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Channel& channel_;
  const std::function<void()> wake_pump_;

  // Also guards the fields of each Call. Never held during a read or a write.
  std::mutex mutex_;
  std::condition_variable written_;
  Call* current_ ABSL_GUARDED_BY(mutex_) = nullptr;
  Call* writing_ ABSL_GUARDED_BY(mutex_) = nullptr;

  // The client's batches.
  uint64_t received_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t acknowledged_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t unacknowledged_size_ ABSL_GUARDED_BY(mutex_) = 0;

  // The responses after number `forgotten_`.
  std::deque<grpc::Slice> retained_ ABSL_GUARDED_BY(mutex_);
  uint64_t forgotten_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t retained_size_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace yonder::daemon
