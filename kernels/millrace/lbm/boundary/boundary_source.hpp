// Evaluates the value that a link's rule needs, from the formulas of its boundary.
#pragma once

#include <millrace/domain/units.hpp>
#include <millrace/formula/program.hpp>
#include <millrace/lbm/boundary/link.hpp>

namespace millrace::lbm {

/// Says which formulas give a link's value, and where to evaluate them.
struct BoundarySource {
  Vec3 point;
  int link;
  int body;             ///< -1 if the link meets none; it may cross an inlet as well
  unsigned char faces;  ///< the crossed faces whose formulas count
  unsigned char slip_faces;
  unsigned char direction;
  bool is_pressure;
  /// For a link through an opening: its formulas, times opening_scale, replace those of this face.
  signed char opening_face = -1;
  int opening_id = -1;
  float fraction = 0.5;  ///< the distance from the cell to a body or a disc, in link lengths
  /// Multiplies an inlet's velocity, so that its links carry the flow rate of its true area.
  float area_scale = 1;
  double opening_scale = 1;

  MILLRACE_FN bool is_on_disc() const { return opening_id >= 0 && opening_face < 0; }
};

struct BoundaryFormulas {
  /// The programs of Domain::boundary_formulas.
  const formula::Program* programs;
  Units units;

  /// The link's value in lattice units: c . velocity, or the density that stands for the pressure.
  MILLRACE_FN double value(const BoundarySource& source, double time) const {
    return source.is_pressure ? density(source, time)
                              : source.area_scale * along(source.direction, velocity(source, time));
  }

  /// At an edge between faces, each face sets the velocity component normal to it, and the
  /// component along the edge is their mean. So an inlet delivers its whole flow rate right up to a
  /// wall, and a sliding lid pushes nothing through the wall at its end.
  MILLRACE_FN Vec3 velocity(const BoundarySource& source, double time) const {
    Vec3 result{};
    for (int axis = 0; axis < units.dimensions; ++axis) {
      if ((source.slip_faces & axis_faces(axis)) != 0) continue;
      const unsigned through = source.faces & axis_faces(axis);
      result[axis] = source.body >= 0 && through == 0
                         ? evaluate(face_count + source.body, axis, source.point, time)
                         : mean(source, through != 0 ? through : source.faces, axis, time);
    }
    return 1 / units.velocity() * result;
  }

  MILLRACE_FN double density(const BoundarySource& source, double time) const {
    return units.lattice_density_of(mean(source, source.faces, 3, time));
  }

  /// The density that stands for one boundary's pressure.
  MILLRACE_FN double density_at(int boundary_id, const Vec3& point, double time) const {
    return units.lattice_density_of(evaluate(boundary_id, 3, point, time));
  }

 private:
  MILLRACE_FN double evaluate(int boundary_id, int entry, const Vec3& point, double time) const {
    return formula::evaluate(programs[boundary_id * formulas_per_boundary + entry], {point, time});
  }

  MILLRACE_FN double mean(const BoundarySource& source, unsigned faces, int entry,
                          double time) const {
    if (source.is_on_disc())
      return source.opening_scale * evaluate(source.opening_id, entry, source.point, time);
    double sum = 0;
    int count = 0;
    for (int face = 0; face < face_count; ++face) {
      if ((faces & face_bit(face)) == 0) continue;
      sum += face == source.opening_face
                 ? source.opening_scale * evaluate(source.opening_id, entry, source.point, time)
                 : evaluate(face, entry, source.point, time);
      ++count;
    }
    return sum / count;
  }
};

}  // namespace millrace::lbm
