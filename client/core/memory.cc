#include "client/core/memory.h"

#include <sys/mman.h>

#include <bit>

#include "client/core/session.h"

namespace yonder::core {
namespace {

constexpr cl_map_flags kMapWrites = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;

// Drivers take no flags to mean both reading and writing.
Result<cl_map_flags> CheckMapFlags(cl_map_flags flags) {
  const bool invalidates = (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0;
  if ((flags & ~(CL_MAP_READ | kMapWrites)) != 0 ||
      (invalidates && flags != CL_MAP_WRITE_INVALIDATE_REGION)) {
    return Status(CL_INVALID_VALUE, "the map flags are unknown or contradict each other");
  }
  return flags != 0 ? flags : CL_MAP_READ | CL_MAP_WRITE;
}

}  // namespace

Status CheckMemoryFlags(cl_mem_flags flags) {
  const bool uses_host = (flags & CL_MEM_USE_HOST_PTR) != 0;
  if ((flags & ~(kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags)) != 0 ||
      std::popcount(flags & kKernelAccessFlags) > 1 ||
      std::popcount(flags & kHostAccessFlags) > 1 ||
      (uses_host && std::popcount(flags & kHostPointerFlags) > 1)) {
    return {CL_INVALID_VALUE, "the memory flags are unknown or contradict each other"};
  }
  return {};
}

Status CheckMemoryFlags(cl_mem_flags flags, const void* host_pointer) {
  YONDER_TRY(CheckMemoryFlags(flags));
  const bool needs_pointer = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  if (needs_pointer == (host_pointer != nullptr)) return {};
  return {CL_INVALID_HOST_PTR, "a host pointer goes with CL_MEM_USE_HOST_PTR or _COPY_HOST_PTR"};
}

Status CheckMigration(size_t count, cl_mem_migration_flags flags) {
  constexpr auto kKnown = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  if (count > 0 && (flags & ~kKnown) == 0) return {};
  return {CL_INVALID_VALUE, "a migration needs objects and known flags"};
}

Enqueued Mappings::Map(Queue& queue, cl_command_type type, const Ordering& ordering,
                       const Uses& uses, cl_map_flags flags, const HostTransfer& download) {
  YONDER_LET(access, CheckMapFlags(flags));
  // The host view belongs to the object, which must therefore outlast the command.
  Uses kept = uses;
  kept.watched = true;
  YONDER_LET(event, access == CL_MAP_WRITE_INVALIDATE_REGION
                        ? queue.Mark(type, ordering, uses)
                        : EnqueueTransfer(queue, type, ordering, kept, download));
  const std::lock_guard lock(mutex_);
  mappings_.emplace(download.host, Mapping{download, (access & kMapWrites) != 0});
  return event;
}

Enqueued Mappings::Unmap(Queue& queue, cl_command_type type, const Ordering& ordering,
                         const Uses& uses, const void* pointer) {
  std::unique_lock lock(mutex_);
  auto entry = mappings_.extract(pointer);
  lock.unlock();
  if (!entry) return Status(CL_INVALID_VALUE, "the pointer is not mapped from this object");
  HostTransfer upload = entry.mapped().transfer;
  upload.direction = HostTransfer::Direction::kUpload;
  Enqueued enqueued = entry.mapped().writable ? EnqueueTransfer(queue, type, ordering, uses, upload)
                                              : queue.Mark(type, ordering, uses);
  lock.lock();
  if (!enqueued.ok()) mappings_.insert(std::move(entry));
  return enqueued;
}

cl_uint Mappings::count() const {
  const std::lock_guard lock(mutex_);
  return mappings_.size();
}

Memory::~Memory() {
  if (shadow_ != nullptr) munmap(shadow_, size());
}

Info Memory::GetInfo(cl_uint parameter) {
  switch (parameter) {
    case CL_MEM_TYPE:
      return InfoOf(description_.type);
    case CL_MEM_FLAGS:
      return InfoOf(flags());
    case CL_MEM_SIZE:
      return InfoOf(size());
    case CL_MEM_HOST_PTR:
      return InfoOf(description_.host_pointer);
    case CL_MEM_MAP_COUNT:
      return InfoOf(mappings_.count());
    case CL_MEM_REFERENCE_COUNT:
      return InfoOf(reference_count());
    case CL_MEM_CONTEXT:
      return InfoOf(context());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return InfoOf(description_.parent);
    case CL_MEM_OFFSET:
      return InfoOf(description_.offset);
    case CL_MEM_USES_SVM_POINTER:
      return InfoOf(description_.svm != nullptr);
    case CL_MEM_PROPERTIES:
      return InfoOf(description_.properties);
    default:
      return VendorInfo(parameter);
  }
}

void Memory::AddDestructorCallback(std::function<void()> callback) {
  const bool was_watched = IsWatched();
  destructor_callbacks_.Add(std::move(callback));
  if (was_watched) return;
  // Commands that are already on their way do not hold the object.
  for (const auto& queue : context()->Queues()) queue->KeepUntilIdle(shared_from_this());
}

bool Memory::IsWatched() const {
  return !destructor_callbacks_.empty() ||
         (description_.parent && description_.parent->IsWatched());
}

Enqueued Memory::Unmap(Queue& queue, const Ordering& ordering, const void* pointer) {
  YONDER_TRY(CheckSameContext(queue));
  return mappings_.Unmap(queue, CL_COMMAND_UNMAP_MEM_OBJECT, ordering, Used(), pointer);
}

Enqueued Memory::Migrate(Queue& queue, const Ordering& ordering,
                         std::span<const std::shared_ptr<Memory>> objects,
                         cl_mem_migration_flags flags) {
  YONDER_TRY(CheckMigration(objects.size(), flags));
  v1::Command command;
  command.mutable_migrate()->set_flags(flags);
  Uses uses;
  for (const auto& memory : objects) {
    YONDER_TRY(memory->CheckSameContext(queue));
    command.mutable_migrate()->add_objects(memory->id());
    uses.Add(memory);
  }
  return queue.Submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, ordering, uses, std::move(command));
}

Result<cl_mem_flags> Memory::InheritFlags(cl_mem_flags flags) const {
  YONDER_TRY(CheckMemoryFlags(flags));
  const cl_mem_flags own_kernel = this->flags() & kKernelAccessFlags;
  const cl_mem_flags own_host = this->flags() & kHostAccessFlags;
  const cl_mem_flags kernel = flags & kKernelAccessFlags;
  const cl_mem_flags host = flags & kHostAccessFlags;
  const bool kernel_widens = kernel != 0 && kernel != own_kernel && own_kernel > CL_MEM_READ_WRITE;
  const bool host_widens =
      host != 0 && host != own_host && own_host != 0 && host != CL_MEM_HOST_NO_ACCESS;
  if (kernel_widens || host_widens || (flags & kHostPointerFlags) != 0) {
    return Status(CL_INVALID_VALUE, "the flags ask for more than the parent allows");
  }
  return (kernel != 0 ? kernel : own_kernel) | (host != 0 ? host : own_host) |
         (this->flags() & kHostPointerFlags);
}

Uses Memory::Used() {
  Uses uses;
  uses.Add(Shared(this));
  return uses;
}

Status Memory::CheckHostAccess(bool reads, bool writes) const {
  const cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                                  (writes ? CL_MEM_HOST_READ_ONLY : 0);
  if ((flags() & forbidding) == 0) return {};
  return {CL_INVALID_OPERATION, "the object's host access flags forbid this"};
}

Enqueued Memory::Transfer(Queue& queue, cl_command_type type, const Ordering& ordering,
                          const HostTransfer& transfer) {
  YONDER_TRY(CheckSameContext(queue));
  if (transfer.host == nullptr) return Status(CL_INVALID_VALUE, "the host pointer is null");
  const bool writes = transfer.direction == HostTransfer::Direction::kUpload;
  YONDER_TRY(CheckHostAccess(!writes, writes));
  return EnqueueTransfer(queue, type, ordering, Used(), transfer);
}

Result<Mapped> Memory::MapArea(Queue& queue, cl_command_type type, const Ordering& ordering,
                               cl_map_flags flags, const DeviceArea& area, size_t host_offset,
                               const Layout& host_layout) {
  YONDER_TRY(CheckSameContext(queue));
  YONDER_TRY(CheckMapFlags(flags));
  YONDER_TRY(CheckHostAccess((flags & CL_MAP_READ) != 0, (flags & kMapWrites) != 0));
  YONDER_LET(view, HostView());
  const HostTransfer download{HostTransfer::Direction::kDownload, area, view + host_offset,
                              host_layout};
  YONDER_LET(event, mappings_.Map(queue, type, ordering, Used(), flags, download));
  return Mapped{.pointer = download.host, .event = event};
}

Status Memory::Initialize(const HostTransfer& upload) {
  YONDER_LET(queue, Queue::Create(context(), context()->devices().front(), 0));
  return EnqueueTransfer(*queue, CL_COMMAND_WRITE_BUFFER, {.blocking = true}, Used(), upload)
      .status();
}

Result<std::byte*> Memory::HostView() {
  if (description_.host_pointer != nullptr) return description_.host_pointer;
  if (description_.parent != nullptr) {
    YONDER_LET(parent_view, description_.parent->HostView());
    return parent_view + description_.offset;
  }
  const std::lock_guard lock(shadow_mutex_);
  if (shadow_ != nullptr) return shadow_;
  // Only the pages that get mapped take memory.
  void* pages = mmap(nullptr, size(), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return Status(CL_MAP_FAILURE, "there is no address space for the map");
  return shadow_ = static_cast<std::byte*>(pages);
}

}  // namespace yonder::core
