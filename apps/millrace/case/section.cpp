#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/case/section.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/formula/kernel_text.hpp>
#include <set>
#include <sstream>

namespace millrace::app {
namespace {

using Kind = Value::Kind;

/// An error that already says where it is, as when one constant uses another that is wrong.
class LocatedError : public InputError {
 public:
  using InputError::InputError;
};

std::string describe(const Value& value) {
  switch (value.kind) {
    case Kind::table:
      return "a table";
    case Kind::list:
      return "a list";
    case Kind::number:
      return fmt::format("the number {}", value.number);
    case Kind::text:
      return fmt::format("the text \"{}\"", value.text.substr(0, 40));
    case Kind::boolean:
      return value.number != 0 ? "true" : "false";
    default:
      return "a date or time";
  }
}

/// The byte offset of a line and a column. Columns count characters, which may take several bytes.
std::size_t byte_offset_of(const std::string& text, int line, int column) {
  std::size_t place = 0;
  for (; place < text.size() && line > 1; ++place) line -= text[place] == '\n' ? 1 : 0;
  for (; place < text.size() && column > 1; ++place)
    column -= (text[place + 1] & 0xC0) != 0x80 ? 1 : 0;
  return place;
}

}  // namespace

void Entry::fail(const std::string& message) const {
  throw LocatedError(
      fmt::format("{}: {}{}{}", origin().label, path_, path_.empty() ? "" : ": ", message));
}

void Entry::require(Kind kind, const std::string& wanted) const {
  if (value_->kind != kind) fail(fmt::format("this is {}. Give {}.", describe(*value_), wanted));
}

Formula Entry::formula(Varies varies, formula::Scope scope) const {
  Formula result = value_->number;
  if (value_->kind == Kind::text) {
    scope.dimensions = varies >= Varies::in_space ? context_->dimensions : 0;
    scope.time = varies == Varies::in_time || varies == Varies::in_space_and_time;
    scope.random = varies == Varies::in_space_randomly;
    scope.folder = origin().folder;
    try {
      result = Formula(value_->text, scope);
    } catch (const LocatedError&) {
      throw;
    } catch (const InputError& error) {
      fail(error.what());
    }
    value_->text = result.text();
  } else {
    require(Kind::number, "a number, or a formula in quotes");
  }
  if (!result.varies_in_space() && !result.varies_in_time() && scope.variables.empty() &&
      !std::isfinite(result())) {
    fail(fmt::format("this comes to {}. Give a finite number.", result()));
  }
  value_->meaning = result.fingerprint();
  return result;
}

formula::SourceText Entry::source_text() const {
  require(Kind::text, "a formula in quotes");
  // Errors count lines from the start of the code, unless the code is found verbatim in the file.
  // It is not if it has escapes, or comes from a --set.
  formula::SourceText code{value_->text, fmt::format("{}: {}", origin().label, path_)};
  const std::string& file = context_->source->text;
  const std::size_t key = origin().override_rank == 0
                              ? byte_offset_of(file, origin().line, origin().column)
                              : file.size();
  const std::size_t start = code.content.empty() ? std::string::npos : file.find(code.content, key);
  if (constexpr std::size_t longest_quote = 4;
      start != std::string::npos && start <= key + longest_quote) {
    code.file = context_->source->label;
    code.first_line = 1 + static_cast<int>(std::count(file.begin(), file.begin() + start, '\n'));
    code.first_column =
        code.first_line > origin().line ? 1 : origin().column + static_cast<int>(start - key);
  }
  return code;
}

formula::CellProgram Entry::kernel(const formula::ProgramScope& scope,
                                   std::optional<formula::TimeScheme> scheme) const {
  require(Kind::text, "the kernel's lines, in triple quotes");
  formula::Scope constants = context_->constants;
  constants.folder = origin().folder;
  formula::CellProgram program =
      parse_kernel(source_text(), scope, constants, &value_->text, scheme);
  value_->meaning = "a kernel whose equations have the digest " + program.fingerprint;
  return program;
}

formula::DomainFormula Entry::domain_formula(const formula::ProgramScope& scope) const {
  formula::Scope constants = context_->constants;
  constants.folder = origin().folder;
  formula::DomainFormula result =
      parse_domain_formula(source_text(), scope, constants, &value_->text);
  value_->meaning = "a formula with the digest " + result.program.fingerprint;
  return result;
}

double Entry::number() const { return formula(Varies::never)(); }

double Entry::above(double bound) const {
  const double value = number();
  if (value <= bound) fail(fmt::format("this is {}. Give a number above {}.", value, bound));
  return value;
}

double Entry::non_negative() const {
  const double value = number();
  if (value < 0) fail(fmt::format("this is {}. Give a number that is not negative.", value));
  return value;
}

Index Entry::whole(Index least, Index most) const {
  const double value = number();
  const double nearest = std::round(value);
  if (std::abs(value - nearest) > 1e-6 || nearest < static_cast<double>(least)) {
    fail(fmt::format("this is {}. Give a whole number, {} or more.", value, least));
  }
  if (nearest > static_cast<double>(most))
    fail(fmt::format("this is {}. Give at most {}.", value, most));
  return static_cast<Index>(nearest);
}

bool Entry::boolean() const {
  require(Kind::boolean, "true or false, without quotes");
  return value_->number != 0;
}

const std::string& Entry::text() const {
  require(Kind::text, "a word in quotes");
  return value_->text;
}

std::string Entry::digits(int least) const {
  if (value_->kind == Kind::number) {
    value_->text = fmt::format("{:0{}}", whole(0), least);
    value_->kind = Kind::text;
  }
  return value_->meaning = text();
}

std::filesystem::path Entry::file() const {
  require(Kind::text, "a path in quotes");
  if (text().find_first_of("\n\r\b\f") != std::string::npos)
    fail(
        "this holds a control character: a backslash in double quotes starts an escape. Write "
        "paths with /.");
  std::filesystem::path path = bundled_file(text()) ? text() : (origin().folder / text()).string();
  if (!bundled_file(path))
    path = context_->input_files.emplace_back(std::filesystem::absolute(path));
  value_->text = path.string();
  return path;
}

std::size_t Entry::choice(const Names& names) const {
  require(Kind::text, fmt::format("one of \"{}\"", fmt::join(names, "\", \"")));
  // An exact match wins, since T and t may be two different fields.
  const bool is_exact = std::ranges::count(names, text()) > 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_exact ? names[i] != text() : detail::lower_case(names[i]) != detail::lower_case(text()))
      continue;
    value_->meaning = names[i];
    return i;
  }
  const std::string cause = detail::explain_look_alike(text());
  fail(fmt::format("unknown value \"{}\". {}", text(),
                   cause.empty() ? suggest(text(), names) : cause));
}

