#include <millrace/core/cuda.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/fault.hpp>
#include <utility>

namespace millrace::detail {
namespace {

Fault cpu_word = Fault::none;
Fault* gpu_word = nullptr;

const char* explain(Fault fault) {
  switch (fault) {
    case Fault::beyond_radius:
      return "a kernel read a cell beyond its radius, or along an axis that the grid lacks. Give "
             "the kernel a `static constexpr int radius` that is large enough, or mend the offset.";
    case Fault::no_such_component:
      return "a kernel used a component that its field lacks. Give the field more components.";
    case Fault::index_out_of_range:
      return "an index or a key is out of range, and was not used. Mend the list of them.";
    case Fault::unfit_tile:
      return "a Tile has other dimensions than its field, or a larger radius than with_halo() was "
             "given.";
    case Fault::beyond_reach:
      return "a kernel sampled further from its rank's cells than the sampler's `reach`, and got "
             "NaN. Raise the reach.";
    default:
      return "a kernel read through a sampler whose field had changed since Sampler::ref(), and "
             "got NaN. Call ref() again after each change.";
  }
}

}  // namespace

FaultRef fault_word(bool for_gpu) {
  if (!for_gpu) return {&cpu_word};
  if (gpu_word == nullptr)
    gpu_word = static_cast<Fault*>(cuda::allocate_shared_with_host(sizeof(Fault)));
  return {gpu_word};
}

void throw_if_faulted() {
  for (Fault* const word : {&cpu_word, gpu_word}) {
    if (word != nullptr && *word != Fault::none)
      throw InputError(explain(std::exchange(*word, Fault::none)));
  }
}

}  // namespace millrace::detail
