#include "client/core/includes/search.h"

#include <limits.h>
#include <unistd.h>

#include <fstream>
#include <system_error>
#include <utility>

namespace yonder::core::includes {
namespace {

constexpr size_t kStepsPerPath = 4;
constexpr size_t kStepsPerDiskLookup = 16;

// Devices and pipes do not count: reading one could block or never end.
std::string IdentifyReadableFile(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || access(path.c_str(), R_OK) != 0) return {};
  return std::filesystem::canonical(path, error).string();
}

}  // namespace

HeaderSearch::HeaderSearch(std::vector<std::string> folders, std::span<const SourceFile> embedded,
                           Budget& budget)
    : folders_(std::move(folders)), budget_(budget) {
  folders_.emplace_back();  // The working directory.
  // Of two headers with one name, OpenCL uses the first.
  for (const SourceFile& file : embedded) {
    embedded_.emplace(std::filesystem::path(file.name).lexically_normal().string(), &file);
  }
}

std::optional<Location> HeaderSearch::Find(const HeaderName& header, const Location& includer,
                                           bool next) {
  if (header.name.empty() || header.name.size() >= PATH_MAX ||
      header.name.find('\0') != std::string::npos) {
    return std::nullopt;
  }
  // Joined to a folder, an absolute name replaces it, and so needs no case of its own.
  const std::filesystem::path name = header.name;
  const bool in_main_source = includer.identity.empty();
  const bool from_start = !next || in_main_source;
  const bool beside_includer = from_start && !header.angled;
  const std::filesystem::path beside = std::filesystem::path(includer.path).parent_path() / name;
  if (!budget_.Spend(beside.native().size())) return std::nullopt;

  if (beside_includer && !in_main_source) {
    auto found =
        includer.embedded ? FindEmbedded(beside) : FindOnDisk(beside, includer.next_folder);
    if (found) return found;
  }
  if (from_start) {
    if (auto found = FindEmbedded(name)) return found;
  }
  // The working directory stands in for the main source's folder, but must not hide a header that
  // the caller handed over by name.
  if (beside_includer && in_main_source) {
    if (auto found = FindOnDisk(name, 0)) return found;
  }
  for (size_t i = from_start ? 0 : includer.next_folder;
       i < folders_.size() && !budget_.exhausted(); ++i) {
    if (auto found = FindOnDisk(folders_[i] / name, i + 1)) return found;
  }
  return std::nullopt;
}

std::optional<Location> HeaderSearch::FindEmbedded(const std::filesystem::path& path) const {
  const auto found = embedded_.find(path.lexically_normal().string());
  if (found == embedded_.end()) return std::nullopt;
  // A canonical path starts with a slash, so this identity is no disk file's.
  return Location{found->first, "embedded " + found->first, found->second};
}

std::optional<Location> HeaderSearch::FindOnDisk(const std::filesystem::path& path,
                                                 size_t next_folder) {
  budget_.Spend(kStepsPerPath + path.native().size() / 4);
  const auto [known, is_new] = identities_.try_emplace(path.string());
  if (is_new && budget_.Spend(kStepsPerDiskLookup)) known->second = IdentifyReadableFile(path);
  if (known->second.empty()) return std::nullopt;
  return Location{known->first, known->second, nullptr, next_folder};
}

std::optional<std::string> ReadHeader(const Location& location, size_t limit) {
  if (location.embedded != nullptr) {
    if (location.embedded->content.size() > limit) return std::nullopt;
    return location.embedded->content;
  }
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(location.identity, error);
  if (!error && size > limit) return std::nullopt;
  std::string content(error ? 0 : size, '\0');
  std::ifstream file(location.identity, std::ios::binary);
  // It was readable a moment ago. Passing for empty would hide the cause from the build log.
  if (error || !file) return "#error this header could not be read\n";
  file.read(content.data(), static_cast<std::streamsize>(size));
  content.resize(file.gcount());
  return content;
}

}  // namespace yonder::core::includes
