#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <millrace/core/cuda.hpp>
#include <millrace/core/device.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/host.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/core/ranks.hpp>

namespace millrace {
namespace {

Device chosen_device = Device::cpu();

}  // namespace

Device Device::cuda(int index) {
  if (const std::string problem = gpu_problem(index); !problem.empty()) {
    throw ResourceError(
        fmt::format("cannot use cuda:{}: {}. Use the device \"cpu\" or \"auto\".", index, problem));
  }
  return Device(index);
}

Device Device::parse(std::string_view name) {
  if (name == "cpu") return cpu();
  const int own = detail::place_on_node().rank;
  if (name == "cuda") return cuda(own % std::max(gpu_count(), 1));
  if (name == "auto") {
    for (int tried = 0; tried < gpu_count(); ++tried) {
      const int index = (own + tried) % gpu_count();
      if (gpu_problem(index).empty()) return Device(index);
    }
    return cpu();
  }
  if (name.starts_with("cuda:")) {
    int index = -1;
    const char* const last = name.data() + name.size();
    if (std::from_chars(name.data() + 5, last, index).ptr == last && index >= 0) return cuda(index);
  }
  throw InputError(fmt::format("unknown device \"{}\". Use auto, cpu, cuda or cuda:N.", name));
}

std::string Device::name() const { return is_cuda() ? fmt::format("cuda:{}", cuda_index_) : "cpu"; }

std::string Device::description() const {
  if (is_cuda()) return fmt::format("{} ({})", name(), detail::cuda::model(cuda_index_));
  const std::string model = detail::cpu_model();
  return fmt::format("cpu ({}{}{} thread{})", model, model.empty() ? "" : ", ", cpu_threads(),
                     cpu_threads() == 1 ? "" : "s");
}

std::size_t Device::free_memory() const {
  return is_cuda() ? detail::cuda::free_memory(cuda_index_) : detail::free_host_memory();
}

void Device::synchronize() const {
  if (is_cuda()) detail::cuda::synchronize(cuda_index_);
  detail::throw_if_faulted();
}

std::string detail::shared_memory_problem(Device device, std::size_t bytes) {
  const std::size_t limit =
      device.is_cuda() ? cuda::shared_memory_limit(device.cuda_index()) : 227 << 10;
  if (bytes <= limit) return "";
  return fmt::format("the tile is too big for shared memory: it needs {}, and a block may have {}",
                     format_bytes(static_cast<double>(bytes)),
                     format_bytes(static_cast<double>(limit)));
}

Device default_device() { return chosen_device; }
void set_default_device(Device device) { chosen_device = device; }

int gpu_count() { return detail::cuda::device_count(); }
std::string gpu_problem(int index) { return detail::cuda::problem(index); }

int cpu_threads() { return omp_get_max_threads(); }

void set_cpu_threads(int count) {
  constexpr int most = 4096;
  if (count < 1 || count > most) {
    throw InputError(fmt::format("cannot use {} threads. Give from 1 to {}.", count, most));
  }
  omp_set_num_threads(count);
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

}  // namespace millrace
