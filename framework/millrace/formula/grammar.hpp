// The formula parser, which the parsers of kernels and .ode models extend. parser.cpp has the
// grammar.
#pragma once

#include <millrace/formula/parser.hpp>
#include <millrace/formula/source_text.hpp>
#include <optional>

namespace millrace::formula {

/// Makes a node. If all operands are numbers, it is folded into a number.
Node combine(Operation operation, std::vector<Node> operands);
Node combine(Operation operation, Node left, Node right);

class Parser {
 public:
  /// The text and the scope must outlive the parser.
  Parser(std::string_view text, const Scope& scope) : text_(text), scope_(scope) {}
  /// With a SourceText, errors give the file, line and column.
  Parser(const SourceText& source, const Scope& scope)
      : text_(source.content), scope_(scope), source_text_(&source) {}
  virtual ~Parser() = default;

  /// Parses the whole text as one formula.
  Parsed parse();

 protected:
  /// Throws an InputError that points at the position `at_`.
  [[noreturn]] void fail(const std::string& expectation) const;
  /// skip_space is called before every token, and skip_to_operand where an operand must follow.
  virtual void skip_space();
  virtual void skip_to_operand() {}
  /// Hooks for a name that began at `start`. The name has been consumed, and for a call so has the
  /// opening bracket.
  virtual Node value(const std::string& name, std::size_t start);
  virtual Node call(const std::string& name, std::size_t start);

  /// Whether a name is the user's. It then hides the word `not`.
  virtual bool is_defined(const std::string& name) const;
  /// Hooks for a user's function: the first turns an argument into what its parameter stands for,
  /// and the second is called at each use of the parameter.
  virtual Node bind_argument(Node argument) { return argument; }
  virtual Node use_argument(const Node& bound) { return bound; }
  const Function* user_function(const std::string& name) const;
  bool is_in_function() const { return !calls_.empty(); }

  /// `expression` parses a whole formula, up to where no operator follows. `comparison` parses a
  /// sub-expression.
  Node expression();
  Node comparison();
  /// Parses a call's arguments and its closing bracket.
  std::vector<Node> arguments();
  void require_count(const std::string& name, const std::vector<Node>& given, int wanted);
  /// Checks the arguments from `opening` up to the closing bracket that was just taken.
  void refuse_decimal_comma(std::size_t opening);
  void fail_at_leftover();

  char peek();
  bool take(std::string_view token);
  void expect(std::string_view token);
  /// Empty if no name comes next.
  std::string take_name();
  /// The text, with each table's file name replaced by its absolute path.
  std::string rewritten_text() const { return rewritten_ + std::string(text_.substr(copied_)); }

  std::string_view text_;
  const Scope& scope_;
  std::size_t at_ = 0;
  int open_brackets_ = 0;
  bool has_logic_words_ = true;              ///< whether `and`, `or` and `not` are operators
  bool allows_trailing_commas_ = false;      ///< whether a call may end in ",)"
  const SourceText* source_text_ = nullptr;  ///< the one that `text_` is, if any

 private:
  using Spellings = std::initializer_list<std::pair<std::string_view, Operation>>;

  std::optional<Operation> take_any(Spellings spellings);
  bool take_word(std::string_view word);
  Node conjunction();
  Node negation();
  Node relation();
  Node sum();
  Node product();
  Node chain(Node (Parser::*term)(), Spellings spellings);
  Node signed_power();
  Node primary();
  Node literal();
  bool may_use(Operation meant) const;
  Operation function_called(const std::string& name, std::size_t start);
  Node table_call();
  std::optional<std::string> take_quoted();
  Node user_call(const std::string& name, const Function& function);
  std::optional<Node> parameter_called(const std::string& name);
  void count_expansion(std::size_t size);

  struct Call {
    const Function* function;
    std::vector<Node> arguments;
    std::vector<int> uses;
  };
  std::vector<Call> calls_;   ///< the user's functions whose bodies are being parsed
  std::size_t expanded_ = 0;  ///< how much those calls have added so far
  std::size_t start_ = 0;     ///< where the current formula begins
  int nesting_ = 0;
  std::string rewritten_;  ///< text_ up to copied_, with full paths
  std::size_t copied_ = 0;
};

}  // namespace millrace::formula
