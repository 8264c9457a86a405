#include <fmt/format.h>
#include <vtkDataArraySelection.h>
#include <vtkDataObject.h>
#include <vtkInformation.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLImageDataReader.h>
#include <vtkXMLUtilities.h>

#include <algorithm>
#include <array>
#include <iomanip>
#include <millrace/core/error.hpp>
#include <millrace/io/arrays/array_file.hpp>
#include <millrace/io/earlier_result.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/hdf5.hpp>
#include <millrace/io/vtk_quiet.hpp>
#include <sstream>

namespace millrace {
namespace {

std::filesystem::path last_frame_in(const std::filesystem::path& index) {
  const detail::VtkErrors errors;
  const auto root =
      vtkSmartPointer<vtkXMLDataElement>::Take(vtkXMLUtilities::ReadElementFromFile(index.c_str()));
  vtkXMLDataElement* const frames = root ? root->FindNestedElementWithName("Collection") : nullptr;
  const int count = frames != nullptr ? frames->GetNumberOfNestedElements() : 0;
  const char* const file =
      count > 0 ? frames->GetNestedElement(count - 1)->GetAttribute("file") : nullptr;
  if (file == nullptr) throw InputError(index.string() + " lists no frame.");
  return index.parent_path() / file;
}

std::filesystem::path last_file_of_series(const std::filesystem::path& index) {
  const std::string text = read_text_file(index);
  const std::string key = "\"name\":";
  std::string file;
  if (const std::size_t last = text.rfind(key); last != std::string::npos)
    std::istringstream(text.substr(last + key.size())) >> std::quoted(file);
  if (file.empty()) throw InputError(index.string() + " lists no frame.");
  return index.parent_path() / file;
}

std::vector<std::string> members_of(hid_t file, const char* group) {
  std::vector<std::string> members;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* names) -> herr_t {
    static_cast<std::vector<std::string>*>(names)->emplace_back(name);
    return 0;
  };
  detail::hdf5::checked(H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add,
                                           &members, H5P_DEFAULT));
  return members;
}

template <class T, std::size_t Count>
std::array<T, Count> frame_attribute(hid_t file, const char* group, const char* name, hid_t type) {
  namespace hdf5 = detail::hdf5;
  const hdf5::Handle attribute(H5Aopen_by_name(file, group, name, H5P_DEFAULT, H5P_DEFAULT));
  std::array<T, Count> values{};
  if (H5Sget_simple_extent_npoints(hdf5::Handle(H5Aget_space(attribute))) != Count)
    throw InputError(fmt::format("its attribute {} is damaged.", name));
  hdf5::checked(H5Aread(attribute, type, values.data()));
  return values;
}

}  // namespace

Vec3 FrameBlock::at(const Cell& point) const {
  Vec3 vector{};
  std::copy_n(&values[points.number_of(point) * components], components, vector.entries);
  return vector;
}

EarlierResult::EarlierResult(const std::filesystem::path& path) : file_(path) {
  std::error_code ignored;
  const auto exists = [&](const char* name) {
    return std::filesystem::exists(path / name, ignored);
  };
  if (!std::filesystem::exists(path, ignored))
    throw InputError(path.string() + " does not exist. Name the output folder of an earlier run.");
  if (exists("fields.hdf.series")) {
    file_ = last_file_of_series(path / "fields.hdf.series");
  } else if (path.extension() != ".vti" && path.extension() != ".hdf") {
    if (!exists("fields.pvd") && !exists("fields.vtkhdf"))
      throw InputError(path.string() +
                       " holds no frames. Name the output folder of a run that has written some.");
    file_ = exists("fields.pvd") ? last_frame_in(path / "fields.pvd") : path / "fields.vtkhdf";
  }
  if (file_.extension() == ".hdf") {
    describe_amr();
  } else {
    file_.extension() == ".vti" ? describe_vti() : describe_vtkhdf();
  }
  if (!(spacing_ > 0) || std::ranges::min(counts_.entries) < 1)
    throw InputError(file_.string() + " has no points.");
}

