#include "case/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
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

[[noreturn]] void refuse_nesting(const std::string& place) {
  throw InputError(
      fmt::format("{}: this is nested more than {} deep, which no key of a case is. Remove it.",
                  place, deepest_nesting));
}

Value from_toml(const toml::node& node, const Origin& source, int depth = 0) {
  Value value{.origin = source};
  if (source.override_rank == 0) value.origin.label += fmt::format(":{}", node.source().begin.line);
  if (depth > deepest_nesting) refuse_nesting(value.origin.label);
  value.origin.line = static_cast<int>(node.source().begin.line);
  value.origin.column = static_cast<int>(node.source().begin.column);
  if (const auto* table = node.as_table()) {
    for (const auto& [key, child] : *table)
      value.children.emplace_back(from_toml(child, source, depth + 1)).key = key.str();
  } else if (const auto* list = node.as_array()) {
    value.kind = Kind::list;
    for (const toml::node& child : *list)
      value.children.push_back(from_toml(child, source, depth + 1));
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

/// toml++ bounds the nesting of brackets, but a key of very many parts would overflow its stack.
void require_short_keys(std::string_view text, const std::string& label) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '#') at = std::min(text.find('\n', at), text.size()) - 1;
    if (c == '"' || c == '\'') {
      const std::string quote(text.substr(at, 3) == std::string(3, c) ? 3 : 1, c);
      for (at += quote.size(); at < text.size() && !text.substr(at).starts_with(quote); ++at)
        at += text[at] == '\\' && c == '"' ? 1 : 0;
      // A long text may end in quotes of its own.
      while (quote.size() == 3 && at + 1 < text.size() && text[at + 1] == c) ++at;
    }
    dots = c == '=' || c == ',' || c == '\n' ? 0 : dots + (c == '.' ? 1 : 0);
    if (dots >= deepest_nesting)
      refuse_nesting(fmt::format("{}:{}", label, 1 + std::ranges::count(text.substr(0, at), '\n')));
  }
}

/// The likely cause of an error at this column, and the remedy.
std::string explain_syntax(const std::string& line, std::size_t column) {
  // Columns count characters, and some take several bytes.
  std::size_t at = 0;
  for (; at < line.size() && column > 1; ++at) column -= (line[at + 1] & 0xC0) != 0x80 ? 1 : 0;
  const auto is_digit = [&](std::size_t i) {
    return i < line.size() && line[i] >= '0' && line[i] <= '9';
  };
  for (const std::string& part : {line.substr(at, 3), line.substr(0, line.find('#'))}) {
    if (std::string cause = detail::explain_look_alike(part); !cause.empty()) return cause;
  }
  for (std::size_t i = at - std::min<std::size_t>(at, 12); i <= at && i < line.size(); ++i) {
    const bool is_in_list = line.rfind('[', i) + 1 > line.rfind(']', i) + 1;
    if (line[i] == ',' && is_digit(i - 1) && is_digit(i + 1) && !is_in_list)
      return "There is a decimal comma. Write numbers like 0.5, with no mark for thousands.";
  }
  if (line.substr(0, at + 1).find('\\') != std::string::npos)
    return "A backslash in double quotes starts an escape. Write paths with /.";
  if (line.find("True") != std::string::npos || line.find("False") != std::string::npos)
    return "Write true and false in small letters.";
  return "Write key = value once for each key, with words and formulas in straight quotes, and "
         "numbers like 0.5.";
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
  require_short_keys(source.text, source.label);
  try {
    Value root = from_toml(toml::parse(source.text), {source.label, 0, source.folder});
    root.origin.label = source.label;
    return root;
  } catch (const toml::parse_error& error) {
    std::istringstream lines(source.text);
    std::string line;
    for (unsigned number = 0; number < error.source().begin.line; ++number)
      std::getline(lines, line);
    throw InputError(fmt::format(
        "{}:{}: `{}` is not valid TOML at column {} ({}). {}", source.label,
        error.source().begin.line, detail::trimmed(line).substr(0, 60), error.source().begin.column,
        error.description(), explain_syntax(line, error.source().begin.column)));
  }
}

Value parse_override_value(const std::string& text, const Origin& origin) {
  std::optional<std::string> problem;
  try {
    // A bare formula has no keys, but may have many points.
    if (text.find_first_of("[{") != std::string::npos) require_short_keys(text, origin.label);
    const toml::table table = toml::parse("value = " + text);
    if (table.size() == 1) return from_toml(*table.get("value"), origin);
  } catch (const toml::parse_error& error) {
    problem = error.description();
  }
  if (problem && text.find_first_of("[{\"'") == 0) {
    const std::string look_alike = detail::explain_look_alike(text);
    throw InputError(fmt::format("{}: {}. {}", origin.label, *problem,
                                 !look_alike.empty()
                                     ? look_alike
                                     : "Write the value as in a case file, with formulas in "
                                       "quotes: --set 'initial.velocity=[\"sin(y)\", 0]'."));
  }
  return {.kind = Kind::text, .text = text, .origin = origin};
}

std::string to_toml(const Value& root) {
  std::ostringstream text;
  text << toml::toml_formatter(to_toml_table(root),
                               toml::format_flags::allow_unicode_strings |
                                   toml::format_flags::allow_multi_line_strings)
       << '\n';
  return text.str();
}

}  // namespace millrace::app
