#include "client/icd/adapter.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace yonder::icd {

cl_int Report(const Status& status) {
  if (status.ok()) return CL_SUCCESS;
  static const bool verbose = [] {
    const char* setting = std::getenv("YONDER_LOG");
    return setting != nullptr && std::string_view(setting) == "1";
  }();
  // In a forked child every call fails, for a reason that no code conveys.
  static std::atomic<bool> explained_fork = false;
  if (verbose || (core::InForkedChild() && !explained_fork.exchange(true))) {
    std::fprintf(stderr, "yonder: %s: %s\n", std::string(ErrorName(status.code())).c_str(),
                 Printable(status.message(), 1000).c_str());
  }
  return status.code();
}

Status WriteInfo(const Info& info, size_t capacity, void* value, size_t* size) {
  YONDER_TRY(info);
  if (value != nullptr) {
    YONDER_TRY(Require(capacity >= info->size(), "the space for the value is too small"));
    info->copy(static_cast<char*>(value), info->size());
  }
  if (size != nullptr) *size = info->size();
  return {};
}

}  // namespace yonder::icd
