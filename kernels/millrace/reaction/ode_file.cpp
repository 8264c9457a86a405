// Parses .ode files. The grammar, on top of the one in formula/parser.cpp:
//   model  = {("parameters" | "states") "(" {label | name "=" value | ","} ")"
//           | ("expressions" | "component" | "comment") "(" {label [","]} ")" | name "="
//           comparison}
//   value  = comparison | "ScalarParam" "(" comparison {"," name "=" (label | comparison)} ")"
// Line ends count as white space.
#include <fmt/format.h>

#include <millrace/formula/grammar.hpp>
#include <millrace/reaction/model.hpp>
#include <numbers>

namespace millrace::reaction {
namespace {

using formula::combine;
using formula::Node;
using Op = formula::Operation;
using Kind = Symbol::Kind;

const std::map<std::string, Op> comparisons{{"Lt", Op::less},
                                            {"Le", Op::less_equal},
                                            {"Gt", Op::greater},
                                            {"Ge", Op::greater_equal},
                                            {"Eq", Op::equal}};
const std::map<std::string, std::string> other_spellings{
    {"Abs", "abs"}, {"Mod", "mod"}, {"Conditional", "if"}};

Node number(double value) { return {Op::number, value}; }

/// Whether a space follows one of the commas between these arguments.
bool has_spaced_comma(std::string_view arguments) {
  int depth = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    depth += (arguments[i] == '(' ? 1 : 0) - (arguments[i] == ')' ? 1 : 0);
    if (depth == 0 && arguments.substr(i).starts_with(", ")) return true;
  }
  return false;
}

class OdeParser final : formula::Parser {
 public:
  OdeParser(const formula::SourceText& text, const formula::Scope& scope)
      : Parser(text, scope), source_(text) {
    has_logic_words_ = false;  // line ends do not count here, so a state may be called `or`
    allows_trailing_commas_ = true;
  }

  std::vector<Symbol> parse_all() {
    for (peek(); at_ < text_.size(); peek()) {
      const std::size_t start = at_;
      const std::string name = take_name();
      if (name.empty() && (peek() == ',' || peek() == ')')) fail_at_leftover();
      if (name.empty()) fail("expected a name or an operator here.");
      if (!take("(")) {
        expect_equals(name);
        define(name, start, Kind::intermediate, expression());
      } else if (name == "parameters" || name == "states") {
        entries(name == "states" ? Kind::state : Kind::parameter);
      } else if (name == "expressions" || name == "component" || name == "comment") {
        while (take_label()) take(",");
        expect(")");
      } else {
        source_.fail(start,
                     "expected parameters(...), states(...), expressions(...) or name = formula. "
                     "Is an operator missing?");
      }
    }
    return std::move(symbols_);
  }

 private:
  void skip_space() override { at_ = source_.past_space(at_, true); }

  void expect_equals(const std::string& name) {
    if (!take("="))
      fail(fmt::format("expected = after {}, or an operator before it.", name.substr(0, 64)));
  }

  bool take_label() {
    const char quote = peek();
    if (quote != '"' && quote != '\'') return false;
    std::size_t end = at_ + 1;
    while (end < text_.size() && text_[end] != quote) end += text_[end] == '\\' ? 2 : 1;
    if (end >= text_.size()) fail("this quote is never closed.");
    at_ = end + 1;
    return true;
  }

  void entries(Kind kind) {
    while (!take(")")) {
      if (!take_label() && peek() != ',') {
        const std::size_t start = at_;
        const std::string name = take_name();
        if (name.empty() && peek() >= '0' && peek() <= '9')
          fail("expected name = value here. Write decimals with a point, not a comma.");
        if (name.empty()) fail("expected name = value, or ), here.");
        expect_equals(name);
        peek();
        const std::size_t value_start = at_;
        Node given = expression();
        if (given.operation != Op::number || !std::isfinite(given.value))
          source_.fail(
              value_start,
              "this must be a finite number. What depends on other names is an expression.");
        define(name, start, kind, std::move(given));
      }
      take(",");
    }
  }

  int symbol(const std::string& name, std::size_t place) {
    constexpr std::size_t longest = 64;
    if (name.size() > longest) source_.fail(place, "a name has at most 64 characters. Shorten it.");
    const auto [found, is_new] = numbers_.try_emplace(name, static_cast<int>(symbols_.size()));
    if (is_new) symbols_.push_back({name, Kind::input, place});
    return found->second;
  }

  void define(const std::string& name, std::size_t place, Kind kind, Node formula) {
    // Models that were converted from CellML define what is built in here.
    if ((name == "t" || name == "time") && formula.operation == Op::t) return;
    if (name == "time" && kind == Kind::parameter && formula.value == 0) return;
    if (name == "pi" && formula.operation == Op::number &&
        std::abs(formula.value - std::numbers::pi) < 0.01)
      return;
    if (name == "t" || name == "time" || name == "pi")
      source_.fail(place, fmt::format("{} is built in. Choose another name.", name));
    Symbol& own = symbols_[symbol(name, place)];
    if (own.kind == kind &&
        formula::fingerprint_of(own.formula) == formula::fingerprint_of(formula))
      return;
    if (own.kind != Kind::input) {
      source_.fail(place, fmt::format("{} is already defined on line {}. Define each name once.",
                                      name, source_.line_of(own.place)));
    }
    own = {name, kind, place, std::move(formula)};
  }

