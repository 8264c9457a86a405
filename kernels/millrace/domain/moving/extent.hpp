// The space that a moving body takes, and the speed that it may reach. All in the user's units.
#pragma once

#include <millrace/domain/domain_setup.hpp>

namespace millrace {

/// The centre of a body's prescribed turn, or else of its shape.
Vec3 pivot_of(const Body& body, const Grid& grid);
/// The centre of the shape at t = 0.
Vec3 starting_center(const Body& body);
/// The shape's bounds. Where they reach far beyond the domain, they are cut off, and the shape
/// counts as going on unchanged.
Bounds finite_bounds(const Body& body, const Grid& grid);
/// What a body covers at the start, and in any turn that it may make about `pivot`. It is infinite
/// where the body goes on past finite_bounds.
Bounds envelope_of(const Body& body, const Grid& grid, const Vec3& pivot);
/// The envelope about pivot_of, where that is at t = 0.
Bounds envelope_of(const Body& body, const Grid& grid);

/// Whether the surface moves along itself only, as that of a spinning cylinder or a belt does.
bool slides_in_place(const Body& body, const Grid& grid);
/// Roughly the highest speed of a moving body's surface at the given times.
double expected_speed(const Body& body, const DomainSetup& setup, const std::vector<double>& times);
/// Roughly the angular frequencies of a free body on its springs: along each axis, and the highest
/// about any.
std::pair<Vec3, double> natural_frequencies(const Body& body, const DomainSetup& setup);

}  // namespace millrace
