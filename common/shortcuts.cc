#include "common/shortcuts.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "absl/strings/str_split.h"

namespace yonder {
namespace {

// In the order of the enumeration.
constexpr std::array kShortcutNames = {"batching",    "known-shapes", "early-write", "spinning",
                                       "compression", "pinning",      "warm-context"};

unsigned ReadDisabledShortcuts() {
  const char* list = std::getenv("YONDER_DISABLE");
  unsigned disabled = 0;
  for (const auto part : absl::StrSplit(list != nullptr ? list : "", ',', absl::SkipEmpty())) {
    const std::string name(part);
    const auto* found = std::ranges::find(kShortcutNames, name);
    if (found != kShortcutNames.end()) {
      disabled |= 1U << (found - kShortcutNames.begin());
    } else if (name == "all") {
      disabled = ~0U;
    } else {
      std::fprintf(stderr, "yonder: YONDER_DISABLE: there is no shortcut '%s'\n", name.c_str());
    }
  }
  return disabled;
}

}  // namespace

bool Enabled(Shortcut shortcut) {
  static const unsigned disabled = ReadDisabledShortcuts();
  return (disabled & (1U << static_cast<unsigned>(shortcut))) == 0;
}

}  // namespace yonder
