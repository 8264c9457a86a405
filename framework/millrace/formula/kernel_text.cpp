// The grammar, on top of that of kernel_expressions.hpp:
//   kernel    = {statement (line end | ";")}
//   statement = name "=" comparison | "skip" "(" comparison ")"
#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/text.hpp>
#include <millrace/formula/kernel_expressions.hpp>
#include <millrace/formula/kernel_text.hpp>

namespace millrace::formula {
namespace {

class KernelParser final : KernelExpressions {
 public:
  KernelParser(const SourceText& code, const ProgramScope& scope, const Scope& constants,
               std::optional<TimeScheme> scheme)
      : KernelExpressions(code, scope, constants), has_scheme_(scheme.has_value()) {
    program_.scheme = scheme.value_or(TimeScheme::euler);
  }

  CellProgram parse_all(std::string* rewritten) {
    for (skip_to_operand(); at_ < text_.size(); skip_to_operand()) {
      if (take(";")) continue;
      statement();
      if (peek() != '\n' && peek() != ';' && at_ < text_.size()) fail_at_leftover();
    }
    require_all_read();
    if (program_.updates.empty() && program_.rates.empty()) {
      code().fail(0, has_scheme_ ? "this kernel sets no rate. Add a line such as dT_dt = 1."
                                 : "this kernel sets no field. Add a line such as T = T + 1.");
    }
    return finish(rewritten);
  }

  DomainFormula parse_formula(std::string* rewritten) {
    open_brackets_ = 1;  // so that it may go on over several lines
    const int term = term_of(expression(), 0);
    if (at_ < text_.size()) fail_at_leftover();
    if (program_.uses_time_step) code().fail(0, "this cannot depend on dt.");
    for (const int id : program_.graph.needed_for({term})) {
      if (const Operation own = program_.graph[id].operation;
          !is_pure(own) && own != Operation::number && own != Operation::t &&
          own != Operation::parameter)
        code().fail(
            0,
            "this differs from cell to cell. Take one value for all, as in dx / max_of(abs(u)).");
    }
    return {finish(rewritten), term};
  }

 private:
  CellProgram finish(std::string* rewritten) {
    locating_errors(0, [&] {
      program_.complete(skips_);
      if (program_.has_stages())
        program_.stage_program();  // which has more fields, and may pass a limit
    });
    require_enough_cells_to_mirror();
    program_.fingerprint = millrace::detail::digest_of(fingerprint_);
    if (rewritten != nullptr) *rewritten = rewritten_text();
    return std::move(program_);
  }

  /// The field whose rate of change has this name, as dT_dt has.
  std::optional<int> field_with_rate(const std::string& name) const {
    if (!name.starts_with('d') || !name.ends_with("_dt") || program_.scope.find(name))
      return std::nullopt;
    const std::optional<int> field = program_.scope.find(name.substr(1, name.size() - 4));
    return field && program_.scope.fields[*field].is_writable ? field : std::nullopt;
  }

  void statement() {
    const std::size_t start = at_;
    const std::string name = take_name();
    if (name.empty())
      fail("expected a name here, as in name = formula. A long line may go on after an operator.");
    fingerprint_ += name + "=";
    if (name == "skip" && take("(")) {
      const int condition = term_of(expression(), start);
      expect(")");
      locating_errors(start, [&] {
        skips_ = skips_ ? program_.graph.make(Operation::select, *skips_, *skips_, condition)
                        : condition;
      });
      return;
    }
    if (peek() == '[') fail("a kernel sets only its own cell. Leave the offset out.");
    if (!take("=")) fail(fmt::format("expected = here, as in {} = formula.", name));
    const std::optional<int> field = program_.scope.find(name);
    if (assigned_.contains(name)) {
      code().fail(start, fmt::format("{} is already set on line {}. Set each name once.", name,
                                     kernel_code_.line_of(assigned_[name].place)));
    }
    if (field ? !program_.scope.fields[*field].is_writable
              : built_in_.contains(name) || is_constant(name))
      code().fail(start, fmt::format("{} cannot be set. Choose another name.", name));
    if (field && has_scheme_) {
      code().fail(
          start,
          fmt::format(
              "a kernel with a scheme sets only rates. Set d{0}_dt, or set {0} in a second kernel.",
              name));
    }
    const int term = term_of(expression(), start);
    const std::optional<int> advanced = has_scheme_ ? field_with_rate(name) : std::nullopt;
    assigned_[name] = {start, term, field || advanced};
    if (advanced) program_.rates.push_back({*advanced, term});
    program_.names.try_emplace(term, name);
    if (field) program_.updates.push_back({*field, term});
  }

  void require_all_read() const {
    const auto unread = std::ranges::min_element(assigned_, {}, [](const auto& each) {
      return std::pair(each.second.is_read, each.second.place);
    });
    if (unread == assigned_.end() || unread->second.is_read) return;
    if (field_with_rate(unread->first)) {
      code().fail(unread->second.place,
                  fmt::format("nothing reads {}. To step a field by its rate, give the kernel a "
                              "scheme, such as scheme = \"rk3\".",
                              unread->first));
    }
    std::vector<std::string> fields;
    for (const FieldName& field : program_.scope.fields) {
      if (field.is_writable) fields.push_back(has_scheme_ ? "d" + field.name + "_dt" : field.name);
    }
    code().fail(unread->second.place,
                fmt::format("{} is no field, and nothing reads it. {}", unread->first,
                            fields.empty() ? "Add a [[field]] of this name."
                                           : suggest(unread->first, fields)));
  }

  void require_enough_cells_to_mirror() const {
    for (int axis = 0; axis < grid().dimensions(); ++axis) {
      if (grid().is_periodic(axis) || grid().cells()[axis] >= program_.reach) continue;
      code().fail(0, fmt::format("this kernel reaches {} cells, and the domain has fewer along {}. "
                                 "Use more cells, or make that axis periodic.",
                                 program_.reach, "xyz"[axis]));
    }
  }

  bool has_scheme_;
  std::optional<int> skips_;
};

Scope with_draws(Scope constants) {
  constants.random = true;
  return constants;
}

}  // namespace

CellProgram parse_kernel(const SourceText& code, const ProgramScope& scope, const Scope& constants,
                         std::string* rewritten, std::optional<TimeScheme> scheme) {
  code.require_not_too_long();
  return KernelParser(code, scope, with_draws(constants), scheme).parse_all(rewritten);
}

DomainFormula parse_domain_formula(const SourceText& text, const ProgramScope& scope,
                                   const Scope& constants, std::string* rewritten) {
  text.require_not_too_long();
  return KernelParser(text, scope, with_draws(constants), {}).parse_formula(rewritten);
}

double DomainFormula::value(const Parameters& parameters, double time) const {
  std::vector<double> values(program.graph.size());
  program.graph.evaluate(program.graph.needed_for({term}), values.data(),
                         [&](const Term& leaf, const double*) {
                           return leaf.operation == Operation::t ? time : parameters[leaf.which()];
                         });
  return values[term];
}

}  // namespace millrace::formula
