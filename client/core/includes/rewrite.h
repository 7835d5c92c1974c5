// Rewrites a file to name the shipped headers, keeping its line numbers.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/core/includes/directives.h"
#include "client/core/includes/macros.h"
#include "client/core/includes/references.h"

namespace yonder::core::includes {

// Adds the macros of which the compiler must know which definition is in force, to pick among the
// candidates of `references`. Each #define of one, in any file, also sets a selector macro.
void CollectSelectedMacros(std::span<const Reference> references, std::set<std::string>& selected);

// The directive that makes the compiler call what follows by the user's name for it.
std::string OriginLine(const std::string& path);

std::string Rewrite(std::string_view text, std::span<const Directive> directives,
                    std::span<const Reference> references, const MacroTable& macros,
                    const std::set<std::string>& selected);

}  // namespace yonder::core::includes