void EarlierResult::describe_vti() {
  const detail::VtkErrors errors;
  const vtkNew<vtkXMLImageDataReader> reader;
  reader->SetFileName(file_.c_str());
  reader->UpdateInformation();
  if (errors.any()) throw InputError(file_.string() + " is missing, cut short, or no VTI file.");
  vtkInformation& information = *reader->GetOutputInformation(0);
  std::array<int, 6> extent{};
  Vec3 spacings{};
  information.Get(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(), extent.data());
  information.Get(vtkDataObject::ORIGIN(), origin_.entries);
  information.Get(vtkDataObject::SPACING(), spacings.entries);
  spacing_ = spacings[0];
  for (std::size_t axis = 0; axis < 3; ++axis) {
    counts_.entries[axis] = extent.at(2 * axis + 1) - extent.at(2 * axis) + 1;
    origin_.entries[axis] += extent.at(2 * axis) * spacing_;
    if (counts_.entries[axis] > 1 && std::abs(spacings.entries[axis] / spacing_ - 1) > 1e-9)
      throw InputError(file_.string() + " has cells that are not cubes.");
  }
  for (int i = 0; i < reader->GetNumberOfPointArrays(); ++i)
    arrays_.emplace_back(reader->GetPointArrayName(i));
}

void EarlierResult::describe_vtkhdf() {
  namespace hdf5 = detail::hdf5;
  try {
    const hdf5::Handle file = hdf5::open_file(file_, hdf5::Access::read);
    const auto extent = frame_attribute<int, 6>(file, "VTKHDF", "WholeExtent", H5T_NATIVE_INT);
    const auto origin = frame_attribute<double, 3>(file, "VTKHDF", "Origin", H5T_NATIVE_DOUBLE);
    spacing_ = frame_attribute<double, 3>(file, "VTKHDF", "Spacing", H5T_NATIVE_DOUBLE)[0];
    frame_ = frame_attribute<int, 1>(file, "VTKHDF/Steps", "NSteps", H5T_NATIVE_INT)[0] - 1;
    counts_ = {extent[1] + 1, extent[3] + 1, extent[5] + 1};
    origin_ = {origin[0], origin[1], origin[2]};
    arrays_ = members_of(file, "Frames");
  } catch (const hdf5::Failure& failure) {
    throw InputError(fmt::format("{} cannot be read ({}).", file_.string(), failure.what()));
  }
  if (frame_ < 0) throw InputError(file_.string() + " has no frame.");
}

Index EarlierResult::describe_amr_block(const int* extent, const Vec3& corner) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    counts_.entries[axis] = extent[2 * axis + 1] - extent[2 * axis] + 2;
    origin_.entries[axis] = corner.entries[axis] + extent[2 * axis] * spacing_;
  }
  const Index points = Box{{}, counts_}.size();
  const bool is_plane = counts_[2] == 2 && corner[2] == -std::ldexp(spacing_, level_ - 1);
  if (is_plane) counts_[2] = 1;
  if (is_plane) origin_[2] = 0;
  return points;
}

void EarlierResult::describe_amr() {
  namespace hdf5 = detail::hdf5;
  std::vector<EarlierResult> blocks;
  try {
    const hdf5::Handle file = hdf5::open_file(file_, hdf5::Access::read);
    const auto corner = frame_attribute<double, 3>(file, "VTKHDF", "Origin", H5T_NATIVE_DOUBLE);
    arrays_ = members_of(file, "VTKHDF/Level0/PointData");
    for (; level_ < std::ssize(members_of(file, "VTKHDF")); ++level_) {
      const std::string group = fmt::format("VTKHDF/Level{}", level_);
      spacing_ = frame_attribute<double, 3>(file, group.c_str(), "Spacing", H5T_NATIVE_DOUBLE)[0];
      const hdf5::Handle extents = hdf5::open_dataset(file, group + "/AMRBox");
      first_point_ = 0;
      for (hsize_t block = 0; block < hdf5::shape_of(extents).at(0); ++block) {
        std::array<int, 6> extent{};
        hdf5::read_block(extents, H5T_NATIVE_INT, {block, 0}, {1, 6}, extent.data());
        const Index points = describe_amr_block(extent.data(), {corner[0], corner[1], corner[2]});
        blocks.push_back(*this);
        first_point_ += points;
      }
    }
  } catch (const hdf5::Failure& failure) {
    throw InputError(fmt::format("{} cannot be read ({}).", file_.string(), failure.what()));
  }
  if (blocks.empty()) return;
  *this = blocks.front();
  finer_.assign(blocks.begin() + 1, blocks.end());
}

