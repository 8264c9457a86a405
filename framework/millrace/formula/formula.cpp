#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/formula/formula.hpp>
#include <millrace/formula/grammar.hpp>

namespace millrace {
namespace {

using formula::Instruction;
using formula::Node;
using formula::Operation;

/// Appends the instructions for `node`, whose value will sit above `depth` others on the stack.
void compile(const Node& node, int depth, int& random_draws, std::vector<Instruction>& code) {
  if (depth >= formula::stack_size) {
    throw InputError("this formula is nested too deeply to evaluate. Simplify it.");
  }
  for (const Node& operand : node.operands) compile(operand, depth++, random_draws, code);
  const int count =
      is_random(node.operation) ? random_draws++ : static_cast<int>(node.table.size());
  code.push_back({node.operation, count, node.value});
  for (const formula::TableRow& row : node.table) {
    code.push_back({.value = row.argument});
    code.push_back({.value = row.value});
  }
}

bool uses(const std::vector<Instruction>& code, std::initializer_list<Operation> operations) {
  return std::ranges::find_first_of(code, operations, {}, &Instruction::operation) != code.end();
}

}  // namespace

Formula::Formula(const std::string& text, const formula::Scope& scope)
    : Formula(formula::parse(text, scope)) {}

Formula::Formula(formula::Parsed parsed) {
  std::vector<Instruction> code;
  int random_draws = 0;
  compile(parsed.tree, 0, random_draws, code);
  const bool in_space =
      uses(code, {Operation::x, Operation::y, Operation::z, Operation::rand, Operation::randn});
  const bool in_time = uses(code, {Operation::t});
  compiled_ = std::make_shared<const Compiled>(
      Compiled{std::move(parsed.tree), std::move(parsed.text), std::move(code), in_space, in_time});
}

formula::Parsed Formula::number(double value) {
  return {{Operation::number, value}, fmt::format("{}", value)};
}

double Formula::operator()(const Vec3& position, double time) const {
  return formula::evaluate({code().data(), static_cast<int>(code().size())}, {position, time});
}

double Formula::with_variables(const std::vector<double>& values) const {
  return formula::evaluate({code().data(), static_cast<int>(code().size())},
                           {{}, 0, {}, values.data()});
}

Formula Formula::times(double factor) const {
  if (factor == 0) return 0;
  return Formula(formula::Parsed{combine(Operation::multiply, {Operation::number, factor}, tree()),
                                 fmt::format("({}) * ({})", factor, text())});
}

bool Formula::uses_variable(int index) const {
  return std::ranges::any_of(code(), [&](const Instruction& each) {
    return each.operation == Operation::variable && each.value == index;
  });
}

bool Formula::is_zero() const { return tree().operation == Operation::number && tree().value == 0; }

bool varies_in_time(const VectorFormula& vector) {
  return std::ranges::any_of(vector, &Formula::varies_in_time);
}

bool is_zero(const VectorFormula& vector) { return std::ranges::all_of(vector, &Formula::is_zero); }

Vec3 evaluate(const VectorFormula& vector, const Vec3& position, double time) {
  return {vector[0](position, time), vector[1](position, time), vector[2](position, time)};
}

DeviceFormulas::DeviceFormulas(const std::vector<Formula>& formulas, Device device) {
  std::vector<Instruction> code;
  for (const Formula& each : formulas)
    code.insert(code.end(), each.code().begin(), each.code().end());
  code_ = Array<Instruction>(device, code);

  std::vector<formula::Program> programs;
  const Instruction* next = code_.data();
  for (const Formula& each : formulas) {
    programs.push_back({next, static_cast<int>(each.code().size())});
    next += each.code().size();
  }
  programs_ = Array<formula::Program>(device, programs);
}

}  // namespace millrace
