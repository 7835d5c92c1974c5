// Reserves host memory at addresses that a server has chosen.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yonder::core {

// Thread-safe. Reservations may share a page but not a byte. False if the range is in use.
bool ReserveAddresses(uintptr_t start, size_t size);
void FreeAddresses(uintptr_t start, size_t size);

}  // namespace yonder::core
