#include <algorithm>
#include <millrace/core/launch.hpp>
#include <millrace/domain/rank_sums.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/storage/mass_keeper.hpp>

namespace millrace::lbm::detail {
namespace {

struct FindDensityShift {
  Index* sums;
  const double* cell_volumes;
  Index box_count;
  double density_sum;
  double fluid_volume;
  double* shift;

  MILLRACE_FN void operator()(Index) const {
    double missing = density_sum;
    for (Index box = 0; box < box_count; ++box) {
      missing -= static_cast<double>(sums[box]) * density_unit * cell_volumes[box];
      sums[box] = 0;
    }
    *shift = missing / fluid_volume;
  }
};

}  // namespace

bool needs_mass_keeper(const FlowSetup& setup) {
  const DomainSetup& whole = whole_of(setup);
  return is_nested(setup) && std::ranges::none_of(face_and_opening_ids(whole), [&](int id) {
           return boundary_of(whole, id).is_open();
         });
}

template <class Real>
MassKeeper<Real>::MassKeeper(const FlowPlan& plan, Device device)
    : ranks_(ranks_of(plan.grid())),
      fluid_volume_(plan.fluid_volume_in_cells()),
      sums_(device, plan.box_count()),
      shift_(device, 1) {
  std::vector<double> volumes(plan.box_count());
  for (int box = 0; box < plan.box_count(); ++box)
    volumes[box] = plan.box(box).grid().cell_volume() / plan.grid().cell_volume();
  cell_volumes_ = Array<double>(device, volumes);
}

template <class Real>
void MassKeeper<Real>::add_box(Storage<Real>& storage, MaskRef uncounted) {
  boxes_.emplace_back(&storage, uncounted);
}

template <class Real>
void MassKeeper<Real>::launch(const StepClock& clock) {
  const Device device = sums_.device();
  // A GPU's launches may be replayed at any step, so there the kernels read the clock.
  if (!device.is_cuda() && !is_mass_due(clock)) return;
  Index* sum = sums_.data();
  for (const auto& [storage, uncounted] : boxes_) storage->sum_densities(uncounted, clock, sum++);
  millrace::detail::sum_over_ranks(ranks_, sums_);
  for_each("lbm.find_density_shift", device, 1,
           FindDensityShift{sums_.data(), cell_volumes_.data(), sums_.size(), density_sum_,
                            fluid_volume_, shift_.data()});
  for (const auto& box : boxes_) box.first->shift_densities(clock, shift_.data());
}

template class MassKeeper<float>;
template class MassKeeper<double>;

}  // namespace millrace::lbm::detail
