// Finds Yonder's other parts, and points the OpenCL loader at a driver.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "client/cli/process.h"
#include "common/result.h"

namespace yonder::cli {

Result<std::filesystem::path> OwnProgram();

// A file of the installation or build tree that this program is in, such as "bin/yonderd".
Result<std::filesystem::path> InstalledFile(const std::filesystem::path& relative);

// The value of --server if there is one, or else that of YONDER_SERVERS.
std::optional<std::string> ConfiguredServers(const std::string& server_option);

// Makes the loader use the .icd files in `folder` and no others.
EnvironmentChanges OnlyDriversIn(const std::filesystem::path& folder);

// Makes the loader use one library only, by writing an .icd file at `icd_file`.
Result<EnvironmentChanges> OnlyDriver(const std::string& library,
                                      const std::filesystem::path& icd_file);

// Makes the loader use Yonder only, by writing yonder.icd in `folder`.
Result<EnvironmentChanges> OnlyYonder(const std::filesystem::path& folder);

}  // namespace yonder::cli
