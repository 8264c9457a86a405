// Recursive descent over this grammar, loosest first:
//   comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum]
//   sum        = product {("+" | "-") product}
//   product    = signed {("*" | "/") signed}
//   signed     = ("+" | "-") signed | primary [("^" | "**") signed]
//   primary    = number | name | name "(" [comparison {"," comparison}] ")" | "(" comparison ")"
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <millrace/core/error.hpp>
#include <millrace/formula/parser.hpp>
#include <numbers>
#include <optional>

namespace millrace::formula {
namespace {

constexpr std::size_t most_characters = 10'000;
constexpr int deepest_nesting = 64;

using enum Operation;
using Spellings = std::initializer_list<std::pair<std::string_view, Operation>>;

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

/// Makes a node, or its value if the operands are all numbers.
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

class Parser {
 public:
  Parser(std::string_view text, const Scope& scope) : text_(text), scope_(scope) {}

  Parsed parse() {
    if (text_.size() > most_characters) {
      throw InputError(
          fmt::format("this formula is longer than {} characters. Shorten it.", most_characters));
    }
    Node tree = comparison();
    if (peek() == ',') fail("unexpected comma. Write decimals with a point, as in 0.5.");
    if (peek() == ')') fail("this ) closes nothing. Remove it, or add a ( before it.");
    if (at_ < text_.size()) fail("expected an operator here, such as * or +.");
    return {std::move(tree), rewritten_ + std::string(text_.substr(copied_))};
  }

 private:
  [[noreturn]] void fail(const std::string& message) const {
    const std::string shown = text_.size() > 80 ? "the formula" : fmt::format("\"{}\"", text_);
    throw InputError(fmt::format("in {} at column {}: {}", shown, at_ + 1, message));
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool take(std::string_view token) {
    peek();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("expected \"{}\" here.", token));
  }

  std::optional<Operation> take_any(Spellings spellings) {
    for (const auto& [token, operation] : spellings) {
      if (take(token)) return operation;
    }
    return std::nullopt;
  }

  Node comparison() {
    const Spellings comparisons{{"<=", less_equal}, {">=", greater_equal}, {"==", equal},
                                {"!=", not_equal},  {"<", less},           {">", greater}};
    Node left = sum();
    const std::optional<Operation> operation = take_any(comparisons);
    if (!operation) return left;
    Node result = combine(*operation, std::move(left), sum());
    if (take_any(comparisons)) fail("comparisons do not chain. Write (a < b) * (b < c).");
    return result;
  }

  Node sum() { return chain(&Parser::product, {{"+", add}, {"-", subtract}}); }
  Node product() { return chain(&Parser::signed_power, {{"*", multiply}, {"/", divide}}); }

  Node chain(Node (Parser::*term)(), Spellings spellings) {
    Node left = (this->*term)();
    while (const std::optional<Operation> operation = take_any(spellings)) {
      Node right = (this->*term)();
      left = combine(*operation, std::move(left), std::move(right));
    }
    return left;
  }

  // Every cycle of the grammar passes through here, so this bounds the recursion.
  Node signed_power() {
    if (++nesting_ > deepest_nesting) {
      fail(fmt::format("this is nested more than {} deep. Simplify it.", deepest_nesting));
    }
    Node result;
    if (take("-")) {
      result = combine(negate, {signed_power()});
    } else if (take("+")) {
      result = signed_power();
    } else {
      result = primary();
      if (take("^") || take("**")) result = combine(power, std::move(result), signed_power());
    }
    --nesting_;
    return result;
  }

  Node primary() {
    if (take("(")) {
      Node inner = comparison();
      expect(")");
      return inner;
    }
    if (is_digit(peek()) || peek() == '.') return literal();
    if (!is_letter(peek())) fail("expected a number, a name or ( here.");
    const std::size_t start = at_;
    while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
    const std::string name(text_.substr(start, at_ - start));
    const bool is_call = peek() == '(';
    at_ = start;  // errors point at the name
    Node result = is_call ? Node{function_called(name)} : named_value(name);
    at_ += name.size();
    if (!is_call) return result;
    expect("(");
    return result.operation == table ? table_call() : call(name, result.operation);
  }

