#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <millrace/core/error.hpp>
#include <millrace/core/launcher.hpp>
#include <millrace/core/mpi.hpp>
#include <millrace/core/ranks.hpp>

namespace millrace {
namespace {

namespace mpi = detail::mpi;

mpi::World world;
bool has_started = false;
std::function<void()> after_start;

[[noreturn]] void end_after_exception() {
  std::string message = "the program was terminated.";
  try {
    if (std::current_exception()) std::rethrow_exception(std::current_exception());
  } catch (const std::exception& error) {
    message = error.what();
  } catch (...) {
    message = "an exception of an unknown type was not caught.";
  }
  end_all_ranks(message, EXIT_FAILURE);
}

/// Each process would otherwise run the whole case, and all would write the same files.
[[noreturn]] void refuse_separate_processes(std::string_view cause) {
  throw InputError(
      fmt::format("this is one of {} or more processes that cannot reach each other, because {} To "
                  "make each process a "
                  "run of its own, set MILLRACE_MPI=0.",
                  detail::launcher().count, cause));
}

void start_ranks() {
  has_started = true;
  if (detail::launcher().is_plain_srun) {
    refuse_separate_processes(
        "srun started them without MPI. Use srun --mpi=pmix (srun --mpi=list has the choices), or "
        "mpirun.");
  }
  world = mpi::start();
  if (world.count == 1 && detail::launcher().count > 1) {
    refuse_separate_processes(fmt::format(
        "their launcher belongs to another MPI. Use the mpirun of {}, which this build has.",
        mpi::build_description()));
  }
  std::set_terminate(end_after_exception);
  if (after_start) after_start();
}

}  // namespace

Ranks Ranks::all() {
  if (!has_started && detail::launcher().has_peers) start_ranks();
  return in_use();
}

detail::PlaceOnNode detail::place_on_node() {
  return world.count > 1 ? world.place : launcher().place;
}

void detail::when_ranks_start(std::function<void()> action) { after_start = std::move(action); }

Ranks Ranks::in_use() {
  Ranks ranks;
  ranks.rank_ = world.rank;
  ranks.count_ = world.count;
  return ranks;
}

// Reduces along a fixed binomial tree. MPI_Allreduce may choose its order by the size of the
// message, which would change the round-off.
void Ranks::combine_bytes(void* own, std::size_t bytes,
                          const std::function<void(const void*)>& take_in) const {
  std::vector<std::max_align_t> theirs(bytes / sizeof(std::max_align_t) + 1);
  for (int distance = 1; distance < count_; distance *= 2) {
    if ((rank_ & distance) != 0) {
      mpi::send(rank_ - distance, own, bytes);
      break;
    }
    if (rank_ + distance >= count_) continue;
    mpi::receive(rank_ + distance, theirs.data(), bytes);
    take_in(theirs.data());
  }
  broadcast(own, bytes);
}

void Ranks::broadcast(void* bytes, std::size_t count) const {
  if (count_ > 1) mpi::broadcast(bytes, count);
}

std::string Ranks::join_bytes(std::string bytes) const {
  std::size_t count = bytes.size();
  if (!is_first()) {
    mpi::send(0, &count, sizeof(count));
    mpi::send(0, bytes.data(), count);
  }
  for (int rank = 1; is_first() && rank < count_; ++rank) {
    mpi::receive(rank, &count, sizeof(count));
    bytes.resize(bytes.size() + count);
    mpi::receive(rank, bytes.data() + bytes.size() - count, count);
  }
  if (!is_first()) bytes.clear();
  return bytes;
}

void Ranks::on_first(const std::function<void()>& work) const {
  if (count_ == 1) return work();
  // The failure is sent as a letter for the kind of error, followed by its message.
  std::string failure;
  try {
    if (is_first()) work();
  } catch (const InputError& error) {
    failure = std::string("I") + error.what();
  } catch (const ResourceError& error) {
    failure = std::string("R") + error.what();
  }
  failure = from_first(failure);
  if (failure.starts_with('I')) throw InputError(failure.substr(1));
  if (failure.starts_with('R')) throw ResourceError(failure.substr(1));
}

void end_all_ranks(const std::string& message, int exit_status) {
  std::fflush(stdout);
  if (world.count > 1) mpi::fail(message + "\n", exit_status);
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(exit_status);
}

void detail::stop_ranks() {
  // While an exception unwinds, the other ranks will not reach this point, and MPI_Finalize would
  // hang.
  if (!has_started || std::uncaught_exceptions() > 0) return;
  mpi::stop();
  world = {};
}

}  // namespace millrace
