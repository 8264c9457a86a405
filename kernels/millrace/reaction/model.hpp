// A system of ordinary differential equations, from a file in the .ode format of gotran.
#pragma once

#include <filesystem>
#include <map>
#include <millrace/formula/source_text.hpp>
#include <millrace/formula/tree.hpp>

namespace millrace::reaction {

struct Symbol {
  /// An input is what the model uses and leaves undefined.
  enum class Kind { input, parameter, state, intermediate };

  std::string name;
  Kind kind = Kind::input;
  std::size_t place = 0;  ///< of its definition, or of an input's first use
  formula::Node formula;  ///< a number for a parameter or a state. Its variables number symbols
};

class Model {
 public:
  /// These throw InputError, which points into the text.
  explicit Model(formula::SourceText text);
  static Model read(const std::filesystem::path& file);

  const formula::SourceText& text() const { return text_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// -1 if there is none.
  int find(const std::string& name) const;
  /// In the order of the file.
  std::vector<std::string> names_of(Symbol::Kind kind) const;
  /// The intermediates, each after those that it uses.
  const std::vector<int>& order() const { return order_; }
  /// Of a state, the intermediate that is its derivative.
  int rate_of(int state) const { return find("d" + symbols_[state].name + "_dt"); }

  /// Every state, parameter and intermediate, with `given` in place of the file's values and for
  /// the inputs.
  std::map<std::string, double> evaluate(double time,
                                         const std::map<std::string, double>& given = {}) const;
  /// Differs when what the model computes does. Checkpoints hold it, so its form must not change.
  std::string fingerprint() const;

 private:
  void sort_intermediates();

  formula::SourceText text_;
  std::vector<Symbol> symbols_;
  std::map<std::string, int> numbers_;
  std::vector<int> order_;
};

/// In ode_file.cpp.
std::vector<Symbol> parse_symbols(const formula::SourceText& text);

}  // namespace millrace::reaction
