// The parser of formulas, for languages that are built of them. parser.cpp has the grammar.
#pragma once

#include <millrace/formula/parser.hpp>
#include <millrace/formula/source_text.hpp>
#include <optional>

namespace millrace::formula {

/// Makes a node, or its value if the operands are all numbers.
Node combine(Operation operation, std::vector<Node> operands);
Node combine(Operation operation, Node left, Node right);

class Parser {
 public:
  /// Both must outlive it.
  Parser(std::string_view text, const Scope& scope) : text_(text), scope_(scope) {}
  /// Errors then point into the text.
  Parser(const SourceText& source, const Scope& scope)
      : text_(source.content), scope_(scope), source_text_(&source) {}
  virtual ~Parser() = default;

  /// The whole text, as one formula.
  Parsed parse();

 protected:
  /// Throws InputError about the place `at_`.
  [[noreturn]] void fail(const std::string& expectation) const;
  /// Before any token; and before one that has to be an operand.
  virtual void skip_space();
  virtual void skip_to_operand() {}
  /// For a name that begins at `start` and has been taken; for a call, with its bracket.
  virtual Node value(const std::string& name, std::size_t start);
  virtual Node call(const std::string& name, std::size_t start);

  /// One formula, which ends where no operator follows; and one that is a part of another.
  Node expression();
  Node comparison();
  /// Up to and with the closing bracket.
  std::vector<Node> arguments();
  void require_count(const std::string& name, const std::vector<Node>& given, int wanted);
  void fail_at_leftover();

  char peek();
  bool take(std::string_view token);
  void expect(std::string_view token);
  /// Empty if no name comes next.
  std::string take_name();
  /// With full paths to files.
  std::string rewritten_text() const { return rewritten_ + std::string(text_.substr(copied_)); }

  std::string_view text_;
  const Scope& scope_;
  std::size_t at_ = 0;
  int open_brackets_ = 0;

 private:
  using Spellings = std::initializer_list<std::pair<std::string_view, Operation>>;

  std::optional<Operation> take_any(Spellings spellings);
  Node sum();
  Node product();
  Node chain(Node (Parser::*term)(), Spellings spellings);
  Node signed_power();
  Node primary();
  Node literal();
  bool may_use(Operation meant) const;
  Operation function_called(const std::string& name, std::size_t start);
  Node table_call();

  const SourceText* source_text_ = nullptr;
  std::size_t start_ = 0;  ///< of the formula
  int nesting_ = 0;
  std::string rewritten_;  ///< text_ up to copied_, with full paths
  std::size_t copied_ = 0;
};

}  // namespace millrace::formula
