#pragma once

#include <cstddef>
#include <string>

#include "client/cli/posix.h"
#include "common/result.h"

namespace yonder::cli {

// A blocking TCP socket without Nagle's delay. Addresses are HOST:PORT or [IPV6]:PORT.
class Socket {
 public:
  static Result<Socket> Connect(const std::string& address);
  static Result<Socket> Listen(const std::string& address);

  // Transfers on the new socket fail after a long silence, so a lost peer cannot hold a server.
  Result<Socket> Accept() const;
  std::string LocalPort() const;

  // Both move exactly `size` bytes. With `more`, the bytes wait to share a packet with the next.
  Status Send(const void* data, size_t size, bool more = false) const;
  Status Receive(void* data, size_t size) const;

 private:
  explicit Socket(FileDescriptor descriptor);

  FileDescriptor descriptor_;
};

}  // namespace yonder::cli
