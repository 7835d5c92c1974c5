// The daemon's Unix sockets, each of which takes both gRPC and requests for shared memory.
#pragma once

#include <sys/types.h>

#include <deque>
#include <string>
#include <vector>

#include "common/file_descriptor.h"
#include "server/daemon/session_table.h"

namespace yonder::daemon {

// Used by the main thread only. It never waits for one client.
class UnixAcceptor {
 public:
  UnixAcceptor() = default;
  UnixAcceptor(const UnixAcceptor&) = delete;
  UnixAcceptor& operator=(const UnixAcceptor&) = delete;
  ~UnixAcceptor() { Close(); }

  // Replaces a stale socket file, and nothing else.
  Status ListenOnFile(const std::string& path);
  // Returns the socket's name. It does not take gRPC, since no file permissions guard it.
  Result<std::string> ListenOnAbstract();

  // Serves until `stop` is readable.
  void Run(grpc::Server& server, SessionTable& sessions, int stop);
  // Stops listening and removes the socket files.
  void Close();

 private:
  struct Listener {
    FileDescriptor socket;
    // Empty for the abstract socket.
    std::string path;
    ino_t inode = 0;
  };

  // A connection that has yet to say what it wants.
  struct Newcomer {
    FileDescriptor socket;
    bool may_use_grpc;
    Deadline deadline;
  };

  void Accept(const Listener& listener);

  std::vector<Listener> listeners_;
  std::deque<Newcomer> newcomers_;
};

}  // namespace yonder::daemon
