#include "common/compression.h"

#include <lz4.h>

#include <algorithm>

#include "common/limits.h"

namespace yonder {
namespace {

constexpr size_t kSampleSize = 16 * kKiB;

// LZ4 gives up once it has no room, and the room is an eighth less than the data.
bool CompressIfWorthIt(std::span<const std::byte> data, std::vector<std::byte>& compressed) {
  compressed.resize(data.size() - data.size() / 8);
  compressed.resize(LZ4_compress_default(
      reinterpret_cast<const char*>(data.data()), reinterpret_cast<char*>(compressed.data()),
      static_cast<int>(data.size()), static_cast<int>(compressed.size())));
  return !compressed.empty();
}

}  // namespace

bool Compress(std::span<const std::byte> data, std::vector<std::byte>& compressed) {
  const size_t sample_size = std::min(data.size(), kSampleSize);
  return !data.empty() &&
         CompressIfWorthIt(data.subspan((data.size() - sample_size) / 2, sample_size),
                           compressed) &&
         CompressIfWorthIt(data, compressed);
}

bool Decompress(std::span<const std::byte> compressed, std::span<std::byte> data) {
  const int size = static_cast<int>(data.size());
  return LZ4_decompress_safe(reinterpret_cast<const char*>(compressed.data()),
                             reinterpret_cast<char*>(data.data()),
                             static_cast<int>(compressed.size()), size) == size;
}

}  // namespace yonder
