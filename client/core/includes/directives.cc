#include "client/core/includes/directives.h"

#include <charconv>
#include <cstdint>
#include <optional>

#include "client/core/includes/tokens.h"

namespace yonder::core::includes {
namespace {

constexpr size_t kStepsPerDirective = 4;

bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

// Reads a file as the compiler does after its first two phases: every line ending is '\n',
// trigraphs are replaced (OpenCL C has them) and continued lines are joined.
class Cursor {
 public:
  explicit Cursor(std::string_view text)
      : text_(text), next_(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) {
    Advance();
  }

  bool done() const { return offset_ == text_.size(); }
  // The end of the file reads as a line ending.
  char current() const { return current_; }
  size_t offset() const { return offset_; }
  size_t next_offset() const { return next_; }
  // The physical line of the current character.
  size_t line() const { return line_; }

  char Peek() const {
    Cursor ahead = *this;
    ahead.Advance();
    return ahead.current();
  }

  void Advance() {
    if (current_ == '\n' && !done()) ++line_;
    offset_ = next_;
    current_ = done() ? '\n' : text_[next_++];
    if (current_ == '\\' || current_ == '?' || current_ == '\r') Translate();
  }

 private:
  void Translate() {
    for (; !done(); offset_ = next_) {
      next_ = offset_ + 1;
      current_ = text_[offset_];
      if (const size_t length = LineEndingLength(offset_); length > 0) {
        current_ = '\n';
        next_ = offset_ + length;
      }
      ReplaceTrigraph();
      if (current_ != '\\' || !SkipContinuation()) return;
    }
    current_ = '\n';
  }

  size_t LineEndingLength(size_t at) const {
    const std::string_view rest = text_.substr(at);
    if (rest.starts_with("\r\n")) return 2;
    return rest.starts_with('\n') || rest.starts_with('\r') ? 1 : 0;
  }

  void ReplaceTrigraph() {
    constexpr std::string_view kThirds = "=/'()!<>-";
    constexpr std::string_view kMeanings = "#\\^[]|{}~";
    if (current_ != '?' || offset_ + 2 >= text_.size() || text_[offset_ + 1] != '?') return;
    const size_t index = kThirds.find(text_[offset_ + 2]);
    if (index == std::string_view::npos) return;
    current_ = kMeanings[index];
    next_ = offset_ + 3;
  }

  // Clang allows blanks between the backslash and the line ending.
  bool SkipContinuation() {
    size_t at = next_;
    while (at < text_.size() && IsBlank(text_[at])) ++at;
    const size_t length = LineEndingLength(at);
    if (length == 0) return false;
    next_ = at + length;
    ++line_;
    return true;
  }

  std::string_view text_;
  size_t next_;
  size_t offset_ = 0;
  size_t line_ = 1;
  char current_ = ' ';
};

// Returns whether the cursor was at a comment.
bool SkipComment(Cursor& cursor) {
  if (cursor.current() != '/') return false;
  const char second = cursor.Peek();
  if (second == '/') {
    while (cursor.current() != '\n') cursor.Advance();
  } else if (second == '*') {
    cursor.Advance();
    cursor.Advance();
    for (char before = 0; !cursor.done();) {
      const char c = cursor.current();
      cursor.Advance();
      if (before == '*' && c == '/') break;
      before = c;
    }
  }
  return second == '/' || second == '*';
}

// Returns whether there were any blanks or comments to skip.
bool SkipSpace(Cursor& cursor) {
  const size_t start = cursor.offset();
  do {
    while (IsBlank(cursor.current())) cursor.Advance();
  } while (SkipComment(cursor));
  return cursor.offset() != start;
}

// Passes over one character, and appends it to `text` if that is given.
void Take(Cursor& cursor, std::string* text) {
  if (text != nullptr) *text += cursor.current();
  cursor.Advance();
}

// An unclosed literal, such as an apostrophe in prose under #if 0, ends with its line.
void TakeLiteral(Cursor& cursor, char closer, std::string* text) {
  Take(cursor, text);
  while (cursor.current() != '\n') {
    const char c = cursor.current();
    Take(cursor, text);
    if (c == closer) return;
    if (c == '\\' && cursor.current() != '\n') Take(cursor, text);
  }
}

void TakeRestOfLine(Cursor& cursor, std::string* text) {
  while (true) {
    const bool spaced = SkipSpace(cursor);
    const char c = cursor.current();
    if (c == '\n') return;
    if (spaced && text != nullptr) *text += ' ';
    if (c == '"' || c == '\'') {
      TakeLiteral(cursor, c, text);
    } else {
      Take(cursor, text);
    }
  }
}

// Leaves the cursor at the directive's line ending.
Directive ReadDirective(Cursor& cursor) {
  Directive directive{.begin = cursor.offset()};
  const size_t first_line = cursor.line();
  if (cursor.current() == '%') cursor.Advance();
  cursor.Advance();
  SkipSpace(cursor);
  while (IsIdentifierCharacter(cursor.current())) Take(cursor, &directive.keyword);
  SkipSpace(cursor);
  // The slashes of <a//b.h> start no comment.
  if (directive.IsInclude() && cursor.current() == '<') {
    TakeLiteral(cursor, '>', &directive.operand);
  }
  TakeRestOfLine(cursor, &directive.operand);
  directive.end = cursor.next_offset();
  directive.line_breaks = cursor.line() - first_line + (cursor.done() ? 0 : 1);
  return directive;
}

// The number in `#line 7` or `# 7 "file"`.
std::optional<size_t> StatedLine(const Directive& directive) {
  const std::string& text = directive.keyword == "line" ? directive.operand : directive.keyword;
  uint32_t line = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), line).ec != std::errc()) {
    return std::nullopt;
  }
  return line;
}

}  // namespace

bool MayInclude(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  if (text.find("include") != kNone || text.find("import") != kNone) return true;
  // A continuation could split the keyword.
  for (size_t at = text.find('\\', 1); at != kNone; at = text.find('\\', at + 1)) {
    if (std::string_view("includmpor").find(text[at - 1]) != kNone) return true;
  }
  return text.find("?\?/") != kNone;
}

std::vector<Directive> ScanDirectives(std::string_view text, Budget& budget) {
  std::vector<Directive> directives;
  size_t renumbering = 0;  // Wraps around where a #line counts backwards.
  for (Cursor cursor(text); !cursor.done(); cursor.Advance()) {
    SkipSpace(cursor);
    if (cursor.current() != '#' && (cursor.current() != '%' || cursor.Peek() != ':')) {
      TakeRestOfLine(cursor, nullptr);
      continue;
    }
    if (!budget.Spend(kStepsPerDirective)) break;
    const size_t line = cursor.line() + renumbering;
    Directive& directive = directives.emplace_back(ReadDirective(cursor));
    directive.line = line;
    directive.next_line = StatedLine(directive).value_or(line + directive.line_breaks);
    renumbering = directive.next_line - (cursor.line() + 1);
  }
  return directives;
}

}  // namespace yonder::core::includes
