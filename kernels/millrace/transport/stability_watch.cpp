#include <algorithm>
#include <millrace/transport/stability_watch.hpp>
#include <set>

namespace millrace::transport::detail {
namespace {

struct FieldSample {
  double range = 0;
  double size = 0;  ///< the largest zigzag, or the largest value
  Cell worst{};
  bool is_finite = true;
  bool zigzags_everywhere = false;
};

/// A zigzag's amplitude is a sixteenth of the fourth difference.
FieldSample sample_field(const Grid& grid, const ReadField& read, int field,
                         bool looks_for_zigzag) {
  const std::vector<Cell> centres = spread_cells(grid, 256);
  const int axes = looks_for_zigzag ? grid.dimensions() : 0;
  std::vector<Cell> cells;
  for (const Cell& centre : centres) {
    cells.push_back(centre);
    for (int axis = 0; axis < axes; ++axis) {
      for (const int distance : {-2, -1, 1, 2}) {
        Cell offset{};
        offset[axis] = distance;
        cells.push_back(neighbour_of(grid, centre, offset));
      }
    }
  }
  const std::vector<double> values = read(field, cells);
  FieldSample found{std::ranges::max(values) - std::ranges::min(values), 0, centres.back()};
  found.is_finite = std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  std::size_t zigzags = 0;
  for (std::size_t i = 0; i < centres.size(); ++i) {
    const double* const own = &values[i * (1 + 4 * axes)];
    double size = axes == 0 ? std::abs(*own) : 0;
    for (const double* next = own + 1; next != own + 1 + Index{4} * axes; next += 4)
      size = std::max(size, std::abs(next[0] + next[3] - 4 * (next[1] + next[2]) + 6 * *own) / 16);
    if (size > found.size) std::tie(found.size, found.worst) = std::pair(size, centres[i]);
    zigzags += size > 0.02 * found.range ? 1 : 0;
  }
  found.zigzags_everywhere = axes > 0 && 2 * zigzags > centres.size();
  return found;
}

}  // namespace

StabilityWatch::StabilityWatch(const std::vector<Equation>& equations,
                               const std::vector<ScalarSetup>& scalars, const DomainSetup& setup,
                               ReadField read)
    : grid_(setup.grid), time_step_(setup.time_step), read_(std::move(read)) {
  // The analysis takes the cube of this many operations for each wave.
  constexpr std::size_t most_fields = 16;
  std::set<int> fields;
  for (const Equation& equation : equations) {
    const formula::CellProgram& program = equation.program;
    if (equation.when != When::step || !equation.is_explicit) continue;
    programs_.push_back(program);
    has_stencil_ |= program.radius > 0 || !program.sampled.empty();
    // The analysis is that of one Euler step of a fixed length, which acts on a few cells.
    can_analyse_ &= program.sampled.empty() && program.reductions.empty() &&
                    !program.has_stages() && !program.scope.adapts_time_step;
    for (const auto& update : program.updates) fields.insert(update.field);
  }
  can_analyse_ &= fields.size() <= most_fields;
  for (const int field : fields) {
    const int parts = substeps(scalars[field], setup);
    watched_.push_back(
        {field,
         scalars[field].diffusivity * time_step_ / parts / (grid_.spacing() * grid_.spacing()),
         parts});
  }
}

std::optional<Instability> StabilityWatch::check(Index step) {
  if (cleared_step_ < 0) cleared_step_ = step;
  bool has_grown = false;
  std::vector<Cell> worst_cells;
  std::vector<double> sizes;
  for (Watched& each : watched_) {
    FieldSample sample = sample_field(grid_, read_, each.field, has_stencil_);
    if (!sample.is_finite) return std::nullopt;
    if (!can_analyse_) {
      if (!sample.zigzags_everywhere || each.sound_range == 0)
        each.sound_range = std::max(each.sound_range, sample.range);
      if (sample.range > 100 * each.sound_range) return Instability{each.field, std::nullopt};
      continue;
    }
    has_grown |= has_stencil_ ? sample.size > std::max(4 * each.least_size, 0.02 * sample.range)
                              : sample.size > 4 * each.least_size;
    each.least_size = std::min(each.least_size, sample.size);
    worst_cells.push_back(sample.worst);
    sizes.push_back(sample.size);
  }
  // The first state is kept too, since the next check may find nothing but overflow.
  if (worst_cells.empty() || (!has_grown && !suspects_.empty())) return std::nullopt;
  suspects_.clear();
  for (const Watched& each : watched_) suspects_.push_back({each.field});
  for (const formula::CellProgram& program : programs_) {
    const auto inputs =
        read_inputs(program, read_, worst_cells, static_cast<double>(step) * time_step_);
    for (std::size_t i = 0; i < inputs.size(); ++i) suspects_[i].inputs.push_back(inputs[i]);
  }
  if (!has_grown) return std::nullopt;
  if (auto found = analyse(1 / static_cast<double>(std::max<Index>(step - cleared_step_, 1))))
    return found;
  for (std::size_t i = 0; i < sizes.size(); ++i) watched_[i].least_size = sizes[i];
  cleared_step_ = step;
  return std::nullopt;
}

std::optional<Instability> StabilityWatch::analyse(double least_growth) const {
  std::vector<int> fields;
  fields.reserve(watched_.size());
  for (const Watched& each : watched_) fields.push_back(each.field);
  for (const Suspect& suspect : suspects_) {
    Amplification step(fields, has_stencil_ ? grid_.dimensions() : 1);
    for (const Watched& each : watched_)
      step.add_diffusion(each.field, each.diffusivity, each.substeps);
    for (std::size_t i = 0; i < programs_.size(); ++i)
      step.add_equation(programs_[i], suspect.inputs[i]);
    if (step.is_time_stepping() && step.spurious_growth() > least_growth)
      return Instability{suspect.field, step.stable_fraction() * time_step_};
  }
  return std::nullopt;
}

}  // namespace millrace::transport::detail
