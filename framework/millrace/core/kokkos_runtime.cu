#include <Kokkos_Core.hpp>
#include <millrace/core/kokkos_runtime.hpp>

namespace millrace::detail {

bool start_kokkos([[maybe_unused]] Device device) {
  if (Kokkos::is_initialized()) return false;
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  // Kokkos sets the number of OpenMP threads, and would otherwise undo --threads.
  settings.set_num_threads(cpu_threads()).set_disable_warnings(true);
  if (device.is_cuda()) settings.set_device_id(device.cuda_index());
  Kokkos::initialize(settings);
#else
  Kokkos::initialize();
#endif
  return true;
}

void stop_kokkos() { Kokkos::finalize(); }

std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         ", " + Kokkos::DefaultExecutionSpace::name();
}

}  // namespace millrace::detail
