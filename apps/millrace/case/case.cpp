// Reads a case: the order of its tables, and [constants] and [run] themselves.
#include <fmt/format.h>

#include <map>
#include <millrace/case/readers.hpp>
#include <millrace/core/device.hpp>
#include <millrace/core/trigger.hpp>

namespace millrace::app {
namespace {

/// Evaluates each constant when it is first used, so that their order does not matter.
class Constants {
 public:
  Constants(const Section& root, Value& document, Context& context)
      : section_(root.section("constants", names_in(document))) {
    context.constants.constants = names_in(document);
    context.constants.value_of = [this](const std::string& name) {
      if (std::ranges::count(used_, name) == 0) used_.push_back(name);
      return value_of(name);
    };
    for (const std::string& name : context.constants.constants) {
      if (formula::is_free_name(name)) continue;
      section_.required(name, "").fail(
          "this cannot name a constant. Use letters, digits and _, and not x, y, z, t, pi or a "
          "function's name.");
    }
    for (const std::string& name : context.constants.constants)
      choose_by_device(*document.find("constants"), name);
    for (const std::string& name : context.constants.constants) value_of(name);
  }
  Constants(const Constants&) = delete;
  Constants& operator=(const Constants&) = delete;

  /// A --set of a misspelt constant would otherwise do nothing, silently.
  void refuse_unused_overrides() const {
    for (const auto& [name, value] : values_) {
      const Entry entry = section_.required(name, "");
      if (entry.origin().override_rank == 0 || std::ranges::count(used_, name) > 0) continue;
      entry.fail("nothing in the case uses this constant. " +
                 (used_.empty() ? "Remove it." : suggest(name, used_)));
    }
  }

 private:
  static Names names_in(Value& document) {
    Names names;
    if (const Value* const table = document.find("constants")) {
      for (const Value& constant : table->children) names.push_back(constant.key);
    }
    return names;
  }

  /// Replaces a table { cpu = ..., gpu = ... } by one of its values. A resumed run keeps the value
  /// that it began with, on whichever device it goes on.
  void choose_by_device(Value& table, const std::string& name) const {
    const Value& given = *table.find(name);
    if (given.kind != Value::Kind::table) return;
    const Section choices = section_.section(name, {"cpu", "gpu"});
    for (const char* const device : {"cpu", "gpu"}) choices.required(device, "1");
    const Value* chosen = given.find(default_device().is_cuda() ? "gpu" : "cpu");
    if (const EarlierRun* const earlier = section_.context().earlier) {
      const Value* const constants = earlier->document.find("constants");
      if (constants != nullptr && constants->find(name) != nullptr) chosen = constants->find(name);
    }
    table.set(name, *chosen);
  }

  double value_of(const std::string& name) {
    if (values_.contains(name)) return values_[name];
    const Entry entry = section_.required(name, "");
    constexpr std::size_t longest_chain = 100;
    if (std::ranges::count(pending_, name) > 0)
      entry.fail("this is defined in terms of itself. Break the cycle.");
    if (pending_.size() == longest_chain)
      entry.fail("over 100 constants depend on each other in a row. Shorten the chain.");
    pending_.push_back(name);
    const double value = entry.number();
    pending_.pop_back();
    return values_[name] = value;
  }

