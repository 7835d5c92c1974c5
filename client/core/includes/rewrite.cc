#include "client/core/includes/rewrite.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <optional>

namespace yonder::core::includes {
namespace {

constexpr size_t kMaxQuotedLength = 1024;

std::string Selector(const std::string& macro) { return "YONDER_DEFINITION_OF_" + macro; }

std::string LineDirective(size_t line) { return absl::StrCat("#line ", line, "\n"); }

// In a skipped group an #error is still split into tokens, so the text must stay inside its quotes.
std::string QuotedForError(const std::string& text) {
  std::string quoted = text.substr(0, kMaxQuotedLength);
  std::replace_if(
      quoted.begin(), quoted.end(),
      [](char c) { return c == '\'' || c == '\\' || c == '?' || absl::ascii_iscntrl(c); }, '_');
  return absl::StrCat("'", quoted, "'");
}

std::string CannotResolve(const Reference& reference, const std::string& reason) {
  return absl::StrCat("#error cannot include ", QuotedForError(reference.operand), ": ", reason);
}

// Any other missing name is left to the compiler, since it may be one of the compiler's own.
bool CouldNameServerFile(const Candidate& candidate) {
  const std::string& name = candidate.reading.header.name;
  return name.starts_with('/') || name.find("..") != std::string::npos;
}

// A -D cannot set its selector, and needs none: it is number 0, which an unset name counts as.
std::string Condition(const Candidate& candidate) {
  std::vector<std::string> terms;
  for (const Choice& choice : candidate.reading.choices) {
    const bool defined = choice.definition != Choice::kUndefined;
    terms.push_back(absl::StrCat(defined ? "" : "!", "defined(", choice.macro, ")"));
    if (defined && choice.has_rivals) {
      terms.push_back(absl::StrCat(Selector(choice.macro), " == ", choice.definition));
    }
  }
  return terms.empty() ? "1" : absl::StrJoin(terms, " && ");
}

// The candidate to take without asking the compiler, if the only doubt is whether macros are
// defined and at most one answer leads to a file.
const Candidate* OnlyCandidate(const Reference& reference) {
  const Candidate* found = nullptr;
  for (const Candidate& candidate : reference.candidates) {
    if (std::ranges::any_of(candidate.reading.choices, &Choice::has_rivals)) return nullptr;
    if (candidate.found && found != nullptr) return nullptr;
    if (candidate.found) found = &candidate;
  }
  return found != nullptr ? found : &reference.candidates.front();
}

std::string IncludeOrError(const Directive& directive, const Candidate& candidate) {
  if (!candidate.found) {
    return absl::StrCat("#error ", QuotedForError(candidate.reading.header.name),
                        " file not found");
  }
  return absl::StrCat(directive.keyword == "import" ? "#import" : "#include", " \"",
                      candidate.shipped_name, "\"");
}

std::string IncludeChain(const Directive& directive, const Reference& reference) {
  const std::string line = LineDirective(directive.line);
  std::string chain;
  for (const Candidate& candidate : reference.candidates) {
    absl::StrAppend(&chain, chain.empty() ? "#if " : "#elif ", Condition(candidate), "\n", line,
                    IncludeOrError(directive, candidate), "\n");
  }
  return absl::StrCat(chain, "#else\n", line,
                      CannotResolve(reference, "it does not expand to a file name"), "\n#endif\n",
                      LineDirective(directive.next_line));
}

// The expression that stands for a __has_include(...), or nothing to leave it to the compiler.
std::optional<std::string> ProbeValue(const Reference& reference) {
  if (reference.candidates.empty()) return std::nullopt;
  std::vector<std::string> conditions;
  for (const Candidate& candidate : reference.candidates) {
    if (candidate.found) conditions.push_back(Condition(candidate));
  }
  if (conditions.empty()) {
    if (reference.literal && !CouldNameServerFile(reference.candidates[0])) return std::nullopt;
    return "0";
  }
  if (conditions[0] == "1") return "1";
  return absl::StrCat("((", absl::StrJoin(conditions, ") || ("), "))");
}

// Builds the output from edits that come in the order of the file.
class Editor {
 public:
  explicit Editor(std::string_view text) : text_(text) { output_.reserve(text.size()); }

