// Finds a file's preprocessor directives, without evaluating any.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/core/includes/budget.h"

namespace yonder::core::includes {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Directive {
  std::string keyword;
  // What follows the keyword, on one line, with one space for each run of blanks and comments.
  std::string operand;
  size_t begin = 0;  // The offset of the '#'.
  size_t end = 0;    // The offset of the next line.
  size_t line_breaks = 0;
  // The numbers that the compiler gives this line and the next, after the file's own #line's.
  size_t line = 0;
  size_t next_line = 0;

  bool IsInclude() const {
    return keyword == "include" || keyword == "include_next" || keyword == "import";
  }
  // Whether the compiler may stop skipping lines here.
  bool EndsGroup() const {
    return keyword == "else" || keyword == "endif" || keyword.starts_with("elif");
  }
};

// A quick test: false if `text` surely has no #include or __has_include.
bool MayInclude(std::string_view text);

// Stops early if the budget runs out.
std::vector<Directive> ScanDirectives(std::string_view text, Budget& budget);

}  // namespace yonder::core::includes
