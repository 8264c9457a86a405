// Typed, checked reading of one table of a case. Every failure is an InputError that names the
// file, the line, the key and the remedy. Defaults are written back into the document as they are
// used, so that it ends up as the case that ran.
#pragma once

#include <algorithm>
#include <millrace/case/document.hpp>
#include <millrace/case/physics.hpp>
#include <millrace/core/error.hpp>
#include <millrace/formula/formula.hpp>
#include <millrace/formula/kernel_text.hpp>
#include <millrace/geometry/voxels.hpp>
#include <optional>
#include <string>
#include <vector>

namespace millrace::app {

/// What a formula may depend on, besides the constants.
enum class Varies { never, in_time, in_space, in_space_randomly, in_space_and_time };

/// What a resumed run knows of the run that it continues.
struct EarlierRun {
  Settings settings;
  Value document;  ///< its case, with the defaults filled in
};

/// What all readers of one case share.
struct Context {
  const CaseSource* source = nullptr;
  const EarlierRun* earlier = nullptr;  ///< the run that is being resumed, if any
  formula::Scope constants;
  int dimensions = 0;
  std::optional<Voxels> first_image;
  int levels = 0;  ///< of refinement
  bool has_image = false;
  VesselListener on_vessel;
  /// Every file that the case reads. Readers see a constant context, and still add to this.
  mutable std::vector<std::filesystem::path> input_files;
};

/// A value in the document, with its dotted key.
class Entry {
 public:
  Entry(Value& value, std::string path, const Context& context)
      : value_(&value), path_(std::move(path)), context_(&context) {}

  [[noreturn]] void fail(const std::string& message) const;
  const Origin& origin() const { return value_->origin; }
  const Value& value() const { return *value_; }
  const Context& context() const { return *context_; }

  double number() const;
  double above(double bound) const;
  double positive() const { return above(0); }
  double non_negative() const;
  Index whole(Index least, Index most = 1LL << 53) const;
  bool boolean() const;
  const std::string& text() const;
  /// Reads a string of digits. A number is padded with zeros to `least` digits, since --set turns
  /// 0012 into the number 12.
  std::string digits(int least) const;
  /// Returns an absolute path, or the path of a bundled file (see bundled_file).
  std::filesystem::path file() const;
  /// Sets what --resume compares, in place of the value as it is written.
  void set_meaning(std::string meaning) const { value_->meaning = std::move(meaning); }
  /// Leaves the key out of the settings while it has this value. Section::feature calls it.
  void set_off_value(const Value& off) const { value_->off_meaning = meaning_of(off); }
  /// Calls `action`, and reports an InputError from it as an error of this entry.
  template <class Action>
  auto blaming(const Action& action) const {
    try {
      return action();
    } catch (const InputError& error) {
      fail(error.what());
    }
  }
  /// The index of the text in `names`. Upper and lower case count as equal.
  std::size_t choice(const Names& names) const;
  template <class Enumeration>
  Enumeration choice() const {
    return static_cast<Enumeration>(choice(names_of(Enumeration{})));
  }
  Formula formula(Varies varies) const { return formula(varies, context_->constants); }
  /// With other names than the case's constants.
  Formula formula(Varies varies, formula::Scope scope) const;
  /// Parses a text kernel. An error names the line and the column within the kernel's code.
  formula::CellProgram kernel(const formula::ProgramScope& scope,
                              std::optional<formula::TimeScheme> scheme = {}) const;
  formula::DomainFormula domain_formula(const formula::ProgramScope& scope) const;
  /// The text, with its place in the case file.
  formula::SourceText source_text() const;
  bool is_table() const { return value_->kind == Value::Kind::table; }
  bool is_list() const { return value_->kind == Value::Kind::list; }
  bool is_text() const { return value_->kind == Value::Kind::text; }

  std::vector<Entry> list() const;
  /// Reads a list that has an entry for each axis.
  std::vector<Entry> components() const;
  Vec3 vector() const;
  VectorFormula vector_formula(Varies varies) const;

 protected:
  void require(Value::Kind kind, const std::string& wanted) const;

  Value* value_;
  std::string path_;
  const Context* context_;
};

class Section : public Entry {
 public:
  /// Throws InputError if the table holds a key that is not in `keys`.
  Section(const Entry& entry, const Names& keys);

  bool has(const std::string& key) const { return value_->find(key) != nullptr; }
  std::optional<Entry> optional(const std::string& key) const;
  /// `example` completes the remedy "Add key = ...".
  Entry required(const std::string& key, const std::string& example) const;
  Entry get(const std::string& key, const Value& fallback) const;
  Entry get(const std::string& key, double fallback) const { return get(key, Value::of(fallback)); }
  Entry get(const std::string& key, const std::string& fallback) const {
    return get(key, Value::of(fallback));
  }
  Entry get(const std::string& key, const Vec3& fallback) const;

  /// Reads a key that switches a feature, which `off` leaves off. The key's default is `fallback`,
  /// except in a resumed run whose settings lack the key: then it is `off`. So neither a new key
  /// nor a new default changes or refuses an old run. Read every new key this way, except in
  /// [output] and [checkpoint], which do not affect the solution.
  Entry feature(const std::string& key, const Value& fallback, const Value& off) const;
  Entry feature(const std::string& key, double fallback, double off) const {
    return feature(key, Value::of(fallback), Value::of(off));
  }

  /// Prepares a key whose value Millrace chooses if it is missing or "auto"; get or feature then
  /// reads it. A resumed run takes such a value from the earlier run. Returns whether the case left
  /// the choice to Millrace.
  bool leaves_open(const std::string& key) const;
  /// Removes the key if its value is "auto".
  void drop_if_auto(const std::string& key) const;
  /// A table within this one; an empty one if it is absent.
  Section section(const std::string& key, const Names& keys) const {
    return {get(key, Value{}), keys};
  }
  /// The entries of a [[list]], each known by its `name`.
  std::vector<Section> named_sections(const std::string& key, const Names& keys) const;

  /// Drops `key` and returns true if `other` comes from a --set that is later than the key itself.
  bool drop_if_overridden(const std::string& key, const Origin& other) const;
  /// Which of these alternatives is present; "" if none. A --set of one drops the others.
  std::string one_of(const Names& keys) const;
  /// Refuses the `keys` that are present but not `applicable` to the kind of thing that `selector`
  /// chose. If a --set changed that choice, the keys from the file are dropped instead.
  void restrict(const Names& keys, const Names& applicable, const Entry& selector) const;

 private:
  Entry child(Value& value) const;
  std::string path_of(const std::string& key) const;
};

}  // namespace millrace::app
