#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <millrace/core/launcher.hpp>

namespace millrace::detail {
namespace {

int first_of(std::initializer_list<const char*> names, int fallback) {
  for (const char* const name : names) {
    if (const int value = environment_number(name, -1); value >= 0) return value;
  }
  return fallback;
}

Launcher read_environment() {
  // Each list has Open MPI's variable first, then those of MPICH's and Cray's launchers and Slurm.
  const int rank = first_of({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID"}, -1);
  const bool is_for_mpi = rank >= 0;
  const int count = first_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 0);
  // `srun --pty bash` is a step of several tasks too, but a command in that shell runs only once.
  const bool is_plain_srun = !is_for_mpi && environment_number("SLURM_STEP_NUM_TASKS", 1) > 1 &&
                             std::getenv("SLURM_PTY_PORT") == nullptr;
  if (!is_for_mpi && !is_plain_srun) return {};
  const PlaceOnNode place{first_of({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                    "PALS_LOCAL_RANKID", "SLURM_LOCALID"},
                                   0),
                          std::max(1, first_of({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                                "PALS_LOCAL_SIZE", "SLURM_STEP_TASKS_PER_NODE"},
                                               1))};
  return {count != 1 && environment_number("MILLRACE_MPI", 1) != 0,
          std::max({count, rank + 1, place.count}), is_plain_srun, place};
}

}  // namespace

const Launcher& launcher() {
  static const Launcher facts = read_environment();
  return facts;
}

int environment_number(const char* name, int fallback) {
  if (const char* const text = std::getenv(name))
    std::from_chars(text, text + std::strlen(text), fallback);
  return fallback;
}

}  // namespace millrace::detail
