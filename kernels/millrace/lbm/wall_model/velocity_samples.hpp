// The velocities of listed cells in device memory, including cells that other ranks own. The wall
// model samples two cells from a wall, which is beyond a storage's ghost layer.
#pragma once

#include <map>
#include <millrace/core/exchange.hpp>
#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {

template <class Real>
class VelocitySamples {
 public:
  /// MPI-collective. `own` are fluid cells of this rank, and `foreign` of other ranks.
  VelocitySamples(const Grid& grid, const std::vector<Cell>& own, const std::vector<Cell>& foreign,
                  Device device);

  /// MPI-collective: launches the reading of all cells.
  void read(const Storage<Real>& storage);

  const Array<Cell>& own_cells() const { return own_cells_; }
  /// The own cells come first, in their order.
  const Vec<Real, 3>* velocities() const { return velocities_.data(); }
  int index_of_foreign(const Cell& cell) const {
    return foreign_indices_.at(domain_.number_of(cell));
  }

 private:
  struct Partner {
    Array<Cell> sent;
    Index first_received;
    Index received_count;
  };

  Box domain_;
  Array<Cell> own_cells_;
  Array<Vec<Real, 3>> velocities_;
  std::map<Index, int> foreign_indices_;
  std::vector<Partner> partners_;
  std::optional<millrace::detail::Exchange> exchange_;
};

}  // namespace millrace::lbm::detail
