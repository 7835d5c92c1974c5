#include "common/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/container/inlined_vector.h"

namespace yonder {

void Channel::Send(uint32_t route, std::string_view body) {
  const Header header{static_cast<uint32_t>(body.size()), route};
  const std::lock_guard lock(send_mutex_);
  for (auto part :
       {std::string_view(reinterpret_cast<const char*>(&header), sizeof header), body}) {
    if (backlog_.empty()) part.remove_prefix(Write(part));
    if (part.empty()) continue;
    backlog_.emplace_back(part);
    backlog_size_ += part.size();
  }
  PumpLocked();
}

void Channel::Pump() {
  if (backlog_size_ == 0) return;
  const std::lock_guard lock(send_mutex_);
  PumpLocked();
}

void Channel::PumpLocked() {
  // Asking for the doorbell before looking for room leaves no moment in which room goes unnoticed.
  if (!backlog_.empty()) outgoing_.writer_waits = 1;
  while (!backlog_.empty()) {
    const size_t count = Write(std::string_view(backlog_.front()).substr(backlog_offset_));
    backlog_size_ -= count;
    backlog_offset_ += count;
    if (backlog_offset_ < backlog_.front().size()) break;
    backlog_.pop_front();
    backlog_offset_ = 0;
  }
  Publish();
}

size_t Channel::Write(std::string_view bytes) {
  if (written_ - known_read_ + bytes.size() > Ring::kCapacity) {
    const uint64_t read = outgoing_.read;
    if (written_ - read > Ring::kCapacity) {
      broken_ = true;
      return 0;
    }
    known_read_ = read;
  }
  bytes = bytes.substr(0, Ring::kCapacity - (written_ - known_read_));
  const size_t start = written_ % Ring::kCapacity;
  const size_t before_wrap = bytes.copy(outgoing_.bytes + start, Ring::kCapacity - start);
  bytes.copy(outgoing_.bytes, bytes.size() - before_wrap, before_wrap);
  written_ += bytes.size();
  return bytes.size();
}

void Channel::Publish() {
  if (outgoing_.written.exchange(written_) != written_) Wake(outgoing_.reader_waits);
}

void Channel::Wake(std::atomic<uint32_t>& waits) {
  if (waits.load() == 0 || waits.exchange(0) == 0) return;
  // A full socket means that the other side has been rung already.
  const char ring = 0;
  send(doorbell_.get(), &ring, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool Channel::Fill(std::string& target, size_t size) {
  const uint64_t available = incoming_.written - read_;
  if (available > Ring::kCapacity) {
    broken_ = true;
    return false;
  }
  const size_t count = std::min(available, size - target.size());
  const size_t start = read_ % Ring::kCapacity;
  const size_t before_wrap = std::min(count, Ring::kCapacity - start);
  target.append(incoming_.bytes + start, before_wrap).append(incoming_.bytes, count - before_wrap);
  read_ += count;
  return target.size() == size;
}

bool Channel::Receive(Frame& frame) {
  Pump();
  if (!HasInput()) return false;
  Header header{};
  bool whole = Fill(partial_header_, sizeof header);
  if (whole) {
    std::memcpy(&header, partial_header_.data(), sizeof header);
    if (header.size > kMaxFrameSize) {
      broken_ = true;
      return false;
    }
    if (partial_body_.capacity() < header.size) partial_body_.reserve(header.size);
    whole = Fill(partial_body_, header.size);
  }
  incoming_.read = read_;
  Wake(incoming_.writer_waits);
  if (!whole) return false;
  frame.route = header.route;
  frame.body.swap(partial_body_);
  partial_header_.clear();
  partial_body_.clear();
  return true;
}

void Channel::Sleep(Deadline deadline, bool for_input, std::span<const int> others) {
  const size_t backlog_before = backlog();
  Pump();
  if (backlog() < backlog_before) return;
  if (for_input) incoming_.reader_waits = 1;
  if (!(for_input && HasInput()) && !broken_) {
    absl::InlinedVector<pollfd, 4> entries = {{doorbell_.get(), POLLIN, 0}};
    for (const int other : others) entries.push_back({other, POLLIN, 0});
    const int64_t left = std::max<int64_t>((deadline - Clock::now()).count(), 0);
    const timespec timeout{left / std::nano::den, left % std::nano::den};
    if (ppoll(entries.data(), entries.size(), &timeout, nullptr) > 0 && entries[0].revents != 0) {
      char rings[256];
      const ssize_t count = recv(doorbell_.get(), rings, sizeof rings, MSG_DONTWAIT);
      if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) broken_ = true;
    }
  }
  incoming_.reader_waits = 0;
}

}  // namespace yonder
