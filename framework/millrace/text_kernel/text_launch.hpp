// Runs one sweep of a text kernel, with its compiled code or with the interpreter.
#pragma once

#include <millrace/core/device.hpp>
#include <millrace/sample/sampler_ref.hpp>
#include <millrace/sweep/job.hpp>
#include <millrace/sweep/text_source.hpp>
#include <millrace/text_kernel/text_support.hpp>
#include <variant>

namespace millrace::detail {

template <class T>
using AnySamplerRef =
    std::variant<SamplerRef<T, Interpolation::linear>, SamplerRef<T, Interpolation::nearest>,
                 SamplerRef<T, Interpolation::cubic>>;

/// The contents of a Job, for a number of fields that is known only at run time.
template <class T>
struct TextJob {
  formula::TextContext context{};
  std::vector<AnySamplerRef<T>> samplers;
  Frame<T> frame{};
  Box box;
  std::vector<FieldRef<const T>> inputs;
  std::vector<Halo<T>> halos;  ///< at least one
  std::vector<FieldRef<T>> outputs;
};

class CompiledText {
 public:
  /// Throws CannotCompile.
  CompiledText(const formula::CellProgram& program, Device device);

  /// How many time steps one pass can fuse for this job; 1 if it cannot fuse.
  template <class T>
  int fused_steps(const TextJob<T>& job) const;
  /// Advances by `steps`, which is either 1 or fused_steps(job).
  template <class T>
  void run(const TextJob<T>& job, int steps) const;

 private:
  template <class T>
  bool suits_gpu_tile(const TextJob<T>& job, int steps) const;

  TextPlan plan_;
  Device device_;
  void* direct_ = nullptr;
  void* tiled_ = nullptr;
  void* fused_ = nullptr;
};

/// Interprets the program on the CPU, and rounds as the compiled code does.
template <class T>
void evaluate_cells(const formula::CellProgram& program, const TextJob<T>& job);

}  // namespace millrace::detail
