// Gathers the headers that a program includes, since the server cannot see the client's files.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"

namespace yonder::core {

struct SourceFile {
  std::string name;
  std::string content;
};

// A program that needs no file but its `headers`, which belong in one folder on the include path.
struct SourceBundle {
  std::string source;
  std::string options;
  std::vector<SourceFile> headers;
};

// Reads every header that `source` may include and rewrites the includes to name the copies. The
// options come back without -I. `embedded` holds the named headers of clCompileProgram, which are
// searched before the -I folders and the working directory.
//
// A missing header is the compiler's to report, as only it knows whether the line is reached. The
// one failure here is CL_OUT_OF_RESOURCES: more than 4096 files or 64 MiB, or a search that takes
// too long. Any thread may call this.
Result<SourceBundle> BundleIncludes(std::string_view source, std::string_view options,
                                    std::span<const SourceFile> embedded);

}  // namespace yonder::core
