// Parses the text of a formula into a tree.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <millrace/formula/source_text.hpp>
#include <millrace/formula/tree.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::formula {

/// A function that the user has defined. A call stands for its body.
struct Function {
  std::vector<std::string> parameters;
  SourceText body;
};
using Functions = std::map<std::string, Function>;

/// Adds a function with a head such as "minmod(a, b)". Throws InputError for a wrong head.
void define_function(Functions& functions, std::string_view head, SourceText body);

/// What a formula may refer to.
struct Scope {
  int dimensions = 3;  ///< how many of x, y and z it may use
  bool time = true;
  bool random = true;
  std::vector<std::string> constants;
  /// Gives a constant's value. It is called only for names in `constants` that the formula uses.
  std::function<double(const std::string&)> value_of;
  /// The paths of tables are relative to this folder.
  std::filesystem::path folder;
  /// If set, it is told of each table's file.
  std::function<void(const std::filesystem::path&)> on_file;
  std::shared_ptr<const Functions> functions;  ///< may be null
  /// Further names, whose values are given when the formula is evaluated.
  std::vector<std::string> variables;
};

struct Parsed {
  Node tree;
  std::string text;  ///< the input, with absolute paths to files
};

/// Throws InputError with the column and the remedy.
Parsed parse(std::string_view text, const Scope& scope);

/// Whether a constant may have this name: it is an identifier, and is not built in.
bool is_free_name(std::string_view name);

}  // namespace millrace::formula
