#include "client/core/includes/expander.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace yonder::core::includes {
namespace {

// Arguments expand by recursion, on the application's stack.
constexpr int kMaxArgumentDepth = 64;
constexpr size_t kStepsPerMacro = 16;

using Tokens = std::vector<Token>;

Status CannotExpand(std::string reason) { return {CL_BUILD_PROGRAM_FAILURE, std::move(reason)}; }
Status TooMuchWork() { return CannotExpand("its macros expand too far"); }

struct Macro {
  bool function_like = false;
  bool variadic = false;
  std::unordered_map<std::string, size_t> parameters;  // Their positions, by name.
  Tokens body;
};

Result<Macro> ParseMacro(const std::string& definition, Budget& budget) {
  const Tokens tokens = Tokenize(definition, budget);
  if (!budget.Spend(kStepsPerMacro)) return TooMuchWork();
  Macro macro;
  auto token = tokens.begin() + 1;
  macro.function_like = token != tokens.end() && token->text == "(" && !token->space_before;
  if (macro.function_like) {
    for (++token; token != tokens.end() && token->text != ")"; ++token) {
      if (token->text == ",") continue;
      macro.variadic = token->text == "...";
      // In `rest...` the dots belong to the parameter before them.
      if (macro.variadic && !LeadingIdentifier(token[-1].text).empty()) continue;
      macro.parameters.emplace(macro.variadic ? "__VA_ARGS__" : token->text,
                               macro.parameters.size());
    }
    if (token++ == tokens.end()) return CannotExpand("a parameter list is not closed");
  }
  macro.body.assign(token, tokens.end());
  return macro;
}

// The tokens still to be read. A macro's replacement goes in front of them, and the macro stays
// active, and so does not expand again, until the reader has moved past that replacement.
class Input {
 public:
  Input(Tokens tokens, std::unordered_set<std::string>& active)
      : reversed_(std::move(tokens)), active_(active) {
    std::reverse(reversed_.begin(), reversed_.end());
  }

  bool NextIs(std::string_view text) const {
    return !reversed_.empty() && reversed_.back().text == text;
  }

  std::optional<Token> Next() {
    while (!replacements_.empty() && replacements_.back().tokens_after == reversed_.size()) {
      active_.erase(replacements_.back().macro);
      replacements_.pop_back();
    }
    if (reversed_.empty()) return std::nullopt;
    Token token = std::move(reversed_.back());
    reversed_.pop_back();
    token.frozen |= active_.contains(token.text);
    return token;
  }

  void Replace(const Token& name, const Tokens& replacement) {
    active_.insert(name.text);
    replacements_.push_back({name.text, reversed_.size()});
    reversed_.insert(reversed_.end(), replacement.rbegin(), replacement.rend());
    if (reversed_.empty()) return;
    bool& space_before = reversed_.back().space_before;
    space_before = name.space_before || (replacement.empty() && space_before);
  }

 private:
  struct Replacement {
    std::string macro;
    size_t tokens_after;
  };

  Tokens reversed_;
  std::vector<Replacement> replacements_;
  std::unordered_set<std::string>& active_;
};

class Expander {
 public:
  Expander(const MacroLookup& lookup, Budget& budget) : lookup_(lookup), budget_(budget) {}

  Result<Tokens> Expand(Tokens tokens, int depth) {
    if (depth > kMaxArgumentDepth) {
      return CannotExpand(absl::StrCat("macro calls nest deeper than ", kMaxArgumentDepth));
    }
    Input input(std::move(tokens), active_);
    Tokens output;
    while (std::optional<Token> token = input.Next()) {
      if (!budget_.SpendOnCopy(token->text)) return TooMuchWork();
      YONDER_LET(replaced, TryReplace(*token, input, depth));
      if (!replaced) output.push_back(std::move(*token));
    }
    return output;
  }

 private:
  Result<bool> TryReplace(const Token& name, Input& input, int depth) {
    const std::string* definition = name.frozen ? nullptr : lookup_(name.text);
    if (definition == nullptr) return false;
    YONDER_LET(macro, ParseMacro(*definition, budget_));
    if (macro.function_like && !input.NextIs("(")) return false;
    YONDER_LET(arguments, ReadArguments(name.text, macro, input));
    YONDER_LET(replacement, Substitute(macro, arguments, depth));
    input.Replace(name, replacement);
    return true;
  }

