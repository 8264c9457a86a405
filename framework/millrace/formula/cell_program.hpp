// The per-cell computation of a text kernel or a reaction model, ready to be evaluated or emitted
// as C++.
#pragma once

#include <millrace/field/grid.hpp>
#include <millrace/formula/graph.hpp>
#include <millrace/formula/parameters.hpp>
#include <millrace/formula/parser.hpp>
#include <optional>
#include <set>

namespace millrace::formula {

/// A field that a kernel may name. The kernel sees offset + scale * the stored value.
struct FieldName {
  std::string name;
  bool is_writable = true;
  double scale = 1;
  double offset = 0;
};

/// The grid, time step, precision and fields that a kernel is compiled for.
struct ProgramScope {
  Grid grid;
  double time_step = 1;
  bool is_double = false;
  std::vector<FieldName> fields;
  /// Index in `fields` of the solid mask. Cells where it is not zero are skipped.
  std::optional<int> solid;
  bool adapts_time_step = false;  ///< if so, dt is a parameter, and `time_step` is not used

  std::optional<int> find(const std::string& name) const;
};

/// How a kernel that sets rates of change advances its fields. rk2 and rk3 preserve strong
/// stability.
enum class TimeScheme { euler, rk2, rk3, rk4 };
const std::vector<std::string>& names_of(TimeScheme);

class CellProgram {
 public:
  static constexpr int most_radius = 8;
  /// The limits on fields keep a launch's arguments within the size that a GPU accepts.
  static constexpr int most_fields = 96;
  static constexpr int most_sampled = 8;

  /// The field value that a variable of the graph stands for.
  struct Read {
    int field;
    Cell offset;
  };
  /// Assigns a term of the graph to a field.
  struct Write {
    int field;
    int term;
  };

  struct Rate {
    int field;
    int term;
    std::optional<int> remainder;  ///< the field that carries its rounding error over
  };
  /// A field that is interpolated, and the operation that says how.
  struct Sampled {
    int field;
    Operation kind;
    auto operator<=>(const Sampled&) const = default;
  };
  /// A random number of the cell at an offset.
  struct Draw {
    int number;
    Cell offset;
  };
  /// The sum or the largest value of a term over the fluid cells.
  struct Reduction {
    bool is_sum;
    int term;
    bool operator==(const Reduction&) const = default;
  };

  explicit CellProgram(ProgramScope given) : scope(std::move(given)) {}

  /// The term for a field's value at an offset from the cell, with its scale and offset applied.
  int read(int field, const Cell& offset = {});
  /// The term for any other leaf of a formula: a coordinate, the time or a random draw.
  int leaf(const Node& node);
  /// The index in `draws` of a new random number.
  int new_draw();
  /// The term for the length of the time step.
  int time_step();
  /// The term for the value that `term` has in the cell at an offset.
  int shifted(int term, const Cell& offset);
  /// The term for a reduction's result. Throws InputError beyond most_reductions.
  int reduce(const Reduction& reduction);
  /// Finishes the program; call it last. Cells that are solid, or where the term `skips` is not
  /// zero, keep their values. Throws InputError if the program exceeds a limit.
  void complete(std::optional<int> skips = std::nullopt);

  ProgramScope scope;
  Graph graph;
  std::vector<Read> reads;
  std::vector<Draw> draws;
  /// They are worked out in this order before each launch. One may use those before it.
  std::vector<Reduction> reductions;
  /// With a scheme, complete() makes an Euler step of each rate the update of its field.
  std::vector<Rate> rates;
  TimeScheme scheme = TimeScheme::euler;
  Parameters parameters{};  ///< as they were at the last launch
  /// The updates are applied simultaneously, once in each of `substeps` equal parts of the time
  /// step. A read of the cell's own value gives the result of the previous substep.
  std::vector<Write> updates;
  int substeps = 1;
  /// Outputs that are computed from the updated values at the end of the step.
  std::vector<Write> diagnostics;
  bool fast_math = false;
  bool uses_time_step = false;
  std::map<int, std::string> names;  ///< by term, to make the generated source readable
  /// Changes when the equations or their constants change. Checkpoints store it.
  std::string fingerprint;

  // complete() fills in the rest. `inputs` and `outputs` index `scope.fields`, and the
  // two orders list terms in the order of evaluation.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<Sampled> sampled;
  int radius = 0;
  // These two cover the reductions as well.
  std::set<int> used_fields;  ///< those that are read or sampled
  int reach = 0;
  std::vector<int> update_order;
  std::vector<int> diagnostic_order;

  /// For each term, whether it is computed in FP64 even if the fields are not.
  std::vector<bool> double_terms() const;
  /// A copy of a complete program in which the updates of `fields` add up rightly, however small
  /// they are. Each of those fields carries its rounding error over in a new field. The new fields
  /// follow the scope's own, in the same order.
  CellProgram compensated(const std::vector<int>& fields) const;
  bool has_stages() const { return !rates.empty() && scheme != TimeScheme::euler; }
  /// The program for any stage of the scheme; see Parameter. Two fields follow the scope's
  /// own for each rate: the values at the step's start, and a sum of earlier stages' rates.
  CellProgram stage_program() const;
  /// The program that writes the terms of reduction `index` to a field after the scope's own.
  CellProgram reduction_program(int index) const;
  bool reads_neighbours_of(int field) const;
  /// Whether an output goes to the field's second buffer, and is not updated in place.
  bool writes_to_spare(int field) const;
  /// Whether any update depends on a term for which the test holds.
  bool uses(const std::function<bool(Operation)>& test) const;
  /// Whether the program maps its input fields onto themselves, with no use of time or random
  /// numbers. Only such a program can have several steps fused.
  bool is_autonomous() const;

 private:
  int stored(int field, const Cell& offset);
  void order_terms();
  void list_fields();
  int shifted_leaf(const Term& term, const Cell& offset);
  int shifted_draw(int index, const Cell& offset);
  void compute_in_double(int term, int own);

  int draw_count_ = 0;
  std::set<int> double_terms_;
  std::map<std::array<int, 4>, int> read_numbers_;
  std::vector<int> neighbour_fields_;
};

}  // namespace millrace::formula
