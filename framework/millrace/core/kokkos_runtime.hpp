// Starts and stops Kokkos. A Kokkos that is built with CUDA can only be included under nvcc, so
// these calls have a source of their own.
#pragma once

#include <millrace/core/device.hpp>

namespace millrace::detail {

/// Returns false if the program has started Kokkos itself.
bool start_kokkos(Device device);
void stop_kokkos();
std::string kokkos_version();

}  // namespace millrace::detail