FrameBlock EarlierResult::read_amr_block(const std::string& array, const Box& points) const {
  namespace hdf5 = detail::hdf5;
  try {
    const hdf5::Handle file = hdf5::open_file(file_, hdf5::Access::read);
    const hdf5::Handle dataset =
        hdf5::open_dataset(file, fmt::format("VTKHDF/Level{}/PointData/{}", level_, array));
    hdf5::Shape counts = hdf5::shape_of(dataset);
    if (counts.empty() || counts.size() > 2 || (counts.size() == 2 && counts[1] != 3))
      throw InputError(fmt::format("{} in {} is no scalar or vector.", array, file_.string()));
    FrameBlock block{points, counts.size() == 2 ? 3 : 1, {}};
    block.values.resize(points.size() * block.components);
    hdf5::Shape start(counts.size());
    counts[0] = points.extent(0);
    for (Index row = 0; row < points.rows(); ++row) {
      start[0] = first_point_ + Box{{}, counts_}.number_of(points.row_start(row));
      hdf5::read_block(dataset, H5T_NATIVE_DOUBLE, start, counts,
                       &block.values[row * points.extent(0) * block.components]);
    }
    return block;
  } catch (const hdf5::Failure& failure) {
    throw InputError(fmt::format("{} cannot be read ({}).", file_.string(), failure.what()));
  }
}

bool EarlierResult::has(const std::string& array) const {
  return std::ranges::count(arrays_, array) > 0;
}

void EarlierResult::require_covers(const Grid& grid, const Vec3& lower, const Vec3& upper) const {
  if (grid.dimensions() == 2 && counts_[2] > 1)
    throw InputError("the earlier result is 3-D, and this case is 2-D.");
  const Vec3 half{spacing_ / 2, spacing_ / 2, spacing_ / 2};
  const Vec3 from = origin_ - half;
  const Vec3 to = from + spacing_ * convert<double, 3>(counts_);
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (lower[axis] > from[axis] - spacing_ / 2 && upper[axis] < to[axis] + spacing_ / 2) continue;
    throw InputError(fmt::format(
        "the earlier result does not cover the domain: it reaches from {} to {}, and the fluid "
        "here from {} to {}. Start from a run of the whole domain, with no output.box.",
        grid.describe_point(from), grid.describe_point(to), grid.describe_point(lower),
        grid.describe_point(upper)));
  }
}

FrameBlock EarlierResult::read_block(const std::string& array, const Box& points) const {
  if (file_.extension() == ".hdf") return read_amr_block(array, points);
  try {
    const bool is_vti = frame_ < 0;
    const auto file = is_vti ? detail::open_vti_array(file_, array)
                             : detail::open_hdf5_array(file_, "Frames/" + array);
    if (!file->problem.empty()) throw InputError(file->problem);
    detail::ArrayBlock block;
    const auto add = [&](Index start, Index count) {
      block.start.push_back(start);
      block.counts.push_back(count);
    };
    if (!is_vti) add(frame_, 1);
    for (const int axis : {2, 1, 0}) {
      if (is_vti || counts_[axis] > 1) add(points.lower[axis], points.extent(axis));
    }
    const Index components = file->shape.size() > block.start.size() ? file->shape.back() : 1;
    if (file->shape.size() > block.start.size()) add(0, components);
    if (components > 3 || file->shape.size() != block.start.size())
      throw InputError("it is neither a scalar nor a vector.");
    file->select(block);
    FrameBlock result{points, static_cast<int>(components), file->read(block)};
    if (!std::ranges::all_of(result.values, [](double value) { return std::isfinite(value); }))
      throw InputError("some values are not finite, as after a run that diverged.");
    return result;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("cannot read {} from {}: {}", array, file_.string(), error.what()));
  }
}

Cell EarlierResult::point_below(const Vec3& position) const {
  Cell point{};
  for (int axis = 0; axis < 3; ++axis)
    point[axis] = static_cast<int>(
        std::clamp<double>((position[axis] - origin_[axis]) / spacing_, 0, counts_[axis] - 1));
  return point;
}

double EarlierResult::value_near(const std::string& array, const Vec3& position) const {
  const Cell point = point_below(position + spacing_ / 2 * Vec3{1, 1, 1});
  return read_block(array, {point, point + Cell{1, 1, 1}}).values[0];
}

