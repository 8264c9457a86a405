#include <fmt/format.h>
#include <vtkCellArray.h>
#include <vtkDelaunay2D.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>

#include <algorithm>
#include <deque>
#include <millrace/formula/grammar.hpp>
#include <millrace/formula/point_table.hpp>
#include <millrace/io/tables/number_table.hpp>
#include <millrace/io/vtk_quiet.hpp>
#include <millrace/math/vec.hpp>
#include <set>

namespace millrace::formula {
namespace {

using PlanePoint = Vec<double, 2>;

struct PointValue {
  Vec3 place;
  double value;
  int line;
};

/// The column for an argument that is plainly x, y or z, if a title names it.
std::optional<std::size_t> titled_coordinate(const detail::NumberTable& file,
                                             const Node& argument) {
  const int axis = static_cast<int>(argument.operation) - static_cast<int>(Operation::x);
  if (axis < 0 || axis > 2) return std::nullopt;
  return file.coordinate_column(axis);
}

std::vector<PointValue> read_points(const detail::NumberTable& file,
                                    const std::vector<Node>& arguments, const TableColumn& column) {
  std::vector<std::size_t> columns;
  for (const Node& argument : arguments) {
    if (const auto titled = titled_coordinate(file, argument)) columns.push_back(*titled);
  }
  const int first_line = file.rows()[0].number;
  std::set<std::size_t> coordinates;
  for (const Operation axis : {Operation::x, Operation::y, Operation::z}) {
    if (const auto titled = titled_coordinate(file, {axis})) coordinates.insert(*titled);
  }
  if (columns.size() < arguments.size()) {
    const auto is_plain = [](const Node& each) { return each.operands.empty(); };
    if (!coordinates.empty() && std::ranges::all_of(arguments, is_plain))
      file.fail(first_line, "the titles name other coordinates than table() is given.");
    if (file.has_titles() && std::ranges::all_of(arguments, is_plain))
      file.fail(first_line,
                "the titles do not say which columns are the coordinates. Call them x, y and z.");
    columns.clear();
    for (std::size_t i = 0; i < arguments.size(); ++i)
      columns.push_back(file.first_data_column() + i);
  }
  coordinates.insert(columns.begin(), columns.end());

  std::size_t value = file.first_data_column();
  if (const int* const number = std::get_if<int>(&column)) {
    value = *number - 1;
  } else if (const std::string* const title = std::get_if<std::string>(&column)) {
    value = file.column_called(*title);
  } else {
    while (coordinates.contains(value)) ++value;
    if (file.width() > file.first_data_column() + coordinates.size() + 1)
      file.fail(first_line,
                "several columns could be the value. Give table() its title or its number.");
  }
  if (std::ranges::count(columns, value) > 0)
    file.fail(first_line,
              "the value's column is also taken as a coordinate. Put the coordinates first.");
  std::vector<PointValue> points;
  for (const detail::NumberTable::Line& row : file.rows()) {
    if (row.text_before != 0)
      file.fail(row.text_before, "this line is no row of numbers, and more rows follow.");
    PointValue& point = points.emplace_back(PointValue{{}, file.number(row, value), row.number});
    for (int i = 0; i < std::ssize(columns); ++i) point.place[i] = file.number(row, columns[i]);
  }
  return points;
}

/// Two directions in the points' plane. Each is scaled so that the points span 0 to 1 along it.
struct TablePlane {
  std::array<Vec3, 2> axes{};
  PlanePoint offsets{};
  double aspect = 0;  ///< the points' width over their length; 0 if they lie on a line

