#include <algorithm>
#include <millrace/lbm/boundary/link_set.hpp>

namespace millrace::lbm {

std::span<const BoundarySource> sources_of(const LinkSet& set, Index number) {
  const auto from = [&](Index cell) {
    return std::ranges::lower_bound(set.sources, set.cells[cell].first_link, {},
                                    &BoundarySource::link);
  };
  return {from(number), from(number + 1)};
}

void append_cell(const LinkSet& from, Index number, LinkSet& to) {
  const int first = from.cells[number].first_link;
  const auto first_there = static_cast<int>(to.links.size());
  to.cells.push_back({from.cells[number].cell, first_there});
  for (const BoundarySource& source : sources_of(from, number))
    to.sources.emplace_back(source).link += first_there - first;
  for (int link = first; link < from.cells[number + 1].first_link; ++link) {
    to.links.push_back(from.links[link]);
    to.coefficients.push_back(from.coefficients[link]);
    if (!from.openings.empty()) to.openings.push_back(from.openings[link]);
  }
}

Mask with_linked_cells(Mask mask, const LinkSet& set) {
  for (std::size_t i = 0; i + 1 < set.cells.size(); ++i) mask.mark(set.cells[i].cell);
  return mask;
}

std::vector<bool> owned_links(const DomainSetup& setup, const LinkSet& set) {
  std::vector<bool> owned;
  for (std::size_t i = 0; i + 1 < set.cells.size(); ++i)
    owned.resize(set.cells[i + 1].first_link, owns(setup, set.cells[i].cell));
  return owned;
}

}  // namespace millrace::lbm
