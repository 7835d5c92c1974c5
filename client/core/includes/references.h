// The places where a file names a header, and what the search made of them.
#pragma once

#include <string>
#include <vector>

#include "client/core/includes/budget.h"
#include "client/core/includes/directives.h"
#include "client/core/includes/macros.h"
#include "common/result.h"

namespace yonder::core::includes {

struct Candidate {
  Reading reading;
  bool found = false;
  std::string shipped_name;  // Only for an include: __has_include ships nothing.
};

// An include, or one __has_include(...).
struct Reference {
  size_t directive = 0;  // Its index in the file.
  size_t begin = 0;      // What it spans of that directive's operand.
  size_t end = 0;
  std::string operand;
  bool next = false;     // The _next form.
  bool literal = false;  // Names its header without macros.

  std::vector<Candidate> candidates;
  Status failure;  // Why there are no candidates.
};

// In the order of the file, and with no candidates yet. Stops early if the budget runs out.
std::vector<Reference> FindReferences(const std::vector<Directive>& directives, Budget& budget);

}  // namespace yonder::core::includes
