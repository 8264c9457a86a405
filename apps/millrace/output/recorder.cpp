#include <millrace/case/settings.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/core/runtime.hpp>
#include <millrace/io/csv.hpp>
#include <millrace/io/files.hpp>
#include <millrace/output/history_plot.hpp>
#include <millrace/output/recorder.hpp>
#include <millrace/output/resume.hpp>
#include <millrace/output/rows.hpp>
#include <millrace/output/view_script.hpp>

namespace millrace::app {
namespace {

std::string probe_file(const ProbeSpec& probe) { return "probe_" + probe.name + ".csv"; }

std::string probe_history_file(const ProbeSpec& probe) {
  return "probe_" + probe.name + "_history.csv";
}

/// Whether the saved case has comments or a layout of the user's, which saving it again would lose.
bool has_edited_case(const std::filesystem::path& folder) {
  if (!has_saved_case(folder)) return false;
  try {
    const std::string text = read_text_file(folder / "case.toml");
    return text.substr(text.find('\n') + 1) != "\n" + to_toml(parse_document({"saved", text}));
  } catch (const InputError&) {
    return true;
  }
}

}  // namespace

RunFiles Recorder::files_of(const Case& spec) {
  RunFiles files{.names = {"case.toml", settings_name}, .inputs = spec.input_files};
  Frames::declare_files(spec, files);
  files.names.insert(files.names.end(), {HistoryFile::name, "preview.png", "summary.json"});
  for (const ProbeSpec& probe : spec.probes) {
    if (probe.is_line) files.names.push_back(probe_file(probe));
    if (probe.every_steps > 0) files.names.push_back(probe_history_file(probe));
  }
  return files;
}

Recorder::Recorder(Simulation& simulation, OutputFolder& folder)
    : simulation_(simulation), folder_(folder), history_(folder), frames_(simulation, folder) {
  const OutputSpec& output = simulation.spec().output;
  Schedule& schedule = simulation.schedule();
  // If a final pass is still to come, write_last_state writes the last step after that pass.
  schedule.add_task("history", {.every_steps = output.history_every_steps}, [this] {
    if (!simulation_.awaits_final_pass()) add_history_row();
  });
  for (std::size_t probe = 0; probe < simulation.spec().probes.size(); ++probe)
    add_probe_history(probe);
  if (!frames_.is_wanted()) return;
  const Trigger frames{.every_steps = output.every_steps,
                       .every_time = output.every_time,
                       .from_time = output.from_time};
  schedule.add_task("frames", frames, [this] {
    if (!simulation_.awaits_final_pass()) add_frames();
  });
  schedule.add_task("frames", {.every_wall_seconds = 0.25}, [this] { frames_.poll(); });
}

void Recorder::add_probe_history(std::size_t probe) {
  const ProbeSpec& spec = simulation_.spec().probes[probe];
  if (spec.every_steps == 0) return;
  HistoryFile& file =
      probe_histories_.try_emplace(probe, folder_, probe_history_file(spec)).first->second;
  simulation_.schedule().add_task("history", {.every_steps = spec.every_steps},
                                  [this, probe, &file] {
                                    const Row row = probe_history_row(simulation_, probe);
                                    const double start = wall_time();
                                    file.add_row(row.titles, row.values);
                                    file_seconds_ += wall_time() - start;
                                  });
}

void Recorder::save(Checkpoint& checkpoint) {
  for (const auto& [probe, file] : probe_histories_) file.sync();
  history_.sync();
  checkpoint.add("history/last_step", history_.last_step());
  checkpoint.add("history/every_steps", simulation_.spec().output.history_every_steps);
  frames_.save(checkpoint);
}

void Recorder::restore(const CheckpointReader& checkpoint) {
  restored_history_step_ = checkpoint.value<Index>("history/last_step");
  frames_.restore(checkpoint);
}

bool Recorder::ended_at_checkpoint() const {
  bool has_ended = false;
  Ranks::in_use().on_first(
      [&] { has_ended = step_of_ended_run(folder_.path()) == simulation_.schedule().step(); });
  return Ranks::in_use().from_first(has_ended);
}

void Recorder::begin(bool overwrite) {
  if (restored_history_step_) {
    folder_.reopen(frames_.recognised_files());
    if (ended_at_checkpoint()) frames_.keep_last_frames(simulation_.schedule().step());
    // An old summary would claim that the run has ended.
    std::error_code ignored;
    Ranks::in_use().on_first(
        [&] { std::filesystem::remove(folder_.path() / "summary.json", ignored); });
    history_.rewind_to(*restored_history_step_);
    for (auto& [probe, file] : probe_histories_) file.rewind_to(simulation_.schedule().step());
    frames_.rewind();
  } else {
    folder_.open(overwrite);
  }
  Ranks::in_use().on_first([&] {
    if (has_edited_case(folder_.path())) folder_.keep_copy("case.toml");
  });
  write("case.toml", fmt::format("{} {} ran it, with overrides and defaults.\n\n{}",
                                 saved_case_mark, version(), to_toml(simulation_.spec().document)));
  const Case& spec = simulation_.spec();
  write(settings_name, format_settings(settings_of(spec)));
  if (spec.output.fields.empty()) return;
  Ranks::in_use().on_first([&] {
    if (const auto file = folder_.claim_if_free(view_script_name))
      write_text_file(*file, view_script(spec, folder_.path(), series_name(spec)));
  });
}

void Recorder::add_history_row() {
  simulation_.require_not_diverged();
  const Row row = history_row(simulation_);
  const double start = wall_time();
  history_.add_row(row.titles, row.values);
  file_seconds_ += wall_time() - start;
}

void Recorder::add_frames() {
  if (!frames_.is_wanted()) return;
  simulation_.require_not_diverged();
  const double start = wall_time();
  frames_.write();
  file_seconds_ += wall_time() - start;
}

void Recorder::write_last_state() {
  if (history_.last_step() != simulation_.schedule().step()) add_history_row();
  add_frames();
  frames_.write_final_files();
  write_line_probes();
}

void Recorder::write_stopped_state() {
  if (frames_.is_wanted()) frames_.write();
}

void Recorder::write_line_probes() {
  const std::vector<ProbeSpec>& probes = simulation_.spec().probes;
  for (std::size_t probe = 0; probe < probes.size(); ++probe) {
    if (!probes[probe].is_line) continue;
    std::string text;
    for (const Row& row : probe_rows(simulation_, probe))
      text += (text.empty() ? csv_row(row.titles) : "") + csv_row(row.values);
    write(probe_file(probes[probe]), text);
  }
}

void Recorder::finish() {
  constexpr std::size_t most_panels = 12;
  std::vector<HeatMap> previews;
  for (const auto& stage : simulation_.stages())
    std::ranges::move(stage->previews(), std::back_inserter(previews));
  if (previews.size() > most_panels) previews.resize(most_panels);
  frames_.finish();
  Ranks::in_use().on_first([&] {
    if (!previews.empty()) write_png(folder_.claim("preview.png"), previews);
    if (const auto file = folder_.claim_if_free("history.png"))
      write_png(*file, history_plots(folder_.path() / HistoryFile::name, simulation_.spec()));
  });
}

void Recorder::write_summary(const std::string& json) { write("summary.json", json); }

void Recorder::write(const std::string& name, const std::string& text) {
  Ranks::in_use().on_first([&] { write_text_file(folder_.claim(name), text); });
}

}  // namespace millrace::app
