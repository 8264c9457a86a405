// Recursive descent over this grammar, loosest first:
//   comparison = both {"or" both}
//   both       = negation {"and" negation}
//   negation   = {"not"} relation
//   relation   = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum        = product {("+" | "-") product}
//   product    = signed {("*" | "/") signed}
//   signed     = ("+" | "-") signed | primary [("^" | "**") signed]
//   primary    = number | name | name "(" [comparison {"," comparison}] ")" | "(" comparison ")"
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/formula/grammar.hpp>
#include <millrace/formula/kernel_text.hpp>
#include <millrace/formula/point_table.hpp>
#include <numbers>
#include <optional>
#include <utility>

namespace millrace::formula {
namespace {

constexpr std::size_t most_characters = 10'000;
constexpr int deepest_nesting = 64;

using enum Operation;

const std::map<std::string, Operation, std::less<>> functions{
    {"abs", abs},     {"acos", acos}, {"asin", asin},   {"atan", atan},   {"atan2", atan2},
    {"cbrt", cbrt},   {"ceil", ceil}, {"cos", cos},     {"cosh", cosh},   {"erf", erf},
    {"erfc", erfc},   {"exp", exp},   {"floor", floor}, {"hypot", hypot}, {"if", select},
    {"ln", log},      {"log", log},   {"log10", log10}, {"log2", log2},   {"max", max},
    {"min", min},     {"mod", mod},   {"pow", power},   {"rand", rand},   {"randn", randn},
    {"round", round}, {"sign", sign}, {"sin", sin},     {"sinh", sinh},   {"sqrt", sqrt},
    {"table", table}, {"tan", tan},   {"tanh", tanh}};
const std::map<std::string, Operation, std::less<>> variables{
    {"x", x}, {"y", y}, {"z", z}, {"t", t}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_name_character(char c) { return is_letter(c) || is_digit(c); }

/// Finds a comma in an argument list that might be a decimal comma, as in "t, 0,5". A list of plain
/// numbers with no spaces, such as "3,1,2", is accepted.
std::optional<std::size_t> possible_decimal_comma(std::string_view arguments) {
  if (arguments.find_first_not_of("0123456789,.+-") == std::string_view::npos) return std::nullopt;
  const auto is_in_word = [](char c) { return is_name_character(c) || c == '.'; };
  int depth = 0;
  for (std::size_t comma = 0; comma < arguments.size(); ++comma) {
    const char c = arguments[comma];
    depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (c != ',' || depth != 0) continue;
    std::size_t start = comma;
    std::size_t end = comma + 1;
    while (start > 0 && is_digit(arguments[start - 1])) --start;
    while (end < arguments.size() && is_digit(arguments[end])) ++end;
    const bool follows_integer = start < comma && (start == 0 || !is_in_word(arguments[start - 1]));
    if (follows_integer && end > comma + 1 && !arguments.substr(end).starts_with('.')) return comma;
  }
  return std::nullopt;
}

bool depends_only_on_time(const Node& node) {
  if (node.operands.empty()) return node.operation == t;
  return node.operation != table && std::ranges::all_of(node.operands, [](const Node& operand) {
           return operand.operation == number || depends_only_on_time(operand);
         });
}

}  // namespace

Node combine(Operation operation, std::vector<Node> operands) {
  double values[3]{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].operation != number) return {operation, 0, std::move(operands)};
    values[i] = operands[i].value;
  }
  return operands.empty() ? Node{operation} : Node{number, apply(operation, values)};
}

Node combine(Operation operation, Node left, Node right) {
  std::vector<Node> operands;
  operands.push_back(std::move(left));
  operands.push_back(std::move(right));
  return combine(operation, std::move(operands));
}

Parsed Parser::parse() {
  if (text_.size() > most_characters) {
    throw InputError(
        fmt::format("this formula is longer than {} characters. Shorten it.", most_characters));
  }
  Node tree = expression();
  if (at_ < text_.size()) fail_at_leftover();
  return {std::move(tree), rewritten_text()};
}

