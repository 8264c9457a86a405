// Times scans, sorts and scatters. Scans and sorts are compared with CUB on a GPU, and with the
// standard library on a CPU.
#include <millrace/algorithm/scan.hpp>
#include <millrace/algorithm/scatter.hpp>
#include <millrace/bench/benchmark.hpp>
#include <numeric>

#if defined(__CUDACC__)
// GCC takes an empty member of CUB's for one that is not initialised.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#pragma GCC diagnostic pop
#endif

namespace millrace::app {
namespace {

/// Fills an array with hashed indices, which are below `limit` unless that is 0.
template <class T>
struct Scramble {
  T* values;
  unsigned limit;
  MILLRACE_FN void operator()(Index i) const {
    unsigned bits = static_cast<unsigned>(i) * 0x85ebca6bU;
    bits = (bits ^ bits >> 15) * 0xc2b2ae35U;
    bits ^= bits >> 16;
    values[i] = static_cast<T>(limit == 0 ? bits : bits % limit);
  }
};

template <class T>
void scramble(Array<T>& values, unsigned limit) {
  for_each("scramble", values.device(), values.size(), Scramble<T>{values.data(), limit});
}

template <class T>
struct Load {
  const T* values;
  MILLRACE_FN T operator()(Index i) const { return values[i]; }
};

template <class T>
struct Store {
  T* values;
  MILLRACE_FN void operator()(Index i, T inclusive, T) const { values[i] = inclusive; }
};

struct UnitDeposit {
  const unsigned* places;
  MILLRACE_FN Deposit<Index, float> operator()(Index i) const { return {places[i], {1}}; }
};

/// Reports the median time of seven calls. prepare() runs before each, and is not timed.
void time_calls(const Report& report, int count, const std::string& variant, double bytes,
                const std::function<void()>& prepare, const std::function<void()>& call) {
  const auto time_one = [&] {
    prepare();
    default_device().synchronize();
    return seconds_taken(call);
  };
  // A GPU is slower for some milliseconds after large arrays are freed or allocated.
  for (const double start = wall_time(); wall_time() - start < 0.1;) time_one();
  report({std::vector<int>(1, count), variant, count / median_of_seven(time_one), bytes});
}

template <class T>
void time_scans(const Report& report, int count, const std::string& type) {
  const Device device = default_device();
  Array<T> in(device, count);
  Array<T> out(device, count);
  scramble(in, 7);
  const auto time = [&](const std::string& variant, const std::function<void()>& call) {
    time_calls(report, count, type + ", " + variant, 2 * sizeof(T), [] {}, call);
  };
  time("Millrace",
       [&] { scan("scan", device, count, Sum<T>{}, Load<T>{in.data()}, Store<T>{out.data()}); });
  if (!device.is_cuda())
    return time("std::inclusive_scan",
                [&] { std::inclusive_scan(in.data(), in.data() + count, out.data()); });
#if defined(__CUDACC__)
  std::size_t bytes = 0;
  cub::DeviceScan::InclusiveSum(nullptr, bytes, in.data(), out.data(), count);
  Array<char> scratch(device, static_cast<Index>(bytes));
  time("CUB", [&] {
    cub::DeviceScan::InclusiveSum(scratch.data(), bytes, in.data(), out.data(), count,
                                  cudaStreamPerThread);
  });
#endif
}

void time_sorts(const Report& report, int count) {
  const Device device = default_device();
  Array<unsigned> keys(device, count);
  Array<unsigned> values(device, count);
  scramble(values, 0);
  const auto time = [&](const std::string& variant, const std::function<void()>& call) {
    time_calls(report, count, "32-bit pairs, " + variant, 16, [&] { scramble(keys, 0); }, call);
  };
  ScratchSpace space;
  time("Millrace", [&] { sort_by_key(keys, values, &space); });
  if (!device.is_cuda()) {
    std::vector<std::pair<unsigned, unsigned>> pairs(count);
    return time("std::stable_sort", [&] {
      for (int i = 0; i < count; ++i) pairs[i] = {keys.data()[i], values.data()[i]};
      std::stable_sort(pairs.begin(), pairs.end(),
                       [](auto a, auto b) { return a.first < b.first; });
    });
  }
#if defined(__CUDACC__)
  Array<unsigned> sorted_keys(device, count);
  Array<unsigned> sorted_values(device, count);
  std::size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data(), sorted_keys.data(), values.data(),
                                    sorted_values.data(), count, 0, 32, cudaStreamPerThread);
  };
  sort(nullptr);
  Array<char> scratch(device, static_cast<Index>(bytes));
  time("CUB", [&] { sort(scratch.data()); });
#endif
}

void time_scatters(const Report& report, int count) {
  Array<unsigned> places(default_device(), count);
  Array<float> totals(default_device(), count / 16);
  scramble(places, count / 16);
  ScratchSpace space;
  for (const ScatterMode mode : {ScatterMode::ordered, ScatterMode::atomic}) {
    time_calls(
        report, count, mode == ScatterMode::ordered ? "ordered" : "atomic", 12, [] {},
        [&] {
          scatter("scatter", count, Sum<float>{}, UnitDeposit{places.data()}, totals, mode, &space);
        });
  }
}

}  // namespace

std::vector<Benchmark> primitive_benchmarks(int edge) {
  const auto count = static_cast<int>(smaller<Index>(Index{edge} * edge * edge, 1 << 30));
  return {{"scan",
           [=](const Report& report) {
             time_scans<unsigned>(report, count, "32-bit");
             time_scans<double>(report, count, "double");
           }},
          {"sort", [=](const Report& report) { time_sorts(report, count); }},
          {"scatter", [=](const Report& report) { time_scatters(report, count); }}};
}

}  // namespace millrace::app
