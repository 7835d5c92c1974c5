#include "client/cli/bench/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace yonder::cli {
namespace {

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

constexpr const char* kLinkAdvice = "check the link and `yonder bench --serve-raw-tcp`";

Result<AddressList> Resolve(const std::string& address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port > UINT16_MAX) {
    return Failure(absl::StrCat("'", address,
                                "' is not a TCP address; write HOST:PORT, as in 127.0.0.1:7000"));
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found)) {
    return Failure(
        absl::StrCat("cannot resolve '", host, "': ", gai_strerror(code), "; check the name"));
  }
  return AddressList(found, freeaddrinfo);
}

FileDescriptor OpenSocketFor(const addrinfo& address) {
  return FileDescriptor(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
}

void EnableOption(const FileDescriptor& descriptor, int level, int option) {
  const int on = 1;
  setsockopt(descriptor.get(), level, option, &on, sizeof on);
}

}  // namespace

Socket::Socket(FileDescriptor descriptor) : descriptor_(std::move(descriptor)) {
  EnableOption(descriptor_, IPPROTO_TCP, TCP_NODELAY);
}

Result<Socket> Socket::Connect(const std::string& address) {
  YONDER_LET(choices, Resolve(address));
  for (const addrinfo* choice = choices.get(); choice != nullptr; choice = choice->ai_next) {
    FileDescriptor descriptor = OpenSocketFor(*choice);
    if (connect(descriptor.get(), choice->ai_addr, choice->ai_addrlen) == 0) {
      return Socket(std::move(descriptor));
    }
  }
  return SystemFailure(absl::StrCat("cannot connect to ", address),
                       "run `yonder bench --serve-raw-tcp HOST:PORT` there");
}

Result<Socket> Socket::Listen(const std::string& address) {
  YONDER_LET(choices, Resolve(address));
  for (const addrinfo* choice = choices.get(); choice != nullptr; choice = choice->ai_next) {
    FileDescriptor descriptor = OpenSocketFor(*choice);
    EnableOption(descriptor, SOL_SOCKET, SO_REUSEADDR);
    if (choice->ai_family == AF_INET6) EnableOption(descriptor, IPPROTO_IPV6, IPV6_V6ONLY);
    if (bind(descriptor.get(), choice->ai_addr, choice->ai_addrlen) == 0 &&
        listen(descriptor.get(), SOMAXCONN) == 0) {
      return Socket(std::move(descriptor));
    }
  }
  return SystemFailure(absl::StrCat("cannot listen on ", address),
                       "give an address of this machine and a free port");
}

Result<Socket> Socket::Accept() const {
  int number;
  do {
    number = accept4(descriptor_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  } while (number < 0 && (errno == EINTR || errno == ECONNABORTED));
  if (number < 0) return SystemFailure("cannot accept a connection", "start the server again");
  const timeval silence{.tv_sec = 30};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(number, SOL_SOCKET, option, &silence, sizeof silence);
  }
  return Socket(FileDescriptor(number));
}

std::string Socket::LocalPort() const {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t length = sizeof storage;
  char port[NI_MAXSERV] = "";
  getsockname(descriptor_.get(), address, &length);
  getnameinfo(address, length, nullptr, 0, port, sizeof port, NI_NUMERICSERV);
  return port;
}

Status Socket::Send(const void* data, size_t size, bool more) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = send(descriptor_.get(), static_cast<const char*>(data) + done,
                               size - done, MSG_NOSIGNAL | (more ? MSG_MORE : 0));
    if (count < 0 && errno != EINTR) return SystemFailure("cannot send over TCP", kLinkAdvice);
    if (count > 0) done += count;
  }
  return {};
}

Status Socket::Receive(void* data, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count = recv(descriptor_.get(), static_cast<char*>(data) + done, size - done, 0);
    if (count == 0) return Failure(absl::StrCat("the TCP peer hung up; ", kLinkAdvice));
    if (count < 0 && errno != EINTR) return SystemFailure("cannot receive over TCP", kLinkAdvice);
    if (count > 0) done += count;
  }
  return {};
}

}  // namespace yonder::cli
