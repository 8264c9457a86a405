#include <algorithm>
#include <millrace/domain/signals.hpp>
#include <millrace/math/distributions.hpp>
#include <millrace/transport/program_probe.hpp>

namespace millrace::transport::detail {
namespace {

using formula::CellProgram;
using formula::Operation;

/// The index in CellProgram::reads of the field's value at the cell itself; -1 if it is not read.
int own_read(const CellProgram& program, int field) {
  const auto found = std::ranges::find_if(program.reads, [&](const CellProgram::Read& read) {
    return read.field == field && read.offset == Cell{};
  });
  return found == program.reads.end() ? -1 : static_cast<int>(found - program.reads.begin());
}

/// Whether an update pulls its field firmly towards some value. Rounding can then hold the field
/// only a few hundred last digits away from that value, however long the run is. A gate spans 0 to
/// 1, so a far weaker pull still leaves it right to 0.2% of that span.
bool is_pulled_back(const CellProgram& program, std::size_t update, CellInputs inputs, double next,
                    bool may_be_gate) {
  const int field = program.updates[update].field;
  const double size = std::abs(inputs.values[own_read(program, field)]);
  const double least_pull = may_be_gate && size <= 1 ? 2e-5 : 2e-3;
  const double shift = 1e-6 * size;
  for (std::size_t i = 0; i < program.reads.size(); ++i)
    inputs.values[i] += program.reads[i].field == field ? shift : 0;
  return std::abs(updated_values(program, inputs)[update] - next - shift) > least_pull * shift;
}

/// Whether an update has a summand that does not depend on the written fields, and may be zero in
/// some places but not in others.
bool may_have_local_source(const CellProgram& program, std::size_t update) {
  const formula::Graph& graph = program.graph;
  std::set<int> evolving;
  std::set<int> with_source;
  bool varies_in_space = false;
  for (const int id : graph.needed_for({program.updates[update].term})) {
    const Operation operation = graph[id].operation;
    const auto& [a, b, c] = graph[id].operands;
    const auto in = [&](const std::set<int>& terms) {
      return std::array{terms.contains(a), terms.contains(b), terms.contains(c)};
    };
    const std::array<bool, 3> evolves = in(evolving);
    const std::array<bool, 3> has_source = in(with_source);
    const bool is_read = operation == Operation::variable;
    const bool is_written =
        is_read && std::ranges::count(program.outputs, program.reads[graph[id].which()].field) > 0;
    varies_in_space |=
        (is_read && !is_written) || (operation >= Operation::x && operation <= Operation::z);
    if (!is_written && evolves == std::array<bool, 3>{}) {
      if (!graph.is_number(id, 0)) with_source.insert(id);
      continue;
    }
    evolving.insert(id);
    const bool is_sum = operation == Operation::add || operation == Operation::subtract ||
                        operation == Operation::negate;
    const bool is_product = operation == Operation::multiply || operation == Operation::divide;
    if ((is_sum && (has_source[0] || has_source[1])) ||
        (is_product && has_source[0] && has_source[1]) ||
        (operation == Operation::select && (has_source[1] || has_source[2])))
      with_source.insert(id);
  }
  return varies_in_space && with_source.contains(program.updates[update].term);
}

bool loses_update(const CellProgram& program, std::size_t update,
                  const std::vector<CellInputs>& samples,
                  const std::vector<std::vector<double>>& results, bool may_be_gate) {
  const int own = own_read(program, program.updates[update].field);
  double changes = 0;
  double lost = 0;
  std::size_t worst = 0;
  double most_lost = 0;
  std::vector<std::size_t> unchanged;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double size = std::abs(samples[i].values[own]);
    const double change = std::abs(results[i][update] - samples[i].values[own]);
    if (!(change > 1e-13 * size)) {
      if (size > 0) unchanged.push_back(i);
      continue;
    }
    const double rounding = std::min(change, 0x1p-25 * size);
    changes += change;
    lost += rounding;
    if (rounding > most_lost) std::tie(worst, most_lost) = std::pair(i, rounding);
  }
  const auto drifts = [&](std::size_t i) {
    return !is_pulled_back(program, update, samples[i], results[i][update], may_be_gate);
  };
  if (lost > 2e-3 * changes) return drifts(worst);
  // On a background that stands still, a small source may lie between the samples.
  return 2 * unchanged.size() > samples.size() && may_have_local_source(program, update) &&
         drifts(unchanged[0]);
}

}  // namespace

