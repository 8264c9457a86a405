// Writes fields as VTK files.
#pragma once

#include <millrace/field/field.hpp>
#include <millrace/io/frames/vtk_image.hpp>

namespace millrace {
namespace detail {

/// ParaView's vectors have three components, so a 2-D vector gets a zero z component.
template <class T>
ImageArray array_for(const Field<T>& field) {
  return {field.name(), field.components() == 2 ? 3 : field.components(),
          std::is_same_v<T, float> ? StoredAs::float32 : StoredAs::float64};
}

template <class T>
std::vector<double> interleaved(const Field<T>& field, const Box& box) {
  const int stride = array_for(field).components;
  std::vector<double> values(box.size() * stride);
  for (int component = 0; component < field.components(); ++component) {
    const std::vector<T> part = field.download(box, component);
    for (Index i = 0; i < box.size(); ++i) values[i * stride + component] = part[i];
  }
  return values;
}

}  // namespace detail

/// An image with one array per field, named after it, for write_vtk_image or a VtkSeries. The
/// fields must outlive the result.
template <class T, class... More>
ImageSource image_of(const Field<T>& first, const Field<More>&... more) {
  if (((more.grid() != first.grid()) || ...))
    throw InputError("the fields of one file must be on the same grid.");
  return {{detail::array_for(first), detail::array_for(more)...}, [&](const Box& box) {
            return std::vector<std::vector<double>>{detail::interleaved(first, box),
                                                    detail::interleaved(more, box)...};
          }};
}

/// Writes the fields to one .vti file, which ParaView opens.
template <class T, class... More>
void write_vtk(const std::filesystem::path& file, const Field<T>& first,
               const Field<More>&... more) {
  write_vtk_image(file, first.grid(), image_of(first, more...));
}

}  // namespace millrace
