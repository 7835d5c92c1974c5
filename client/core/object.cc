#include "client/core/object.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "client/core/link/process.h"
#include "client/core/session.h"
#include "common/info_table.h"

namespace yonder::core {
namespace {

// Khronos keeps the values below this for the core specification.
constexpr cl_uint kFirstExtensionParameter = 0x2000;

thread_local uint64_t destructor_callbacks_posted = 0;

struct HandleTable {
  std::mutex mutex;
  absl::flat_hash_map<const void*, Object*> objects ABSL_GUARDED_BY(mutex);
  const void* dispatch_table = nullptr;
};

HandleTable& Handles() {
  static auto* const table = new HandleTable;
  return *table;
}

}  // namespace

Object::~Object() {
  if (id_ != 0) connection().Release(id_);
  if (!has_handle_) return;
  const std::lock_guard lock(Handles().mutex);
  Handles().objects.erase(&dispatch_table_);
}

Connection& Object::connection() const { return session_->connection(); }

void Object::Retain() {
  const std::lock_guard lock(Handles().mutex);
  if (references_++ == 0) self_ = shared_from_this();
}

bool Object::Release() {
  std::shared_ptr<Object> last;  // Dies after the lock is given up.
  const std::lock_guard lock(Handles().mutex);
  if (references_ == 0) return false;
  if (--references_ == 0) last = std::move(self_);
  return true;
}

cl_uint Object::reference_count() const {
  const std::lock_guard lock(Handles().mutex);
  return references_;
}

void* Object::handle() {
  const std::lock_guard lock(Handles().mutex);
  if (!has_handle_) {
    has_handle_ = true;
    dispatch_table_ = Handles().dispatch_table;
    Handles().objects.emplace(&dispatch_table_, this);
  }
  return &dispatch_table_;
}

std::shared_ptr<Object> Object::FromHandle(const void* handle) {
  const std::lock_guard lock(Handles().mutex);
  const auto found = Handles().objects.find(handle);
  return found != Handles().objects.end() ? found->second->weak_from_this().lock() : nullptr;
}

void Object::SetDispatchTable(const void* table) { Handles().dispatch_table = table; }

Info Object::VendorInfo(cl_uint parameter) {
  if (id_ == 0 || parameter < kFirstExtensionParameter || FindInfoQuery(parameter) != nullptr) {
    return Status(CL_INVALID_VALUE,
                  absl::StrCat("0x", absl::Hex(parameter), " is no query for this kind of object"));
  }
  v1::GetInfoRequest request;
  request.set_object(id_);
  request.set_parameter(parameter);
  return session_->AskInfo(request);
}

DestructorCallbacks::~DestructorCallbacks() {
  if (InForkedChild()) return;
  for (; !callbacks_.empty(); callbacks_.pop_back()) {
    CallbackThread().Post(std::move(callbacks_.back()));
    ++destructor_callbacks_posted;
  }
}

uint64_t DestructorCallbacks::posted_by_this_thread() { return destructor_callbacks_posted; }

void DestructorCallbacks::Add(std::function<void()> callback) {
  const std::lock_guard lock(mutex_);
  callbacks_.push_back(std::move(callback));
  empty_ = false;
}

}  // namespace yonder::core
