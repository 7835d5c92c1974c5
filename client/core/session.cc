#include "client/core/session.h"

#include <algorithm>

#include "common/info_table.h"
#include "common/shortcuts.h"

namespace yonder::core {
namespace {

constexpr size_t kMaxRangesToScan = 512;
constexpr size_t kMaxKnownShapes = 4096;

}  // namespace

bool PendingDownloads::MayTouch(std::span<const std::byte> range) const {
  const std::less<> before;
  return ranges_.size() > kMaxRangesToScan || std::ranges::any_of(ranges_, [&](const auto& other) {
           return before(range.data(), other.data() + other.size()) &&
                  before(other.data(), range.data() + range.size());
         });
}

Info Session::AskInfo(const v1::GetInfoRequest& request) {
  v1::Command command;
  *command.mutable_get_info() = request;
  YONDER_LET(reply, connection_->Call(command));
  return InfoToBytes(request.parameter(), reply.info());
}

Status Session::Create(v1::Command& command, const std::string& shape) {
  const std::string key = absl::StrCat(command.request_case(), ":", shape);
  Connection::Lock lock = connection_->Acquire();
  const bool known = Enabled(Shortcut::kKnownShapes) && known_shapes_.contains(key);
  lock.unlock();
  if (known) return connection_->Post(command);
  YONDER_TRY(connection_->Call(command));
  lock.lock();
  if (known_shapes_.size() >= kMaxKnownShapes) known_shapes_.clear();
  known_shapes_.insert(key);
  return {};
}

}  // namespace yonder::core
