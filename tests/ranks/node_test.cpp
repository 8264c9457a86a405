// What the ranks of one node know of each other.
#include <millrace/core/ranks.hpp>

#include "ranks/on_ranks.hpp"

namespace millrace::test {
namespace {

MILLRACE_RANKS_SUITE(Nodes);

TEST_P(Nodes, EachRankHasAPlaceOfItsOwn) {
  EXPECT_EQ(detail::place_on_node().rank, Ranks::all().rank());
  EXPECT_EQ(detail::place_on_node().count, Ranks::all().count());
}

}  // namespace
}  // namespace millrace::test
