// What a mapped view holds until it is unmapped.
#pragma once

#include <exception>
#include <span>

#include "yonder/queue.h"

namespace yonder {

struct AnyMappedView::State {
  Queue queue;
  Memory memory;
  std::span<std::byte> bytes;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
  int exceptions_at_start = std::uncaught_exceptions();
};

}  // namespace yonder
