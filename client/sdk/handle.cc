#include "yonder/handle.h"

#include "client/core/link/thread_pool.h"
#include "client/sdk/access.h"

namespace yonder {
namespace {

core::Object& AnyObject(const Handle& handle) {
  detail::Check(core::CheckNotForked());
  if (!handle) throw Error(CL_INVALID_VALUE, "the handle is empty, or has been moved from");
  return *static_cast<core::Object*>(detail::Access::object(handle));
}

}  // namespace

// A forked child must not take locks that its parent's other threads may have held.
Handle::Handle(const Handle& other) : object_(other.object_) {
  if (object_ != nullptr && !core::InForkedChild()) static_cast<core::Object*>(object_)->Retain();
}

Handle::~Handle() {
  if (object_ == nullptr || core::InForkedChild()) return;
  const uint64_t callbacks_before = core::DestructorCallbacks::posted_by_this_thread();
  static_cast<core::Object*>(object_)->Release();
  if (core::DestructorCallbacks::posted_by_this_thread() != callbacks_before) {
    core::SettleCallbacks();
  }
}

Handle& Handle::operator=(const Handle& other) { return *this = Handle(other); }

Handle& Handle::operator=(Handle&& other) noexcept {
  Handle previous(std::move(other));
  std::swap(object_, previous.object_);
  return *this;
}

uint32_t Handle::reference_count() const { return AnyObject(*this).reference_count(); }

std::vector<std::byte> Handle::RawInfo(uint32_t parameter) const {
  core::Object& object = AnyObject(*this);
  // Images and pipes have a second query function, whose parameters do not overlap the first's.
  const auto* image = dynamic_cast<core::Image*>(&object);
  const auto* pipe = dynamic_cast<core::Pipe*>(&object);
  core::Info info = Status(CL_INVALID_VALUE, "");
  if (image != nullptr) info = image->GetImageInfo(parameter);
  if (pipe != nullptr) info = pipe->GetPipeInfo(parameter);
  return detail::ListOf<std::byte>(info.ok() ? std::move(info) : object.GetInfo(parameter));
}

}  // namespace yonder