EarlierResult::Interpolant EarlierResult::read(const std::string& array, const Grid& grid) const {
  const Box own{point_below(grid.position(grid.box().lower)),
                point_below(grid.position(grid.box().upper))};
  const Box points = intersection(own.grown({3, 3, 3}), {{}, counts_});
  Interpolant result;
  result.origin_ = origin_;
  result.spacing_ = spacing_;
  result.block_ = read_block(array, points);
  for (const EarlierResult& block : finer_) {
    // Each level has the values of the finer ones at its own points.
    const bool is_needed = block.spacing_ > 0.49 * grid.spacing() &&
                           block.point_below(grid.position(grid.box().lower)) !=
                               block.point_below(grid.position(grid.box().upper));
    if (is_needed) result.finer_.push_back(block.read(array, grid));
  }
  result.is_solid_.resize(points.size());
  if (!has("solid") && !has("velocity")) return result;
  // A solid cell has a velocity of exactly zero.
  const FrameBlock marks = read_block(has("solid") ? "solid" : "velocity", points);
  for (Index i = 0; i < points.size(); ++i)
    result.is_solid_[i] = (marks.at(points.cell_at(i)) == Vec3{}) != has("solid");
  return result;
}

std::pair<Cell, Vec3> EarlierResult::Interpolant::locate(const Vec3& position) const {
  const Box& points = block_.points;
  Cell lowest = points.lower;
  Vec3 offset{};
  for (int axis = 0; axis < 3; ++axis) {
    if (points.extent(axis) == 1) continue;
    const double place = (position[axis] - origin_[axis]) / spacing_;
    lowest[axis] =
        static_cast<int>(std::clamp<double>(place, points.lower[axis], points.upper[axis] - 2));
    offset[axis] = std::clamp(place - lowest[axis], -0.5, 1.5);
  }
  return {lowest, offset};
}

const EarlierResult::Interpolant& EarlierResult::Interpolant::holder_of(
    const Vec3& position) const {
  for (auto block = finer_.rbegin(); block != finer_.rend(); ++block) {
    const Box& points = block->block_.points;
    bool holds = true;
    for (int axis = 0; axis < 3; ++axis) {
      const double place = (position[axis] - block->origin_[axis]) / block->spacing_;
      holds &= points.extent(axis) == 1 ||
               (place >= points.lower[axis] && place <= points.upper[axis] - 1);
    }
    if (holds) return *block;
  }
  return *this;
}

EarlierResult::Interpolant::Value EarlierResult::Interpolant::smooth(const Vec3& position) const {
  if (const Interpolant& holder = holder_of(position); &holder != this)
    return holder.smooth(position);
  const auto [lowest, offset] = locate(position);
  const Box corners = intersection({lowest, lowest + Cell{2, 2, 2}}, block_.points);
  Value result{};
  for (Index i = 0; i < corners.size(); ++i) {
    const Cell step = corners.cell_at(i) - lowest;
    const Vec3 value = block_.at(lowest + step);
    Vec3 weights{};
    for (int axis = 0; axis < 3; ++axis)
      weights[axis] = step[axis] == 1 ? offset[axis] : 1 - offset[axis];
    result.value += weights[0] * weights[1] * weights[2] * value;
    for (int axis = 0; axis < 3; ++axis) {
      if (corners.extent(axis) == 1) continue;
      result.gradient[axis] += (2 * step[axis] - 1) / spacing_ * weights[(axis + 1) % 3] *
                               weights[(axis + 2) % 3] * value;
    }
  }
  return result;
}

double EarlierResult::Interpolant::within(const Vec3& position, bool is_solid) const {
  if (const Interpolant& holder = holder_of(position); &holder != this)
    return holder.within(position, is_solid);
  const auto [lowest, offset] = locate(position);
  // If no corner is of the wanted kind, the next ring of points counts, and then any corner.
  for (const auto& [ring, takes_any] : {std::pair(0, false), {1, false}, {0, true}}) {
    const Box near =
        intersection(Box{lowest, lowest + Cell{2, 2, 2}}.grown({ring, ring, ring}), block_.points);
    double sum = 0;
    double total = 0;
    for (Index i = 0; i < near.size(); ++i) {
      const Cell point = near.cell_at(i);
      if (!takes_any && is_solid_[block_.points.number_of(point)] != is_solid) continue;
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis)
        weight *= 1 + ring + 1e-9 -
                  std::abs(point[axis] - lowest[axis] - std::clamp(offset[axis], 0.0, 1.0));
      sum += weight * block_.at(point)[0];
      total += weight;
    }
    if (total > 0) return sum / total;
  }
  return NAN;
}

}  // namespace millrace