std::vector<Entry> Entry::list() const {
  require(Kind::list, "a list in [brackets]");
  std::vector<Entry> entries;
  for (Value& item : value_->children) entries.emplace_back(item, path_, *context_);
  return entries;
}

std::vector<Entry> Entry::components() const {
  const int wanted = context_->dimensions;
  require(Kind::list, fmt::format("a list with an entry for each axis: {}",
                                  wanted == 2 ? "[x, y]" : "[x, y, z]"));
  if (std::ssize(value_->children) != wanted) {
    const bool may_be_commas = std::ssize(value_->children) > wanted &&
                               std::ranges::all_of(value_->children, [](const Value& item) {
                                 return item.number == std::round(item.number);
                               });
    fail(fmt::format("this has {} entries, but the domain is {}-D. Give {}{}.",
                     value_->children.size(), wanted, wanted,
                     may_be_commas ? ", and write decimals with a point, not a comma"
                     : std::ssize(value_->children) < wanted && path_ == "domain.cells"
                         ? ", or see whether a decimal comma has added an entry to the size"
                         : ""));
  }
  return list();
}

Vec3 Entry::vector() const { return evaluate(vector_formula(Varies::never)); }

VectorFormula Entry::vector_formula(Varies varies) const {
  VectorFormula result;
  std::ranges::transform(components(), result.begin(),
                         [&](const Entry& entry) { return entry.formula(varies); });
  return result;
}

Section::Section(const Entry& entry, const Names& keys) : Entry(entry) {
  require(Kind::table,
          fmt::format("a table, such as {{ {} = ... }}", keys.empty() ? "name" : keys[0]));
  const std::set<std::string_view> known(keys.begin(), keys.end());
  for (Value& value : value_->children) {
    if (!known.contains(value.key)) child(value).fail("unknown key. " + suggest(value.key, keys));
  }
}

