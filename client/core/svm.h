// Coarse-grained shared virtual memory.
//
// The client reserves the address that the server's driver chose, so pointers stored in the memory
// mean the same on both sides. A map reads into that reservation, and an unmap writes it back.
#pragma once

#include "client/core/memory.h"

namespace yonder::core {

class Svm final : public Object {
 public:
  static Result<void*> Allocate(Context& context, cl_svm_mem_flags flags, size_t size,
                                cl_uint alignment);
  Svm(const Context& context, uint64_t id, uintptr_t address, size_t size)
      : Object(context.shared_session(), id), address_(address), size_(size) {}
  ~Svm() override;

  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from another process.
  void* address() const { return reinterpret_cast<void*>(address_); }
  size_t size() const { return size_; }
  size_t OffsetOf(const void* pointer) const {
    return reinterpret_cast<uintptr_t>(pointer) - address_;
  }
  Info GetInfo(cl_uint parameter) override { return VendorInfo(parameter); }

  // Either side of a copy may be ordinary host memory.
  static Enqueued Copy(Queue& queue, const Ordering& ordering, void* target, const void* source,
                       size_t size);
  static Enqueued Fill(Queue& queue, const Ordering& ordering, void* pointer, const void* pattern,
                       size_t pattern_size, size_t size);
  static Enqueued Map(Queue& queue, const Ordering& ordering, cl_map_flags flags, void* pointer,
                      size_t size);
  static Enqueued Unmap(Queue& queue, const Ordering& ordering, void* pointer);
  // `sizes` is empty or has one entry for each pointer.
  static Enqueued Migrate(Queue& queue, const Ordering& ordering,
                          std::span<const void* const> pointers, std::span<const size_t> sizes,
                          cl_mem_migration_flags flags);

 private:
  const uintptr_t address_;
  const size_t size_;
  Mappings mappings_;
};

// CL_INVALID_OPERATION unless the device has SVM.
Status CheckHasSvm(const Device& device);

}  // namespace yonder::core
