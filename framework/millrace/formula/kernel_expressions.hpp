// The expressions of a kernel, on top of the grammar in parser.cpp: fields, temporaries, offsets,
// and the functions that only kernels have. kernel_text.cpp adds the statements.
#pragma once

#include <millrace/core/error.hpp>
#include <millrace/formula/cell_program.hpp>
#include <millrace/formula/grammar.hpp>

namespace millrace::formula {

class KernelExpressions : public Parser {
 protected:
  KernelExpressions(const SourceText& code, const ProgramScope& scope, const Scope& constants);

  struct Assignment {
    std::size_t place;
    int term;
    bool is_read = false;
  };

  /// The kernel's text or, within a call, the body of the user's function.
  const SourceText& code() const { return *source_text_; }
  const Grid& grid() const { return program_.scope.grid; }
  void skip_space() override { at_ = code().past_space(at_, open_brackets_ > 0); }
  void skip_to_operand() override { at_ = code().past_space(at_, true); }
  bool is_constant(const std::string& name) const;

  /// Runs `action`, and makes any InputError from it point at `place` in the text.
  template <class Action>
  auto locating_errors(std::size_t place, const Action& action) {
    try {
      return action();
    } catch (const InputError& error) {
      code().fail(place, error.what());
    }
  }
  int term_of(const Node& tree, std::size_t place);

  const SourceText& kernel_code_;
  CellProgram program_;
  std::map<std::string, Node> built_in_;
  std::map<std::string, Assignment> assigned_;
  std::string fingerprint_;

 private:
  /// What a variable in a parsed tree stands for: a term, or a field read if `term` is -1.
  struct Meaning {
    int term;
    CellProgram::Read read;
  };

  bool is_defined(const std::string& name) const override;
  Node value(const std::string& name, std::size_t start) override;
  Node call(const std::string& name, std::size_t start) override;
  Node bind_argument(Node argument) override;
  Node use_argument(const Node& bound) override;

  Node variable(const std::string& name, const Meaning& meaning);
  std::optional<int> readable_field(const std::string& name, std::size_t start) const;
  Node plain_value(const std::string& name, std::size_t start);
  Cell offsets();
  /// Moves the value to the offset in brackets, if one follows.
  Node at_any_offset(Node own, std::size_t start);
  Node sample(const std::string& name, Operation kind);
  /// These two give a term.
  int difference(const std::string& name, int term, std::size_t start);
  int reduction(const std::string& name, int term);

  std::vector<Meaning> meanings_;
};

}  // namespace millrace::formula