void Parser::fail(const std::string& expectation) const {
  const std::string look_alike =
      detail::explain_look_alike(text_.substr(std::min(at_, text_.size()), 3));
  const std::string message =
      look_alike.empty() ? expectation : fmt::format("{} {}", expectation, look_alike);
  if (source_text_ != nullptr) source_text_->fail(at_, message);
  const std::string shown = text_.size() > 80 ? "the formula" : fmt::format("\"{}\"", text_);
  throw InputError(fmt::format("in {} at column {}: {}", shown, at_ + 1, message));
}

void Parser::fail_at_leftover() {
  if (peek() == ',') fail("unexpected comma. Write decimals with a point, as in 0.5.");
  if (peek() == ')') fail("this ) closes nothing. Remove it, or add a ( before it.");
  fail("expected an operator here, such as * or +.");
}

Node Parser::expression() {
  peek();
  start_ = at_;
  return comparison();
}

void Parser::skip_space() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

std::string Parser::take_name() {
  if (!is_letter(peek())) return "";
  const std::size_t start = at_;
  while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
  return std::string(text_.substr(start, at_ - start));
}

char Parser::peek() {
  skip_space();
  return at_ < text_.size() ? text_[at_] : '\0';
}

bool Parser::take(std::string_view token) {
  peek();
  if (!text_.substr(at_).starts_with(token)) return false;
  at_ += token.size();
  if (token == "(" || token == "[") ++open_brackets_;
  if (token == ")" || token == "]") --open_brackets_;
  return true;
}

void Parser::expect(std::string_view token) {
  if (!take(token)) fail(fmt::format("expected \"{}\" here.", token));
}

std::optional<Operation> Parser::take_any(Spellings spellings) {
  for (const auto& [token, operation] : spellings) {
    if (take(token)) return operation;
  }
  return std::nullopt;
}

bool Parser::take_word(std::string_view word) {
  const std::size_t start = at_;
  if (has_logic_words_ && take_name() == word) return true;
  at_ = start;
  peek();
  return false;
}

bool Parser::is_defined(const std::string& name) const {
  return std::ranges::count(scope_.constants, name) > 0 || user_function(name) != nullptr;
}

Node Parser::comparison() {
  Node left = conjunction();
  while (take_word("or"))
    left = combine(select,
                   {std::move(left), {number, 1}, combine(not_equal, conjunction(), {number, 0})});
  return left;
}

Node Parser::conjunction() {
  Node left = negation();
  while (take_word("and"))
    left = combine(select,
                   {std::move(left), combine(not_equal, negation(), {number, 0}), {number, 0}});
  return left;
}

Node Parser::negation() {
  int count = 0;
  for (skip_to_operand(); peek() == 'n' && !is_defined("not") && take_word("not");
       skip_to_operand())
    ++count;
  if (count == 0) return relation();
  return combine(count % 2 == 1 ? equal : not_equal, relation(), {number, 0});
}

Node Parser::relation() {
  const Spellings comparisons{{"<=", less_equal}, {">=", greater_equal}, {"==", equal},
                              {"!=", not_equal},  {"<", less},           {">", greater}};
  Node left = sum();
  const std::optional<Operation> operation = take_any(comparisons);
  if (!operation) return left;
  Node result = combine(*operation, std::move(left), sum());
  if (take_any(comparisons)) fail("comparisons do not chain. Write a < b and b < c.");
  return result;
}

Node Parser::sum() { return chain(&Parser::product, {{"+", add}, {"-", subtract}}); }
Node Parser::product() { return chain(&Parser::signed_power, {{"*", multiply}, {"/", divide}}); }

Node Parser::chain(Node (Parser::*term)(), Spellings spellings) {
  Node left = (this->*term)();
  while (const std::optional<Operation> operation = take_any(spellings)) {
    Node right = (this->*term)();
    left = combine(*operation, std::move(left), std::move(right));
  }
  return left;
}

