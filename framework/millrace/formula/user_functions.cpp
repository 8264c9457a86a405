// The functions that a case defines. A call is parsed as the function's body, with each parameter
// standing for its argument.
#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/formula/grammar.hpp>
#include <tuple>

namespace millrace::formula {
namespace {

std::size_t size_of(const Node& node) {
  std::size_t size = 1 + node.table.size();
  for (const Node& operand : node.operands) size += size_of(operand);
  return size;
}

bool has_draw(const Node& node) {
  return is_random(node.operation) || std::ranges::any_of(node.operands, has_draw);
}

}  // namespace

void define_function(Functions& functions, std::string_view head, SourceText body) {
  head = detail::trimmed(head);
  const std::size_t opening = head.find('(');
  if (opening == std::string_view::npos || !head.ends_with(')'))
    throw InputError("this is no function's head. Write it in quotes, as in \"minmod(a, b)\".");
  const std::string name(detail::trimmed(head.substr(0, opening)));
  if (!is_free_name(name) || functions.contains(name))
    throw InputError(fmt::format("\"{}\" is taken, or cannot be a name. Choose another.", name));
  Function function{{}, std::move(body)};
  for (std::string_view list = detail::trimmed(head.substr(opening + 1, head.size() - opening - 2));
       !list.empty();) {
    const std::size_t end = std::min(list.find(','), list.size());
    const std::string parameter(detail::trimmed(list.substr(0, end)));
    // A parameter hides whatever else has its name, such as x or t.
    if (!is_free_name(parameter + "_") || parameter.empty() ||
        std::ranges::count(function.parameters, parameter) > 0)
      throw InputError(fmt::format(
          "\"{}\" is repeated, or cannot name a parameter. Choose another.", parameter));
    function.parameters.push_back(parameter);
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  functions.emplace(name, std::move(function));
}

const Function* Parser::user_function(const std::string& name) const {
  return scope_.functions && scope_.functions->contains(name) ? &scope_.functions->at(name)
                                                              : nullptr;
}

// Functions that call each other twice grow exponentially, so the total has a limit.
void Parser::count_expansion(std::size_t size) {
  constexpr std::size_t most = 1'000'000;
  expanded_ += size;
  if (expanded_ > most) fail("the functions make this formula too long. Split it up.");
}

Node Parser::user_call(const std::string& name, const Function& function) {
  std::vector<Node> given = arguments();
  require_count(name, given, static_cast<int>(function.parameters.size()));
  if (std::ranges::count(calls_, &function, &Call::function) > 0)
    fail(fmt::format("{} calls itself. Write it out instead.", name));
  count_expansion(function.body.content.size());
  for (Node& argument : given) argument = bind_argument(std::move(argument));
  const std::size_t count = given.size();
  calls_.push_back({&function, std::move(given), std::vector<int>(count)});

  auto place = std::tie(text_, source_text_, at_, start_, open_brackets_);
  const auto caller = std::tuple(text_, source_text_, at_, start_, open_brackets_);
  // As if within brackets, so that the body may go on over several lines.
  place = std::tuple(std::string_view(function.body.content), &function.body, 0, 0, 1);
  Node result = expression();
  if (at_ < text_.size()) fail_at_leftover();
  place = caller;
  calls_.pop_back();
  return result;
}

std::optional<Node> Parser::parameter_called(const std::string& name) {
  if (calls_.empty()) return std::nullopt;
  Call& call = calls_.back();
  const std::vector<std::string>& names = call.function->parameters;
  const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) return std::nullopt;
  const Node argument = call.arguments[index];
  count_expansion(size_of(argument));
  if (++call.uses[index] > 1 && has_draw(argument))
    fail(fmt::format("{} is random here, and would get a new number at each use. Use it once.",
                     name));
  return use_argument(argument);
}

}  // namespace millrace::formula
