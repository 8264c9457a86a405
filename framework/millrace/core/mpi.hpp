// The few MPI calls that Millrace makes, behind an interface that needs no MPI header.
// mpi.cpp implements it; mpi_absent.cpp stands in when the build has no MPI.
#pragma once

#include <cstddef>
#include <memory>
#include <millrace/core/launcher.hpp>
#include <string>

namespace millrace::detail::mpi {

/// The MPI library's name and version; empty without MPI.
std::string build_description();

struct World {
  int rank = 0;
  int count = 1;
  PlaceOnNode place;
};
/// Initialises MPI, unless the user's program already has. Call it once.
World start();
/// Finalises MPI, if start() initialised it.
void stop();

/// Whether MPI is CUDA-aware, so that messages may be in GPU memory.
bool takes_gpu_memory();

void send(int rank, const void* bytes, std::size_t count);
void receive(int rank, void* bytes, std::size_t count);
/// MPI-collective: copies rank 0's bytes to every rank.
void broadcast(void* bytes, std::size_t count);

/// A set of non-blocking sends and receives.
class Transfers {
 public:
  Transfers();
  ~Transfers();
  void send(int rank, int tag, const void* bytes, std::size_t count);
  void receive(int rank, int tag, void* bytes, std::size_t count);
  bool is_busy() const;
  void wait();

 private:
  struct Requests;
  std::unique_ptr<Requests> requests_;
};

/// Prints `line` on one rank and ends all ranks; see end_all_ranks().
[[noreturn]] void fail(const std::string& line, int status);

}  // namespace millrace::detail::mpi
