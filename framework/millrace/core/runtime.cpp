#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <millrace/core/cuda.hpp>
#include <millrace/core/device.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/kokkos_runtime.hpp>
#include <millrace/core/mpi.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/core/runtime.hpp>
#include <millrace/math/pack.hpp>
#include <thread>
#include <vtksys/CommandLineArguments.hxx>

namespace millrace {
namespace {

int parse_threads(const std::string& text) {
  int count = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, count);
  if (error != std::errc{} || end != last) {
    throw InputError("--threads", fmt::format("\"{}\" is not a count. Give a whole number.", text));
  }
  return count;
}

/// getopt_long is no use here: it would take a program's own --t as short for --threads, and it
/// keeps global state that the program may rely on.
RuntimeOptions take_options(int& argc, char** argv) {
  if (argc < 2) return {};
  using Parser = vtksys::CommandLineArguments;
  RuntimeOptions options;
  std::vector<std::string> threads;
  Parser parser;
  parser.Initialize(argc, argv);
  parser.StoreUnusedArguments(true);
  parser.AddArgument("--device", Parser::SPACE_ARGUMENT, &options.device, "");
  parser.AddArgument("--device=", Parser::CONCAT_ARGUMENT, &options.device, "");
  parser.AddArgument("--threads", Parser::SPACE_ARGUMENT, &threads, "");
  parser.AddArgument("--threads=", Parser::CONCAT_ARGUMENT, &threads, "");
  if (parser.Parse() == 0) throw InputError(argv[argc - 1], "a value must follow.");
  for (const std::string& count : threads) options.threads = parse_threads(count);

  // The parser returns copies of the other arguments. Keep the caller's own pointers to them.
  int unused_count = 0;
  char** unused = nullptr;
  parser.GetUnusedArguments(&unused_count, &unused);
  int kept = 1;
  for (int i = 1; i < argc && kept < unused_count; ++i) {
    if (std::string_view(argv[i]) == unused[kept]) argv[kept++] = argv[i];
  }
  parser.DeleteRemainingArguments(unused_count, &unused);
  if (kept < argc) argv[kept] = nullptr;
  argc = kept;
  return options;
}

/// Shares the node's cores, since each unbound MPI rank would otherwise use all of them.
void take_share_of_cores() {
  const int ranks = detail::place_on_node().count;
  if (ranks == 1 || std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  set_cpu_threads(std::clamp(cores / ranks, 1, cpu_threads()));
}

}  // namespace

Runtime::Runtime(int& argc, char** argv) : Runtime(take_options(argc, argv)) {}

Runtime::Runtime(const RuntimeOptions& options) {
  options.threads ? set_cpu_threads(*options.threads) : take_share_of_cores();
  set_default_device(Device::parse(options.device));
  started_kokkos_ = detail::start_kokkos(default_device());
  // A CUDA-aware MPI wants the GPU chosen before it starts, but only MPI knows for certain which
  // ranks share a node. So choose again then, except what the program has changed since.
  detail::when_ranks_start([options, device = default_device(), threads = cpu_threads()] {
    if (!options.threads && cpu_threads() == threads) take_share_of_cores();
    if (default_device() == device) set_default_device(Device::parse(options.device));
  });
}

Runtime::~Runtime() {
  if (started_kokkos_) detail::stop_kokkos();
  detail::stop_ranks();
}

std::string version() { return MILLRACE_VERSION; }

std::vector<std::pair<std::string, std::string>> build_options() {
  const std::string cuda = detail::cuda::build_description();
  const std::string mpi = detail::mpi::build_description();
  return {{"build type", MILLRACE_BUILD_TYPE},
          {"compiler", MILLRACE_COMPILER},
          {"CPU code", fmt::format("{}, {}-bit vectors", MILLRACE_CPU_ARCH, 8 * pack_bytes)},
          {"CUDA", cuda.empty() ? "off" : cuda},
          {"MPI", mpi.empty() ? "off" : mpi},
          {"HDF5", MILLRACE_HDF5_VERSION},
          {"Kokkos", detail::kokkos_version()},
          {"VTK", MILLRACE_VTK_VERSION}};
}

}  // namespace millrace
