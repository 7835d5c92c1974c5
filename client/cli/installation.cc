#include "client/cli/installation.h"

#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "client/cli/posix.h"

namespace yonder::cli {

Result<std::filesystem::path> OwnProgram() {
  std::error_code error;
  std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (!error) return program;
  return Failure(absl::StrCat("cannot read /proc/self/exe: ", error.message(), "; mount /proc"));
}

Result<std::filesystem::path> InstalledFile(const std::filesystem::path& relative) {
  YONDER_LET(program, OwnProgram());
  std::filesystem::path file = program.parent_path().parent_path() / relative;
  if (std::error_code ignored; std::filesystem::exists(file, ignored)) return file;
  return Failure(absl::StrCat(
      file.string(), " is missing; build or install Yonder with bin/ and lib/ side by side"));
}

std::optional<std::string> ConfiguredServers(const std::string& server_option) {
  if (!server_option.empty()) return server_option;
  const char* servers = std::getenv("YONDER_SERVERS");
  if (servers == nullptr || *servers == '\0') return std::nullopt;
  return servers;
}

EnvironmentChanges OnlyDriversIn(const std::filesystem::path& folder) {
  return {
      // Older Khronos loaders, as in CUDA's toolkit, append file names without a separator.
      {"OCL_ICD_VENDORS", (folder / "").string()},
      {"OCL_ICD_FILENAMES", std::nullopt},
      {"OCL_ICD_DEFAULT_PLATFORM", std::nullopt},
      {"OPENCL_VENDOR_PATH", std::nullopt},
  };
}

Result<EnvironmentChanges> OnlyDriver(const std::string& library,
                                      const std::filesystem::path& icd_file) {
  std::error_code reported_below;
  std::filesystem::create_directory(icd_file.parent_path(), reported_below);
  std::ofstream file(icd_file);
  if (!(file << library << '\n' << std::flush)) {
    return SystemFailure(absl::StrCat("cannot write ", icd_file.string()),
                         "free some space, or set TMPDIR to another folder");
  }
  return OnlyDriversIn(icd_file.parent_path());
}

Result<EnvironmentChanges> OnlyYonder(const std::filesystem::path& folder) {
  YONDER_LET(library, InstalledFile("lib/libyonder-icd.so"));
  return OnlyDriver(library, folder / "yonder.icd");
}

}  // namespace yonder::cli
