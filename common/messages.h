// Small helpers over the protocol's messages.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "common/limits.h"
#include "common/region.h"
#include "common/result.h"
#include "yonder/v1/commands.pb.h"

// The commands that have an Ordering, as X(case, field).
#define YONDER_QUEUED_COMMANDS(X)   \
  X(kEnqueueKernel, enqueue_kernel) \
  X(kEnqueueMarker, enqueue_marker) \
  X(kReadBuffer, read_buffer)       \
  X(kWriteBuffer, write_buffer)     \
  X(kCopyBuffer, copy_buffer)       \
  X(kFillBuffer, fill_buffer)       \
  X(kReadImage, read_image)         \
  X(kWriteImage, write_image)       \
  X(kCopyImage, copy_image)         \
  X(kFillImage, fill_image)         \
  X(kMigrate, migrate)

namespace yonder {

// Null for a command that is not queued.
v1::Ordering* MutableOrdering(v1::Command& command);

inline Triple ToTriple(const v1::Box& box) { return {box.x(), box.y(), box.z()}; }
void SetBox(const Triple& triple, v1::Box& box);
void SetRectangle(const Layout& layout, v1::Rectangle& rectangle);

Status ReplyStatus(const v1::Reply& reply);
void SetError(const Status& status, v1::Reply& reply);

// The text with '?' for each byte that is not UTF-8, which a Protobuf string must be.
std::string ToUtf8(std::string_view text);
// The start of someone else's text, made fit to stand in one line of a message or a log.
std::string Printable(std::string_view text, size_t max_size = 200);

// Appends `message` as field `number` of the serialized message in `bytes`.
void AppendField(int number, const google::protobuf::MessageLite& message, std::string& bytes);
// Appends the tag and length of such a field, for a caller that has its `size` bytes.
void AppendFieldHeader(int number, size_t size, std::string& bytes);

// Passes a Command or Reply to `send`: whole, or in fragments if it is too large for a frame.
template <typename Message>
void SendInFragments(const Message& message, size_t whole_limit,
                     absl::FunctionRef<void(const Message&)> send) {
  if (message.ByteSizeLong() <= whole_limit) return send(message);
  const std::string bytes = message.SerializeAsString();
  for (size_t start = 0; start < bytes.size(); start += kFragmentSize) {
    Message piece;
    piece.mutable_fragment()->set_data(bytes.substr(start, kFragmentSize));
    piece.mutable_fragment()->set_last(start + kFragmentSize >= bytes.size());
    send(piece);
  }
}

// Joins fragments again.
class Reassembly {
 public:
  // True once `whole` has been parsed from this fragment and those before it.
  Result<bool> Add(const v1::Fragment& fragment, google::protobuf::MessageLite& whole);

 private:
  std::string bytes_;
};

}  // namespace yonder
