// Stands for another version of gRPC in the host: the same names, with other meanings.
#include <cstdlib>

extern "C" void grpc_init() { std::abort(); }  // NOLINT(readability-identifier-naming)

namespace grpc_core {

class GlobalStatsCollector;

// The dynamic linker shares a template's static member between libraries, however they are loaded.
template <typename T>
struct NoDestructSingleton {
  static inline void* value_ = std::getenv("");  // NOLINT(readability-identifier-naming)
};
template struct NoDestructSingleton<GlobalStatsCollector>;

}  // namespace grpc_core
