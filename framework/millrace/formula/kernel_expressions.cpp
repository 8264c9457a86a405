#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/text.hpp>
#include <millrace/formula/kernel_expressions.hpp>
#include <millrace/formula/kernel_text.hpp>
#include <numbers>

namespace millrace::formula {

const std::vector<std::string>& kernel_function_names() {
  static const std::vector<std::string> names{
      "sample", "sample_nearest", "sample_cubic", "laplacian", "ddx",     "ddy",     "ddz",
      "sum_of", "mean_of",        "min_of",       "max_of",    "poisson", "binomial"};
  return names;
}

KernelExpressions::KernelExpressions(const SourceText& code, const ProgramScope& scope,
                                     const Scope& constants)
    : Parser(code, constants), kernel_code_(code), program_(scope) {
  built_in_ = {{"t", {Operation::t}},
               {"pi", {Operation::number, std::numbers::pi}},
               {"dt", {Operation::number, scope.time_step}},
               {"dx", {Operation::number, grid().spacing()}}};
  for (int axis = 0; axis < grid().dimensions(); ++axis)
    built_in_[std::string(1, "xyz"[axis])] = {
        std::array{Operation::x, Operation::y, Operation::z}.at(axis)};
}

int KernelExpressions::term_of(const Node& tree, std::size_t place) {
  fingerprint_ += fingerprint_of(tree) + ";";
  int term = 0;
  locating_errors(place, [&] {
    term = program_.graph.add(tree, [&](const Node& leaf) {
      if (leaf.operation != Operation::variable) return program_.leaf(leaf);
      const Meaning& meaning = meanings_[static_cast<std::size_t>(leaf.value)];
      return meaning.term >= 0 ? meaning.term
                               : program_.read(meaning.read.field, meaning.read.offset);
    });
  });
  return term;
}

bool KernelExpressions::is_constant(const std::string& name) const {
  return std::ranges::count(scope_.constants, name) > 0;
}

Node KernelExpressions::variable(const std::string& name, const Meaning& meaning) {
  const Cell& offset = meaning.read.offset;
  fingerprint_ += fmt::format("{}[{},{},{}]", name, offset[0], offset[1], offset[2]);
  meanings_.push_back(meaning);
  return {Operation::variable, static_cast<double>(meanings_.size() - 1)};
}

std::optional<int> KernelExpressions::readable_field(const std::string& name,
                                                     std::size_t start) const {
  const std::optional<int> field = program_.scope.find(name);
  if (field && (built_in_.contains(name) || is_constant(name)))
    code().fail(start,
                fmt::format("{} is a field, but also has another meaning here. Rename one.", name));
  if (field && assigned_.contains(name)) {
    code().fail(start,
                fmt::format("{} is set on line {}, but that lands only after the kernel. Use a "
                            "temporary for its old or its new value, or a second kernel.",
                            name, kernel_code_.line_of(assigned_.at(name).place)));
  }
  return field;
}

Cell KernelExpressions::offsets() {
  Cell offset{};
  const std::string form = std::array{"[1]", "[1, 0]", "[1, 0, 0]"}.at(grid().dimensions() - 1);
  for (int axis = 0; axis < grid().dimensions(); ++axis) {
    peek();
    const std::size_t start = at_;
    const Node cells = comparison();
    if (cells.operation != Operation::number || cells.value != std::round(cells.value))
      code().fail(start,
                  "an offset is a fixed, whole number of cells. For any other, use sample().");
    if (std::abs(cells.value) > CellProgram::most_radius)
      code().fail(start,
                  fmt::format("a kernel reaches {} cells at most. Further off, use sample().",
                              CellProgram::most_radius));
    offset[axis] = static_cast<int>(cells.value);
    if (!take(axis + 1 < grid().dimensions() ? "," : "]"))
      fail(fmt::format("the grid is {}-D, so offsets look like {}.", grid().dimensions(), form));
  }
  return offset;
}

bool KernelExpressions::is_defined(const std::string& name) const {
  return Parser::is_defined(name) || assigned_.contains(name) || program_.scope.find(name);
}

Node KernelExpressions::at_any_offset(Node own, std::size_t start) {
  if (!take("[")) return own;
  const Cell offset = offsets();
  const int term = term_of(own, start);
  return variable(
      "", {locating_errors(start, [&] { return program_.shifted(term, offset); }), {0, offset}});
}

Node KernelExpressions::value(const std::string& name, std::size_t start) {
  if (const std::optional<int> field = readable_field(name, start))
    return variable(name, {-1, {*field, take("[") ? offsets() : Cell{}}});
  Node result = plain_value(name, start);
  if (peek() == '[' && !assigned_.contains(name))
    fail(fmt::format("{} is neither a field nor a temporary, so it has no neighbours.", name));
  return at_any_offset(std::move(result), start);
}

// As a term, an argument is worked out once however often the body uses it.
Node KernelExpressions::bind_argument(Node argument) {
  if (argument.operation == Operation::number) return argument;
  return variable("", {term_of(argument, at_)});
}

Node KernelExpressions::use_argument(const Node& bound) { return at_any_offset(bound, at_); }

Node KernelExpressions::plain_value(const std::string& name, std::size_t start) {
  if (const auto found = assigned_.find(name); found != assigned_.end() && !is_in_function()) {
    found->second.is_read = true;
    return variable(name, {found->second.term});
  }
  if (const auto found = built_in_.find(name); found != built_in_.end()) {
    const double own = found->second.value;
    program_.uses_time_step |= name == "dt";
    if (name == "dt" && program_.scope.adapts_time_step) {
      if (is_constant(name))
        code().fail(start,
                    "dt changes in this case, and the constant of that name does not. Rename it.");
      return variable(name, {program_.time_step()});
    }
    if (is_constant(name) && std::abs(scope_.value_of(name) - own) > 1e-12 * own)
      code().fail(
          start,
          fmt::format("{} is {} in a kernel, and the constant of that name is not. Rename it.",
                      name, own));
    return found->second;
  }
  if (is_constant(name)) return {Operation::number, scope_.value_of(name)};
  std::vector<std::string> known = scope_.constants;
  for (const FieldName& field : program_.scope.fields) known.push_back(field.name);
  for (const auto& [each, meaning] : built_in_) known.push_back(each);
  for (const auto& [each, meaning] : assigned_) known.push_back(each);
  if (known.size() > 200) known.resize(200);
  code().fail(start, fmt::format("unknown name \"{}\", which no line above sets. {}",
                                 name.substr(0, 64), suggest(name.substr(0, 64), known)));
}

Node KernelExpressions::sample(const std::string& name, Operation kind) {
  peek();
  const std::size_t field_start = at_;
  const std::optional<int> field = readable_field(take_name(), field_start);
  if (!field || !take(","))
    code().fail(field_start,
                fmt::format("expected a field and a position, as in {}(T, x - dx/2, y).", name));
  std::vector<Node> position = arguments();
  require_count("after its field, " + name, position, grid().dimensions());
  for (int axis = 0; axis < grid().dimensions(); ++axis) {
    position[axis] = combine(Operation::divide,
                             combine(Operation::subtract, std::move(position[axis]),
                                     {Operation::number, grid().position({})[axis]}),
                             {Operation::number, grid().spacing()});
  }
  position.resize(3);
  const FieldName& own = program_.scope.fields[*field];
  fingerprint_ += own.name;
  Node stored{kind, static_cast<double>(*field), std::move(position)};
  return combine(Operation::add, {Operation::number, own.offset},
                 combine(Operation::multiply, {Operation::number, own.scale}, std::move(stored)));
}

int KernelExpressions::difference(const std::string& name, int term, std::size_t start) {
  using enum Operation;
  Graph& graph = program_.graph;
  const auto neighbour = [&](int axis, int cells) {
    Cell offset{};
    offset[axis] = cells;
    return locating_errors(start, [&] { return program_.shifted(term, offset); });
  };
  const double spacing = grid().spacing();
  if (name != "laplacian") {
    const int axis = name.back() - 'x';
    if (axis >= grid().dimensions())
      code().fail(start,
                  fmt::format("the grid is {}-D, so it has no {}.", grid().dimensions(), name));
    return graph.make(divide, graph.make(subtract, neighbour(axis, 1), neighbour(axis, -1)),
                      graph.number(2 * spacing));
  }
  // Differences from the cell's own value keep their digits on a large mean, such as 300 K.
  int sum = graph.number(0);
  for (int axis = 0; axis < grid().dimensions(); ++axis) {
    sum = graph.make(add, sum,
                     graph.make(add, graph.make(subtract, neighbour(axis, 1), term),
                                graph.make(subtract, neighbour(axis, -1), term)));
  }
  return graph.make(divide, sum, graph.number(spacing * spacing));
}

int KernelExpressions::reduction(const std::string& name, int term) {
  Graph& graph = program_.graph;
  if (name == "min_of")
    return graph.make(Operation::negate,
                      program_.reduce({false, graph.make(Operation::negate, term)}));
  const int total = program_.reduce({name != "max_of", term});
  if (name != "mean_of") return total;
  const int cells = program_.scope.solid
                        ? program_.reduce({true, graph.number(1)})
                        : graph.number(static_cast<double>(grid().global_box().size()));
  return graph.make(Operation::divide, total, cells);
}

Node KernelExpressions::call(const std::string& name, std::size_t start) {
  if (std::ranges::count(kernel_function_names(), name) == 0) return Parser::call(name, start);
  if (name == "sample") return sample(name, Operation::sample);
  if (name == "sample_nearest") return sample(name, Operation::sample_nearest);
  if (name == "sample_cubic") return sample(name, Operation::sample_cubic);
  std::vector<Node> given = arguments();
  require_count(name, given, name == "binomial" ? 2 : 1);
  if (name == "poisson" || name == "binomial") {
    return {name == "poisson" ? Operation::poisson : Operation::binomial,
            static_cast<double>(program_.new_draw()), std::move(given)};
  }
  const int term = term_of(given[0], start);
  if (!name.ends_with("_of")) return variable(name, {difference(name, term, start)});
  return variable(name, {locating_errors(start, [&] { return reduction(name, term); })});
}

}  // namespace millrace::formula