  void RewriteInclude(const Directive& directive, const Reference& reference) {
    if (reference.candidates.empty()) {
      ReplaceInPlace(directive, CannotResolve(reference, reference.failure.message()));
    } else if (const Candidate* only = OnlyCandidate(reference); only == nullptr) {
      AddLines(directive.begin, directive.end, IncludeChain(directive, reference));
    } else if (only->found || !reference.literal || CouldNameServerFile(*only)) {
      ReplaceInPlace(directive, IncludeOrError(directive, *only));
    }
  }

  void RewriteProbes(const Directive& directive, std::span<const Reference> references) {
    std::string operand;
    size_t copied = 0;
    for (const Reference& reference : references) {
      if (const std::optional<std::string> value = ProbeValue(reference)) {
        operand += directive.operand.substr(copied, reference.begin - copied) + *value;
        copied = reference.end;
      }
    }
    if (copied == 0) return;
    ReplaceInPlace(directive, absl::StrCat("#", directive.keyword, " ", operand,
                                           directive.operand.substr(copied)));
  }

  void SetSelector(const Directive& define, const std::string& macro, int definition) {
    AddLines(define.begin, define.begin,
             absl::StrCat("#undef ", Selector(macro), "\n#define ", Selector(macro), " ",
                          definition, "\n", LineDirective(define.line)));
  }

  // Added lines count even in a skipped group, where the #line that makes up for them does not.
  void RenumberAfterGroup(const Directive& directive) {
    if (added_lines_ && directive.end < text_.size()) {
      AddLines(directive.end, directive.end, LineDirective(directive.next_line));
    }
  }

  std::string Finish() && {
    output_ += text_.substr(copied_);
    return std::move(output_);
  }

 private:
  void Replace(size_t begin, size_t end, const std::string& replacement) {
    output_ += text_.substr(copied_, begin - copied_);
    output_ += replacement;
    copied_ = end;
  }

  void ReplaceInPlace(const Directive& directive, const std::string& line) {
    Replace(directive.begin, directive.end, line + std::string(directive.line_breaks, '\n'));
  }

  void AddLines(size_t begin, size_t end, const std::string& lines) {
    Replace(begin, end, lines);
    added_lines_ = true;
  }

  std::string_view text_;
  std::string output_;
  size_t copied_ = 0;
  bool added_lines_ = false;
};

}  // namespace

void CollectSelectedMacros(std::span<const Reference> references, std::set<std::string>& selected) {
  for (const Reference& reference : references) {
    for (const Candidate& candidate : reference.candidates) {
      for (const Choice& choice : candidate.reading.choices) {
        if (choice.has_rivals) selected.insert(choice.macro);
      }
    }
  }
}

std::string OriginLine(const std::string& path) {
  // Question marks could form a trigraph.
  return absl::StrCat("#line 1 \"",
                      absl::StrReplaceAll(absl::Utf8SafeCEscape(path), {{"?", "\\?"}}), "\"\n");
}

std::string Rewrite(std::string_view text, std::span<const Directive> directives,
                    std::span<const Reference> references, const MacroTable& macros,
                    const std::set<std::string>& selected) {
  Editor editor(text);
  for (size_t i = 0; i < directives.size(); ++i) {
    const Directive& directive = directives[i];
    size_t count = 0;
    while (count < references.size() && references[count].directive == i) ++count;
    const std::span<const Reference> own = references.first(count);
    references = references.subspan(count);

    if (directive.keyword == "define") {
      const std::string macro(LeadingIdentifier(directive.operand));
      if (selected.contains(macro)) {
        editor.SetSelector(directive, macro, macros.DefinitionNumber(directive.operand));
      }
    }
    if (directive.IsInclude()) {
      editor.RewriteInclude(directive, own.front());
    } else {
      editor.RewriteProbes(directive, own);
    }
    if (directive.EndsGroup()) editor.RenumberAfterGroup(directive);
  }
  return std::move(editor).Finish();
}

}  // namespace yonder::core::includes
