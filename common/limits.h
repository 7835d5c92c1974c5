// The numbers that both sides of the protocol agree on. The .proto comments state them too.
#pragma once

#include <cstddef>
#include <cstdint>

namespace yonder {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

inline constexpr uint32_t kProtocolVersion = 1;
inline constexpr const char* kSessionMetadata = "yonder-session";

// A batch, or a set of replies. With its header it stays under gRPC's default limit.
inline constexpr size_t kMaxFrameSize = 4 * kMiB - kKiB;
inline constexpr size_t kMaxInlineData = 3 * kMiB;
inline constexpr size_t kFragmentSize = kMiB;
inline constexpr size_t kMaxFragmentedSize = 256 * kMiB;

// How much either end of a stream may send before the other acknowledges it.
inline constexpr size_t kStreamWindow = 8 * kMiB;
// How much either end receives before it acknowledges without having anything else to say.
inline constexpr size_t kAcknowledgeAfter = kMiB / 2;

inline constexpr uint32_t kSlotCount = 32;
inline constexpr size_t kSlotSize = 2 * kMiB;

// Both ends ping an idle connection this often, and drop it if the answer takes as long again.
inline constexpr int kKeepaliveMilliseconds = 10'000;

}  // namespace yonder
