#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>
#include <millrace/field/decomposition.hpp>
#include <millrace/io/arrays/array_file.hpp>
#include <millrace/io/field_input.hpp>
#include <millrace/io/files.hpp>
#include <numeric>

namespace millrace {
namespace detail {

Index ArrayBlock::size() const {
  return std::accumulate(counts.begin(), counts.end(), Index{1}, std::multiplies<>());
}

std::string choose_array(const std::string& wanted, const std::vector<std::string>& names) {
  if (names.empty()) throw InputError("it holds no array.");
  if (wanted.empty() && names.size() == 1) return names[0];
  if (std::ranges::count(names, wanted) > 0) return wanted;
  const std::vector<std::string> first(names.begin(),
                                       names.begin() + std::min<Index>(std::ssize(names), 100));
  throw InputError(
      wanted.empty()
          ? fmt::format("it holds several arrays. Name one of: {}.", fmt::join(first, ", "))
          : fmt::format("it has no array \"{}\". {}", wanted, suggest(wanted, first)));
}

}  // namespace detail
namespace {

using detail::Extents;

Extents without_ones(Extents shape) {
  std::erase(shape, 1);
  return shape;
}

/// An array file that has been checked against a grid. Axes of length 1 do not count in a shape.
class FittedArray {
 public:
  FittedArray(FieldFile source, const Grid& grid, int components)
      : source_(std::move(source)), grid_(grid), components_(components) {
    size_of_file(source_.file);  // throws for a missing or empty file
    explaining([&] {
      file_ = open();
      if (!file_->problem.empty()) throw InputError(file_->problem);
      const bool is_padded = file_->pads_vectors && components == 2 && file_->shape.back() == 3;
      stored_components_ = is_padded ? 3 : components;
      const Extents found = without_ones(file_->shape);
      const Extents wanted = without_ones(shape_with(stored_components_));
      if (found == wanted) return;
      const bool is_transposed = std::ranges::equal(found, Extents(wanted.rbegin(), wanted.rend()));
      throw InputError(is_transposed
                           ? "x must be the last index. Transpose the array."
                           : "the shapes differ. Resample the array, or change the grid.");
    });
  }

  /// Calls take(slab, values) for the parts of the rank's box, with the components fastest.
  template <class Take>
  void read(const Take& take) {
    explaining([&] {
      file_->select(block_of(grid_.box()));
      for (const Box& slab : split_into_slabs(grid_.box(), (1 << 21) / components_))
        take(slab, file_->read(block_of(slab)));
    });
  }

 private:
  std::unique_ptr<detail::ArrayFile> open() const {
    const std::string extension = extension_of(source_.file);
    if (extension == ".vti") return detail::open_vti_array(source_.file, source_.array);
    if (std::ranges::count(std::array{".h5", ".hdf5", ".hdf", ".he5", ".vtkhdf"}, extension) > 0)
      return detail::open_hdf5_array(source_.file, source_.array);
    if (extension != ".npy" && extension != ".npz")
      throw InputError(
          "a field is read from a .npy, .h5 or .vti file. Convert it to one of those.");
    if (!source_.array.empty() && extension == ".npy")
      throw InputError("a .npy file holds one array, with no name. Leave the name out.");
    return detail::open_npy(source_.file);
  }

  Extents shape_with(int components) const {
    return {grid_.cells()[2], grid_.cells()[1], grid_.cells()[0], components};
  }

  detail::ArrayBlock block_of(const Box& box) const {
    const Extents whole = shape_with(stored_components_);
    const Extents start{box.lower[2], box.lower[1], box.lower[0], 0};
    const Extents counts{box.extent(2), box.extent(1), box.extent(0), components_};
    detail::ArrayBlock block;
    std::size_t axis = 0;
    for (const Index extent : file_->shape) {
      while (extent > 1 && whole[axis] == 1) ++axis;
      block.start.push_back(extent > 1 ? start[axis] : 0);
      block.counts.push_back(extent > 1 ? counts[axis++] : 1);
    }
    return block;
  }

  /// Adds the file's name and both shapes to an error.
  template <class Action>
  void explaining(const Action& action) const {
    try {
      action();
    } catch (const InputError& error) {
      Extents wanted = shape_with(components_);
      std::vector<std::string> axes{"z", "y", "x", "component"};
      const auto shown = [&](const auto& all) {
        return fmt::format("[{}]", fmt::join(all.begin() + 3 - grid_.dimensions(),
                                             all.end() - (components_ == 1 ? 1 : 0), ", "));
      };
      const Extents found = !file_                ? Extents()
                            : file_->pads_vectors ? without_ones(file_->shape)
                                                  : file_->shape;
      throw InputError(fmt::format(
          "{}: {} {} field needs the shape {} = {}.", source_.file.string(), error.what(),
          file_ ? fmt::format("The array has the shape [{}], and the", fmt::join(found, ", "))
                : "The",
          shown(axes), shown(wanted)));
    }
  }

  FieldFile source_;
  Grid grid_;
  int components_;
  int stored_components_ = 1;
  std::unique_ptr<detail::ArrayFile> file_;
};

template <class T>
T to_field_value(double value) {
  const bool fits =
      std::is_floating_point_v<T>
          ? !std::isfinite(value) || std::abs(value) <= std::numeric_limits<T>::max()
          : value == std::round(value) && std::abs(value) <= std::numeric_limits<T>::max();
  if (!fits)
    throw InputError(fmt::format("it holds {}, which a field of {} cannot.", value,
                                 std::is_same_v<T, int> ? "int" : "float"));
  return static_cast<T>(value);
}

template <class T>
void load_components(Field<T>& field, int first, int count, const FieldFile& source) {
  FittedArray(source, field.grid(), count)
      .read([&](const Box& slab, const std::vector<double>& values) {
        std::vector<T> own(slab.size());
        for (int component = 0; component < count; ++component) {
          for (Index i = 0; i < slab.size(); ++i)
            own[i] = to_field_value<T>(values[i * count + component]);
          field.upload(own, slab, first + component);
        }
      });
}

}  // namespace

template <class T>
void load(Field<T>& field, const std::filesystem::path& file, const std::string& array) {
  load_components(field, 0, field.components(), {file, array});
}

template <class T>
void load(Field<T>& field, int component, const std::filesystem::path& file,
          const std::string& array) {
  std::as_const(field).component(component);  // throws if the field lacks it
  load_components(field, component, 1, {file, array});
}

void check_field_file(const FieldFile& source, const Grid& grid, int components) {
  const FittedArray checked(source, grid, components);
}

template void load(Field<float>&, const std::filesystem::path&, const std::string&);
template void load(Field<float>&, int, const std::filesystem::path&, const std::string&);
template void load(Field<double>&, const std::filesystem::path&, const std::string&);
template void load(Field<double>&, int, const std::filesystem::path&, const std::string&);
template void load(Field<int>&, const std::filesystem::path&, const std::string&);
template void load(Field<int>&, int, const std::filesystem::path&, const std::string&);

}  // namespace millrace
