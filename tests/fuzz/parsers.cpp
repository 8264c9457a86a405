#include "fuzz/parsers.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <fstream>
#include <millrace/case/case.hpp>
#include <millrace/formula/formula.hpp>
#include <millrace/formula/kernel_text.hpp>
#include <millrace/formula/table.hpp>
#include <millrace/geometry/airfoil.hpp>
#include <millrace/geometry/files/mesh_formats.hpp>
#include <millrace/geometry/images/voxel_collector.hpp>
#include <millrace/io/files.hpp>
#include <millrace/reaction/reaction.hpp>
#include <millrace/sweep/text_source.hpp>
#include <sstream>

namespace millrace::test {
namespace {

const Grid& grid() {
  static const Grid plane({16, 16}, Periodic::x, 0.125, {-1, -1});
  return plane;
}

/// Puts the bytes in an in-memory file, for the readers that take a path.
std::string as_file(const std::string& bytes) {
  static const std::string name = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

void try_formula(const std::string& text) {
  const Formula formula(text);
  formula({0.1, 0.2, 0.3}, 0.4);
  formula.fingerprint();
}

void try_kernel(const std::string& text) {
  const formula::ProgramScope scope{grid(), 0.1, false, {{"T", true}, {"u", true}, {"v", false}}};
  source_of(formula::parse_kernel({text}, scope, {}), SourceTarget::cpu);
}

void try_model(const std::string& text) {
  const reaction::Model model({text});
  formula::ProgramScope scope{grid(), 0.1, true};
  for (const auto kind : {reaction::Symbol::Kind::state, reaction::Symbol::Kind::input}) {
    for (const std::string& name : model.names_of(kind)) scope.fields.push_back({name, true});
  }
  source_of(reaction::step_program({model}, scope), SourceTarget::cuda);
}

/// The input is a case, optionally followed by a line "!" and then one --set override per line.
void try_case(const std::string& bytes) {
  const std::string text = detail::normalized_text(bytes, "case");
  std::vector<std::string> overrides;
  const std::size_t end = text.find("\n!\n");
  std::istringstream lines(end == std::string::npos ? "" : text.substr(end + 3));
  for (std::string line; std::getline(lines, line);) overrides.push_back(line);
  app::to_toml(app::read_case({"case", text.substr(0, end)}, overrides).document);
}

template <void (*Add)(detail::VoxelCollector&, const std::filesystem::path&)>
void try_image(const std::string& bytes) {
  // A header may claim as much as the memory holds, which is more than the fuzzer allows.
  detail::VoxelCollector image("image", {}, [](const Cell& counts) {
    if (1.0 * counts[0] * counts[1] * counts[2] > 1e6) throw InputError("too big");
  });
  Add(image, as_file(bytes));
  image.finish();
}

void try_mesh(Mesh mesh) { make_mesh_shape(std::move(mesh), grid()); }

}  // namespace

const std::map<std::string, void (*)(const std::string&)>& fuzzed_parsers() {
  static const std::map<std::string, void (*)(const std::string&)> parsers{
      {"formula", try_formula},
      {"kernel", try_kernel},
      {"model", try_model},
      {"case", try_case},
      {"table", [](const std::string& bytes) { formula::read_table(as_file(bytes), {}, true); }},
      {"points",
       [](const std::string& bytes) { try_formula("table('" + as_file(bytes) + "', y, z)"); }},
      {"airfoil",
       [](const std::string& bytes) { make_wing(read_airfoil(as_file(bytes)), {}, grid()); }},
      {"stl", [](const std::string& bytes) { try_mesh(parse_stl(bytes, "stl")); }},
      {"obj", [](const std::string& bytes) { try_mesh(detail::parse_obj(bytes, "obj")); }},
      {"ply", [](const std::string& bytes) { try_mesh(detail::parse_ply(bytes, "ply")); }},
      {"vtp", [](const std::string& bytes) { try_mesh(detail::parse_vtp(bytes, "vtp")); }},
      {"tiff", try_image<detail::add_tiff>},
      {"png", try_image<detail::add_png>},
      {"bmp", try_image<detail::add_bmp>},
      {"npy", try_image<detail::add_npy>},
      {"mha", try_image<detail::add_metaimage>},
      {"nrrd", try_image<detail::add_nrrd>},
      {"vti", [](const std::string& bytes) { parse_vti(bytes, "vti", {}); }}};

  return parsers;
}

}  // namespace millrace::test

// MILLRACE_FUZZ names the parser.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose it
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const name = std::getenv("MILLRACE_FUZZ");
  static const auto parser = millrace::test::fuzzed_parsers().at(name != nullptr ? name : "case");
  try {
    parser(std::string(data, data + size));
  } catch (const millrace::InputError&) {
    return 0;
  }
  return 0;
}
