// Contexts.
#pragma once

#include <map>
#include <span>

#include "client/core/device.h"

namespace yonder::core {

class Queue;
class Svm;

class Context final : public Object {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_CONTEXT;

  // `properties` are only kept, for queries.
  static Result<std::shared_ptr<Context>> Create(
      const Devices& devices, std::vector<cl_context_properties> properties = {});
  Context(uint64_t id, Devices devices, std::vector<cl_context_properties> properties);
  ~Context() override;

  const Devices& devices() const { return devices_; }
  bool Has(const Device& device) const;
  // The largest value of a numeric query among the devices.
  uint64_t Largest(cl_device_info parameter) const;
  Info GetInfo(cl_uint parameter) override;
  Result<std::vector<cl_image_format>> ImageFormats(cl_mem_flags flags, cl_mem_object_type type);
  void AddDestructorCallback(std::function<void()> callback) {
    destructor_callbacks_.Add(std::move(callback));
  }

  // The context's living queues.
  void AddQueue(const std::shared_ptr<Queue>& queue);
  std::vector<std::shared_ptr<Queue>> Queues();
  bool HasOneQueue();

  // A blocking write may return early while the context has one queue, as only that queue can see
  // its bytes. The first needs the session lock; the second waits before there is another queue.
  uint64_t NewEarlyWriteEvent();
  void AwaitEarlyWrites();

  // The context's SVM allocations. Each is held until it is removed, or the context dies.
  void AddSvm(std::shared_ptr<Svm> svm);
  std::shared_ptr<Svm> RemoveSvm(const void* address);
  // The allocation that `address` is in, or null.
  std::shared_ptr<Svm> FindSvm(const void* address);

 private:
  const Devices devices_;
  const std::vector<cl_context_properties> properties_;
  DestructorCallbacks destructor_callbacks_;
  uint64_t early_write_event_ = 0;  // Guarded by the session lock.

  // Taken before it, so that no second caller of AwaitEarlyWrites returns before the first.
  std::mutex awaiting_mutex_;

  // Taken after the session lock.
  std::mutex mutex_;
  std::vector<std::weak_ptr<Queue>> queues_ ABSL_GUARDED_BY(mutex_);
  std::map<const void*, std::shared_ptr<Svm>> svm_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<std::pair<cl_mem_flags, cl_mem_object_type>, std::vector<cl_image_format>>
      image_formats_ ABSL_GUARDED_BY(mutex_);
};

// An object that belongs to a context.
class ContextChild : public Object {
 public:
  const std::shared_ptr<Context>& context() const { return context_; }
  // CL_INVALID_CONTEXT unless both belong to one context.
  Status CheckSameContext(const ContextChild& other) const;

 protected:
  ContextChild(std::shared_ptr<Context> context, uint64_t id)
      : Object(context->shared_session(), id), context_(std::move(context)) {}

 private:
  const std::shared_ptr<Context> context_;
};

}  // namespace yonder::core
