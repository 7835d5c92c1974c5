// Finds and reads headers, in the compiler's order.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "client/core/includes/budget.h"
#include "client/core/includes/bundle.h"
#include "client/core/includes/tokens.h"

namespace yonder::core::includes {

// Where a file was found. The main source has an empty one.
struct Location {
  std::string path;      // As the compiler would print it.
  std::string identity;  // The same by whichever path the file is reached.
  const SourceFile* embedded = nullptr;
  size_t next_folder = 0;  // Where an #include_next in this file starts.
};

class HeaderSearch {
 public:
  HeaderSearch(std::vector<std::string> folders, std::span<const SourceFile> embedded,
               Budget& budget);

  // `next` asks for the search of #include_next.
  std::optional<Location> Find(const HeaderName& header, const Location& includer, bool next);

 private:
  std::optional<Location> FindEmbedded(const std::filesystem::path& path) const;
  std::optional<Location> FindOnDisk(const std::filesystem::path& path, size_t next_folder);

  std::vector<std::string> folders_;
  std::map<std::string, const SourceFile*> embedded_;
  // By path, and empty for a miss. Most headers are asked for many times.
  std::map<std::string, std::string> identities_;
  Budget& budget_;
};

// Returns nothing if the file is longer than `limit`.
std::optional<std::string> ReadHeader(const Location& location, size_t limit);

}  // namespace yonder::core::includes
