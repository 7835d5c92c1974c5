#include "server/daemon/bulk_calls.h"

#include <algorithm>
#include <deque>

#include "common/grpc_bytes.h"
#include "common/messages.h"
#include "server/daemon/errors.h"
#include "server/daemon/unary_calls.h"

namespace yonder::daemon {
namespace {

constexpr size_t kPieceSize = kMiB;
constexpr size_t kPiecesInFlight = 4;

// A call's unanswered commands, oldest first. Used by that call's thread.
class Pipeline {
 public:
  Pipeline(Relay& relay, grpc::ServerContext& context, int response)
      : relay_(relay), context_(context), response_(response) {}

  bool empty() const { return exchanges_.empty(); }
  bool full() const { return exchanges_.size() >= kPiecesInFlight; }

  grpc::Status Push(v1::Command& command) {
    command.set_tag(1);
    command.set_notify(true);
    std::string batch;
    AppendField(v1::Batch::kCommandsFieldNumber, command, batch);
    return exchanges_.emplace_back(relay_, context_).Send(batch);
  }

  grpc::Status Pop(v1::Reply& reply) {
    std::string bytes;
    const grpc::Status status = exchanges_.front().Await(bytes);
    exchanges_.pop_front();
    return status.ok() ? ParseReply(bytes, response_, reply) : status;
  }

 private:
  Relay& relay_;
  grpc::ServerContext& context_;
  const int response_;
  std::deque<Relay::Exchange> exchanges_;
};

}  // namespace

grpc::Status Upload(Relay& relay, grpc::ServerContext& context, RawStream& stream) {
  Pipeline pipeline(relay, context, v1::Reply::kEnqueued);
  v1::Command command;
  v1::WriteBufferRequest& write = *command.mutable_write_buffer();
  v1::UploadRequest request;
  v1::UploadResponse response;
  v1::Reply reply;
  grpc::ByteBuffer message;
  grpc::Status status;
  for (bool first = true; status.ok() && stream.Read(&message); first = false) {
    if (!Parse(message, request)) return MalformedError("UploadRequest");
    if (first) {
      write.mutable_ordering()->set_queue(request.queue());
      write.set_buffer(request.buffer());
      write.set_offset(request.offset());
    }
    for (size_t start = 0; status.ok() && start < request.data().size(); start += kPieceSize) {
      write.mutable_data()->assign(request.data(), start, kPieceSize);
      status = pipeline.Push(command);
      write.set_offset(Add(write.offset(), write.data().size()));
      response.set_size(response.size() + write.data().size());
      if (status.ok() && pipeline.full()) status = pipeline.Pop(reply);
    }
  }
  while (status.ok() && !pipeline.empty()) status = pipeline.Pop(reply);
  if (status.ok()) stream.Write(ToByteBuffer(response.SerializeAsString()));
  return status;
}

grpc::Status Download(Relay& relay, grpc::ServerContext& context, RawStream& stream) {
  grpc::ByteBuffer message;
  v1::DownloadRequest request;
  if (!stream.Read(&message) || !Parse(message, request)) return MalformedError("DownloadRequest");
  if (request.size() == 0) return CallError({CL_INVALID_VALUE, "the download's size is 0"});

  Pipeline pipeline(relay, context, v1::Reply::kData);
  v1::Command command;
  v1::ReadBufferRequest& read = *command.mutable_read_buffer();
  read.mutable_ordering()->set_queue(request.queue());
  read.set_buffer(request.buffer());
  v1::Reply reply;
  v1::DownloadResponse response;
  grpc::Status status;
  for (size_t asked = 0; status.ok() && (asked < request.size() || !pipeline.empty());) {
    if (asked < request.size() && !pipeline.full()) {
      read.set_offset(Add(request.offset(), asked));
      read.set_size(std::min<size_t>(request.size() - asked, kPieceSize));
      asked += read.size();
      status = pipeline.Push(command);
    } else if (status = pipeline.Pop(reply); status.ok()) {
      response.mutable_data()->swap(*reply.mutable_data()->mutable_data());
      if (!stream.Write(ToByteBuffer(response.SerializeAsString()))) return grpc::Status::CANCELLED;
    }
  }
  return status;
}

}  // namespace yonder::daemon
