// Shared virtual memory.
#include "client/core/svm.h"

#include "client/icd/entries.h"

namespace yonder::icd {
namespace {

using core::Svm;
using FreeCallback = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);

Result<void*> SvmAlloc(const Ref<core::Context>& context, cl_svm_mem_flags flags, size_t size,
                       cl_uint alignment) {
  return Svm::Allocate(*context, flags, size, alignment);
}

Status SvmFree(const Ref<core::Context>& context, void* pointer) {
  return Require(pointer == nullptr || context->RemoveSvm(pointer) != nullptr,
                 "the pointer is no SVM allocation of this context");
}

Enqueued EnqueueSvmFree(const Ref<core::Queue>& queue, cl_uint count, void** list,
                        FreeCallback callback, void* data, const Ordering& ordering) {
  YONDER_TRY(core::CheckHasSvm(*queue->device()));
  YONDER_TRY(Require((count == 0) == (list == nullptr), "the list and its length disagree"));
  return core::EnqueueHostWork(*queue, CL_COMMAND_SVM_FREE, ordering,
                               [=, pointers = std::vector<void*>(list, list + count)]() mutable {
                                 if (callback != nullptr) {
                                   return callback(static_cast<cl_command_queue>(queue->handle()),
                                                   count, pointers.data(), data);
                                 }
                                 for (void* pointer : pointers)
                                   queue->context()->RemoveSvm(pointer);
                               });
}

Enqueued SvmMemcpy(const Ref<core::Queue>& queue, cl_bool blocking, void* target,
                   const void* source, size_t size, Ordering ordering) {
  return Svm::Copy(*queue, Blocking(std::move(ordering), blocking), target, source, size);
}

Enqueued SvmMemFill(const Ref<core::Queue>& queue, void* pointer, const void* pattern,
                    size_t pattern_size, size_t size, const Ordering& ordering) {
  return Svm::Fill(*queue, ordering, pointer, pattern, pattern_size, size);
}

Enqueued SvmMap(const Ref<core::Queue>& queue, cl_bool blocking, cl_map_flags flags, void* pointer,
                size_t size, Ordering ordering) {
  return Svm::Map(*queue, Blocking(std::move(ordering), blocking), flags, pointer, size);
}

Enqueued SvmUnmap(const Ref<core::Queue>& queue, void* pointer, const Ordering& ordering) {
  return Svm::Unmap(*queue, ordering, pointer);
}

Enqueued SvmMigrateMem(const Ref<core::Queue>& queue, cl_uint count, const void** pointers,
                       const size_t* sizes, cl_mem_migration_flags flags,
                       const Ordering& ordering) {
  return Svm::Migrate(*queue, ordering, {pointers, pointers != nullptr ? count : 0},
                      {sizes, sizes != nullptr ? count : 0}, flags);
}

}  // namespace

void AddSvmEntries(cl_icd_dispatch& table) {
  table.clSVMAlloc = kEntry<SvmAlloc>;
  table.clSVMFree = kEntry<SvmFree>;
  table.clEnqueueSVMFree = kEntry<EnqueueSvmFree>;
  table.clEnqueueSVMMemcpy = kEntry<SvmMemcpy>;
  table.clEnqueueSVMMemFill = kEntry<SvmMemFill>;
  table.clEnqueueSVMMap = kEntry<SvmMap>;
  table.clEnqueueSVMUnmap = kEntry<SvmUnmap>;
  table.clEnqueueSVMMigrateMem = kEntry<SvmMigrateMem>;
}

}  // namespace yonder::icd