// Every cycle of the grammar passes through here, so this bounds the recursion.
Node Parser::signed_power() {
  if (++nesting_ > deepest_nesting) {
    fail(fmt::format("this is nested more than {} deep. Simplify it.", deepest_nesting));
  }
  // Limit the length too, since a long sum makes a deep tree without any nesting.
  if (at_ - start_ > most_characters)
    fail(fmt::format("this formula is longer than {} characters. Split it up.", most_characters));
  skip_to_operand();
  Node result;
  if (take("-")) {
    std::vector<Node> operand;
    operand.push_back(signed_power());
    result = combine(negate, std::move(operand));
  } else if (take("+")) {
    result = signed_power();
  } else {
    result = primary();
    if (take("^") || take("**")) result = combine(power, std::move(result), signed_power());
  }
  --nesting_;
  return result;
}

Node Parser::primary() {
  if (take("(")) {
    Node inner = comparison();
    expect(")");
    return inner;
  }
  if (is_digit(peek()) || peek() == '.') return literal();
  if (!is_letter(peek())) fail("expected a number, a name or ( here.");
  const std::size_t start = at_;
  const std::string name = take_name();
  if (take("(")) {
    const Function* const function = user_function(name);
    return function != nullptr ? user_call(name, *function) : call(name, start);
  }
  std::optional<Node> argument = parameter_called(name);
  return argument ? std::move(*argument) : value(name, start);
}

Node Parser::literal() {
  double value = 0;
  const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
  if (error != std::errc{}) fail("this is not a finite number. Write it like 1.5 or 2e-3.");
  at_ = end - text_.data();
  return {number, value};
}

bool Parser::may_use(Operation meant) const {
  return meant == t ? scope_.time
                    : static_cast<int>(meant) - static_cast<int>(x) < scope_.dimensions;
}

Node Parser::value(const std::string& name, std::size_t start) {
  if (name == "pi") return {number, std::numbers::pi};
  if (std::ranges::count(scope_.constants, name) > 0) return {number, scope_.value_of(name)};
  const std::vector<std::string>& own = scope_.variables;
  if (const auto found = std::ranges::find(own, name); found != own.end())
    return {variable, static_cast<double>(found - own.begin())};
  std::vector<std::string> known = scope_.constants;
  known.insert(known.end(), own.begin(), own.end());
  known.emplace_back("pi");
  for (const auto& [spelling, meant] : variables) {
    if (!may_use(meant)) continue;
    if (spelling == name) return {meant};
    known.push_back(spelling);
  }
  at_ = start;
  if (variables.contains(name)) {
    fail(fmt::format("this value cannot depend on {}. {}", name, suggest("", known)));
  }
  if (functions.contains(name)) fail(fmt::format("{0} is a function. Write {0}(...).", name));
  fail(fmt::format("unknown name \"{}\". {}", name, suggest(name, known)));
}

Operation Parser::function_called(const std::string& name, std::size_t start) {
  const auto found = functions.find(name);
  if (found == functions.end()) {
    at_ = start;
    std::vector<std::string> known;
    known.reserve(functions.size());
    for (const auto& function : functions) known.push_back(function.first);
    for (const auto& function : scope_.functions ? *scope_.functions : Functions())
      known.push_back(function.first);
    for (const std::string& own : kernel_function_names()) {
      if (own == name)
        fail(fmt::format(
            "{} works only in a kernel, and in the time step of a case with no [fluid].", name));
      if (source_text_ != nullptr) known.push_back(own);
    }
    fail(fmt::format("unknown function \"{}\". {}", name, suggest(name, known)));
  }
  if (operand_count(found->second) == 0 && !scope_.random) {
    at_ = start;
    fail("this value cannot be random. Random numbers belong in initial values.");
  }
  return found->second;
}

std::vector<Node> Parser::arguments() {
  std::vector<Node> all;
  if (take(")")) return all;
  all.push_back(comparison());
  while (take(",") && !(allows_trailing_commas_ && (peek() == ')' || peek() == ',')))
    all.push_back(comparison());
  while (take(",")) continue;
  expect(")");
  return all;
}

