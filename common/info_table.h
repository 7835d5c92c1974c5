// Every info query that Yonder knows: which function answers it, and the type of its value.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/result.h"
#include "yonder/v1/types.pb.h"

namespace yonder {

enum class InfoScope {
  kDevice,
  kContext,
  kQueue,
  kMemory,
  kImage,
  kPipe,
  kSampler,
  kProgram,
  kBuild,
  kKernel,
  kArgument,
  kWorkGroup,
  kSubGroup,
  kEvent,
  kProfiling,
};

enum class InfoType {
  kUint,
  kInt,
  kUlong,
  kSize,
  kText,
  kUints,
  kUlongs,
  kSizes,  // Also arrays of intptr_t.
  kVersions,
  kHandle,
  kHandles,
  kReferenceCount,
  kHostPointer,  // Means nothing in another process, so it is never sent.
};

struct InfoQuery {
  cl_uint parameter;
  InfoScope scope;
  InfoType type;
};

std::span<const InfoQuery> InfoQueries();
// Null for a vendor's parameter or an invalid one.
const InfoQuery* FindInfoQuery(cl_uint parameter);

// Convert between a driver's bytes and the wire. A handle becomes its address, as a number.
v1::InfoValue InfoFromBytes(InfoType type, std::string_view bytes);
std::string InfoToBytes(cl_uint parameter, const v1::InfoValue& value);

}  // namespace yonder
