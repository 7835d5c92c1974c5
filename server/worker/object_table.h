// The session's table from remote ID to refcounted object.
#pragma once

#include <memory>
#include <typeinfo>

#include "absl/container/flat_hash_map.h"
#include "server/worker/objects.h"

namespace yonder::worker {

// Used by the dispatch thread only. A look-up names the kind it wants, so that no handler can pass
// the driver an object of another.
class ObjectTable {
 public:
  // The ID for a new object: `requested` if that is free, or a fresh one if it is 0.
  Result<uint64_t> Claim(uint64_t requested);
  void Insert(uint64_t id, std::shared_ptr<Object> object);
  // Makes the ID give `failure` to whatever uses it.
  void InsertFailure(uint64_t id, const Status& failure);

  template <typename Kind>
  Result<std::shared_ptr<Kind>> Find(uint64_t id) const {
    const auto found = entries_.find(id);
    if (found != entries_.end()) {
      YONDER_TRY(found->second.failure);
      const Entry& entry = found->second;
      if (entry.known_kind == &typeid(Kind) || dynamic_cast<Kind*>(entry.object.get()) != nullptr) {
        entry.known_kind = &typeid(Kind);
        return std::static_pointer_cast<Kind>(entry.object);
      }
    }
    return Status(Kind::kInvalid,
                  absl::StrCat("ID ", id, " names no ", Kind::kName, " in this session"));
  }

  // Also checks that the object belongs to `context`.
  template <typename Kind>
  Result<std::shared_ptr<Kind>> FindIn(const Context& context, uint64_t id) const {
    YONDER_LET(object, Find<Kind>(id));
    if (object->context.get() == &context) return std::move(object);
    return Status(CL_INVALID_CONTEXT,
                  absl::StrCat(Kind::kName, " ", id, " belongs to another context"));
  }

  Result<std::shared_ptr<Device>> FindDevice(uint64_t id, const Devices& among) const;
  // The devices that `ids` name, each of which must be `among` these; with no IDs, all of these.
  Result<Devices> FindDevices(const google::protobuf::RepeatedField<uint64_t>& ids,
                              const Devices& among) const;

  Status Retain(uint64_t id);
  // Gives the object if that was the client's last reference.
  Result<std::shared_ptr<Object>> Release(uint64_t id);

  uint64_t ReferenceCount(uint64_t id) const;
  // The ID under which the client holds a driver's handle, or 0.
  uint64_t IdOf(const void* native) const;
  uint64_t first_free_id() const { return highest_id_ + 1; }

 private:
  struct Entry {
    std::shared_ptr<Object> object;
    Status failure;
    uint64_t references = 1;
    // The kind that it was last found as, which spares each launch several dynamic casts.
    mutable const std::type_info* known_kind = nullptr;
  };

  absl::flat_hash_map<uint64_t, Entry> entries_;
  uint64_t highest_id_ = 0;
};

}  // namespace yonder::worker
