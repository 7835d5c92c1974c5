// The client's side of one session on one server.
#pragma once

#include <list>
#include <memory>
#include <span>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "client/core/link/connection.h"
#include "client/core/link/staging.h"
#include "client/core/object.h"

namespace yonder::core {

// Host memory that unfinished commands are yet to write. Guarded by the session lock.
class PendingDownloads {
 public:
  using Entry = std::list<std::span<const std::byte>>::iterator;

  Entry Add(std::span<const std::byte> range) { return ranges_.insert(ranges_.end(), range); }
  void Remove(Entry entry) { ranges_.erase(entry); }
  // With very many ranges it says yes unseen, which is safe and keeps each call quick.
  bool MayTouch(std::span<const std::byte> range) const;

 private:
  std::list<std::span<const std::byte>> ranges_;
};

// Thread-safe. Every object holds its session, which ends with the last of them.
class Session {
 public:
  Session(std::string server, std::string server_version, std::shared_ptr<Connection> connection)
      : server_(std::move(server)),
        server_version_(std::move(server_version)),
        connection_(std::move(connection)),
        staging_(connection_->tuning().copiers) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { connection_->Close(); }

  const std::string& server() const { return server_; }
  const std::string& server_version() const { return server_version_; }
  Connection& connection() const { return *connection_; }

  Info AskInfo(const v1::GetInfoRequest& request);

  // Sends a command that creates an object. `shape` is all that decides whether the driver accepts
  // it: the answer is awaited the first time, and afterwards taken to be the same.
  Status Create(v1::Command& command, const std::string& shape);

  // These need the session lock.
  Staging& staging() { return staging_; }
  PendingDownloads& downloads() { return downloads_; }

 private:
  const std::string server_;
  const std::string server_version_;
  const std::shared_ptr<Connection> connection_;
  Staging staging_;
  PendingDownloads downloads_;
  absl::flat_hash_set<std::string> known_shapes_;
};

}  // namespace yonder::core
