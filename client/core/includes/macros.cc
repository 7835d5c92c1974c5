#include "client/core/includes/macros.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "client/core/includes/expander.h"

namespace yonder::core::includes {
namespace {

constexpr size_t kMaxCombinations = 256;
constexpr size_t kMaxStepsPerInclude = 1 << 19;

// The combinations still to be tried, each given by its first choices.
//
// Any #define may be skipped or come later, so "undefined" is a choice too, but seldom the right
// one. Such combinations come last and have a cap of their own, past which they are left out.
class Combinations {
 public:
  bool empty() const { return likely_.empty() && unlikely_.empty(); }
  bool too_many() const { return likely_count_ > kMaxCombinations; }

  std::vector<Choice> Pop() {
    taking_unlikely_ = likely_.empty();
    auto& queue = taking_unlikely_ ? unlikely_ : likely_;
    std::vector<Choice> choices = std::move(queue.front());
    queue.pop_front();
    return choices;
  }

  // Adds the combination that departs from the one just tried at `choices[position]`.
  void Branch(const std::vector<Choice>& choices, size_t position, int definition, Budget& budget) {
    const bool unlikely = taking_unlikely_ || definition == Choice::kUndefined;
    if (!budget.Spend(1) || ++(unlikely ? unlikely_count_ : likely_count_) > kMaxCombinations) {
      return;
    }
    auto& branch = (unlikely ? unlikely_ : likely_)
                       .emplace_back(choices.begin(), choices.begin() + position + 1);
    branch.back().definition = definition;
    for (const Choice& choice : branch) budget.SpendOnCopy(choice.macro);
  }

 private:
  std::deque<std::vector<Choice>> likely_{1};
  std::deque<std::vector<Choice>> unlikely_;
  size_t likely_count_ = 1;
  size_t unlikely_count_ = 0;
  bool taking_unlikely_ = false;
};

}  // namespace

MacroTable::MacroTable(const BuildOptions& options) {
  for (const auto& [name, macro] : options.macros) {
    Define(macro.definition);
    entries_[name].always_defined = true;
    entries_[name].quoted_option = macro.quoted;
  }
}

void MacroTable::Define(const std::string& operand) {
  const std::string name(LeadingIdentifier(operand));
  if (name.empty()) return;
  std::vector<std::string>& definitions = entries_[name].definitions;
  if (numbers_.emplace(operand, definitions.size()).second) definitions.push_back(operand);
}

void MacroTable::Undefine(const std::string& operand) {
  const auto entry = entries_.find(std::string(LeadingIdentifier(operand)));
  if (entry != entries_.end()) entry->second.always_defined = false;
}

Result<std::vector<Reading>> MacroTable::Read(std::string_view operand, Budget& budget) const {
  Budget own_budget(kMaxStepsPerInclude, &budget);
  std::vector<Reading> readings;
  Status first_failure;
  for (Combinations combinations; !combinations.empty();) {
    std::vector<Choice> choices = combinations.Pop();
    const size_t given = choices.size();
    Result<HeaderName> header = ReadOnce(operand, choices, own_budget);
    for (size_t i = given; i < choices.size() && !own_budget.exhausted(); ++i) {
      const Entry& entry = entries_.at(choices[i].macro);
      for (size_t other = 1; other < entry.definitions.size(); ++other) {
        combinations.Branch(choices, i, static_cast<int>(other), own_budget);
      }
      if (!entry.always_defined) combinations.Branch(choices, i, Choice::kUndefined, own_budget);
    }
    if (combinations.too_many()) {
      return Status(CL_OUT_OF_RESOURCES, absl::StrCat("its macros have more than ",
                                                      kMaxCombinations, " combined definitions"));
    }
    if (own_budget.exhausted()) return Status(CL_OUT_OF_RESOURCES, "its macros expand too far");

    if (header.ok()) {
      readings.push_back({std::move(choices), std::move(*header)});
    } else if (first_failure.ok()) {
      first_failure = header.status();
    }
  }
  if (readings.empty()) return first_failure;
  return readings;
}

Result<HeaderName> MacroTable::ReadOnce(std::string_view operand, std::vector<Choice>& choices,
                                        Budget& budget) const {
  std::unordered_map<std::string, int> chosen;
  for (const Choice& choice : choices) chosen.emplace(choice.macro, choice.definition);
  bool used_quoted_option = false;
  const MacroLookup lookup = [&](const std::string& name) -> const std::string* {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    const Entry& entry = found->second;
    const bool has_rivals = entry.definitions.size() > 1;
    const auto [choice, is_new] = chosen.emplace(name, 0);
    if (is_new && (has_rivals || !entry.always_defined)) choices.push_back({name, 0, has_rivals});
    if (choice->second == Choice::kUndefined) return nullptr;
    used_quoted_option |= entry.quoted_option && choice->second == 0;
    return &entry.definitions[choice->second];
  };

  YONDER_LET(tokens, ExpandMacros(operand, lookup, budget));
  const std::string text = Spell(tokens);
  if (std::optional<HeaderName> header = ParseHeaderName(text)) return std::move(*header);
  // Drivers differ on whether -D NAME="a.h" keeps its quotes, and programs rely on either.
  if (used_quoted_option) return HeaderName{text};
  return Status(CL_BUILD_PROGRAM_FAILURE, "it does not expand to a file name");
}

}  // namespace yonder::core::includes
