#include "server/worker/object_table.h"

#include <algorithm>

namespace yonder::worker {
namespace {

// Leaves room above any ID that a client chooses for those that the server picks.
constexpr uint64_t kMaxClientId = uint64_t{1} << 63U;

Status Unknown(uint64_t id) {
  return {CL_INVALID_VALUE, absl::StrCat("ID ", id, " names no object in this session")};
}

bool IsRootDevice(const Object* object) {
  const auto* device = dynamic_cast<const Device*>(object);
  return device != nullptr && device->parent == nullptr;
}

}  // namespace

Result<uint64_t> ObjectTable::Claim(uint64_t requested) {
  if (requested == 0) return ++highest_id_;
  if (requested >= kMaxClientId || entries_.contains(requested)) {
    return Status(CL_INVALID_VALUE, absl::StrCat("ID ", requested, " is in use or not below 2^63;",
                                                 " give 0 and the server picks one"));
  }
  highest_id_ = std::max(highest_id_, requested);
  return requested;
}

void ObjectTable::Insert(uint64_t id, std::shared_ptr<Object> object) {
  entries_.try_emplace(id, Entry{std::move(object)});
}

void ObjectTable::InsertFailure(uint64_t id, const Status& failure) {
  entries_.try_emplace(id, Entry{nullptr, failure});
}

Result<std::shared_ptr<Device>> ObjectTable::FindDevice(uint64_t id, const Devices& among) const {
  YONDER_LET(device, Find<Device>(id));
  if (std::ranges::find(among, device) != among.end()) return device;
  return Status(CL_INVALID_DEVICE,
                absl::StrCat("device ", id, " is not one of the context's or the program's"));
}

Result<Devices> ObjectTable::FindDevices(const google::protobuf::RepeatedField<uint64_t>& ids,
                                         const Devices& among) const {
  if (ids.empty()) return among;
  Devices devices;
  for (const uint64_t id : ids) {
    YONDER_LET(device, FindDevice(id, among));
    devices.push_back(device);
  }
  return devices;
}

Status ObjectTable::Retain(uint64_t id) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return Unknown(id);
  if (!IsRootDevice(found->second.object.get())) ++found->second.references;
  return {};
}

Result<std::shared_ptr<Object>> ObjectTable::Release(uint64_t id) {
  const auto found = entries_.find(id);
  if (found == entries_.end()) return Unknown(id);
  if (IsRootDevice(found->second.object.get()) || --found->second.references > 0) return nullptr;
  return std::move(entries_.extract(found).mapped().object);
}

uint64_t ObjectTable::ReferenceCount(uint64_t id) const {
  const auto found = entries_.find(id);
  return found != entries_.end() ? found->second.references : 0;
}

uint64_t ObjectTable::IdOf(const void* native) const {
  if (native == nullptr) return 0;
  for (const auto& [id, entry] : entries_) {
    if (entry.object != nullptr && entry.object->native() == native) return id;
  }
  return 0;
}

}  // namespace yonder::worker
