#include "client/cli/bench/opencl_loader.h"

#include <dlfcn.h>

#include "absl/strings/str_cat.h"
#include "client/cli/posix.h"

namespace yonder::cli {
namespace {

Status LoaderFailure() {
  return Failure(absl::StrCat("cannot use the OpenCL loader: ", dlerror(),
                              "; install one (on Debian, ocl-icd-libopencl1)"));
}

template <typename Function>
Status FindFunction(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr ? Status() : LoaderFailure();
}

}  // namespace

Result<OpenClLoader> OpenClLoader::Open() {
  // Global, as it would be in a program that links it.
  void* library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return LoaderFailure();
  OpenClLoader loader;
#define YONDER_FIND(name) YONDER_TRY(FindFunction(library, #name, loader.name));
  YONDER_LOADER_FUNCTIONS(YONDER_FIND)
#undef YONDER_FIND
  return loader;
}

}  // namespace yonder::cli
