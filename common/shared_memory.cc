#include "common/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"

namespace yonder {
namespace {

constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

}  // namespace

Result<std::unique_ptr<SharedMemory>> SharedMemory::Create() {
  FileDescriptor file(memfd_create("yonder-session", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.valid() || ftruncate(file.get(), sizeof(Contents)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, kSeals) != 0) {
    return SystemError("create shared memory");
  }
  return Open(std::move(file));
}

Result<std::unique_ptr<SharedMemory>> SharedMemory::Open(FileDescriptor file) {
  struct stat status {};
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & kSeals) != kSeals || fstat(file.get(), &status) != 0 ||
      status.st_size != sizeof(Contents)) {
    return Status(CL_OUT_OF_RESOURCES, "the shared memory is not sealed at the expected size");
  }
  void* address =
      mmap(nullptr, sizeof(Contents), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (address == MAP_FAILED) return SystemError("map shared memory");
  return std::unique_ptr<SharedMemory>(
      new SharedMemory(std::move(file), static_cast<Contents*>(address)));
}

SharedMemory::~SharedMemory() { munmap(contents_, sizeof(Contents)); }

Result<std::span<std::byte>> SharedMemory::Slot(uint64_t slot, size_t size) const {
  if (slot < 1 || slot > kSlotCount || size > kSlotSize) {
    return Status(CL_INVALID_VALUE,
                  absl::StrCat("there is no slot ", slot, " of ", size, " bytes; a session has ",
                               kSlotCount, " of ", kSlotSize));
  }
  return staging().subspan((slot - 1) * kSlotSize, size);
}

}  // namespace yonder
