// What the client's proxies for remote objects have in common.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/result.h"

namespace yonder::core {

class Connection;
class Session;

// The answer to a clGet*Info query, as the C API lays it out.
using Info = Result<std::string>;

template <typename Value>
std::string InfoOf(const Value& value) {
  static_assert(std::is_trivially_copyable_v<Value>);
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
template <typename Value>
std::string InfoOf(const std::vector<Value>& values) {
  std::string bytes;
  for (const Value& value : values) bytes += InfoOf(value);
  return bytes;
}
inline std::string InfoOf(const std::string& text) { return text + '\0'; }
inline std::string InfoOf(bool value) { return InfoOf<cl_bool>(value ? CL_TRUE : CL_FALSE); }

// Thread-safe. An object lives while a shared_ptr holds it: a child's, an unfinished command's, or
// its own while the application's reference count is not 0. Its death releases the remote object.
//
// Each kind has kInvalid, the code for a handle that is not of that kind.
class Object : public std::enable_shared_from_this<Object> {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  uint64_t id() const { return id_; }
  Session& session() const { return *session_; }
  const std::shared_ptr<Session>& shared_session() const { return session_; }
  Connection& connection() const;

  // The application's count, which starts at 0.
  void Retain();
  // False if the count was 0 already.
  bool Release();
  cl_uint reference_count() const;

  // The main clGet*Info function of this kind.
  virtual Info GetInfo(cl_uint parameter) = 0;

  // The pointer that the C API knows this object by.
  void* handle();
  // Null unless `handle` is that of a living object. Never dereferences it.
  static std::shared_ptr<Object> FromHandle(const void* handle);
  // What each handle starts with, for the ICD loader.
  static void SetDispatchTable(const void* table);

 protected:
  // `id` is 0 for an object that the server does not know.
  Object(std::shared_ptr<Session> session, uint64_t id) : session_(std::move(session)), id_(id) {}

  // Asks the server about a vendor's parameter; any other is CL_INVALID_VALUE.
  Info VendorInfo(cl_uint parameter);

  template <typename Kind>
  std::shared_ptr<Kind> Shared(Kind* self) {
    return {shared_from_this(), self};
  }

 private:
  const std::shared_ptr<Session> session_;
  const uint64_t id_;
  // These are guarded by the lock of the table of handles.
  const void* dispatch_table_ = nullptr;
  bool has_handle_ = false;
  cl_uint references_ = 0;
  std::shared_ptr<Object> self_;
};

template <typename Kind>
std::string InfoOf(const std::shared_ptr<Kind>& object) {
  return InfoOf(object != nullptr ? object->handle() : nullptr);
}

// Thread-safe. Its destruction runs the callbacks on the callback thread, the last added first.
class DestructorCallbacks {
 public:
  ~DestructorCallbacks();
  void Add(std::function<void()> callback);
  bool empty() const { return empty_; }
  // Lets a release tell whether it has set any callback off.
  static uint64_t posted_by_this_thread();

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
  std::atomic<bool> empty_ = true;
};

}  // namespace yonder::core
