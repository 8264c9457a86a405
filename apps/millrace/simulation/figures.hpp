// The results of a run as a tree of named values, which is written as summary.json.
#pragma once

#include <map>
#include <millrace/math/vec.hpp>
#include <string>
#include <variant>
#include <vector>

namespace millrace::app {

/// A single value, or a group of named Figures in the order in which they were added.
class Figures {
 public:
  struct Group {};
  using List = std::vector<Figures>;
  using Content =
      std::variant<Group, std::nullptr_t, Index, double, std::string, std::vector<Index>,
                   std::vector<double>, std::vector<std::string>, List>;

  /// The member of this name, which is added as an empty group if it is new.
  Figures& operator[](const std::string& name);
  /// Sets a member's value.
  void set(const std::string& name, Content content) {
    (*this)[name].content_ = std::move(content);
  }
  /// Sets a member to the first `dimensions` components of a vector.
  void set(const std::string& name, const Vec3& vector, int dimensions) {
    set(name, std::vector(vector.entries, vector.entries + dimensions));
  }
  /// Sets a member to the components about the axes of turning: in 2-D, only the one about z.
  void set_about_axes(const std::string& name, const Vec3& vector, int dimensions) {
    set(name, std::vector(vector.entries + (dimensions == 2 ? 2 : 0), vector.entries + 3));
  }

  bool has(const std::string& name) const { return members_.contains(name); }
  /// Throws InputError if there is no such member.
  const Figures& at(const std::string& name) const;
  const std::vector<std::string>& names() const { return names_; }
  const Content& content() const { return content_; }
  /// Throws InputError unless this is a single number.
  double number() const;

  /// A line for the terminal, with those of `members` that are present and numeric. It is empty if
  /// there are none.
  std::string line(const std::string& title, const std::vector<std::string>& members) const;
  /// Like line(), with all members. Those whose names end in _mean get a line of their own, first.
  std::string lines_with_means(const std::string& title) const;

 private:
  Content content_;
  std::vector<std::string> names_;
  std::map<std::string, Figures> members_;
};

}  // namespace millrace::app
