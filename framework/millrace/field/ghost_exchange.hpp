// Brings the ghosts of a field on a distributed grid up to date from the neighbouring ranks.
#pragma once

#include <millrace/field/decomposition.hpp>
#include <millrace/field/field.hpp>
#include <millrace/field/packing.hpp>

namespace millrace::detail {

/// The buffers for one width, which the field keeps from one exchange to the next.
struct GhostBuffers {
  GhostBuffers(const Grid& grid, Device device, int width, int past_faces, std::size_t cell_bytes)
      : neighbours(neighbours_of(grid, width, past_faces)), exchange(device, routes(cell_bytes)) {}

  std::vector<Route> routes(std::size_t cell_bytes) const {
    std::vector<Route> all;
    all.reserve(neighbours.size());
    for (const Neighbour& each : neighbours) all.push_back(each.route(cell_bytes));
    return all;
  }

  template <class T>
  void start(Device device, const FieldRef<const T>& field) {
    for (std::size_t i = 0; i < neighbours.size(); ++i)
      pack(device, field, neighbours[i].sent, exchange.outgoing(i));
    exchange.start();
  }
  template <class T>
  void finish(Device device, const FieldRef<T>& field) {
    exchange.finish();
    for (std::size_t i = 0; i < neighbours.size(); ++i)
      unpack(device, field, neighbours[i].received, exchange.incoming(i));
  }

  std::vector<Neighbour> neighbours;
  Exchange exchange;
};

/// Together. Between making one and finish(), launch work that reads none of those ghosts. They
/// only mirror other ranks' cells, so the field counts as unchanged.
template <class T>
class GhostExchange {
 public:
  GhostExchange(const Field<T>& field, int width) : field_(field) {
    std::shared_ptr<GhostBuffers>& kept = FieldAccess::ghost_buffers(field)[width];
    // Ghosts that are stored past the domain's faces are part of what a neighbour reads.
    if (!kept) {
      kept = std::make_shared<GhostBuffers>(field.grid(), field.device(), width, width,
                                            field.components() * sizeof(T));
    }
    buffers_ = kept.get();
    buffers_->start(field.device(), field.ref());
  }

  void finish() const { buffers_->finish(field_.device(), FieldAccess::ref(field_)); }

 private:
  const Field<T>& field_;
  GhostBuffers* buffers_;
};

/// Together; it does nothing unless the grid is distributed.
template <class T>
void exchange_ghosts(const Field<T>& field, int width) {
  if (field.grid().is_distributed() && width > 0) GhostExchange<T>(field, width).finish();
}

}  // namespace millrace::detail