  Node value(const std::string& name, std::size_t start) override {
    if (name == "t" || name == "time") return {Op::t};
    if (name == "pi") return number(std::numbers::pi);
    return {Op::variable, static_cast<double>(symbol(name, start))};
  }

  Node call(const std::string& name, std::size_t start) override {
    if (name == "ScalarParam") return labelled_value();
    if (name == "ContinuousConditional") return continuous_conditional(name);
    if (name == "Min" || name == "Max") return extreme(name == "Min" ? Op::min : Op::max);
    if (name == "log" || name == "ln") return logarithm(name);
    if (name == "table")
      source_.fail(start, "a model reads no files. Set a parameter to table(...) in the case.");
    if (!comparisons.contains(name) && name != "Not" && name != "And" && name != "Or")
      return Parser::call(other_spellings.contains(name) ? other_spellings.at(name) : name, start);
    std::vector<Node> given = arguments();
    if (comparisons.contains(name)) {
      require_count(name, given, 2);
      return combine(comparisons.at(name), std::move(given));
    }
    if (name == "Not") {
      require_count(name, given, 1);
      return combine(Op::equal, std::move(given[0]), number(0));
    }
    Node result = number(name == "And" ? 1 : 0);
    for (Node& each : given)
      result = combine(name == "And" ? Op::multiply : Op::add, std::move(result),
                       combine(Op::not_equal, std::move(each), number(0)));
    return name == "And" ? result : combine(Op::not_equal, std::move(result), number(0));
  }

  Node extreme(Op operation) {
    const std::size_t opening = at_;
    std::vector<Node> given = arguments();
    if (given.empty()) fail("this needs an argument.");
    // Max(u,0,1) is a list, but in Max(u, 0,1) the last comma may be a decimal one.
    if (given.size() > 2 && has_spaced_comma(text_.substr(opening, at_ - opening)))
      refuse_decimal_comma(opening);
    for (; given.size() > 1; given.pop_back())
      given[0] = combine(operation, std::move(given[0]), std::move(given.back()));
    return std::move(given[0]);
  }

  /// A second argument is the base.
  Node logarithm(const std::string& name) {
    std::vector<Node> given = arguments();
    if (given.size() != 2) require_count(name, given, 1);
    for (Node& each : given) each = combine(Op::log, {std::move(each)});
    return given.size() == 1 ? std::move(given[0]) : combine(Op::divide, std::move(given));
  }

  Node labelled_value() {
    Node result = comparison();
    while (take(",") && peek() != ')') {
      const std::string key = take_name();
      if (key.empty()) fail("expected unit = \"...\" or description = \"...\" here.");
      expect_equals(key);
      if (!take_label()) fail("expected a text in quotes here.");
    }
    expect(")");
    return result;
  }

  Node continuous_conditional(const std::string& name) {
    peek();
    const std::size_t start = at_;
    const std::string test = take_name();
    if (!comparisons.contains(test) || test == "Eq" || !take("("))
      source_.fail(
          start,
          "expected Gt, Ge, Lt or Le here, as in ContinuousConditional(Gt(u, v), a, b, width).");
    std::vector<Node> sides = arguments();
    require_count(test, sides, 2);
    expect(",");
    std::vector<Node> rest = arguments();
    require_count("after its condition, " + name, rest, 3);
    if (test[0] == 'L') std::swap(sides[0], sides[1]);
    // Write the logistic function as a tanh, since neither that nor its derivative overflows.
    std::vector<Node> half;
    half.push_back(combine(Op::divide, combine(Op::subtract, std::move(sides)),
                           combine(Op::multiply, number(2), std::move(rest[2]))));
    const Node swing = combine(Op::multiply, number(0.5), combine(Op::tanh, std::move(half)));
    if (++continuous_conditionals_ > 1000 || count_nodes(swing) > 10'000)
      source_.fail(start, "these are nested too deeply. Use an intermediate.");
    return combine(
        Op::add, combine(Op::multiply, std::move(rest[0]), combine(Op::add, number(0.5), swing)),
        combine(Op::multiply, std::move(rest[1]), combine(Op::subtract, number(0.5), swing)));
  }

  /// A ContinuousConditional copies its weight, so each level of nesting doubles this count.
  static std::size_t count_nodes(const Node& node) {
    std::size_t count = 1;
    for (const Node& operand : node.operands) count += count_nodes(operand);
    return count;
  }

  const formula::SourceText& source_;
  std::vector<Symbol> symbols_;
  std::map<std::string, int> numbers_;
  int continuous_conditionals_ = 0;
};

}  // namespace

std::vector<Symbol> parse_symbols(const formula::SourceText& text) {
  text.require_not_too_long();
  const formula::Scope scope{.random = false};
  return OdeParser(text, scope).parse_all();
}

}  // namespace millrace::reaction
