// A flow as arrays for VTK, and as a picture.
#pragma once

#include <millrace/algorithm/spectrum.hpp>
#include <millrace/io/heat_map.hpp>
#include <millrace/io/vtk_image.hpp>
#include <millrace/lbm/flow.hpp>

namespace millrace::lbm {

/// velocity, pressure, vorticity, q_criterion and solid.
const std::vector<std::string>& output_field_names();

/// The named fields of whatever state the flow is in when they are read. The flow must outlive it.
ImageSource output_fields(const Flow& flow,
                          const std::vector<std::string>& names = {"velocity", "pressure"});

/// Together: that of the velocity, which counts as 0 in solids.
EnergySpectrum energy_spectrum(const Flow& flow);

/// What `read` gives for cells; in 3-D, on the middle plane across the shortest axis of
/// those that cut the first body.
HeatMap middle_plane(const FlowSetup& setup, const std::string& quantity, double time,
                     const std::function<std::vector<double>(const std::vector<Cell>&)>& read);
/// That of the speed.
HeatMap speed_map(const Flow& flow, double time);

}  // namespace millrace::lbm
