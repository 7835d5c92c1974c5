// LZ4 for staged data on slow links.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace yonder {

// False, after a look at a small sample, if it would save little.
bool Compress(std::span<const std::byte> data, std::vector<std::byte>& compressed);

// False unless the block is well formed and fills `data` exactly.
bool Decompress(std::span<const std::byte> compressed, std::span<std::byte> data);

}  // namespace yonder
