#include "server/worker/responder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace yonder::worker {
namespace {

constexpr size_t kFlushSize = 256 * kKiB;
constexpr size_t kMaxWholeReply = kMaxInlineData + kFlushSize;

}  // namespace

void Responder::Send(const Caller& caller, const Status& status, v1::Reply& reply) {
  if (caller.tag == 0 && status.ok() && !reply.has_output()) return;
  reply.set_tag(caller.tag);
  SetError(status, reply);
  if (caller.route == kStreamRoute) {
    return SendInFragments<v1::Reply>(reply, kMaxWholeReply, [&](const v1::Reply& piece) {
      AppendField(v1::Replies::kRepliesFieldNumber, piece, pending_);
      if (pending_.size() >= kFlushSize) Flush();
    });
  }
  if (reply.ByteSizeLong() > kMaxFrameSize) {
    reply.clear_response();
    SetError({CL_OUT_OF_RESOURCES, "the answer exceeds 4 MiB; ask for it on the stream"}, reply);
  }
  channel_.Send(caller.route, reply.SerializeAsString());
}

void Responder::Flush() {
  if (pending_.empty()) return;
  channel_.Send(kStreamRoute, pending_);
  pending_.clear();
}

void Responder::StreamOutput() {
  while (has_stream_) {
    std::string output = TakeOutput();
    if (output.empty()) return;
    v1::Reply reply;
    reply.set_output(std::move(output));
    Send({}, {}, reply);
  }
}

std::string Responder::TakeOutput() {
  std::fflush(stdout);
  const off_t waiting = lseek(output_, 0, SEEK_END) - output_offset_;
  if (waiting <= 0) return {};
  std::string output(std::min<size_t>(waiting, kFragmentSize), '\0');
  output.resize(std::max<ssize_t>(pread(output_, output.data(), output.size(), output_offset_), 0));
  output_offset_ += static_cast<off_t>(output.size());
  fallocate(output_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, output_offset_);
  return output;
}

Result<FileDescriptor> CaptureOutput() {
  FileDescriptor file(memfd_create("yonder-output", MFD_CLOEXEC));
  if (!file.valid() || fcntl(file.get(), F_SETFL, O_APPEND) != 0 ||
      dup2(file.get(), STDOUT_FILENO) < 0) {
    return SystemError("capture standard output");
  }
  return file;
}

}  // namespace yonder::worker
