// Updates the cells that have links, in a step of the moments on a GPU.
#pragma once

#include <millrace/lbm/storage/moment_step.hpp>

namespace millrace::lbm::detail {

/// A reader for the link rules of one cell. Rebuilding a population whose direction is known only
/// at run time is slow, so it serves what it can from the populations that arrive at the cell.
template <class Reader, int Stride>
struct ReaderAtCell {
  using Lattice = typename Reader::Lattice;
  using Real = typename Reader::Real;
  using OneCell = typename Reader::OneCell;

  const Reader& state;
  const Box& box;
  OneCell own;
  Real* shared;
  unsigned bounced = 0;  ///< a bit for each direction in which a closed face sent a population back

  /// The moving population q, in shared memory. A link's result replaces that of its own direction.
  MILLRACE_FN Real& arriving(int q) const { return shared[(q - 1) * Stride]; }

  MILLRACE_FN const OneCell& at(const Cell& /*cell*/) const { return own; }
  MILLRACE_FN Real outgoing(int q) const {
    return (bounced >> q & 1U) != 0 ? arriving(opposite(q)) : own.population(q);
  }
  MILLRACE_FN Real population_beside(const Cell& cell, const Cell& step, int q) const {
    // A rule reads from behind only where no link is in the way.
    if (step == direction(opposite(q))) return arriving(q);
    return state.population(wrapped_once(cell + step, box), q);
  }
  MILLRACE_FN auto moments_of_neighbour(const Cell& cell) const { return state.at(cell).moments(); }
};

/// The moments of a cell's mirror image. `signs` is -1 for each axis that is mirrored, and else 1.
template <class Real, int D>
__device__ __forceinline__ Moments<Real, D> mirror_image(Moments<Real, D> m,
                                                         const Vec<Real, 3>& signs) {
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) m.momentum[a] *= signs[a];
  for_axis_pairs<D>([&](int a, int b) {
    if (a != b) m.flux(a, b) *= signs[a] * signs[b];
  });
  return m;
}

/// A bit for each direction in which the boundary cell `number` has a link through slip faces only.
template <class Real>
__device__ __forceinline__ unsigned slip_directions(const LinkTableRef<Real>& table, Index number) {
  unsigned directions = 0;
  for (int i = table.cells[number].first_link; i < table.cells[number + 1].first_link; ++i) {
    const Link link = table.links[i];
    directions |= link.rule == LinkRule::copy ? 1U << link.direction : 0;
  }
  return directions;
}

/// The moments that the boundary cell `number` has before its collision. Each population is pulled
/// from `state`, so this can run at the same time as the tiles. For `Reflecting`, see
/// apply_link_rules. `shared` has room for the moving populations, `Stride` apart. If `lanes` is
/// 32, a whole warp must call this for the one cell.
template <bool Reflecting, int Stride, class Lattice, class Stored, class Collision, class Reader>
__device__ __forceinline__ auto stream_to_boundary_cell(
    const MomentStep<Lattice, Stored, Collision>& step, const Reader& state, Index number,
    RealOf<Stored>* shared, int lanes) {
  using Real = RealOf<Stored>;
  const Cell cell = step.links.cells[number].cell;
  const unsigned walls = faces_beside(step.box(), cell) & step.closed_faces;
  // The neighbours' indices along each axis, by c + 1. Beyond a closed face lies the mirror image
  // of the cell inside.
  Cell around[3]{wrapped_once(cell - Cell{1, 1, 1}, step.box()), cell,
                 wrapped_once(cell + Cell{1, 1, 1}, step.box())};
  Vec<Real, 3> signs[3]{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};
  MILLRACE_UNROLL
  for (int face = 0; face < 2 * Lattice::dimensions; ++face) {
    if ((walls & face_bit(face)) == 0) continue;
    around[is_upper(face) ? 2 : 0][axis_of(face)] = cell[axis_of(face)];
    signs[is_upper(face) ? 2 : 0][axis_of(face)] = -1;
  }
  const unsigned slips = walls != 0 ? slip_directions(step.links, number) : 0;
  ReaderAtCell<Reader, Stride> reader{state, step.box(), state.at(cell), shared};
  const auto leaving = step.collide.template populations<Lattice>(reader.own.moments());
  MILLRACE_UNROLL
  for (int q = 1; q < Lattice::size; ++q) {
    const Cell c = direction(q);
    const Cell neighbour{around[c[0] + 1][0], around[c[1] + 1][1], around[c[2] + 1][2]};
    const Vec<Real, 3> image{signs[c[0] + 1][0], signs[c[1] + 1][1], signs[c[2] + 1][2]};
    const Real streamed = outgoing_population<Lattice>(
        step.collide, mirror_image(state.at(neighbour).moments(), image), q, true);
    const bool bounces = (walls & faces_ahead(q)) != 0 && (slips >> q & 1U) == 0;
    reader.bounced |= bounces ? 1U << q : 0;
    reader.arriving(opposite(q)) = bounces ? leaving[q] : streamed;
  }
  if (lanes > 1) __syncwarp();
  Real rest_gain = apply_link_rules<Reflecting>(
      reader, step.links, number,
      [&](int q, Real incoming) { reader.arriving(opposite(q)) = incoming; },
      {static_cast<int>(threadIdx.x) & (lanes - 1), lanes, false});
  if (lanes > 1) {
    // The gains are added in the order in which a single thread adds them.
    const Real own_gain = rest_gain;
    rest_gain = 0;
    MILLRACE_UNROLL
    for (int lane = 0; lane < Lattice::size - 1; ++lane)
      rest_gain += __shfl_sync(~0U, own_gain, lane);
    __syncwarp();
  }
  MomentSums<Real, Lattice::dimensions> sums;
  sums.template add_all<Lattice>(
      [&](int q) { return q == 0 ? leaving[0] + rest_gain : reader.arriving(q); });
  return sums.total();
}

template <bool Plain, int Stride, class Lattice, class Stored, class Collision>
__device__ __forceinline__ void update_boundary_cell(
    const MomentStep<Lattice, Stored, Collision>& step, Index number, RealOf<Stored>* shared,
    int lanes) {
  const MomentReader<Lattice, Stored, Collision> state{step.from, step.collide};
  const Cell cell = step.links.cells[number].cell;
  const auto m = stream_to_boundary_cell<Plain, Stride>(step, state, number, shared, lanes);
  if ((threadIdx.x & (lanes - 1)) != 0) return;
  step.template collide_and_store<Plain>(m, cell, step.to.offset_of(cell),
                                         {step.domain.number_of(cell), step.clock.step()});
}

}  // namespace millrace::lbm::detail
