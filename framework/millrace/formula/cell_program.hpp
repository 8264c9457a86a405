// What a kernel or a model does at each cell, ready to be evaluated or turned into source.
#pragma once

#include <millrace/field/grid.hpp>
#include <millrace/formula/graph.hpp>
#include <millrace/formula/parser.hpp>
#include <optional>

namespace millrace::formula {

/// A field that a text may name. It reads as offset + scale x what is stored.
struct FieldName {
  std::string name;
  bool is_writable = true;
  double scale = 1;
  double offset = 0;
};

/// What a text is compiled for.
struct ProgramScope {
  Grid grid;
  double time_step = 1;
  bool is_double = false;
  std::vector<FieldName> fields;
  /// Where this one of the fields is not zero, a cell is skipped.
  std::optional<int> solid;

  std::optional<int> find(const std::string& name) const;
};

class CellProgram {
 public:
  static constexpr int most_radius = 8;
  /// These two keep a launch's arguments within what a GPU takes.
  static constexpr int most_fields = 96;
  static constexpr int most_sampled = 8;

  /// What a variable of the graph stands for.
  struct Read {
    int field;
    Cell offset;
  };
  struct Write {
    int field;
    int term;
  };

  explicit CellProgram(ProgramScope given) : scope(std::move(given)) {}

  /// Terms. The first is in the field's own units, and the second is any other leaf of a formula.
  int read(int field, const Cell& offset = {});
  int leaf(const Node& node);
  /// Call it last. Where `skips` is not zero, or the cell is solid, every field keeps its value.
  /// Throws InputError if the program is past a limit.
  void complete(std::optional<int> skips = std::nullopt);

  ProgramScope scope;
  Graph graph;
  std::vector<Read> reads;
  /// These are made together, `repeats` times over in equal parts of the step. Each time, a read
  /// of the cell's own value gives the last result.
  std::vector<Write> updates;
  int repeats = 1;
  /// Then these, at the step's end.
  std::vector<Write> closing;
  bool fast_math = false;
  std::map<int, std::string> names;  ///< of terms, for the source
  /// Differs when the text or a constant in it does. Checkpoints hold it.
  std::string fingerprint;

  // From complete(). The first three list fields.
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<int> sampled;
  int radius = 0;
  std::vector<int> update_order;
  std::vector<int> closing_order;

  bool reads_neighbours_of(int field) const;
  /// Whether the next state of its inputs follows from them alone, whichever step it is.
  bool is_autonomous() const;

 private:
  int stored(int field, const Cell& offset);
  void list_fields();

  int draws_ = 0;
  std::map<std::array<int, 4>, int> read_numbers_;
  std::vector<int> neighbour_fields_;
};

}  // namespace millrace::formula
