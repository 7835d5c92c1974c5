#include "client/core/address_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>

namespace yonder::core {
namespace {

struct Reservations {
  std::mutex mutex;
  // From start to end.
  std::map<uintptr_t, uintptr_t> ranges;
};

Reservations& AllReservations() {
  static auto* const reservations = new Reservations;
  return *reservations;
}

struct Pages {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address comes from another process.
  void* pointer() const { return reinterpret_cast<void*>(start); }
  size_t size() const { return end > start ? end - start : 0; }

  uintptr_t start;
  uintptr_t end;
  // The range itself meets a reservation.
  bool clashes = false;
};

// The pages of a range that no reservation touches.
Pages UnsharedPages(const std::map<uintptr_t, uintptr_t>& ranges, uintptr_t start, uintptr_t end) {
  const auto page = static_cast<uintptr_t>(getpagesize());
  Pages pages{start / page * page, (end + page - 1) / page * page};
  const auto after = ranges.lower_bound(start);
  if (after != ranges.end()) {
    pages.clashes = after->first < end;
    if (after->first < pages.end) pages.end -= page;
  }
  if (after != ranges.begin()) {
    const uintptr_t previous_end = std::prev(after)->second;
    pages.clashes |= previous_end > start;
    if (previous_end > pages.start) pages.start += page;
  }
  return pages;
}

}  // namespace

bool ReserveAddresses(uintptr_t start, size_t size) {
  Reservations& all = AllReservations();
  const std::lock_guard lock(all.mutex);
  const Pages pages = UnsharedPages(all.ranges, start, start + size);
  if (pages.clashes || start == 0 || start + size < start) return false;
  if (pages.size() > 0) {
    void* mapped = mmap(pages.pointer(), pages.size(), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    // An old kernel takes the address as a hint.
    if (mapped != pages.pointer() && mapped != MAP_FAILED) munmap(mapped, pages.size());
    if (mapped != pages.pointer()) return false;
  }
  all.ranges.emplace(start, start + size);
  return true;
}

void FreeAddresses(uintptr_t start, size_t size) {
  Reservations& all = AllReservations();
  const std::lock_guard lock(all.mutex);
  all.ranges.erase(start);
  const Pages pages = UnsharedPages(all.ranges, start, start + size);
  if (pages.size() > 0) munmap(pages.pointer(), pages.size());
}

}  // namespace yonder::core
