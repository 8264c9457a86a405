#include <cstring>
#include <millrace/core/cuda.hpp>
#include <millrace/sweep/launchers.hpp>
#include <millrace/text_kernel/compile.hpp>
#include <millrace/text_kernel/text_launch.hpp>
#include <utility>

namespace millrace::detail {
namespace {

/// Lays values out as a compiler does the members of a struct.
class StructBytes {
 public:
  template <class Value>
  void add(const Value& value) {
    static_assert(alignof(Value) <= sizeof(Index));
    size_ = round_up(size_, alignof(Value)) + sizeof(Value);
    words_.resize(ceil_div(size_, sizeof(Index)));
    std::memcpy(reinterpret_cast<char*>(words_.data()) + size_ - sizeof(Value), &value,
                sizeof(Value));
  }
  template <class Value>
  void add_each(const std::vector<Value>& values) {
    for (const Value& value : values) add(value);
  }
  void* data() { return words_.data(); }
  std::size_t size() const { return words_.size() * sizeof(Index); }

 private:
  std::vector<Index> words_;
  Index size_ = 0;
};

/// Packs the members of a Job in order. A static_assert in the generated source checks the size.
template <class T>
StructBytes packed_job(const TextJob<T>& job) {
  StructBytes members;
  members.add(job.context);
  for (const auto& sampler : job.samplers)
    std::visit([&](const auto& own) { members.add(own); }, sampler);
  members.add(NoReduction{});
  members.add(job.frame);
  members.add(job.box);
  members.add(job.box);
  members.add(MaskRef{});
  members.add_each(job.inputs);
  if (job.inputs.empty()) members.add(FieldRef<const T>{});
  members.add_each(job.halos);
  members.add_each(job.outputs);
  return members;
}

template <class T>
std::size_t job_bytes_in(const formula::CellProgram& program) {
  TextJob<T> job;
  job.samplers.resize(program.sampled.size());
  job.inputs.resize(program.inputs.size());
  job.halos.resize(larger<std::size_t>(program.inputs.size(), 1));
  job.outputs.resize(program.outputs.size());
  return packed_job(job).size();
}

Box in_tile_axes(const Box& box, int dimensions) {
  return dimensions == 3 ? TileAxes<3>::from_grid(box) : TileAxes<2>::from_grid(box);
}

/// Appends the members that follow the job in a TilePlan.
template <class T>
void add_tile_plan(StructBytes& members, const TextJob<T>& job, int dimensions) {
  members.add(in_tile_axes(job.box, dimensions));
  Box stored = job.inputs[0].box;
  for (const FieldRef<const T>& input : job.inputs) stored = intersection(stored, input.box);
  TileAxis axes[3];
  dimensions == 3 ? lay_tile_axes<3>(axes, job.halos[0], stored)
                  : lay_tile_axes<2>(axes, job.halos[0], stored);
  members.add(axes);
  for (int first_component = 0; first_component <= std::ssize(job.inputs); ++first_component)
    members.add(first_component);
}

/// The job of the next step, which reads what `job` writes. Its kernel must be autonomous.
template <class T>
TextJob<T> reversed(TextJob<T> job) {
  for (std::size_t i = 0; i < job.outputs.size(); ++i) {
    const FieldRef<const T> read = std::exchange(job.inputs[i], job.outputs[i].read_only());
    job.outputs[i] = {const_cast<T*>(read.first), read.y_stride, read.z_stride,
                      read.component_stride,      read.box,      read.components};
  }
  return job;
}

}  // namespace

std::size_t job_bytes(const formula::CellProgram& program) {
  return program.scope.is_double ? job_bytes_in<double>(program) : job_bytes_in<float>(program);
}

CompiledText::CompiledText(const formula::CellProgram& program, Device device)
    : plan_(program), device_(device) {
  if (device.is_cuda() && plan_.shape.may_shorten_tile(plan_.fused_steps) &&
      !gpu_tile_problem(device, {plan_.shape, plan_.fused_steps}, plan_.shape.reads, 0).empty())
    plan_.fused_shape = plan_.shape.with_short_tile();
  // Fused and single steps must agree to the bit. So a kernel that a GPU can fuse gets no FMAs,
  // which the compiler would place differently in each.
  const CompileJob job{
      source_of(program, device.is_cuda() ? SourceTarget::cuda : SourceTarget::cpu, plan_),
      plan_.fused_steps == 1};
  const int gpu = device.cuda_index();
  const auto find = device.is_cuda()
                        ? cuda::load_kernels(gpu, compile_for_gpu(job, cuda::architecture(gpu)))
                        : load_library(compile_for_cpu(job));
  direct_ = find("direct");
  if (device.is_cuda() && plan_.prefers_gpu_tile) tiled_ = find("tiled");
  if (device.is_cuda() && plan_.fused_steps > 1) fused_ = find("fused");
  if (direct_ == nullptr) throw CannotCompile("the compiler left the kernel out");
}

template <class T>
bool CompiledText::suits_gpu_tile(const TextJob<T>& job, int steps) const {
  if (!is_worth_gpu_tiles(job, plan_.shape.radius)) return false;
  Index plane_values = 0;
  for (const FieldRef<const T>& input : job.inputs)
    plane_values = larger(plane_values, input.z_stride);
  return gpu_tile_problem(device_, {steps > 1 ? plan_.fused_shape : plan_.shape, steps},
                          plan_.shape.reads, plane_values)
      .empty();
}

template <class T>
int CompiledText::fused_steps(const TextJob<T>& job) const {
  if (!device_.is_cuda()) {
    // An odd number of steps ends in the second buffer, as a single step does.
    return (cpu_fused_steps(plan_.shape, job.box, cell_bytes_of(job)) - 1) | 1;
  }
  return fused_ != nullptr && suits_gpu_tile(job, plan_.fused_steps) ? plan_.fused_steps : 1;
}

template <class T>
void CompiledText::run(const TextJob<T>& job, int steps) const {
  const JobShape& shape = plan_.shape;
  StructBytes members = packed_job(job);
  const Box tile_box = in_tile_axes(job.box, shape.dimensions);
  auto* const on_cpu = reinterpret_cast<void (*)(const void*, const Box&, bool)>(direct_);
  if (!device_.is_cuda() && steps == 1) {
    const bool prefetches = exceeds_cpu_caches(job.box, cell_bytes_of(job));
    for_equal_cpu_shares(job.box, cpu_block(shape, job.box, cell_bytes_of(job)),
                         [&](const Box& cells) { on_cpu(members.data(), cells, prefetches); });
  } else if (!device_.is_cuda()) {
    StructBytes back = packed_job(reversed(job));
    for_skewed_blocks(shape, job.box, cell_bytes_of(job), steps, [&](int step, const Box& cells) {
      on_cpu((step % 2 == 0 ? members : back).data(), cells, step == 0);
    });
  } else if (steps > 1 || (tiled_ != nullptr && suits_gpu_tile(job, 1))) {
    const GpuTileSizes sizes{steps > 1 ? plan_.fused_shape : shape, steps};
    add_tile_plan(members, job, shape.dimensions);
    Cell size = sizes.owned(tile_box);
    Box tiles = blocks_covering(tile_box, size);
    std::array<void*, 3> arguments{members.data(), &size, &tiles};
    cuda::launch(device_.cuda_index(), steps > 1 ? fused_ : tiled_,
                 {tiles.size(), sizes.width, sizes.height / sizes.rows,
                  sizeof(T) * sizes.shared_values(shape.reads)},
                 arguments.data());
  } else {
    const GpuDirectShape direct{shape};
    Box blocks = direct.blocks(job.box);
    std::array<void*, 2> arguments{members.data(), &blocks};
    cuda::launch(
        device_.cuda_index(), direct_,
        {blocks.size(), direct.width(job.box), GpuDirectShape::threads / direct.width(job.box), 0},
        arguments.data());
  }
}

template int CompiledText::fused_steps(const TextJob<float>&) const;
template int CompiledText::fused_steps(const TextJob<double>&) const;
template void CompiledText::run(const TextJob<float>&, int) const;
template void CompiledText::run(const TextJob<double>&, int) const;

}  // namespace millrace::detail
