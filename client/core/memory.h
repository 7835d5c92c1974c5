// What buffers, images and pipes have in common: flags, queries, maps and destructor callbacks.
#pragma once

#include <span>

#include "client/core/host_transfer.h"

namespace yonder::core {

inline constexpr cl_mem_flags kKernelAccessFlags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
inline constexpr cl_mem_flags kHostAccessFlags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
inline constexpr cl_mem_flags kHostPointerFlags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

Status CheckMemoryFlags(cl_mem_flags flags);
// Also checks that a host pointer is given exactly if the flags call for one.
Status CheckMemoryFlags(cl_mem_flags flags, const void* host_pointer);
Status CheckMigration(size_t count, cl_mem_migration_flags flags);

// The mapped regions of a memory object or an SVM allocation. A map reads into host memory, and an
// unmap writes back. Thread-safe.
class Mappings {
 public:
  // `download` covers the region, whether or not the flags call for it to be read.
  Enqueued Map(Queue& queue, cl_command_type type, const Ordering& ordering, const Uses& uses,
               cl_map_flags flags, const HostTransfer& download);
  Enqueued Unmap(Queue& queue, cl_command_type type, const Ordering& ordering, const Uses& uses,
                 const void* pointer);
  cl_uint count() const;

 private:
  struct Mapping {
    HostTransfer transfer;
    bool writable;
  };
  mutable std::mutex mutex_;
  std::multimap<const void*, Mapping> mappings_ ABSL_GUARDED_BY(mutex_);
};

struct Mapped {
  void* pointer = nullptr;
  // For an image.
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
  EventPointer event;
};

// Thread-safe. The server sees only the kernel access flags; the others are carried out here.
class Memory : public ContextChild {
 public:
  static constexpr cl_int kInvalid = CL_INVALID_MEM_OBJECT;

  struct Description {
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    cl_mem_flags flags = 0;
    size_t size = 0;
    // Only with CL_MEM_USE_HOST_PTR.
    std::byte* host_pointer = nullptr;
    // Whose storage it shares, and from where.
    std::shared_ptr<Memory> parent;
    size_t offset = 0;
    std::shared_ptr<Svm> svm;
    std::vector<cl_mem_properties> properties;
  };

  ~Memory() override;

  const Description& description() const { return description_; }
  size_t size() const { return description_.size; }
  cl_mem_flags flags() const { return description_.flags; }
  Info GetInfo(cl_uint parameter) override;

  // The flags of a sub-buffer or an image over this object that asks for `flags`.
  Result<cl_mem_flags> InheritFlags(cl_mem_flags flags) const;

  // Runs once the object has been released and its commands are complete.
  void AddDestructorCallback(std::function<void()> callback);
  // Whether a command that uses it must keep it alive until completion.
  bool IsWatched() const;

  Enqueued Unmap(Queue& queue, const Ordering& ordering, const void* pointer);
  static Enqueued Migrate(Queue& queue, const Ordering& ordering,
                          std::span<const std::shared_ptr<Memory>> objects,
                          cl_mem_migration_flags flags);

 protected:
  Memory(uint64_t id, std::shared_ptr<Context> context, Description description)
      : ContextChild(std::move(context), id), description_(std::move(description)) {}

  Uses Used();
  // Check the host access flags, and enqueue.
  Enqueued Transfer(Queue& queue, cl_command_type type, const Ordering& ordering,
                    const HostTransfer& transfer);
  Result<Mapped> MapArea(Queue& queue, cl_command_type type, const Ordering& ordering,
                         cl_map_flags flags, const DeviceArea& area, size_t host_offset,
                         const Layout& host_layout);
  // Uploads initial contents that are too large to travel with the creation.
  Status Initialize(const HostTransfer& upload);

 private:
  // Where the whole object appears when it is mapped: the application's memory, or a shadow.
  Result<std::byte*> HostView();
  Status CheckHostAccess(bool reads, bool writes) const;

  const Description description_;
  DestructorCallbacks destructor_callbacks_;
  Mappings mappings_;
  std::mutex shadow_mutex_;
  std::byte* shadow_ ABSL_GUARDED_BY(shadow_mutex_) = nullptr;
};

}  // namespace yonder::core
