// Macro expansion by the rules of C99 section 6.10.3.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/core/includes/budget.h"
#include "client/core/includes/tokens.h"
#include "common/result.h"

namespace yonder::core::includes {

// Gives a macro's definition as it follows #define, or null if the name is no macro's.
using MacroLookup = std::function<const std::string*(const std::string& name)>;

// Fails on a malformed macro or call, on deep nesting, and when the budget runs out.
Result<std::vector<Token>> ExpandMacros(std::string_view text, const MacroLookup& lookup,
                                        Budget& budget);

}  // namespace yonder::core::includes