  Result<std::vector<Tokens>> ReadArguments(const std::string& name, const Macro& macro,
                                            Input& input) {
    if (!macro.function_like) return std::vector<Tokens>();
    const size_t wanted = macro.parameters.size();
    std::vector<Tokens> arguments(1);
    input.Next();
    for (int nesting = 0;;) {
      std::optional<Token> token = input.Next();
      if (!token) return CannotExpand(absl::StrCat("the call of ", name, " is not closed"));
      if (!budget_.SpendOnCopy(token->text)) return TooMuchWork();
      if (token->text == "(") ++nesting;
      if (token->text == ")" && nesting-- == 0) break;
      if (token->text == "," && nesting == 0 && !(macro.variadic && arguments.size() == wanted)) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(std::move(*token));
      }
    }
    if (wanted == 0 && arguments.back().empty()) arguments.pop_back();
    if (macro.variadic && arguments.size() + 1 == wanted) arguments.emplace_back();
    if (arguments.size() != wanted) {
      return CannotExpand(absl::StrCat(name, " has the wrong number of arguments"));
    }
    return arguments;
  }

  Result<Tokens> Substitute(const Macro& macro, const std::vector<Tokens>& arguments, int depth) {
    const Tokens& body = macro.body;
    const auto is = [&](size_t i, std::string_view text) {
      return i < body.size() && body[i].text == text;
    };
    const auto argument_at = [&](size_t i) -> const Tokens* {
      if (i >= body.size()) return nullptr;
      const auto parameter = macro.parameters.find(body[i].text);
      return parameter == macro.parameters.end() ? nullptr : &arguments[parameter->second];
    };

    Tokens output;
    for (size_t i = 0; i < body.size(); ++i) {
      if (is(i, "##")) continue;
      bool paste = i > 0 && is(i - 1, "##") && !output.empty();
      bool space_before = body[i].space_before;
      Tokens piece = {body[i]};
      if (is(i, "#") && argument_at(i + 1) != nullptr) {
        piece[0].text = Stringify(*argument_at(++i));
      } else if (const Tokens* argument = argument_at(i)) {
        piece = *argument;
        if (!paste && !is(i + 1, "##")) {
          YONDER_LET(expanded, Expand(std::move(piece), depth + 1));
          piece = std::move(expanded);
        } else if (paste && macro.variadic && argument == &arguments.back() &&
                   output.back().text == ",") {
          // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if nothing follows.
          paste = false;
          space_before = !piece.empty() && piece[0].space_before;
          if (piece.empty()) output.pop_back();
        }
      }
      // An empty token holds an empty argument's place, for ## and for spacing.
      if (piece.empty()) piece.emplace_back();
      piece[0].space_before = space_before;
      YONDER_TRY(Append(std::move(piece), paste, output));
    }
    return WithoutPlaceholders(std::move(output));
  }

  Status Append(Tokens piece, bool paste, Tokens& output) {
    for (Token& token : piece) {
      if (std::exchange(paste, false)) {
        Token& left = output.back();
        left.frozen = left.text.empty() ? token.frozen : left.frozen && token.text.empty();
        left.text += token.text;
      } else {
        output.push_back(std::move(token));
      }
      if (!budget_.SpendOnCopy(output.back().text)) return TooMuchWork();
    }
    return {};
  }

  static Tokens WithoutPlaceholders(Tokens tokens) {
    for (size_t i = 1; i < tokens.size(); ++i) {
      if (tokens[i - 1].text.empty()) tokens[i].space_before |= tokens[i - 1].space_before;
    }
    std::erase_if(tokens, [](const Token& token) { return token.text.empty(); });
    return tokens;
  }

  const MacroLookup& lookup_;
  Budget& budget_;
  std::unordered_set<std::string> active_;
};

}  // namespace

Result<std::vector<Token>> ExpandMacros(std::string_view text, const MacroLookup& lookup,
                                        Budget& budget) {
  Tokens tokens = Tokenize(text, budget);
  if (budget.exhausted()) return TooMuchWork();
  return Expander(lookup, budget).Expand(std::move(tokens), 0);
}

}  // namespace yonder::core::includes
