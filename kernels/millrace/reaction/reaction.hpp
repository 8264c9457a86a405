// A step of a model in each cell, as a text kernel of radius 0. Its states are fields.
#pragma once

#include <millrace/formula/cell_program.hpp>
#include <millrace/formula/formula.hpp>
#include <millrace/reaction/model.hpp>

namespace millrace::reaction {

/// Both are of first order. Rush-Larsen is exact for a state whose rate is linear in it, at any
/// step (Sundnes, Artebrant, Skavhaug & Tveito, IEEE Trans. Biomed. Eng. 56, 2009).
enum class Scheme { rush_larsen, euler };
const std::vector<std::string>& names_of(Scheme);

struct ReactionSetup {
  static constexpr int most_substeps = 10'000;

  Model model;
  Scheme scheme = Scheme::rush_larsen;
  /// If given, the other states take Euler steps.
  std::optional<std::vector<std::string>> rush_larsen_states;
  int substeps = 1;
  std::map<std::string, Formula> parameters;  ///< (x, t), in place of the model's values
  std::vector<std::string> outputs;           ///< intermediates, which go to fields of their names
  bool fast_math = false;
};

/// The scope has a field for each state and output. What the model leaves undefined is a field too,
/// or else x, y or z. Throws InputError.
formula::CellProgram step_program(const ReactionSetup& setup, const formula::ProgramScope& scope);
/// It only sets the outputs, from the states as they are.
formula::CellProgram output_program(const ReactionSetup& setup, const formula::ProgramScope& scope);

}  // namespace millrace::reaction
