// Moves a term to a neighbouring cell, by moving every value that it depends on.
#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/formula/cell_program.hpp>

namespace millrace::formula {

int CellProgram::shifted(int term, const Cell& offset) {
  if (offset == Cell{}) return term;
  std::map<int, int> moved{{-1, -1}};
  for (const int id : graph.needed_for({term})) {
    Term own = graph[id];
    for (int& operand : own.operands) operand = moved.at(operand);
    if (is_random(own.operation)) own.value = shifted_draw(own.which(), offset);
    moved[id] = operand_count(own.operation) == 0 ? shifted_leaf(own, offset) : graph.insert(own);
  }
  return moved.at(term);
}

int CellProgram::shifted_draw(int index, const Cell& offset) {
  const Draw wanted{draws[index].number, draws[index].offset + offset};
  const auto found = std::ranges::find_if(draws, [&](const Draw& each) {
    return each.number == wanted.number && each.offset == wanted.offset;
  });
  if (found != draws.end()) return static_cast<int>(found - draws.begin());
  draws.push_back(wanted);
  return static_cast<int>(draws.size()) - 1;
}

int CellProgram::shifted_leaf(const Term& term, const Cell& offset) {
  if (term.operation == Operation::variable) {
    const Read own = reads[term.which()];
    const Cell total = own.offset + offset;
    if (std::ranges::any_of(total.entries, [](int cells) { return std::abs(cells) > most_radius; }))
      throw InputError(
          fmt::format("the offsets add up to more than {} cells. Set a field in an earlier kernel.",
                      most_radius));
    return stored(own.field, total);
  }
  const int axis = static_cast<int>(term.operation) - static_cast<int>(Operation::x);
  if (axis < 0 || axis > 2 || offset[axis] == 0) return graph.insert(term);
  const Grid& grid = scope.grid;
  const int place =
      graph.make(Operation::add, graph.insert(term), graph.number(offset[axis] * grid.spacing()));
  if (!grid.is_periodic(axis)) return place;
  // A flux across a periodic face must be the same from both sides.
  const int origin = graph.number(grid.origin()[axis]);
  return graph.make(Operation::add, origin,
                    graph.make(Operation::mod, graph.make(Operation::subtract, place, origin),
                               graph.number(grid.length(axis))));
}

}  // namespace millrace::formula
