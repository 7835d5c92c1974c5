#include "common/file_descriptor.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace yonder {
namespace {

constexpr size_t kMaxDescriptors = 4;

struct alignas(cmsghdr) ControlSpace {
  char bytes[CMSG_SPACE(sizeof(int) * kMaxDescriptors)];
};

using SocketCall = int (*)(int, const sockaddr*, socklen_t);

Result<FileDescriptor> OpenUnix(std::string_view path, SocketCall call, std::string_view action) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return SystemError(action);
  }
  path.copy(address.sun_path, path.size());
  FileDescriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!result.valid() || call(result.get(), reinterpret_cast<const sockaddr*>(&address),
                              offsetof(sockaddr_un, sun_path) + path.size()) != 0) {
    return SystemError(action);
  }
  return result;
}

bool ReceiveExactly(int socket, void* target, size_t size, Deadline deadline,
                    std::vector<FileDescriptor>* descriptors) {
  for (size_t done = 0; done < size;) {
    if (!WaitReadable(socket, deadline)) return false;
    iovec part{static_cast<char*>(target) + done, size - done};
    ControlSpace control{};
    msghdr header{.msg_iov = &part, .msg_iovlen = 1};
    if (descriptors != nullptr) {
      header.msg_control = &control;
      header.msg_controllen = sizeof control;
    }
    const ssize_t count = recvmsg(socket, &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count <= 0) return false;
    done += count;
    const cmsghdr* rights = CMSG_FIRSTHDR(&header);
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) continue;
    for (size_t at = 0; at < rights->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + at, sizeof number);
      descriptors->emplace_back(number);
    }
  }
  return true;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (valid()) close(number_);
}

Status SystemError(std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  return {CL_OUT_OF_RESOURCES, absl::StrCat("cannot ", std::string(action), ": ", cause)};
}

Result<std::pair<FileDescriptor, FileDescriptor>> MakeSocketPair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return SystemError("create a socket pair");
  }
  return std::pair(FileDescriptor(ends[0]), FileDescriptor(ends[1]));
}

Result<FileDescriptor> ConnectUnix(std::string_view path) {
  return OpenUnix(path, connect, "connect");
}

Result<FileDescriptor> ListenUnix(std::string_view path) {
  YONDER_LET(listener, OpenUnix(path, bind, "bind"));
  if (listen(listener.get(), SOMAXCONN) != 0) return SystemError("listen");
  return std::move(listener);
}

int MillisecondsUntil(Deadline deadline) {
  if (deadline == kNever) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT_MAX));
}

bool WaitReadable(int descriptor, Deadline deadline) {
  pollfd entry{descriptor, POLLIN, 0};
  while (true) {
    const int count = poll(&entry, 1, MillisecondsUntil(deadline));
    if (count >= 0 || errno != EINTR) return count > 0;
  }
}

bool SendMessage(int socket, std::string_view message, std::span<const int> descriptors) {
  if (descriptors.size() > kMaxDescriptors) return false;
  const auto size = static_cast<uint32_t>(message.size());
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof size);
  bytes += message;
  for (size_t done = 0; done < bytes.size();) {
    iovec part{bytes.data() + done, bytes.size() - done};
    ControlSpace control{};
    msghdr header{.msg_iov = &part, .msg_iovlen = 1};
    if (done == 0 && !descriptors.empty()) {
      header.msg_control = &control;
      header.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
      cmsghdr* rights = CMSG_FIRSTHDR(&header);
      rights->cmsg_level = SOL_SOCKET;
      rights->cmsg_type = SCM_RIGHTS;
      rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
      std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
    }
    const ssize_t count = sendmsg(socket, &header, MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

std::optional<std::string> ReceiveMessage(int socket, size_t max_size, Deadline deadline,
                                          std::vector<FileDescriptor>* descriptors) {
  uint32_t size = 0;
  if (!ReceiveExactly(socket, &size, sizeof size, deadline, descriptors) || size > max_size) {
    return std::nullopt;
  }
  std::string message(size, '\0');
  if (!ReceiveExactly(socket, message.data(), size, deadline, nullptr)) return std::nullopt;
  return message;
}

}  // namespace yonder
