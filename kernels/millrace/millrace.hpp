// The public interface of Millrace. Whatever is in a namespace called `detail` is not part of it.
#pragma once

#include <millrace/algorithm/cell_numbers.hpp>
#include <millrace/algorithm/compact.hpp>
#include <millrace/algorithm/gather.hpp>
#include <millrace/algorithm/reduce.hpp>
#include <millrace/algorithm/scatter.hpp>
#include <millrace/algorithm/spectrum.hpp>
#include <millrace/algorithm/statistics.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/core/launch_shapes.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/core/runtime.hpp>
#include <millrace/core/schedule.hpp>
#include <millrace/domain/narrow_gaps.hpp>
#include <millrace/fd/derivatives.hpp>
#include <millrace/fd/poisson.hpp>
#include <millrace/fd/runge_kutta.hpp>
#include <millrace/fd/staggered.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/field/field.hpp>
#include <millrace/field/fill.hpp>
#include <millrace/field/halo.hpp>
#include <millrace/geometry/airfoil.hpp>
#include <millrace/geometry/mesh.hpp>
#include <millrace/geometry/voxels.hpp>
#include <millrace/io/field_input.hpp>
#include <millrace/io/field_output.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/io/real_field_image.hpp>
#include <millrace/io/run_loop.hpp>
#include <millrace/lbm/assessment.hpp>
#include <millrace/lbm/coefficients.hpp>
#include <millrace/lbm/custom_collision.hpp>
#include <millrace/lbm/flow.hpp>
#include <millrace/lbm/flow_means.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/monitors.hpp>
#include <millrace/lbm/moving_surface.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/lbm/preview.hpp>
#include <millrace/lbm/probe.hpp>
#include <millrace/lbm/setup/choices.hpp>
#include <millrace/lbm/surface.hpp>
#include <millrace/lbm/wall_loads.hpp>
#include <millrace/math/distributions.hpp>
#include <millrace/math/functions.hpp>
#include <millrace/particles/particles.hpp>
#include <millrace/reaction/reaction.hpp>
#include <millrace/sample/sampler.hpp>
#include <millrace/sweep/cooperative.hpp>
#include <millrace/sweep/sweep.hpp>
#include <millrace/sweep/text_source.hpp>
#include <millrace/sweep/text_sweep.hpp>
#include <millrace/transport/advection.hpp>
#include <millrace/transport/equations.hpp>
#include <millrace/transport/scalar_probe.hpp>
#include <millrace/transport/scalars.hpp>

// A Kokkos that is built with CUDA can only be included under nvcc.
#if defined(__CUDACC__) || !defined(MILLRACE_KOKKOS_HAS_CUDA)
#include <millrace/field/kokkos_view.hpp>
#endif