  Section section_;
  std::map<std::string, double> values_;
  Names pending_;
  Names used_;
};

std::shared_ptr<const formula::Functions> read_functions(const Section& root, Value& document) {
  if (!root.has("functions")) return nullptr;
  Names heads;
  for (const Value& each : document.find("functions")->children) heads.push_back(each.key);
  const Section section = root.section("functions", heads);
  auto functions = std::make_shared<formula::Functions>();
  for (const std::string& head : heads) {
    const Entry body = section.required(head, "");
    formula::SourceText text = body.source_text();
    body.blaming([&] { define_function(*functions, head, std::move(text)); });
  }
  return functions;
}

RunSpec read_run(const Section& root, const Case& spec) {
  constexpr Index most_steps = 1LL << 53;
  const Section section = run_section(root);
  const std::string key = section.one_of({"end_time", "steps"});
  if (key.empty()) section.fail("the run has no end. Add end_time or steps under [run].");
  const Entry end = section.required(key, "");
  RunSpec run{.steps = key == "steps" ? end.whole(0)
                                      : step_reaching(end.non_negative(), spec.domain.time_step)};
  if (spec.adapts_time_step) {
    for (const char* const other : {"steady", "average_from"}) {
      if (section.has(other))
        section.required(other, "").fail(
            "this needs steps of one length. Remove it, or give solver.time_step as a number.");
    }
    if (key == "end_time") run = {.steps = Trigger::never, .end_time = end.non_negative()};
  }
  if (run.steps > most_steps && !run.end_time)
    end.fail("this takes more than 2^53 steps. Check its units, and the time step.");
  if (const std::optional<Entry> steady = section.optional("steady"))
    run.steady = steady->positive();
  if (const std::optional<Entry> from = section.optional("average_from"))
    run.average_from = from->non_negative();
  if (const std::optional<Entry> limit = section.optional("max_wall_seconds"))
    run.max_wall_seconds = limit->positive();
  // The default is odd, so that an odd-even oscillation in time cancels in the means.
  run.average_every_steps = section.get("average_every_steps", 15).whole(1);
  return run;
}

std::shared_ptr<const EarlierResult> read_earlier_result(const Section& root) {
  if (!root.has("initial")) return nullptr;
  const Section initial = initial_section(root);
  if (initial.one_of({"velocity", "from"}) != "from") return nullptr;
  const Entry entry = initial.required("from", "");
  const std::filesystem::path path = entry.file();
  entry.set_meaning("an earlier result");
  try {
    return std::make_shared<const EarlierResult>(path);
  } catch (const InputError& error) {
    if (root.context().earlier == nullptr) entry.fail(error.what());
    return nullptr;
  }
}

/// Reads what all kinds of physics share, and then lets each kind read its own tables.
void read_stages(const Section& root, Context& context, Case& spec) {
  DomainSetup& domain = spec.domain;
  // Whether the case gives it matters to the flow, so no default is written.
  if (const std::optional<Entry> ramp = run_section(root).optional("ramp_time"))
    domain.ramp_time = ramp->non_negative();
  domain.seed = static_cast<unsigned>(run_section(root).get("seed", 0).whole(0, 0xFFFFFFFF));
  Names taken;
  for (int face = 0; face < face_count; ++face) taken.push_back(face_name(face));
  context.levels = read_finest_level(root);
  domain.bodies = read_bodies(root, domain.grid, context, taken);
  context.on_vessel = nullptr;
  domain.refinements = read_refinements(root, domain);
  spec.probes = read_probes(root, domain.grid, taken);
  for (const PhysicsKind& kind : registered_physics()) {
    std::shared_ptr<const StageSpec> stage = kind.read(root, spec, taken);
    if (!stage) continue;
    const std::string obstacle = domain.refinements.empty() ? "" : stage->why_not_refinable();
    if (!obstacle.empty()) root.required("refine", "").fail(obstacle);
    spec.stages.push_back(std::move(stage));
  }
  if (spec.stages.empty())
    root.fail("there is nothing to compute. Add a [fluid] table or a [[field]].");
  read_time_stepping(root, domain);
  read_probe_fields(root, spec);
  require_consistent(domain);
  setups_of_boxes(domain);  // which checks them
}

}  // namespace

Names known_tables() {
  Names tables{"constants", "functions", "domain", "body", "refine"};
  for (const PhysicsKind& kind : registered_physics())
    tables.insert(tables.end(), kind.tables.begin(), kind.tables.end());
  tables.insert(tables.end(), {"probe", "run", "output", "checkpoint"});
  return tables;
}

Section run_section(const Section& root) {
  return root.section("run", {"end_time", "steps", "steady", "average_from", "average_every_steps",
                              "ramp_time", "max_wall_seconds", "seed"});
}

Section initial_section(const Section& root) {
  return root.section("initial", {"velocity", "pressure", "from"});
}

void read_time_stepping(const Section& root, DomainSetup& domain,
                        std::optional<double> default_time_step) {
  if (domain.time_step > 0) return;
  const Section solver = root.section("solver", {"precision", "time_step"});
  domain.precision = solver.get("precision", name_of(domain.precision)).choice<Precision>();
  if (default_time_step) solver.get("time_step", *default_time_step);
  domain.time_step = solver.required("time_step", "0.01").positive();
}

Index Case::window_start() const {
  if (!run.average_from) return Trigger::never;
  return larger<Index>(step_reaching(*run.average_from, domain.time_step), 1);
}

Case read_case(const CaseSource& source, const Names& overrides, const EarlierRun* earlier,
               const std::optional<lbm::Hindsight>& hindsight, const VesselListener& on_vessel) {
  Value document = parse_document(source);
  int number = 0;
  for (const std::string& assignment : overrides) apply_override(document, assignment, ++number);

  Context context{.source = &source, .earlier = earlier};
  context.constants.on_file = [&context](const std::filesystem::path& file) {
    context.input_files.push_back(file);
  };
  const Section root({document, "", context}, known_tables());
  context.constants.functions = read_functions(root, document);
  Constants constants(root, document, context);
  Case spec{source.name, DomainSetup(read_domain(root, context))};
  spec.hindsight = hindsight;
  spec.initial_result = read_earlier_result(root);
  context.on_vessel = on_vessel;
  locating_errors(document, [&] { read_stages(root, context, spec); });
  spec.run = read_run(root, spec);
  spec.output = read_output(root, spec);
  spec.checkpoint = read_checkpoint(root);
  constants.refuse_unused_overrides();
  spec.input_files = context.input_files;
  spec.document = document;
  return spec;
}

}  // namespace millrace::app
