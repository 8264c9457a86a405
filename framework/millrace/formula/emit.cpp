#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <millrace/formula/emit.hpp>

namespace millrace::formula {
namespace {

using Op = Operation;

// clang-format off
const std::map<Op, const char*> cpp_functions{
    {Op::abs, "std::fabs"}, {Op::sign, "sign_of"}, {Op::floor, "std::floor"}, {Op::ceil, "std::ceil"},
    {Op::round, "std::round"}, {Op::sqrt, "Math::sqrt"}, {Op::cbrt, "std::cbrt"}, {Op::exp, "Math::exp"},
    {Op::log, "Math::log"}, {Op::log2, "std::log2"}, {Op::log10, "std::log10"}, {Op::sin, "Math::sin"},
    {Op::cos, "Math::cos"}, {Op::tan, "std::tan"}, {Op::asin, "std::asin"}, {Op::acos, "std::acos"},
    {Op::atan, "std::atan"}, {Op::sinh, "std::sinh"}, {Op::cosh, "std::cosh"}, {Op::tanh, "std::tanh"},
    {Op::erf, "std::erf"}, {Op::erfc, "std::erfc"}, {Op::bernoulli, "bernoulli_with<Math>"},
    {Op::bernoulli_slope, "bernoulli_slope_of"}, {Op::power, "std::pow"}, {Op::min, "least"},
    {Op::max, "greatest"}, {Op::mod, "floored_mod"}, {Op::atan2, "std::atan2"}, {Op::hypot, "std::hypot"}};
const std::map<Op, const char*> infix_operators{
    {Op::add, "+"}, {Op::subtract, "-"}, {Op::multiply, "*"}, {Op::divide, "/"},
    {Op::less, "<"}, {Op::less_equal, "<="}, {Op::greater, ">"}, {Op::greater_equal, ">="},
    {Op::equal, "=="}, {Op::not_equal, "!="}};
// clang-format on

bool compares(Op operation) { return operation >= Op::less && operation <= Op::not_equal; }

bool is_discontinuous(Op operation) {
  return compares(operation) || operation == Op::mod ||
         (operation >= Op::sign && operation <= Op::round);
}

std::string identifier_from(const std::string& name) {
  std::string kept;
  for (const char c : name.substr(0, 40)) {
    const bool is_plain =
        (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (is_plain || (!kept.empty() && kept.back() != '_')) kept += is_plain ? c : '_';
  }
  return kept;
}

std::string field_name(const CellProgram& program, const char* role, int field) {
  return fmt::format("{}{}_{}", role, field, identifier_from(program.scope.fields[field].name));
}

/// The precedence of an expression's outermost operator, loosest first.
enum class Precedence { condition, sum, product, sign, primary };

struct Code {
  std::string text;
  Precedence precedence = Precedence::primary;
  bool is_double = false;

  /// The text, in parentheses if it binds more loosely than `least`.
  std::string within(Precedence least) const {
    return precedence < least ? fmt::format("({})", text) : text;
  }
};

Code literal(double value, bool is_double) {
  const double rounded = is_double ? value : static_cast<float>(value);
  std::string text = is_double ? fmt::format("{}", std::abs(value))
                               : fmt::format("{}", static_cast<float>(std::abs(value)));
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (!is_double) text += 'f';
  if (!std::isfinite(rounded))
    text = fmt::format("{}({})", is_double ? "double" : "float",
                       std::isnan(value) ? "NAN" : "HUGE_VAL");
  return std::signbit(value) ? Code{fmt::format("-{}", text), Precedence::sign, is_double}
                             : Code{text, Precedence::primary, is_double};
}

/// The C++ statements that compute a list of terms.
class Block {
 public:
  Block(const CellProgram& program, const std::vector<int>& order,
        const std::vector<CellProgram::Write>& writes, std::string time, std::string indent)
      : program_(program),
        graph_(program.graph),
        time_(std::move(time)),
        indent_(std::move(indent)),
        codes_(graph_.size()),
        uses_(graph_.size()),
        feeds_discontinuity_(graph_.size()),
        is_double_(program.double_terms()) {
    // Give each result its own variable, so that no update sees another update's new value.
    for (const CellProgram::Write& write : writes) uses_[write.term] += 2;
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      for (const int operand : graph_[*id].operands) {
        if (operand < 0) continue;
        ++uses_[operand];
        feeds_discontinuity_[operand] = feeds_discontinuity_[operand] ||
                                        feeds_discontinuity_[*id] ||
                                        is_discontinuous(graph_[*id].operation);
      }
    }
    for (const int id : order) add(id);
  }

  const std::string& lines() const { return lines_; }
  std::string result(int id) const { return as(id, program_.scope.is_double).text; }

 private:
  /// Terms that depend only on time are computed in double, since float loses the time in a long
  /// run.
  void add(int id) {
    const Term& term = graph_[id];
    if (term.operation == Op::number) return;
    const bool is_double = program_.scope.is_double || is_double_[id];
    Code code = code_of(id, is_double);
    code.is_double = is_double;
    const auto name = program_.names.find(id);
    if (uses_[id] > 1 || name != program_.names.end() || code.text.size() > 70) {
      const std::string own = fmt::format(
          "v{}{}", id,
          name == program_.names.end() ? "" : fmt::format("_{}", identifier_from(name->second)));
      const char* const type = is_double == program_.scope.is_double ? "Real" : "double";
      lines_ += fmt::format("{}const {} {} = {};\n", indent_, type, own, code.text);
      code = {own, Precedence::primary, is_double};
    }
    codes_[id] = std::move(code);
  }

  Code as(int id, bool is_double) const {
    if (graph_.is_number(id)) return literal(graph_[id].value, is_double);
    const Code& code = codes_[id];
    if (code.is_double == is_double && code.precedence != Precedence::condition) return code;
    return {fmt::format("{}({})", is_double == program_.scope.is_double ? "Real" : "double",
                        code.text)};
  }

  /// The arguments that select a random number: its cell, and its number in the kernel.
  std::string draw_of(const Term& term) const {
    const auto& [number, offset] = program_.draws[term.which()];
    if (offset == Cell{}) return fmt::format("here.cell(), {}", number);
    return fmt::format("context.neighbour(here.cell(), {{{}}}), {}",
                       fmt::join(offset.entries, ", "), number);
  }

  Code leaf(const Term& term) const {
    if (term.operation == Op::t) return {time_};
    if (term.operation == Op::parameter)
      return {fmt::format("context.parameters[{}]", term.which())};
    if (is_random(term.operation))
      return {fmt::format("context.{}<Real>({})", term.operation == Op::rand ? "uniform" : "normal",
                          draw_of(term))};
    if (term.operation != Op::variable)
      return {fmt::format("Real(here.position()[{}])",
                          static_cast<int>(term.operation) - static_cast<int>(Op::x))};
    const auto& [field, offset] = program_.reads[term.which()];
    if (offset == Cell{}) return {field_name(program_, "own", field)};
    return {fmt::format(
        "{}({})", field_name(program_, "in", field),
        fmt::join(offset.entries, offset.entries + program_.scope.grid.dimensions(), ", "))};
  }

  Code infix(int id, bool is_double) const {
    Op operation = graph_[id].operation;
    const auto [a, b, unused] = graph_[id].operands;
    const Code left = as(a, is_double);
    Code right = as(b, is_double);
    // Multiplying by the reciprocal is faster, but may differ in the last bit. So it is not done
    // where the result feeds a floor or a comparison.
    if (operation == Op::divide && graph_.is_number(b) && !feeds_discontinuity_[id] &&
        std::abs(graph_[b].value) > 1e-30 && std::abs(graph_[b].value) < 1e30) {
      operation = Op::multiply;
      right = literal(1 / graph_[b].value, is_double);
    }
    if (operation == Op::divide && program_.fast_math)
      return {fmt::format("Math::divide({}, {})", left.text, right.text)};
    Precedence own =
        operation == Op::add || operation == Op::subtract ? Precedence::sum : Precedence::product;
    if (compares(operation)) own = Precedence::condition;
    return {fmt::format("{} {} {}", left.within(own), infix_operators.at(operation),
                        right.within(static_cast<Precedence>(static_cast<int>(own) + 1))),
            own};
  }

  Code code_of(int id, bool is_double) const {
    const Term& term = graph_[id];
    if (operand_count(term.operation) == 0) return leaf(term);
    if (infix_operators.contains(term.operation)) return infix(id, is_double);
    const int first = term.operands[0];
    std::vector<std::string> operands(operand_count(term.operation));
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i] = as(term.operands.at(i), is_double).text;
    switch (term.operation) {
      case Op::negate:
        return {fmt::format("-{}", as(first, is_double).within(Precedence::primary)),
                Precedence::sign};
      case Op::select: {
        const Code& test = codes_[first];
        return {fmt::format("({}{} ? {} : {})", test.text,
                            test.precedence == Precedence::condition ? "" : " != 0", operands[1],
                            operands[2])};
      }
      case Op::table:
        return {fmt::format("context.look_up({}, {})", term.which(), operands[0])};
      case Op::poisson:
      case Op::binomial:
        return {fmt::format("context.{}<Real>({}, {})",
                            term.operation == Op::poisson ? "poisson" : "binomial", draw_of(term),
                            fmt::join(operands, ", "))};
      case Op::sample:
      case Op::sample_nearest:
      case Op::sample_cubic: {
        const int dimensions = program_.scope.grid.dimensions();
        operands.resize(dimensions);
        return {fmt::format("sampler{}.near({{}}, millrace::Vec<Real, {}>{{{}}})",
                            std::ranges::find(program_.sampled,
                                              CellProgram::Sampled{term.which(), term.operation}) -
                                program_.sampled.begin(),
                            dimensions, fmt::join(operands, ", "))};
      }
      default:
        return {fmt::format("{}({})", cpp_functions.at(term.operation), fmt::join(operands, ", "))};
    }
  }