  Node literal() {
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("this is not a finite number. Write it like 1.5 or 2e-3.");
    at_ = end - text_.data();
    return {number, value};
  }

  bool may_use(Operation variable) const {
    return variable == t ? scope_.time
                         : static_cast<int>(variable) - static_cast<int>(x) < scope_.dimensions;
  }

  Node named_value(const std::string& name) const {
    if (name == "pi") return {number, std::numbers::pi};
    if (std::ranges::count(scope_.constants, name) > 0) return {number, scope_.value_of(name)};
    std::vector<std::string> known = scope_.constants;
    known.emplace_back("pi");
    for (const auto& [spelling, variable] : variables) {
      if (!may_use(variable)) continue;
      if (spelling == name) return {variable};
      known.push_back(spelling);
    }
    if (variables.contains(name)) {
      fail(fmt::format("this value cannot depend on {}. {}", name, suggest("", known)));
    }
    if (functions.contains(name)) fail(fmt::format("{0} is a function. Write {0}(...).", name));
    fail(fmt::format("unknown name \"{}\". {}", name, suggest(name, known)));
  }

  Operation function_called(const std::string& name) const {
    const auto found = functions.find(name);
    if (found == functions.end()) {
      std::vector<std::string> known;
      known.reserve(functions.size());
      for (const auto& function : functions) known.push_back(function.first);
      fail(fmt::format("unknown function \"{}\". {}", name, suggest(name, known)));
    }
    if (operand_count(found->second) == 0 && !scope_.random) {
      fail("this value cannot be random. Random numbers belong in initial values.");
    }
    return found->second;
  }

  Node call(const std::string& name, Operation operation) {
    std::vector<Node> arguments;
    if (!take(")")) {
      arguments.push_back(comparison());
      while (take(",")) arguments.push_back(comparison());
      expect(")");
    }
    while ((operation == min || operation == max) && arguments.size() > 2) {
      arguments[0] = combine(operation, std::move(arguments[0]), std::move(arguments.back()));
      arguments.pop_back();
    }
    const int wanted = operand_count(operation);
    if (std::ssize(arguments) != wanted) {
      --at_;
      fail(fmt::format("{} takes {} argument{}, not {}.", name, wanted, wanted == 1 ? "" : "s",
                       arguments.size()));
    }
    return combine(operation, std::move(arguments));
  }

  Node table_call() {
    const char quote = peek();
    const std::size_t close = text_.find(quote, at_ + 1);
    if ((quote != '"' && quote != '\'') || close == std::string_view::npos) {
      fail("expected a file name in quotes, as in table('flow.csv', t).");
    }
    const std::filesystem::path file = scope_.folder / text_.substr(at_ + 1, close - at_ - 1);
    Node result{.operation = table, .table = read_table(file)};
    const std::string full_path = std::filesystem::absolute(file).string();
    const char safe_quote = full_path.find('\'') == std::string::npos ? '\'' : '"';
    rewritten_ +=
        fmt::format("{0}{1}{2}{1}", text_.substr(copied_, at_ - copied_), safe_quote, full_path);
    copied_ = at_ = close + 1;
    expect(",");
    result.operands.push_back(comparison());
    expect(")");
    return result;
  }

  std::string_view text_;
  const Scope& scope_;
  std::size_t at_ = 0;
  int nesting_ = 0;
  std::string rewritten_;  ///< text_ up to copied_, with full paths
  std::size_t copied_ = 0;
};

}  // namespace

Parsed parse(std::string_view text, const Scope& scope) { return Parser(text, scope).parse(); }

bool is_free_name(std::string_view name) {
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_name_character) &&
         name != "pi" && !variables.contains(name) && !functions.contains(name);
}

}  // namespace millrace::formula