std::vector<Cell> spread_cells(const Grid& grid, int count) {
  const Box box = grid.global_box();
  std::vector<Cell> cells(std::min<Index>(count, box.size()));
  for (Index i = 0; i < std::ssize(cells); ++i) {
    const double place = RandomSequence({.id = i}).uniform() * static_cast<double>(box.size());
    cells[i] = box.cell_at(box.size() <= count ? i : static_cast<Index>(place));
  }
  return cells;
}

Cell neighbour_of(const Grid& grid, const Cell& cell, const Cell& offset) {
  Cell other = grid.wrap(cell + offset);
  for (int axis = 0; axis < 3; ++axis)
    other[axis] = std::clamp(other[axis], 0, grid.cells()[axis] - 1);
  return other;
}

std::vector<CellInputs> read_inputs(const CellProgram& program, const ReadField& read,
                                    const std::vector<Cell>& cells, double time) {
  std::vector<CellInputs> samples;
  samples.reserve(cells.size());
  for (const Cell& cell : cells)
    samples.push_back({cell, time, std::vector<double>(program.reads.size())});
  for (const int field : program.inputs) {
    std::vector<Cell> wanted;
    std::vector<double*> places;
    for (std::size_t i = 0; i < program.reads.size(); ++i) {
      if (program.reads[i].field != field) continue;
      for (CellInputs& sample : samples) {
        wanted.push_back(neighbour_of(program.scope.grid, sample.cell, program.reads[i].offset));
        places.push_back(&sample.values[i]);
      }
    }
    const std::vector<double> values = read(field, wanted);
    for (std::size_t i = 0; i < values.size(); ++i) *places[i] = values[i];
  }
  return samples;
}

std::vector<double> updated_values(const CellProgram& program, const CellInputs& inputs) {
  const Vec3 position = program.scope.grid.position(inputs.cell);
  std::vector<double> terms(program.graph.size());
  program.graph.evaluate(
      program.update_order, terms.data(), [&](const formula::Term& term, const double*) {
        if (term.operation == Operation::variable) return inputs.values[term.which()];
        if (term.operation == Operation::t) return inputs.time;
        if (term.operation == Operation::parameter) return program.parameters[term.which()];
        const int axis = static_cast<int>(term.operation) - static_cast<int>(Operation::x);
        return axis < 3 ? position[axis] : 0.5;  // a random number or a sample
      });
  std::vector<double> values;
  values.reserve(program.updates.size());
  for (const CellProgram::Write& write : program.updates) values.push_back(terms[write.term]);
  return values;
}

std::vector<int> fields_losing_updates(const CellProgram& program, const ReadField& read,
                                       double from_time, double to_time, bool may_have_gates) {
  std::vector<CellInputs> samples =
      read_inputs(program, read, spread_cells(program.scope.grid, 512), 0);
  std::vector<std::vector<double>> results;
  results.reserve(samples.size());
  for (CellInputs& sample : samples) {
    // The times vary, so that a source which is about to switch on is seen.
    sample.time =
        std::lerp(from_time, to_time,
                  millrace::detail::golden_ratio_sequence(static_cast<int>(results.size())));
    results.push_back(updated_values(program, sample));
  }
  std::vector<int> losing;
  std::vector<int> others;
  for (std::size_t update = 0; update < program.updates.size(); ++update) {
    const int field = program.updates[update].field;
    if (own_read(program, field) >= 0)
      (loses_update(program, update, samples, results, may_have_gates) ? losing : others)
          .push_back(field);
  }
  if (losing.empty()) return {};
  // The others come along as far as there is room, so that the program is compiled only once more.
  losing.insert(losing.end(), others.begin(), others.end());
  std::set<int> used(program.inputs.begin(), program.inputs.end());
  used.insert(program.outputs.begin(), program.outputs.end());
  losing.resize(std::min(losing.size(), CellProgram::most_fields - used.size()));
  std::ranges::sort(losing);
  return losing;
}

}  // namespace millrace::transport::detail
