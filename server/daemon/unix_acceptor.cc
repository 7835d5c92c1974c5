#include "server/daemon/unix_acceptor.h"

#include <fcntl.h>
#include <grpcpp/server_posix.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "server/daemon/addresses.h"

namespace yonder::daemon {
namespace {

constexpr std::chrono::seconds kGreetingLimit{10};
constexpr size_t kMaxGreetingSize = 256;
constexpr size_t kMaxNewcomers = 1024;
constexpr std::chrono::milliseconds kAcceptRetryDelay{100};

Status RemoveIfStale(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return {};
  if (!S_ISSOCK(status.st_mode)) {
    return {CL_INVALID_VALUE, "it exists and is not a socket; remove it, or choose another path"};
  }
  const auto probe = ConnectUnix(path);
  if (probe.ok()) {
    return {CL_INVALID_VALUE, "a server is listening there; stop it, or choose another path"};
  }
  if (errno != ECONNREFUSED) return probe.status();
  return unlink(path.c_str()) == 0 ? Status() : SystemError("remove the stale socket");
}

Result<FileDescriptor> ListenWithoutBlocking(const std::string& path) {
  YONDER_LET(socket, ListenUnix(path));
  if (fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) return SystemError("set up the socket");
  return std::move(socket);
}

// Part of the preface is enough, as no greeting starts like it and gRPC checks the rest.
bool SpeaksHttp2(int socket) {
  char start[4];
  const ssize_t count = recv(socket, start, sizeof start, MSG_PEEK);
  return count > 0 && std::string_view("PRI ").starts_with(std::string_view(start, count));
}

void Greet(FileDescriptor socket, SessionTable& sessions) {
  // So short a message arrives whole.
  const auto greeting = ReceiveMessage(socket.get(), kMaxGreetingSize, Clock::now());
  std::shared_ptr<Session> session;
  if (greeting && greeting->starts_with(kAttachGreeting) &&
      sessions.Find(greeting->substr(kAttachGreeting.size()), session).ok()) {
    session->Attach(std::move(socket));
  }
}

}  // namespace

Status UnixAcceptor::ListenOnFile(const std::string& path) {
  const Status free = RemoveIfStale(path);
  auto socket = free.ok() ? ListenWithoutBlocking(path) : free;
  if (!socket.ok()) return ListenError("unix:" + path, socket.status().message());
  struct stat status {};
  lstat(path.c_str(), &status);
  listeners_.push_back({std::move(*socket), path, status.st_ino});
  return {};
}

Result<std::string> UnixAcceptor::ListenOnAbstract() {
  YONDER_LET(random, RandomName());
  const std::string name = "yonder-" + random;
  YONDER_LET(socket, ListenWithoutBlocking('\0' + name));
  listeners_.push_back({std::move(socket)});
  return name;
}

void UnixAcceptor::Run(grpc::Server& server, SessionTable& sessions, int stop) {
  while (true) {
    std::vector<pollfd> events = {{stop, POLLIN, 0}};
    for (const Newcomer& newcomer : newcomers_)
      events.push_back({newcomer.socket.get(), POLLIN, 0});
    for (const Listener& listener : listeners_)
      events.push_back({listener.socket.get(), POLLIN, 0});
    poll(events.data(), events.size(),
         MillisecondsUntil(newcomers_.empty() ? kNever : newcomers_.front().deadline));

    auto event = events.begin();
    if ((event++)->revents != 0) return;
    for (Newcomer& newcomer : newcomers_) {
      if ((event++)->revents == 0) continue;
      if (newcomer.may_use_grpc && SpeaksHttp2(newcomer.socket.get())) {
        grpc::AddInsecureChannelFromFd(&server, newcomer.socket.Release());
      } else {
        Greet(std::move(newcomer.socket), sessions);
      }
    }
    std::erase_if(newcomers_, [now = Clock::now()](const Newcomer& newcomer) {
      return !newcomer.socket.valid() || newcomer.deadline <= now;
    });
    for (const Listener& listener : listeners_) {
      if ((event++)->revents != 0) Accept(listener);
    }
  }
}

void UnixAcceptor::Accept(const Listener& listener) {
  FileDescriptor socket(
      accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (socket.valid()) {
    if (newcomers_.size() == kMaxNewcomers) newcomers_.pop_front();
    newcomers_.push_back(
        {std::move(socket), !listener.path.empty(), Clock::now() + kGreetingLimit});
  } else if (errno != EAGAIN && errno != ECONNABORTED) {
    // Most likely out of descriptors. The listener stays readable, so retrying at once would spin.
    spdlog::warn("{}", SystemError("accept a connection").message());
    std::this_thread::sleep_for(kAcceptRetryDelay);
  }
}

void UnixAcceptor::Close() {
  for (const Listener& listener : listeners_) {
    // Another daemon may have taken the path since.
    struct stat status {};
    if (lstat(listener.path.c_str(), &status) == 0 && status.st_ino == listener.inode) {
      unlink(listener.path.c_str());
    }
  }
  listeners_.clear();
  newcomers_.clear();
}

}  // namespace yonder::daemon
