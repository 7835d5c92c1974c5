// libyonder-icd.so, which the ICD loader opens in every OpenCL program on the machine. It needs
// only the C library, and loads the rest of Yonder once it knows that a server is configured.
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <pthread.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

const cl_icd_dispatch* loaded_table = nullptr;

// Whether the program exports `symbol` from anything but the library that Yonder was linked with.
bool HasForeign(const char* symbol, const char* own_library) {
  void* found = dlsym(RTLD_DEFAULT, symbol);
  if (found == nullptr) return false;
  void* own = dlopen(own_library, RTLD_LAZY | RTLD_NOLOAD);
  const bool foreign = own == nullptr || dlsym(own, symbol) != found;
  if (own != nullptr) dlclose(own);
  return foreign;
}

void Load() {
  const char* servers = std::getenv("YONDER_SERVERS");
  Dl_info self{};
  char folder[PATH_MAX];
  if (servers == nullptr || *servers == '\0' || dladdr(&loaded_table, &self) == 0 ||
      realpath(self.dli_fname, folder) == nullptr) {
    return;
  }
  *std::strrchr(folder, '/') = '\0';
  char path[2 * PATH_MAX];
  std::snprintf(path, sizeof path, "%s/libyonder-opencl.so", folder);

  // Another version of Protobuf in the program would take over Yonder's calls. Deep binding
  // prevents that, but it gets along badly with sanitizers and replaced allocators, so it is used
  // only where it is needed.
  constexpr const char* kProtobufSymbol =
      "_ZNK6google8protobuf11MessageLite17SerializeAsStringB5cxx11Ev";
  const bool clash = HasForeign(kProtobufSymbol, YONDER_PROTOBUF_SONAME) &&
                     HasForeign(kProtobufSymbol, YONDER_PROTOBUF_LITE_SONAME);
  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | (clash ? RTLD_DEEPBIND : 0));
  void* entry = library != nullptr ? dlsym(library, "YonderDispatchTable") : nullptr;
  if (entry == nullptr) {
    std::fprintf(stderr, "yonder: %s; install Yonder's client again\n", dlerror());
    return;
  }
  loaded_table = reinterpret_cast<const cl_icd_dispatch* (*)()>(entry)();
}

// The loader exports functions of the same names, so the addresses handed out are internal ones.
cl_int CL_API_CALL GetPlatformIds(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, Load);
  if (loaded_table != nullptr) return loaded_table->clGetPlatformIDs(capacity, platforms, count);
  if (count != nullptr) *count = 0;
  return CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int CL_API_CALL GetPlatformInfo(cl_platform_id platform, cl_platform_info parameter,
                                   size_t capacity, void* value, size_t* size) {
  if (loaded_table == nullptr) return CL_INVALID_PLATFORM;
  return loaded_table->clGetPlatformInfo(platform, parameter, capacity, value, size);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the project's names are used.

cl_int CL_API_CALL clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* platforms,
                                          cl_uint* count) {
  return GetPlatformIds(capacity, platforms, count);
}

cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id platform, cl_platform_info parameter,
                                     size_t capacity, void* value, size_t* size) {
  return GetPlatformInfo(platform, parameter, capacity, value, size);
}

void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  if (name == nullptr) return nullptr;
  if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
    return reinterpret_cast<void*>(GetPlatformIds);
  if (std::strcmp(name, "clGetPlatformInfo") == 0) return reinterpret_cast<void*>(GetPlatformInfo);
  return loaded_table != nullptr ? loaded_table->clGetExtensionFunctionAddress(name) : nullptr;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
