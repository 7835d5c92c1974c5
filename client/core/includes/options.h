// Reads the build options that bear on includes.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace yonder::core::includes {

struct OptionMacro {
  std::string definition;  // As it would follow #define.
  bool quoted = false;     // Written as NAME="value".
};

struct BuildOptions {
  std::string without_folders;                // Every byte that is not part of an -I option.
  std::vector<std::string> folders;           // In search order.
  std::map<std::string, OptionMacro> macros;  // By name, after the last -D or -U of each.
};

BuildOptions ParseBuildOptions(std::string_view options);

}  // namespace yonder::core::includes