void Parser::refuse_decimal_comma(std::size_t opening) {
  if (const auto comma = possible_decimal_comma(text_.substr(opening, at_ - 1 - opening))) {
    at_ = opening + *comma;
    fail("this may be a decimal comma. Write decimals with a point, or a space after the comma.");
  }
}

void Parser::require_count(const std::string& name, const std::vector<Node>& given, int wanted) {
  if (std::ssize(given) == wanted) return;
  bool has_comma_in_number = false;
  for (std::size_t i = at_ - std::min<std::size_t>(at_, 80); i + 2 < at_; ++i)
    has_comma_in_number |= is_digit(text_[i]) && text_[i + 1] == ',' && is_digit(text_[i + 2]);
  --at_;
  fail(fmt::format("{} takes {} argument{}, not {}.{}", name, wanted, wanted == 1 ? "" : "s",
                   given.size(),
                   has_comma_in_number ? " Write decimals with a point, not a comma." : ""));
}

Node Parser::call(const std::string& name, std::size_t start) {
  const Operation operation = function_called(name, start);
  if (operation == table) return table_call();
  const std::size_t opening = at_;
  std::vector<Node> given = arguments();
  if ((operation == min || operation == max) && given.size() > 2) {
    // min and max take any number of arguments, so a decimal comma would not show in the count.
    refuse_decimal_comma(opening);
    for (; given.size() > 2; given.pop_back())
      given[0] = combine(operation, std::move(given[0]), std::move(given.back()));
  }
  require_count(name, given, operand_count(operation));
  return combine(operation, std::move(given));
}

std::optional<std::string> Parser::take_quoted() {
  const char quote = peek();
  const std::size_t close = text_.find(quote, at_ + 1);
  if ((quote != '"' && quote != '\'') || close == std::string_view::npos) return std::nullopt;
  const std::size_t first = std::exchange(at_, close + 1) + 1;
  return std::string(text_.substr(first, close - first));
}

Node Parser::table_call() {
  if (is_in_function()) fail("a function reads no files. Pass table(...) to it as an argument.");
  peek();
  const std::size_t opening = at_;
  const std::optional<std::string> name = take_quoted();
  if (!name) fail("expected a file name in quotes, as in table('flow.csv', t).");
  const std::filesystem::path file = scope_.folder / *name;
  if (scope_.on_file) scope_.on_file(file);
  const std::string full_path = std::filesystem::absolute(file).string();
  const char safe_quote = full_path.find('\'') == std::string::npos ? '\'' : '"';
  rewritten_ +=
      fmt::format("{0}{1}{2}{1}", text_.substr(copied_, opening - copied_), safe_quote, full_path);
  copied_ = at_;
  expect(",");
  std::vector<Node> places;
  places.push_back(comparison());
  TableColumn column;
  while (column.index() == 0 && take(",")) {
    if (const std::optional<std::string> title = take_quoted()) {
      column = *title;
    } else if (Node given = comparison(); given.operation != number && places.size() < 3) {
      places.push_back(std::move(given));
    } else if (given.operation == number && given.value == std::round(given.value) &&
               given.value >= 1 && given.value < 1e6) {
      column = static_cast<int>(given.value);
    } else {
      fail("a table's column is its title in quotes, or its number from 1.");
    }
  }
  if (places.size() > 1 && std::ranges::any_of(places, depends_only_on_time))
    fail("a table of points cannot depend on t. Multiply it by a table of the time.");
  expect(")");
  if (places.size() > 1) return point_table(file, places, column);
  Table rows = read_table(file, column, depends_only_on_time(places[0]));
  return {table, 0, std::move(places), std::move(rows)};
}

Parsed parse(std::string_view text, const Scope& scope) { return Parser(text, scope).parse(); }

bool is_free_name(std::string_view name) {
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_name_character) &&
         name != "pi" && !variables.contains(name) && !functions.contains(name);
}

}  // namespace millrace::formula
