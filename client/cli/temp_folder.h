#pragma once

#include <sys/types.h>

#include <filesystem>

#include "client/cli/posix.h"
#include "common/result.h"

namespace yonder::cli {

// A folder that only this user can enter, with a path fit for a Unix socket's address. It is
// removed with its contents however this process ends.
class TempFolder {
 public:
  static Result<TempFolder> Create();

  TempFolder(TempFolder&& other) noexcept = default;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  TempFolder(std::filesystem::path path, pid_t janitor, FileDescriptor lifeline);

  std::filesystem::path path_;
  // A process that removes the folder if `lifeline_` closes, for when no destructor gets to run.
  pid_t janitor_;
  FileDescriptor lifeline_;
};

}  // namespace yonder::cli
