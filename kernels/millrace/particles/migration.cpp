#include <algorithm>
#include <millrace/field/decomposition.hpp>
#include <millrace/particles/migration.hpp>

namespace millrace::particles::detail {
namespace {

struct Border {
  millrace::detail::Route route;
  std::vector<Traveller> outgoing;
  std::vector<Traveller> incoming;
  std::size_t outgoing_count = 0;
  std::size_t incoming_count = 0;
};

}  // namespace

std::vector<Traveller> trade(const Grid& grid, const std::vector<Traveller>& leaving) {
  std::vector<Border> borders;
  for (const millrace::detail::Neighbour& neighbour : millrace::detail::neighbours_of(grid, 1)) {
    // A journey crosses one side at a time.
    if (dot(neighbour.heading, neighbour.heading) > 1) continue;
    Border& border = borders.emplace_back(Border{neighbour.route(0)});
    for (const Traveller& traveller : leaving) {
      const int side = traveller.journey.heading;
      if (neighbour.heading[axis_of(side)] == (is_upper(side) ? 1 : -1))
        border.outgoing.push_back(traveller);
    }
    border.outgoing_count = border.outgoing.size();
  }
  millrace::detail::mpi::Transfers transfers;
  for (Border& border : borders) {
    const auto& [rank, outgoing_tag, incoming_tag, bytes] = border.route;
    transfers.receive(rank, incoming_tag, &border.incoming_count, sizeof(std::size_t));
    transfers.send(rank, outgoing_tag, &border.outgoing_count, sizeof(std::size_t));
  }
  transfers.wait();
  for (Border& border : borders) {
    const auto& [rank, outgoing_tag, incoming_tag, bytes] = border.route;
    border.incoming.resize(border.incoming_count);
    transfers.receive(rank, incoming_tag, border.incoming.data(),
                      border.incoming_count * sizeof(Traveller));
    transfers.send(rank, outgoing_tag, border.outgoing.data(),
                   border.outgoing_count * sizeof(Traveller));
  }
  transfers.wait();
  std::vector<Traveller> arriving;
  for (const Border& border : borders)
    arriving.insert(arriving.end(), border.incoming.begin(), border.incoming.end());
  std::ranges::sort(arriving, {}, [](const Traveller& each) { return each.particle.id; });
  return arriving;
}

}  // namespace millrace::particles::detail
