// Works out which headers a macro-named include may mean.
//
// Conditionals depend on macros that only the server's compiler knows, so none is evaluated here.
// Instead the table keeps every definition of each macro, and an include is read once for each
// combination of the definitions that it uses.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/core/includes/budget.h"
#include "client/core/includes/options.h"
#include "client/core/includes/tokens.h"
#include "common/result.h"

namespace yonder::core::includes {

// Which of a macro's definitions is in force.
struct Choice {
  static constexpr int kUndefined = -1;

  std::string macro;
  int definition = 0;
  bool has_rivals = false;  // Whether the macro has several definitions.
};

// The header that an include names when all of `choices` hold.
struct Reading {
  std::vector<Choice> choices;
  HeaderName header;
};

class MacroTable {
 public:
  // A definition from the options is its macro's number 0.
  explicit MacroTable(const BuildOptions& options);

  // These take the operand of a #define or an #undef.
  void Define(const std::string& operand);
  void Undefine(const std::string& operand);
  int DefinitionNumber(const std::string& operand) const { return numbers_.at(operand); }

  // Returns at least one reading, or the reason why there is none.
  Result<std::vector<Reading>> Read(std::string_view operand, Budget& budget) const;

 private:
  struct Entry {
    std::vector<std::string> definitions;
    bool always_defined = false;
    bool quoted_option = false;
  };

  // Follows `choices`, and extends them with the first definition of each other macro met.
  Result<HeaderName> ReadOnce(std::string_view operand, std::vector<Choice>& choices,
                              Budget& budget) const;

  std::unordered_map<std::string, Entry> entries_;
  std::unordered_map<std::string, int> numbers_;  // By definition, which starts with the name.
};

}  // namespace yonder::core::includes
