#include "client/core/includes/references.h"

#include <string_view>
#include <tuple>
#include <utility>

#include "client/core/includes/tokens.h"

namespace yonder::core::includes {
namespace {

constexpr size_t kStepsPerReference = 16;

size_t AfterSpace(std::string_view text, size_t at) {
  return at < text.size() && text[at] == ' ' ? at + 1 : at;
}

// The offset of the unmatched ')' from `at` on, or the size of the text.
size_t ClosingParenthesis(std::string_view text, size_t at) {
  for (int nesting = 0; at < text.size(); at += TokenLength(text.substr(at))) {
    if (text[at] == '(') ++nesting;
    if (text[at] == ')' && nesting-- == 0) break;
  }
  return at;
}

void FindProbes(const Directive& directive, size_t index, Budget& budget,
                std::vector<Reference>& references) {
  const std::string_view text = directive.operand;
  if (text.find("__has_include") == std::string_view::npos) return;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const std::string_view token = text.substr(at, TokenLength(text.substr(at)));
    at = AfterSpace(text, at + token.size());
    const bool next = token == "__has_include_next";
    if ((!next && token != "__has_include") || !text.substr(at).starts_with('(')) continue;

    const size_t first = AfterSpace(text, at + 1);
    at = ClosingParenthesis(text, first);
    if (at == text.size() || !budget.Spend(kStepsPerReference)) return;
    std::string operand(text.substr(first, at - first));
    const bool literal = ParseHeaderName(operand).has_value();
    // What a macro's body names through parameters or other macros depends on where it is used.
    if (literal || directive.keyword != "define") {
      references.push_back({index, begin, at + 1, std::move(operand), next, literal});
    }
  }
}

}  // namespace

std::vector<Reference> FindReferences(const std::vector<Directive>& directives, Budget& budget) {
  std::vector<Reference> references;
  for (size_t i = 0; i < directives.size() && !budget.exhausted(); ++i) {
    const auto& [keyword, operand] = std::tie(directives[i].keyword, directives[i].operand);
    if (directives[i].IsInclude()) {
      budget.Spend(kStepsPerReference);
      references.push_back({i, 0, operand.size(), operand, keyword == "include_next",
                            ParseHeaderName(operand).has_value()});
    } else if (keyword == "if" || keyword == "elif" || keyword == "define") {
      FindProbes(directives[i], i, budget, references);
    }
  }
  return references;
}

}  // namespace yonder::core::includes
