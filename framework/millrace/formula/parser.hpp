// Text to tree.
#pragma once

#include <filesystem>
#include <functional>
#include <millrace/formula/tree.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::formula {

/// What a formula may refer to.
struct Scope {
  int dimensions = 3;  ///< how many of x, y and z; 0 for none
  bool time = true;
  bool random = true;
  std::vector<std::string> constants;
  /// Asked only for names in `constants`, and only when they are used.
  std::function<double(const std::string&)> value_of;
  /// Files are relative to this.
  std::filesystem::path folder;
};

struct Parsed {
  Node tree;
  std::string text;  ///< as given, but with full paths to files
};

/// Throws InputError with the column and the remedy.
Parsed parse(std::string_view text, const Scope& scope);

/// Whether a constant may have this name: it is well formed, and formulas do not already use it.
bool is_free_name(std::string_view name);

}  // namespace millrace::formula
