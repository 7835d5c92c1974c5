#include "client/core/svm.h"

#include <algorithm>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "client/core/address_space.h"
#include "client/core/buffer.h"
#include "client/core/link/process.h"

namespace yonder::core {
namespace {

constexpr int kMaxAllocationAttempts = 16;

struct SvmArea {
  std::shared_ptr<Svm> svm;
  DeviceArea area;
  Uses uses;
};

Result<SvmArea> FindSvmArea(const Queue& queue, const void* pointer, size_t size) {
  YONDER_TRY(CheckHasSvm(*queue.device()));
  const auto svm = queue.context()->FindSvm(pointer);
  if (svm == nullptr) return Status(CL_INVALID_VALUE, "the pointer is not in the context's SVM");
  YONDER_TRY(CheckRange(svm->OffsetOf(pointer), size, svm->size()));
  return SvmArea{svm, DeviceArea::Linear(svm->id(), svm->OffsetOf(pointer), size), {{svm}}};
}

}  // namespace

Status CheckHasSvm(const Device& device) {
  if (device.Number(CL_DEVICE_SVM_CAPABILITIES) != 0) return {};
  return {CL_INVALID_OPERATION, "the device has no SVM"};
}

Result<void*> Svm::Allocate(Context& context, cl_svm_mem_flags flags, size_t size,
                            cl_uint alignment) {
  Connection& connection = context.connection();
  // An address that is in use here stays allocated until the end, so that the next one differs.
  std::vector<uint64_t> unusable;
  const absl::Cleanup release = [&] {
    for (const uint64_t id : unusable) connection.Release(id);
  };
  for (int attempt = 0; attempt < kMaxAllocationAttempts; ++attempt) {
    v1::Command command;
    v1::CreateSvmRequest& request = *command.mutable_create_svm();
    request.set_id(connection.NewId());
    request.set_context(context.id());
    request.set_flags(flags);
    // Larger requests come from other parts of the server's address space.
    const size_t padding = attempt == 0 ? 0 : (8 * kKiB) << attempt;
    request.set_size(std::max(size, padding));
    request.set_alignment(alignment);
    YONDER_LET(reply, connection.Call(command));
    if (ReserveAddresses(reply.created().address(), size)) {
      const auto svm =
          std::make_shared<Svm>(context, request.id(), reply.created().address(), size);
      context.AddSvm(svm);
      return svm->address();
    }
    unusable.push_back(request.id());
  }
  return Status(CL_OUT_OF_HOST_MEMORY, "the addresses that the server offers are in use here");
}

Svm::~Svm() {
  if (!InForkedChild()) FreeAddresses(address_, size_);
}

Enqueued Svm::Copy(Queue& queue, const Ordering& ordering, void* target, const void* source,
                   size_t size) {
  constexpr cl_command_type kType = CL_COMMAND_SVM_MEMCPY;
  YONDER_TRY(CheckHasSvm(*queue.device()));
  if (target == nullptr || source == nullptr) return Status(CL_INVALID_VALUE, "a pointer is null");
  if (size == 0) return queue.Mark(kType, ordering);
  const Layout layout = Layout::Linear(size);
  if (Overlap(reinterpret_cast<uintptr_t>(target), layout, reinterpret_cast<uintptr_t>(source),
              layout)) {
    return Status(CL_MEM_COPY_OVERLAP, "the source and the target overlap");
  }
  auto from = FindSvmArea(queue, source, size);
  const auto to = FindSvmArea(queue, target, size);
  if (queue.context()->FindSvm(source) != nullptr) YONDER_TRY(from);
  if (queue.context()->FindSvm(target) != nullptr) YONDER_TRY(to);
  if (from.ok() && to.ok()) {
    from->uses.objects.push_back(to->svm);
    return queue.Submit(kType, ordering, from->uses, CopyCommand(from->area, to->area));
  }
  if (from.ok()) {
    return EnqueueTransfer(
        queue, kType, ordering, from->uses,
        {HostTransfer::Direction::kDownload, from->area, HostBytes(target), layout});
  }
  if (to.ok()) {
    return EnqueueTransfer(queue, kType, ordering, to->uses,
                           {HostTransfer::Direction::kUpload, to->area, HostBytes(source), layout});
  }
  return EnqueueHostWork(queue, kType, ordering, [=] { std::memcpy(target, source, size); });
}

Enqueued Svm::Fill(Queue& queue, const Ordering& ordering, void* pointer, const void* pattern,
                   size_t pattern_size, size_t size) {
  YONDER_LET(found, FindSvmArea(queue, pointer, std::max<size_t>(size, 1)));
  found.area.layout = Layout::Linear(size);
  YONDER_LET(command, FillCommand(found.area, pattern, pattern_size));
  if (size == 0) return queue.Mark(CL_COMMAND_SVM_MEMFILL, ordering);
  return queue.Submit(CL_COMMAND_SVM_MEMFILL, ordering, found.uses, std::move(command));
}

Enqueued Svm::Map(Queue& queue, const Ordering& ordering, cl_map_flags flags, void* pointer,
                  size_t size) {
  YONDER_LET(found, FindSvmArea(queue, pointer, size));
  return found.svm->mappings_.Map(
      queue, CL_COMMAND_SVM_MAP, ordering, found.uses, flags,
      {HostTransfer::Direction::kDownload, found.area, HostBytes(pointer), found.area.layout});
}

Enqueued Svm::Unmap(Queue& queue, const Ordering& ordering, void* pointer) {
  YONDER_LET(found, FindSvmArea(queue, pointer, 1));
  return found.svm->mappings_.Unmap(queue, CL_COMMAND_SVM_UNMAP, ordering, found.uses, pointer);
}

Enqueued Svm::Migrate(Queue& queue, const Ordering& ordering, std::span<const void* const> pointers,
                      std::span<const size_t> sizes, cl_mem_migration_flags flags) {
  YONDER_TRY(CheckHasSvm(*queue.device()));
  YONDER_TRY(CheckMigration(pointers.size(), flags));
  for (size_t index = 0; index < pointers.size(); ++index) {
    const size_t size = sizes.empty() ? 0 : sizes[index];
    YONDER_TRY(FindSvmArea(queue, pointers[index], std::max<size_t>(size, 1)));
  }
  // Migration is a hint, and the driver moves SVM when a kernel needs it.
  return queue.Mark(CL_COMMAND_SVM_MIGRATE_MEM, ordering);
}

}  // namespace yonder::core
