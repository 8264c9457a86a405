#include "case/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <optional>
#include <sstream>

// With <charconv>, numbers ignore the locale and print in their shortest exact form. A packaged
// toml++ library may have been built without it, so the header is compiled here.
#define TOML_HEADER_ONLY 1
#define TOML_FLOAT_CHARCONV 1
#include <toml++/toml.h>

namespace millrace::app {
namespace {

using Kind = Value::Kind;

Value from_toml(const toml::node& node, const Origin& source) {
  Value value{.origin = source};
  if (source.override_rank == 0) value.origin.label += fmt::format(":{}", node.source().begin.line);
  value.origin.line = static_cast<int>(node.source().begin.line);
  value.origin.column = static_cast<int>(node.source().begin.column);
  if (const auto* table = node.as_table()) {
    for (const auto& [key, child] : *table)
      value.set(std::string(key.str()), from_toml(child, source));
  } else if (const auto* list = node.as_array()) {
    value.kind = Kind::list;
    for (const toml::node& child : *list) value.children.push_back(from_toml(child, source));
  } else if (node.is_number()) {
    value.kind = Kind::number;
    value.number = node.is_integer() ? static_cast<double>(node.value_or<std::int64_t>(0))
                                     : node.value_or(0.0);
  } else if (node.is_boolean()) {
    value.kind = Kind::boolean;
    value.number = node.value_or(false) ? 1 : 0;
  } else {
    value.kind = node.is_string() ? Kind::text : Kind::date;
    value.text = node.value_or("");
  }
  return value;
}

void append_toml(toml::array& target, const Value& value);

toml::table to_toml_table(const Value& value) {
  toml::table table;
  for (const Value& child : value.children) {
    if (child.kind == Kind::table && child.children.empty()) continue;
    toml::array one;
    append_toml(one, child);
    one[0].visit([&](auto& node) { table.insert(child.key, std::move(node)); });
  }
  return table;
}

void append_toml(toml::array& target, const Value& value) {
  if (value.kind == Kind::table) {
    target.push_back(to_toml_table(value));
  } else if (value.kind == Kind::list) {
    toml::array list;
    for (const Value& child : value.children) append_toml(list, child);
    target.push_back(std::move(list));
  } else if (value.kind == Kind::boolean) {
    target.push_back(value.number != 0);
  } else if (value.kind != Kind::number) {
    target.push_back(value.text);
  } else if (value.number == std::round(value.number) && std::abs(value.number) < 1e15) {
    target.push_back(static_cast<std::int64_t>(value.number));
  } else {
    target.push_back(value.number);
  }
}

std::string trimmed(const std::string& text) {
  const std::size_t start = std::min(text.find_first_not_of(" \t"), text.size());
  return text.substr(start, text.find_last_not_of(" \t") + 1 - start);
}

std::vector<std::string> split_key(const std::string& dotted_key) {
  std::vector<std::string> parts;
  std::istringstream stream(dotted_key + ".");
  for (std::string part; std::getline(stream, part, '.');) parts.push_back(trimmed(part));
  return parts;
}

/// TOML if it is that, and otherwise text, so that words and formulas need no quotes.
Value parse_override_value(const std::string& text, const Origin& origin) {
  std::optional<std::string> problem;
  try {
    const toml::table table = toml::parse("value = " + text);
    if (table.size() == 1) return from_toml(*table.get("value"), origin);
  } catch (const toml::parse_error& error) {
    problem = error.description();
  }
  if (problem && text.find_first_of("[{\"'") == 0) {
    throw InputError(
        fmt::format("{}: {}. Write the value as in a case file, with formulas in quotes: "
                    "--set 'initial.velocity=[\"sin(y)\", 0]'.",
                    origin.label, *problem));
  }
  return {.kind = Kind::text, .text = text, .origin = origin};
}

/// The kernel or reaction that will get this name by default.
Value* find_unnamed(Value& list, const std::string& key, const std::string& name) {
  int number = 0;
  for (Value& item : list.children) {
    const Value* const file = item.find("file");
    const bool is_meant = name == fmt::format("{}_{}", key, ++number) ||
                          (file != nullptr && std::filesystem::path(file->text).stem() == name);
    if (list.kind != Kind::list || (key != "kernel" && key != "reaction") ||
        item.kind != Kind::table || item.find("name") != nullptr || !is_meant)
      continue;
    item.set("name", {.kind = Kind::text, .text = name, .origin = item.origin});
    return &item;
  }
  return nullptr;
}

}  // namespace

Value* Value::find(std::string_view name) {
  for (Value& child : children) {
    const Value* const own_name =
        kind == Kind::list && child.kind == Kind::table ? child.find("name") : nullptr;
    if (kind == Kind::table ? child.key == name : own_name != nullptr && own_name->text == name)
      return &child;
  }
  return nullptr;
}

Value& Value::set(const std::string& name, Value value) {
  value.key = name;
  Value* const old = find(name);
  return old != nullptr ? *old = std::move(value) : children.emplace_back(std::move(value));
}

void Value::erase(std::string_view name) {
  children.remove_if([&](const Value& child) { return child.key == name; });
}

Value parse_document(const CaseSource& source) {
  try {
    Value root = from_toml(toml::parse(source.text), {source.label, 0, source.folder});
    root.origin.label = source.label;
    return root;
  } catch (const toml::parse_error& error) {
    std::istringstream lines(source.text);
    std::string line;
    for (unsigned number = 0; number < error.source().begin.line; ++number)
      std::getline(lines, line);
    throw InputError(
        fmt::format("{}:{}: `{}` is not valid TOML at column {} ({}). Write key = value once for "
                    "each key, with "
                    "words and formulas in straight quotes, and numbers like 0.5.",
                    source.label, error.source().begin.line, trimmed(line).substr(0, 60),
                    error.source().begin.column, error.description()));
  }
}

void apply_override(Value& root, const std::string& assignment, int rank) {
  const Origin origin{"--set " + assignment, rank, {}};
  const auto fail = [&](const std::string& message) {
    throw InputError(origin.label + ": " + message);
  };
  const std::size_t equals = assignment.find('=');
  const std::vector<std::string> path = split_key(assignment.substr(0, equals));
  if (equals == std::string::npos || std::ranges::count(path, "") > 0) {
    fail("expected KEY=VALUE, as in --set solver.precision=fp64.");
  }
  Value* parent = &root;
  for (std::size_t depth = 0; depth < path.size(); ++depth) {
    const std::string& name = path[depth];
    const bool is_last = depth + 1 == path.size();
    Value* child = parent->find(name);
    if (child == nullptr && depth == 1) child = find_unnamed(*parent, path[0], name);
    if (parent->kind == Kind::table) {
      if (is_last)
        child = &parent->set(name,
                             parse_override_value(trimmed(assignment.substr(equals + 1)), origin));
      if (child == nullptr) child = &parent->set(name, {.origin = origin});
    } else if (child == nullptr || is_last) {
      std::vector<std::string> names;
      for (Value& entry : parent->children) {
        if (const Value* const own = entry.find("name")) names.push_back(own->text);
      }
      if (names.empty())
        fail(fmt::format("{} has no part \"{}\". Set it as a whole.", path[depth - 1], name));
      if (child != nullptr)
        fail(fmt::format("set one key at a time, as in {}.{}.KEY=VALUE.", path[depth - 1], name));
      fail(fmt::format("there is no {} called \"{}\". {}", path[depth - 1], name,
                       suggest(name, names)));
    }
    parent = child;
  }
}

std::string to_toml(const Value& root) {
  std::ostringstream text;
  text << toml::toml_formatter(to_toml_table(root),
                               toml::format_flags::allow_unicode_strings |
                                   toml::format_flags::allow_multi_line_strings)
       << '\n';
  return text.str();
}

const Origin& origin_of(Value& root, const std::string& dotted_key) {
  Value* nearest = &root;
  for (const std::string& name : split_key(dotted_key)) {
    Value* const child = nearest->find(name);
    if (child == nullptr) break;
    nearest = child;
  }
  return nearest->origin;
}

}  // namespace millrace::app