  const CellProgram& program_;
  const Graph& graph_;
  std::string time_;
  std::string indent_;
  std::vector<Code> codes_;
  std::vector<int> uses_;
  std::vector<bool> feeds_discontinuity_;
  std::vector<bool> is_double_;
  std::string lines_;
};

std::string updates_of(const CellProgram& program) {
  const bool has_substeps = program.substeps > 1;
  const std::string indent(has_substeps ? 6 : 4, ' ');
  const Block block(program, program.update_order, program.updates,
                    has_substeps ? fmt::format("context.clock.time(part / {}.0)", program.substeps)
                                 : "context.clock.time()",
                    indent);
  std::string text = block.lines();
  for (const auto& [field, term] : program.updates)
    text +=
        fmt::format("{}{} = {};\n", indent, field_name(program, "own", field), block.result(term));
  return has_substeps ? fmt::format("    for (int part = 0; part < {}; ++part) {{\n{}    }}\n",
                                    program.substeps, text)
                      : text;
}

}  // namespace

std::string emit_call_operator(const CellProgram& program) {
  std::vector<std::string> parameters;
  std::string body = fmt::format("    [[maybe_unused]] const auto& here = {};\n",
                                 field_name(program, "out", program.outputs.at(0)));
  for (const int field : program.inputs) {
    parameters.push_back("auto " + field_name(program, "in", field));
    // A GPU takes the inputs of a stencil to be constant, which one that is updated in place is
    // not.
    const bool is_in_place = program.radius > 0 && std::ranges::count(program.outputs, field) > 0 &&
                             !program.writes_to_spare(field);
    body += fmt::format("    Real {} = {}();\n", field_name(program, "own", field),
                        field_name(program, is_in_place ? "out" : "in", field));
  }
  for (const int field : program.outputs)
    parameters.push_back("auto " + field_name(program, "out", field));
  for (const CellProgram::Write& write : program.updates) {
    if (std::ranges::count(program.inputs, write.field) == 0)
      body += fmt::format("    Real {} = 0;\n", field_name(program, "own", write.field));
  }
  body += updates_of(program);
  for (const CellProgram::Write& write : program.updates)
    body += fmt::format("    {} = {};\n", field_name(program, "out", write.field),
                        field_name(program, "own", write.field));
  if (!program.diagnostics.empty()) {
    const Block block(program, program.diagnostic_order, program.diagnostics,
                      "context.clock.time(1)", "      ");
    body += "    {  // From the new values.\n" + block.lines();
    for (const auto& [field, term] : program.diagnostics)
      body +=
          fmt::format("      {} = {};\n", field_name(program, "out", field), block.result(term));
    body += "    }\n";
  }
  return fmt::format(
      "  MILLRACE_FN void operator()({}) const {{\n{}  }}\n",
      fmt::join(parameters, parameters.size() > 3 ? ",\n                              " : ", "),
      body);
}

}  // namespace millrace::formula
