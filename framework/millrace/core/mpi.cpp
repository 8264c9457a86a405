#include <mpi.h>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <millrace/core/launcher.hpp>
#include <millrace/core/mpi.hpp>
#include <thread>
#include <vector>

namespace millrace::detail::mpi {
namespace {

// Private communicators, so that these messages never mix with a user program's. Failures use the
// second, because an error may leave the first in the middle of any operation.
MPI_Comm working = MPI_COMM_NULL;
MPI_Comm failing = MPI_COMM_NULL;
World world;
bool started_here = false;

/// The tag of blocking messages. It is above every tag that Transfers uses.
constexpr int blocking_tag = 1000;

/// Calls call(offset, count) for parts that MPI's 32-bit counts can describe.
template <class Call>
void in_parts(std::size_t count, const Call& call) {
  constexpr std::size_t most = 1 << 30;
  for (std::size_t done = 0; done < count; done += most)
    call(done, static_cast<int>(std::min(most, count - done)));
}

bool all_ranks_fail_soon() {
  MPI_Request all = MPI_REQUEST_NULL;
  MPI_Ibarrier(failing, &all);
  int have_failed = 0;
  for (int attempt = 0; attempt < 200 && have_failed == 0; ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    for (int poll = 0; poll < 100 && have_failed == 0; ++poll)
      MPI_Test(&all, &have_failed, MPI_STATUS_IGNORE);
  }
  return have_failed != 0;
}

}  // namespace

std::string build_description() {
  char text[MPI_MAX_LIBRARY_VERSION_STRING]{};
  int length = 0;
  MPI_Get_library_version(text, &length);
  const std::string all = text;
  return all.substr(0, all.find_first_of(",\n"));
}

World start() {
  int is_running = 0;
  MPI_Initialized(&is_running);
  started_here = is_running == 0;
  int provided = 0;
  if (started_here) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &working);
  MPI_Comm_dup(MPI_COMM_WORLD, &failing);
  MPI_Comm_rank(working, &world.rank);
  MPI_Comm_size(working, &world.count);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(working, MPI_COMM_TYPE_SHARED, world.rank, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &world.place.rank);
  MPI_Comm_size(node, &world.place.count);
  MPI_Comm_free(&node);
  return world;
}

void stop() {
  int has_stopped = 0;
  MPI_Finalized(&has_stopped);
  if (started_here && has_stopped == 0) MPI_Finalize();
}

bool takes_gpu_memory() {
  int reported = 0;
#if defined(MPIX_CUDA_AWARE_SUPPORT)
  reported = MPIX_Query_cuda_support();
#endif
  return environment_number("MILLRACE_CUDA_AWARE_MPI", reported) != 0;
}

void send(int rank, const void* bytes, std::size_t count) {
  in_parts(count, [&](std::size_t offset, int part) {
    MPI_Send(static_cast<const char*>(bytes) + offset, part, MPI_BYTE, rank, blocking_tag, working);
  });
}

void receive(int rank, void* bytes, std::size_t count) {
  in_parts(count, [&](std::size_t offset, int part) {
    MPI_Recv(static_cast<char*>(bytes) + offset, part, MPI_BYTE, rank, blocking_tag, working,
             MPI_STATUS_IGNORE);
  });
}

void broadcast(void* bytes, std::size_t count) {
  in_parts(count, [&](std::size_t offset, int part) {
    MPI_Bcast(static_cast<char*>(bytes) + offset, part, MPI_BYTE, 0, working);
  });
}

struct Transfers::Requests : std::vector<MPI_Request> {};

Transfers::Transfers() : requests_(std::make_unique<Requests>()) {}
Transfers::~Transfers() = default;

void Transfers::send(int rank, int tag, const void* bytes, std::size_t count) {
  in_parts(count, [&](std::size_t offset, int part) {
    MPI_Isend(static_cast<const char*>(bytes) + offset, part, MPI_BYTE, rank, tag, working,
              &requests_->emplace_back());
  });
}

void Transfers::receive(int rank, int tag, void* bytes, std::size_t count) {
  in_parts(count, [&](std::size_t offset, int part) {
    MPI_Irecv(static_cast<char*>(bytes) + offset, part, MPI_BYTE, rank, tag, working,
              &requests_->emplace_back());
  });
}

bool Transfers::is_busy() const { return !requests_->empty(); }

void Transfers::wait() {
  MPI_Waitall(static_cast<int>(requests_->size()), requests_->data(), MPI_STATUSES_IGNORE);
  requests_->clear();
}

// The lowest of the failing ranks prints its message. The other ranks may be anywhere, even in a
// call that never returns, so every wait here has a time limit.
void fail(const std::string& line, int status) {
  std::vector<MPI_Request> notices(world.count);
  for (int rank = world.rank + 1; rank < world.count; ++rank)
    MPI_Isend(nullptr, 0, MPI_BYTE, rank, 0, failing, &notices[rank]);
  if (all_ranks_fail_soon()) {
    if (world.rank == 0) std::fputs(line.c_str(), stderr);
    MPI_Bcast(&status, 1, MPI_INT, 0, failing);
    // MPI_Finalize is skipped, because it would try to close whatever the failure left open.
    std::_Exit(status);
  }
  int lower_rank_failed = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, failing, &lower_rank_failed, MPI_STATUS_IGNORE);
  if (lower_rank_failed != 0) std::this_thread::sleep_for(std::chrono::seconds(30));
  std::fputs(line.c_str(), stderr);
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace millrace::detail::mpi
