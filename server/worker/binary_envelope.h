// The format of exported program binaries.
//
// Version 1: the 8 bytes "YONDERBN", the version as 4 little-endian bytes, the XXH3 64-bit hash of
// the body as 8 little-endian bytes, and the body, a ProgramBinary message. The hash keeps damaged
// files from drivers, which tend to crash on them.
#pragma once

#include <string>
#include <string_view>

#include "common/result.h"
#include "yonder/internal/v1/internal.pb.h"

namespace yonder::worker {

std::string SealBinary(const internal::v1::ProgramBinary& binary);

// Bytes without the envelope are taken to be in the driver's own format.
Result<internal::v1::ProgramBinary> OpenBinary(std::string_view bytes);

}  // namespace yonder::worker