std::string Section::path_of(const std::string& key) const {
  return path_.empty() ? key : path_ + "." + key;
}

Entry Section::child(Value& value) const { return {value, path_of(value.key), *context_}; }

std::optional<Entry> Section::optional(const std::string& key) const {
  Value* const value = value_->find(key);
  return value == nullptr ? std::nullopt : std::optional(child(*value));
}

Entry Section::required(const std::string& key, const std::string& example) const {
  if (!has(key))
    fail(fmt::format("the key \"{0}\" is missing. Add it, as in {0} = {1}.", key, example));
  return child(*value_->find(key));
}

Entry Section::get(const std::string& key, const Value& fallback) const {
  if (!has(key)) value_->set(key, fallback).origin = origin();
  return child(*value_->find(key));
}

Entry Section::get(const std::string& key, const Vec3& fallback) const {
  Value list{.kind = Kind::list};
  for (int axis = 0; axis < context_->dimensions; ++axis)
    list.children.push_back(Value::of(fallback[axis]));
  return get(key, list);
}

Entry Section::feature(const std::string& key, const Value& fallback, const Value& off) const {
  const EarlierRun* const earlier = context_->earlier;
  const bool was_off = earlier != nullptr && !earlier->settings.contains(path_of(key));
  Entry entry = get(key, was_off ? off : fallback);
  entry.set_off_value(off);
  return entry;
}

void Section::drop_if_auto(const std::string& key) const {
  const Value* const value = value_->find(key);
  if (value != nullptr && value->kind == Kind::text && detail::lower_case(value->text) == "auto")
    value_->erase(key);
}

bool Section::leaves_open(const std::string& key) const {
  drop_if_auto(key);
  if (has(key)) return false;
  const Value* earlier = context_->earlier != nullptr ? &context_->earlier->document : nullptr;
  std::istringstream parts(path_of(key));
  for (std::string part; earlier != nullptr && std::getline(parts, part, '.');)
    earlier = earlier->find(part);
  if (earlier != nullptr) get(key, *earlier);
  return true;
}

std::vector<Section> Section::named_sections(const std::string& key, const Names& keys) const {
  Value* const list = value_->find(key);
  if (list == nullptr) return {};
  if (list->kind != Kind::list) {
    child(*list).fail(
        fmt::format("this is not a list of tables. Start each entry with [[{0}]], or add one with "
                    "--set '{0}=[{{name=\"first\", ...}}]'.",
                    key));
  }
  std::vector<Section> sections;
  for (Value& item : list->children) {
    const Value* const name = item.find("name");
    sections.emplace_back(
        Entry(item, name == nullptr || name->text.empty() ? key : key + "." + name->text,
              *context_),
        keys);
  }
  return sections;
}

bool Section::drop_if_overridden(const std::string& key, const Origin& other) const {
  const Value* const value = value_->find(key);
  if (value == nullptr || value->origin.override_rank >= other.override_rank) return false;
  value_->erase(key);
  return true;
}

std::string Section::one_of(const Names& keys) const {
  std::string chosen;
  for (const std::string& key : keys) {
    if (!has(key)) continue;
    if (chosen.empty() || drop_if_overridden(chosen, value_->find(key)->origin)) {
      chosen = key;
    } else if (!drop_if_overridden(key, value_->find(chosen)->origin)) {
      child(*value_->find(key))
          .fail(fmt::format("this and \"{}\" are alternatives. Remove one of them.", chosen));
    }
  }
  return chosen;
}

void Section::restrict(const Names& keys, const Names& applicable, const Entry& selector) const {
  for (const std::string& key : keys) {
    if (!has(key) || std::ranges::count(applicable, key) > 0 ||
        drop_if_overridden(key, selector.origin()))
      continue;
    const std::string remedy =
        applicable.empty() ? "" : fmt::format(" Its keys are: {}.", fmt::join(applicable, ", "));
    child(*value_->find(key))
        .fail(fmt::format("this does not apply to \"{}\" here. Remove it.{}", selector.text(),
                          remedy));
  }
}

}  // namespace millrace::app
