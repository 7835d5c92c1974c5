#include "client/core/includes/tokens.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace yonder::core::includes {
namespace {

bool StartsLiteral(std::string_view text) {
  return text.starts_with('"') || text.starts_with('\'');
}

size_t LiteralLength(std::string_view text) {
  size_t i = 1;
  while (i < text.size() && text[i] != text[0]) i += text[i] == '\\' ? 2 : 1;
  return std::min(i + 1, text.size());
}

// A number swallows letters and dots, so no part of `3des.h` is a macro's name.
size_t NumberLength(std::string_view text) {
  size_t i = 1;
  for (; i < text.size(); ++i) {
    const char before = absl::ascii_tolower(text[i - 1]);
    const bool sign = (text[i] == '+' || text[i] == '-') && (before == 'e' || before == 'p');
    if (!sign && text[i] != '.' && !IsIdentifierCharacter(text[i])) break;
  }
  return i;
}

}  // namespace

bool IsIdentifierCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || !absl::ascii_isascii(c);
}

std::string_view LeadingIdentifier(std::string_view text) {
  if (text.empty() || absl::ascii_isdigit(text[0])) return {};
  return {text.begin(), std::find_if_not(text.begin(), text.end(), IsIdentifierCharacter)};
}

size_t TokenLength(std::string_view text) {
  if (const size_t length = LeadingIdentifier(text).size(); length > 0) return length;
  if (StartsLiteral(text)) return LiteralLength(text);
  if (absl::ascii_isdigit(text[text[0] == '.' && text.size() > 1 ? 1 : 0])) {
    return NumberLength(text);
  }
  if (text.starts_with("...")) return 3;
  return text.starts_with("##") ? 2 : 1;
}

std::vector<Token> Tokenize(std::string_view text, Budget& budget) {
  std::vector<Token> tokens;
  bool space_before = false;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, TokenLength(text));
    if (!budget.SpendOnCopy(token)) break;
    text.remove_prefix(token.size());
    const bool is_space = absl::ascii_isspace(token[0]);
    if (!is_space) tokens.push_back({std::string(token), space_before});
    space_before = is_space;
  }
  return tokens;
}

std::string Spell(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.space_before && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

std::string Stringify(std::span<const Token> tokens) {
  std::string text = "\"";
  for (const Token& token : tokens) {
    if (token.space_before && text.size() > 1) text += ' ';
    for (const char c : token.text) {
      if (StartsLiteral(token.text) && (c == '"' || c == '\\')) text += '\\';
      text += c;
    }
  }
  return text + '"';
}

std::optional<HeaderName> ParseHeaderName(std::string_view text) {
  const bool angled = text.starts_with('<');
  if (!angled && !text.starts_with('"')) return std::nullopt;
  const size_t end = text.find(angled ? '>' : '"', 1);
  if (end == std::string_view::npos) return std::nullopt;
  return HeaderName{std::string(text.substr(1, end - 1)), angled};
}

}  // namespace yonder::core::includes
