target_include_directories(millrace PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)

target_sources(millrace PRIVATE
  millrace/lbm/assessment.cpp
  millrace/lbm/coefficients.cpp
  millrace/lbm/flow.cpp
  millrace/lbm/flow_means.cpp
  millrace/lbm/flow_state.cpp
  millrace/lbm/footprint.cpp
  millrace/lbm/link_finder.cpp
  millrace/lbm/monitors.cpp
  millrace/lbm/output.cpp
  millrace/lbm/plan.cpp
  millrace/lbm/probe.cpp
  millrace/lbm/rim_exchange.cpp
  millrace/lbm/setup.cpp
  millrace/lbm/slow_states.cpp
  millrace/lbm/storage_choice.cpp
  millrace/lbm/surface.cpp
  millrace/lbm/surface_facets.cpp
  millrace/lbm/wall_patches.cpp
  millrace/particles/cloud_state.cpp
  millrace/particles/migration.cpp
  millrace/particles/particle_setup.cpp
  millrace/particles/walls.cpp
  millrace/transport/scalar_boundary.cpp
  millrace/transport/scalar_setup.cpp)

millrace_kernel_sources(millrace
  millrace/lbm/forcing.cpp
  millrace/lbm/inflow_noise.cpp
  millrace/lbm/initial_state.cpp
  millrace/lbm/load_recorder.cpp
  millrace/lbm/moments_d2q9.cpp
  millrace/lbm/moments_d3q19.cpp
  millrace/lbm/moments_d3q27.cpp
  millrace/lbm/populations_d2q9.cpp
  millrace/lbm/populations_d3q19.cpp
  millrace/lbm/populations_d3q27.cpp
  millrace/lbm/quantities.cpp
  millrace/lbm/sparse_d2q9.cpp
  millrace/lbm/sparse_d3q19.cpp
  millrace/lbm/sparse_d3q27.cpp
  millrace/particles/cloud.cpp
  millrace/particles/particles.cpp
  millrace/transport/scalars.cpp)