  PlanePoint place_of(const Vec3& point) const {
    return PlanePoint{dot(axes[0], point), dot(axes[1], point)} - offsets;
  }
};

TablePlane plane_of(const detail::NumberTable& file, const std::vector<PointValue>& points) {
  // Each direction is that of the point furthest from the span of the directions before it.
  std::array<Vec3, 3> axes{};
  Vec3 reaches{};
  const PointValue* furthest = nullptr;
  for (int i = 0; i < 3; ++i) {
    const auto rest = [&](const PointValue& point) {
      const Vec3 offset = point.place - points[0].place;
      return offset - dot(offset, axes[0]) * axes[0] - dot(offset, axes[1]) * axes[1];
    };
    furthest = &*std::ranges::max_element(points, {}, [&](auto& each) { return norm(rest(each)); });
    reaches[i] = norm(rest(*furthest));
    if (reaches[i] > 1e-4 * reaches[0]) axes.at(i) = 1 / reaches[i] * rest(*furthest);
  }
  if (reaches[0] == 0) file.fail(points[0].line, "the table needs at least two different points.");
  if (reaches[2] > 0.02 * reaches[0])
    file.fail(furthest->line, "the points do not lie in one plane. Export a slice.");
  // The regular grid follows the coordinate axes if it can, as most tables do.
  if (const Vec3 normal = cross(axes[0], axes[1]); norm(normal) > 0) {
    Vec3 unit{};
    unit[std::ranges::min_element(normal.entries, {}, [](double each) { return std::abs(each); }) -
         normal.entries] = 1;
    axes[0] = unit - dot(unit, normal) * normal;
    axes[0] = 1 / norm(axes[0]) * axes[0];
    axes[1] = cross(normal, axes[0]);
  }
  TablePlane plane;
  PlanePoint spans{};
  for (int i = 0; i < 2 && norm(axes.at(i)) > 0; ++i) {
    const auto along = [&](const PointValue& point) { return dot(axes.at(i), point.place); };
    const auto [low, high] = std::ranges::minmax(points, {}, along);
    spans[i] = along(high) - along(low);
    plane.axes.at(i) = 1 / spans[i] * axes.at(i);
    plane.offsets[i] = along(low) / spans[i];
  }
  plane.aspect = spans[1] / spans[0];
  return plane;
}

/// The regular grid has this many intervals along each axis. Many small numbers divide it, so that
/// its nodes include those of most regular tables.
constexpr int raster_intervals = 240;
constexpr int raster_nodes = raster_intervals + 1;

void paint_triangle(const std::array<PlanePoint, 3>& corners, const Vec3& values,
                    std::vector<double>& raster) {
  const auto area = [](const PlanePoint& a, const PlanePoint& b, const PlanePoint& c) {
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  };
  const auto& [a, b, c] = corners;
  const auto nodes_along = [&](int axis) {
    const auto [low, high] = std::minmax({a[axis], b[axis], c[axis]});
    return std::pair(std::max(static_cast<int>(low * raster_intervals), 0),
                     std::min(static_cast<int>(high * raster_intervals + 1), raster_intervals));
  };
  const auto [first_i, last_i] = nodes_along(0);
  const auto [first_j, last_j] = nodes_along(1);
  for (int j = first_j; j <= last_j; ++j) {
    for (int i = first_i; i <= last_i; ++i) {
      const PlanePoint node = 1.0 / raster_intervals * PlanePoint{1.0 * i, 1.0 * j};
      const Vec3 weights =
          1 / area(a, b, c) * Vec3{area(node, b, c), area(a, node, c), area(a, b, node)};
      if (weights[0] > -1e-9 && weights[1] > -1e-9 && weights[2] > -1e-9)
        raster[j * raster_nodes + i] = dot(weights, values);
    }
  }
}

/// Gives each NaN the value of a near node that has one.
void spread_outwards(std::vector<double>& raster) {
  std::deque<int> front;
  for (int node = 0; node < std::ssize(raster); ++node) {
    if (!std::isnan(raster[node])) front.push_back(node);
  }
  for (; !front.empty(); front.pop_front()) {
    const int node = front.front();
    const int i = node % raster_nodes;
    for (const int next : {i > 0 ? node - 1 : -1, i < raster_intervals ? node + 1 : -1,
                           node - raster_nodes, node + raster_nodes}) {
      if (next < 0 || next >= std::ssize(raster) || !std::isnan(raster[next])) continue;
      raster[next] = raster[node];
      front.push_back(next);
    }
  }
}

/// The grid's rows, one after the other, by the number of the node.
Table rasterized(const std::vector<PointValue>& points, const TablePlane& plane) {
  const vtkNew<vtkPoints> places;
  places->SetDataTypeToDouble();
  for (const PointValue& point : points) {
    const PlanePoint place = plane.place_of(point.place);
    places->InsertNextPoint(place[0], place[1] * plane.aspect, 0);
  }
  const vtkNew<vtkPolyData> cloud;
  cloud->SetPoints(places);
  const detail::VtkErrors errors;
  const vtkNew<vtkDelaunay2D> delaunay;
  delaunay->SetInputData(cloud);
  delaunay->SetOffset(100);  // with the default, triangles along the outline are lost
  delaunay->Update();

  std::vector<double> raster(std::size_t{raster_nodes} * raster_nodes, NAN);
  vtkCellArray* const triangles = delaunay->GetOutput()->GetPolys();
  const vtkNew<vtkIdList> ids;
  for (vtkIdType i = 0; i < triangles->GetNumberOfCells(); ++i) {
    triangles->GetCellAtId(i, ids);
    std::array<PlanePoint, 3> corners{};
    Vec3 values{};
    for (int corner = 0; corner < 3; ++corner) {
      corners.at(corner) = plane.place_of(points[ids->GetId(corner)].place);
      values[corner] = points[ids->GetId(corner)].value;
    }
    paint_triangle(corners, values, raster);
  }
  spread_outwards(raster);
  Table table;
  for (const double value : raster) table.push_back({static_cast<double>(table.size()), value});
  return table;
}

Node constant_node(double value) { return {Operation::number, value}; }

/// The place along one of the plane's axes, from 0 to `end`.
Node coordinate_along(const TablePlane& plane, int axis, const std::vector<Node>& arguments,
                      double end) {
  using enum Operation;
  Node sum = constant_node(-end * plane.offsets[axis]);
  for (int i = 0; i < std::ssize(arguments); ++i)
    sum = combine(add, std::move(sum),
                  combine(multiply, constant_node(end * plane.axes.at(axis)[i]), arguments[i]));
  return combine(min, combine(max, std::move(sum), constant_node(0)), constant_node(end));
}

}  // namespace

Node point_table(const std::filesystem::path& file, const std::vector<Node>& arguments,
                 const TableColumn& column) {
  using enum Operation;
  const detail::NumberTable numbers(file);
  std::vector<PointValue> points = read_points(numbers, arguments, column);
  const TablePlane plane = plane_of(numbers, points);
  const auto place = [&](const PointValue& point) {
    return std::pair(plane.place_of(point.place)[0], plane.place_of(point.place)[1]);
  };
  // Sorted, the points give the same triangles whatever the order of the rows.
  std::ranges::stable_sort(points, {}, place);
  for (std::size_t i = 1; i < points.size(); ++i) {
    if (points[i].place == points[i - 1].place && points[i].value != points[i - 1].value)
      numbers.fail(points[i].line,
                   fmt::format("line {} has another value for this point.", points[i - 1].line));
  }
  if (plane.aspect == 0) {
    Node along_line{table, 0, {coordinate_along(plane, 0, arguments, 1)}};
    for (const PointValue& point : points)
      along_line.table.push_back({place(point).first, point.value});
    return along_line;
  }
  const Table raster = rasterized(points, plane);
  const Node across = coordinate_along(plane, 0, arguments, raster_intervals);
  const Node up = coordinate_along(plane, 1, arguments, raster_intervals);
  const Node row = combine(floor, {up});
  const Node node = combine(add, across, combine(multiply, row, constant_node(raster_nodes)));
  const Node share = combine(subtract, up, row);
  const Node below{table, 0, {node}, raster};
  const Node above{table, 0, {combine(add, node, constant_node(raster_nodes))}, raster};
  return combine(add, combine(multiply, combine(subtract, constant_node(1), share), below),
                 combine(multiply, share, above));
}

}  // namespace millrace::formula
