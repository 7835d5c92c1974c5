#include "client/core/includes/bundle.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "client/core/includes/budget.h"
#include "client/core/includes/directives.h"
#include "client/core/includes/macros.h"
#include "client/core/includes/options.h"
#include "client/core/includes/references.h"
#include "client/core/includes/rewrite.h"
#include "client/core/includes/search.h"

namespace yonder::core {
namespace includes {
namespace {

constexpr size_t kMaxHeaders = 4096;
constexpr size_t kMaxMebibytes = 64;
constexpr size_t kMaxBytes = kMaxMebibytes << 20;
constexpr size_t kMaxSteps = 8'000'000;

Status OverLimit(const Location& location, size_t limit, const char* unit) {
  const std::string file = location.path.empty() ? "the program's source" : location.path;
  return {CL_OUT_OF_RESOURCES,
          absl::StrCat("cannot send the program's includes: ", file, " passes the limit of ", limit,
                       " ", unit, "; include less, or split the program")};
}

Status TooLarge(const Location& location) {
  return OverLimit(location, kMaxMebibytes, "MiB in all");
}

// Gathers one program's files. Used once, by one thread.
class Bundler {
 public:
  Bundler(const BuildOptions& options, std::span<const SourceFile> embedded)
      : macros_(options), search_(options.folders, embedded, budget_) {}

  Status Gather(std::string_view source) {
    YONDER_TRY(Add({}, "", std::string(source)));
    // A header may define macros that change what an earlier include means, so go round until a
    // whole pass has seen the final table.
    for (size_t known = 0; known != files_.size();) {
      known = files_.size();
      // NOLINTNEXTLINE(modernize-loop-convert): resolving adds files.
      for (size_t i = 0; i < files_.size(); ++i) YONDER_TRY(ResolveAll(files_[i]));
    }
    return {};
  }

  Result<SourceBundle> Assemble(std::string options) const {
    std::set<std::string> selected;
    for (const File& file : files_) CollectSelectedMacros(file.references, selected);

    SourceBundle bundle{.options = std::move(options)};
    size_t bytes = 0;
    for (const File& file : files_) {
      std::string text = Rewrite(file.text, file.directives, file.references, macros_, selected);
      const bool is_source = &file == &files_.front();
      if (!is_source) text.insert(0, OriginLine(file.location.path));
      bytes += text.size();
      if (bytes > kMaxBytes && !files_.front().references.empty()) return TooLarge(file.location);
      if (is_source) {
        bundle.source = std::move(text);
      } else {
        bundle.headers.push_back({file.shipped_name, std::move(text)});
      }
    }
    return bundle;
  }

 private:
  struct File {
    Location location;
    std::string shipped_name;
    std::string text;
    std::vector<Directive> directives;
    std::vector<Reference> references;
  };

  Status Add(const Location& location, const std::string& shipped_name, std::string text) {
    bytes_ += text.size();
    File& file = files_.emplace_back(File{location, shipped_name, std::move(text)});
    file.directives = ScanDirectives(file.text, budget_);
    file.references = FindReferences(file.directives, budget_);
    for (const Directive& directive : file.directives) {
      if (directive.keyword == "define") macros_.Define(directive.operand);
      if (directive.keyword == "undef") macros_.Undefine(directive.operand);
    }
    return CheckBudget(file);
  }

  Status ResolveAll(File& file) {
    for (Reference& reference : file.references) {
      // More definitions change no literal name, and bring nothing back under a limit.
      const bool settled = reference.literal ? !reference.candidates.empty()
                                             : reference.failure.code() == CL_OUT_OF_RESOURCES;
      if (!settled) YONDER_TRY(Resolve(file, reference));
      budget_.Spend(1);
      YONDER_TRY(CheckBudget(file));
    }
    return {};
  }

  Status Resolve(const File& file, Reference& reference) {
    Result<std::vector<Reading>> readings =
        reference.literal ? std::vector<Reading>{{.header = *ParseHeaderName(reference.operand)}}
                          : macros_.Read(reference.operand, budget_);
    reference.candidates.clear();
    reference.failure = readings.status();
    if (!readings.ok()) return {};

    for (Reading& reading : *readings) {
      const std::optional<Location> location =
          search_.Find(reading.header, file.location, reference.next);
      Candidate candidate{std::move(reading), location.has_value()};
      if (location && file.directives[reference.directive].IsInclude()) {
        YONDER_LET(shipped_name, Ship(*location));
        candidate.shipped_name = std::move(shipped_name);
      }
      reference.candidates.push_back(std::move(candidate));
    }
    return {};
  }

  // Returns the name of the header's one copy.
  Result<std::string> Ship(const Location& location) {
    const auto known = shipped_names_.find(location.identity);
    if (known != shipped_names_.end()) return known->second;
    if (shipped_names_.size() == kMaxHeaders) return OverLimit(location, kMaxHeaders, "files");
    std::optional<std::string> text = ReadHeader(location, kMaxBytes - std::min(bytes_, kMaxBytes));
    if (!text) return TooLarge(location);
    // The mark is legal only at the very start, where the #line goes.
    if (text->starts_with(kByteOrderMark)) text->erase(0, kByteOrderMark.size());

    const std::string name = absl::StrCat("yonder-", shipped_names_.size(), ".h");
    shipped_names_.emplace(location.identity, name);
    YONDER_TRY(Add(location, name, std::move(*text)));
    return name;
  }

  Status CheckBudget(const File& file) const {
    if (!budget_.exhausted()) return {};
    return OverLimit(file.location, kMaxSteps, "preprocessing steps");
  }

  Budget budget_{kMaxSteps};
  MacroTable macros_;
  HeaderSearch search_;
  // The source comes first. A deque, since files are added while others are in use.
  std::deque<File> files_;
  std::unordered_map<std::string, std::string> shipped_names_;  // By identity.
  size_t bytes_ = 0;
};

}  // namespace
}  // namespace includes

Result<SourceBundle> BundleIncludes(std::string_view source, std::string_view options,
                                    std::span<const SourceFile> embedded) {
  includes::BuildOptions parsed = includes::ParseBuildOptions(options);
  if (!includes::MayInclude(source)) {
    return SourceBundle{std::string(source), std::move(parsed.without_folders)};
  }
  includes::Bundler bundler(parsed, embedded);
  YONDER_TRY(bundler.Gather(source));
  return bundler.Assemble(std::move(parsed.without_folders));
}

}  // namespace yonder::core
