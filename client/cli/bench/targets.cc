#include "client/cli/bench/targets.h"

#include <filesystem>
#include <fstream>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "client/cli/bench/raw_tcp.h"
#include "client/cli/installation.h"

namespace yonder::cli {
namespace {

constexpr const char* kAnyLoopbackPort = "127.0.0.1:0";
constexpr const char* kLocalLabel = "local";
constexpr const char* kSharedMemoryLabel = "yonder-shm";
constexpr const char* kGrpcLabel = "yonder-grpc";
constexpr const char* kRawTcpLabel = "raw-tcp";

// Not every loader takes a single file in OCL_ICD_VENDORS, so a file gets a folder of its own.
Result<EnvironmentChanges> OnlyDriversAt(const std::filesystem::path& path,
                                         const std::filesystem::path& spare_folder) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return OnlyDriversIn(path);
  }
  std::string library;
  if (path.extension() != ".icd" || !std::getline(std::ifstream(path), library)) {
    return Failure(absl::StrCat("--platform: '", path.string(),
                                "' is neither a folder nor a readable .icd file that names a "
                                "library; check the path"));
  }
  return OnlyDriver(library, spare_folder / path.filename());
}

Result<std::vector<Target>> OtherPlatforms(const BenchOptions& options, const TempFolder& folder) {
  std::set<std::string> labels = {kLocalLabel, kSharedMemoryLabel, kGrpcLabel, kRawTcpLabel};
  std::vector<Target> targets;
  for (const std::string& platform : options.platforms) {
    const size_t equals = platform.find('=');
    if (equals == std::string::npos || equals == 0) {
      return Failure(absl::StrCat("--platform: '", platform,
                                  "' has no label; write LABEL=ICD_FILE or LABEL=FOLDER"));
    }
    const std::string label = platform.substr(0, equals);
    if (!labels.insert(label).second) {
      return Failure(absl::StrCat("--platform: the label '", label, "' is taken; choose another"));
    }
    YONDER_LET(environment, OnlyDriversAt(platform.substr(equals + 1),
                                          folder.path() / absl::StrCat(targets.size())));
    targets.push_back({Target::Kind::kOtherPlatform, label, "", environment});
  }
  return targets;
}

Status AddYonderTargets(const BenchOptions& options, const TempFolder& folder, Lineup& lineup) {
  YONDER_LET(environment, OnlyYonder(folder.path() / "yonder"));
  std::optional<std::string> servers = ConfiguredServers(options.server);
  if (servers) {
    Say(absl::StrCat(kSharedMemoryLabel, " falls back to gRPC unless ", *servers,
                     " is on this host"));
  } else {
    YONDER_LET(daemon, PrivateDaemon::StartOn(kAnyLoopbackPort));
    servers = lineup.daemons.emplace_back(std::move(daemon)).address();
    Say(absl::StrCat("no --server or YONDER_SERVERS, so started a private daemon on ", *servers));
  }
  environment["YONDER_SERVERS"] = servers;
  environment["YONDER_SHM"] = std::nullopt;
  lineup.targets.push_back({Target::Kind::kYonder, kSharedMemoryLabel, *servers, environment});
  environment["YONDER_SHM"] = "0";
  lineup.targets.push_back({Target::Kind::kYonder, kGrpcLabel, *servers, environment});
  return {};
}

Status AddRawTcpTarget(std::string address, Lineup& lineup) {
  if (address.empty()) {
    YONDER_LET(program, OwnProgram());
    YONDER_LET(server,
               PrivateDaemon::Start({program, "bench", "--serve-raw-tcp", kAnyLoopbackPort}));
    address = lineup.daemons.emplace_back(std::move(server)).address();
  }
  lineup.targets.push_back({Target::Kind::kRawTcp, kRawTcpLabel, address});
  return {};
}

}  // namespace

Result<Lineup> PrepareTargets(const BenchOptions& options, const TempFolder& folder) {
  YONDER_LET(others, OtherPlatforms(options, folder));  // First, so that a typo starts no daemon.
  Lineup lineup;
  // Without servers, a Yonder ICD that is installed for all programs connects to nothing.
  lineup.targets.push_back(
      {Target::Kind::kLocal, kLocalLabel, "", {{"YONDER_SERVERS", std::nullopt}}});
  YONDER_TRY(AddYonderTargets(options, folder, lineup));
  lineup.targets.insert(lineup.targets.end(), others.begin(), others.end());
  if (HasRawTcpRows(options.workload)) YONDER_TRY(AddRawTcpTarget(options.raw_tcp, lineup));
  return lineup;
}

}  // namespace yonder::cli
