// The changes of a model's states over one step, as terms of a graph. `step` is a term too.
#pragma once

#include <millrace/reaction/couplings.hpp>

namespace millrace::reaction {

/// The generalised Rush-Larsen step. It is exact, for any step, if the state's rate is linear in
/// that state (Sundnes, Artebrant, Skavhaug & Tveito, IEEE Trans. Biomed. Eng. 56, 2009).
int rush_larsen_increment(formula::Graph& graph, const StateTerms& state, int step);

/// The increments of all states under the default scheme.
///
/// States that pass matter to each other take one linearly implicit step together (Hairer & Wanner,
/// Solving Ordinary Differential Equations II, section IV.7), which keeps their sums. Any other
/// state, such as a gate, takes a Rush-Larsen step. A step that would carry a state past its
/// equilibrium, or past a zero that its rate cannot cross, is shortened.
std::vector<int> safe_increments(formula::Graph& graph, const std::vector<StateTerms>& states,
                                 int step);

}  // namespace millrace::reaction
