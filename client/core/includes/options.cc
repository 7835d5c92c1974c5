#include "client/core/includes/options.h"

#include <absl/strings/ascii.h>

#include "client/core/includes/tokens.h"

namespace yonder::core::includes {
namespace {

struct Word {
  size_t begin = 0;
  size_t end = 0;
  std::string text;  // Without quotes and escapes.
  bool quoted_value = false;
};

// An apostrophe quotes only where a value starts, since folder names contain them too.
bool OpensQuote(char c, const std::string& before) {
  if (c == '"') return true;
  return c == '\'' && (before.empty() || before == "-I" || before == "-D" || before.back() == '=');
}

Word ReadWord(std::string_view options, size_t begin) {
  Word word{.begin = begin};
  char quote = 0;
  size_t i = begin;
  for (; i < options.size() && (quote != 0 || !absl::ascii_isspace(options[i])); ++i) {
    const char c = options[i];
    const char next = i + 1 < options.size() ? options[i + 1] : '\0';
    if (c == '\\' && quote != '\'' && (next == ' ' || next == '"' || next == '\\')) {
      word.text += options[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && OpensQuote(c, word.text)) {
      quote = c;
      word.quoted_value |= c == '"' && word.text.ends_with('=');
    } else {
      word.text += c;
    }
  }
  word.end = i;
  return word;
}

// Returns an empty word at the end of the options.
Word NextWord(std::string_view options, size_t from) {
  while (from < options.size() && absl::ascii_isspace(options[from])) ++from;
  return ReadWord(options, from);
}

OptionMacro ToMacro(const Word& word) {
  const size_t equals = word.text.find('=');
  const std::string value = equals == std::string::npos ? "1" : word.text.substr(equals + 1);
  return {word.text.substr(0, equals) + " " + value, word.quoted_value};
}

}  // namespace

BuildOptions ParseBuildOptions(std::string_view options) {
  BuildOptions parsed;
  size_t copied = 0;
  for (Word word = NextWord(options, 0); word.begin < word.end;
       word = NextWord(options, word.end)) {
    const std::string flag = word.text.substr(0, 2);
    if (flag != "-I" && flag != "-D" && flag != "-U") continue;

    const size_t option_begin = word.begin;
    if (word.text == flag) {
      word = NextWord(options, word.end);
    } else {
      word.text.erase(0, word.text.find_first_not_of(' ', flag.size()));
    }

    if (flag == "-I") {
      parsed.without_folders += options.substr(copied, option_begin - copied);
      copied = word.end;
      if (!word.text.empty()) parsed.folders.push_back(word.text);
    } else if (const std::string name(LeadingIdentifier(word.text)); flag == "-U") {
      parsed.macros.erase(name);
    } else if (!name.empty()) {
      parsed.macros[name] = ToMacro(word);
    }
  }
  parsed.without_folders += options.substr(copied);
  return parsed;
}

}  // namespace yonder::core::includes
