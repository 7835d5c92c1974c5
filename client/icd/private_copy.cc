#include "client/icd/private_copy.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <span>

namespace yonder::icd {
namespace {

template <typename Entry>
std::span<Entry> Table(char* file, size_t offset, size_t count) {
  return {reinterpret_cast<Entry*>(file + offset), count};
}

void WeakenUniqueSymbols(char* file) {
  const ElfW(Ehdr)& header = Table<ElfW(Ehdr)>(file, 0, 1).front();
  for (const auto& section : Table<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum)) {
    if (section.sh_type != SHT_DYNSYM) continue;
    const size_t count = section.sh_size / section.sh_entsize;
    for (auto& symbol : Table<ElfW(Sym)>(file, section.sh_offset, count)) {
      if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE) continue;
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    }
  }
}

bool CopyWeakened(int original, int copy) {
  struct stat status {};
  if (fstat(original, &status) != 0) return false;
  if (sendfile(copy, original, nullptr, status.st_size) != status.st_size) return false;
  void* file = mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, copy, 0);
  if (file == MAP_FAILED) return false;
  WeakenUniqueSymbols(static_cast<char*>(file));
  munmap(file, status.st_size);
  return true;
}

}  // namespace

bool LoadPrivateCopy(const char* path) {
  const int original = open(path, O_RDONLY | O_CLOEXEC);
  if (original < 0) return false;
  // It stays open, because the dynamic linker would take a reused number for the same library.
  const int copy = memfd_create("yonder-private-copy", MFD_CLOEXEC);
  const bool copied = copy >= 0 && CopyWeakened(original, copy);
  close(original);
  char copy_path[32];
  std::snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", copy);
  return copied && dlopen(copy_path, RTLD_LAZY | RTLD_LOCAL | RTLD_DEEPBIND) != nullptr;
}

}  // namespace yonder::icd
