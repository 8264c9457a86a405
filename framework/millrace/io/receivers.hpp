// The values of a field at points, over time.
#pragma once

#include <millrace/io/checkpoint/checkpoint.hpp>
#include <millrace/sample/point_set.hpp>

namespace millrace {

/// On a distributed grid the methods are MPI-collective, and every rank has all the traces.
class Receivers {
 public:
  /// The field must outlive this object. `name` is by default "receivers_" and the field's name.
  template <class T>
  Receivers(const Field<T>& field, std::vector<Vec3> points, const std::string& name = "")
      : name_(name.empty() ? "receivers_" + field.name() : name),
        points_(field.grid(), std::move(points), field.device()),
        components_(field.components()),
        read_([&field](const PointSet& set, int component) { return set.read(field, component); }) {
  }

  const std::string& name() const { return name_; }
  /// Appends the present values.
  void record(double time);
  std::vector<double> times() const { return column(0); }
  /// One point's values at those times.
  std::vector<double> trace(int point, int component = 0) const;
  /// Writes a row for each time. The columns are `time`, and then `point0`, `point1` and so on.
  /// With several components they are `point0.0`, `point0.1` and so on.
  void write_csv(const std::filesystem::path& file) const;

  void save(Checkpoint& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  std::size_t row_length() const { return 1 + points_.points().size() * components_; }
  std::vector<double> column(std::size_t index) const;

  std::string name_;
  PointSet points_;
  int components_;
  std::function<std::vector<double>(const PointSet&, int component)> read_;
  std::vector<double> rows_;
};

}  // namespace millrace
