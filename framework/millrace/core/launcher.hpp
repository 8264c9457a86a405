// What the MPI launcher (mpirun or srun) tells this process through environment variables. It can
// be read before MPI has started.
#pragma once

namespace millrace::detail {

/// This process's number among the ranks on its node, and how many those are.
struct PlaceOnNode {
  int rank = 0;
  int count = 1;
};

struct Launcher {
  /// Whether there may be other ranks. MILLRACE_MPI=0 makes each process a run of its own.
  bool has_peers = false;
  /// At least this many processes were started together.
  int count = 0;
  /// Whether srun started them with no means to find each other.
  bool is_plain_srun = false;
  /// Only a guess, since launchers differ in what they tell. See place_on_node().
  PlaceOnNode place;
};

const Launcher& launcher();

/// The whole number at the start of an environment variable, or else `fallback`.
int environment_number(const char* name, int fallback);

}  // namespace millrace::detail
