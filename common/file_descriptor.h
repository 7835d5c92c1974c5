// Owned file descriptors, and whole-message I/O on stream sockets.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/result.h"

namespace yonder {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline kNever = Deadline::max();

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.Release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  bool valid() const { return number_ >= 0; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// A CL_OUT_OF_RESOURCES status: "cannot `action`: " and errno's text.
Status SystemError(std::string_view action);

Result<std::pair<FileDescriptor, FileDescriptor>> MakeSocketPair();

// Connects to a Unix socket. A path that starts with '\0' is abstract.
Result<FileDescriptor> ConnectUnix(std::string_view path);
Result<FileDescriptor> ListenUnix(std::string_view path);

// The timeout argument of poll() for a deadline.
int MillisecondsUntil(Deadline deadline);

// True once the descriptor has input or has been hung up on.
bool WaitReadable(int descriptor, Deadline deadline);

// Sends a length and then the message, with descriptors attached. False if the peer is gone.
bool SendMessage(int socket, std::string_view message, std::span<const int> descriptors = {});

// Receives what SendMessage sent. Nothing if the peer is gone, late, or sends over `max_size`.
std::optional<std::string> ReceiveMessage(int socket, size_t max_size, Deadline deadline,
                                          std::vector<FileDescriptor>* descriptors = nullptr);

}  // namespace yonder
