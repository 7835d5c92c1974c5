// Preprocessing tokens, told apart only as far as naming a header needs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/core/includes/budget.h"

namespace yonder::core::includes {

struct Token {
  std::string text;
  bool space_before = false;
  bool frozen = false;  // Met inside its own macro's expansion, so it never expands.
};

struct HeaderName {
  std::string name;
  bool angled = false;
};

bool IsIdentifierCharacter(char c);

// The identifier that `text` starts with, or nothing.
std::string_view LeadingIdentifier(std::string_view text);

// The length of the token that the non-empty `text` starts with. Operators other than ## and ...
// come a character at a time, which spells the same.
size_t TokenLength(std::string_view text);

// Splits a line that has no comments or continuations. Stops early if the budget runs out.
std::vector<Token> Tokenize(std::string_view text, Budget& budget);

// The tokens' text, with one space wherever they were apart.
std::string Spell(std::span<const Token> tokens);

// The string literal that the # operator makes.
std::string Stringify(std::span<const Token> tokens);

// The "name" or <name> that `text` starts with. Like the compiler, ignores what follows.
std::optional<HeaderName> ParseHeaderName(std::string_view text);

}  // namespace yonder::core::includes
