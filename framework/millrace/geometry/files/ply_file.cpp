#include <fmt/format.h>

#include <array>
#include <millrace/core/text.hpp>
#include <millrace/geometry/files/mesh_formats.hpp>
#include <millrace/geometry/voxels.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/words.hpp>

namespace millrace::detail {
namespace {

/// PLY has number types of a raw voxel image.
using NumberType = VoxelType;

struct Property {
  std::string name;
  std::optional<NumberType> count_type;  ///< the type of the length, if the property is a list
  NumberType type;
};

struct Element {
  std::string name;
  double count;
  std::vector<Property> properties;
};

class PlyParser {
 public:
  /// With `has_rows`, each item of a text file is a line. Otherwise line ends do not count.
  PlyParser(std::string_view bytes, const std::string& name, bool has_rows)
      : words_(bytes, name), name_(name), has_rows_(has_rows) {}

  Mesh parse() {
    const std::string_view bytes = words_.rest();
    if (words_.next() != "ply") {
      require_text(bytes, name_);
      throw InputError(name_ + " is no PLY file. Check its extension.");
    }
    const std::vector<Element> elements = read_header();
    data_ = words_.rest();
    data_.remove_prefix(std::min<std::size_t>(data_.starts_with("\r\n") ? 2 : 1, data_.size()));
    for (const Element& element : elements) {
      claim_ = fmt::format("{} of \"{}\"", element.count, element.name.substr(0, 20));
      // Nothing is reserved for the count, since a damaged header may claim any number.
      for (Index i = 0; static_cast<double>(i) < element.count && !element.properties.empty(); ++i)
        read_item(element);
    }
    require_no_more_rows(elements);
    // The faces may come before the vertices.
    for (const auto& [is_strip, corners] : faces_) {
      if (!corners.empty() && std::ranges::max(corners) >= std::ssize(mesh_.vertices))
        fail("a face uses a vertex that it does not hold");
      (is_strip ? add_strip : add_polygon)(mesh_, corners);
    }
    return std::move(mesh_);
  }

 private:
  NumberType type_named(std::string_view word) const {
    static const std::vector<std::string> c_names{"uchar", "char", "ushort", "short",
                                                  "uint",  "int",  "float",  "double"};
    for (const std::vector<std::string>* const names : {&c_names, &names_of(NumberType{})}) {
      const auto found = std::ranges::find(*names, word);
      if (found != names->end()) return static_cast<NumberType>(found - names->begin());
    }
    words_.fail_at(word, "this is no type of a PLY file.");
  }

  std::vector<Element> read_header() {
    std::vector<Element> elements;
    for (std::string_view word = words_.next(); word != "end_header"; word = words_.next()) {
      if (word == "format") {
        format_ = words_.next();
      } else if (word == "element") {
        elements.push_back({std::string(words_.next()), words_.number()});
      } else if (word == "property" && !elements.empty()) {
        Property& property = elements.back().properties.emplace_back();
        const std::string_view type = words_.next();
        if (type == "list") property.count_type = type_named(words_.next());
        property.type = type_named(type == "list" ? words_.next() : type);
        property.name = words_.next();
      } else if (word != "comment" && word != "obj_info") {
        words_.fail_at(word, "the header is cut short or damaged. Export the file again.");
      }
      words_.rest_of_line();
    }
    if (format_ != "ascii" && format_ != "binary_little_endian" && format_ != "binary_big_endian")
      words_.fail("the header gives no known format. Export the file again.");
    return elements;
  }

  /// What is left over would be lost faces, or shows that the rows were read out of step.
  void require_no_more_rows(const std::vector<Element>& elements) {
    double fewest = unbounded;
    for (const Element& element : elements) {
      if (element.name == "vertex" || element.name == "face")
        fewest = std::min(fewest, element.count);
    }
    const auto spare_bytes =
        static_cast<double>(trimmed(data_, std::string_view(" \r\n\0", 4)).size());
    if (format_ == "ascii" ? starts_like_number(words_.next())
                           : spare_bytes >= std::max(fewest, 1.0))
      fail("it holds more than its header describes");
  }

  double take(NumberType type) {
    const int size = bytes_of(type);
    if (format_ != "ascii" && std::ssize(data_) < size) fail_too_few();
    if (format_ == "ascii") {
      const std::string_view word = has_rows_ ? row_.next() : words_.next();
      if (word.empty())
        words_.fail("this row has fewer numbers than the header describes. Export the file again.");
      if (word.find(',') != std::string_view::npos)
        words_.fail("there is a decimal comma. Export the file with decimal points.");
      const std::optional<double> number = number_in(word);
      if (!number && !explain_look_alike(valid_utf8(word)).empty())
        words_.fail_at(word, "this is not a number.");
      return number.value_or(NAN);  // an unused property may hold "nan"
    }
    std::array<char, sizeof(double)> bytes{};
    for (int i = 0; i < size; ++i)
      bytes.at(i) = data_[format_ == "binary_big_endian" ? size - 1 - i : i];
    data_.remove_prefix(size);
    return value_at(bytes.data(), type);
  }

  void read_item(const Element& element) {
    // In text an item is a line, whose end may have numbers that the header leaves out.
    if (format_ == "ascii" && has_rows_) {
      words_.skip_space();
      if (words_.rest().empty()) fail_too_few();
      row_ = Words(words_.rest_of_line(), "");
    }
    Vec3 vertex{NAN, NAN, NAN};
    for (const Property& property : element.properties) {
      if (property.count_type) {
        read_list(property, property.name.starts_with("vertex_ind") ? element.name : "");
        continue;
      }
      const double value = take(property.type);
      if (property.name == "x" || property.name == "y" || property.name == "z")
        vertex[property.name[0] - 'x'] = value;
    }
    if (element.name != "vertex") return;
    if (!std::isfinite(norm(vertex))) fail("a vertex lacks a finite x, y or z");
    mesh_.vertices.push_back(vertex);
  }

  /// `kind` is the element's name, if the list holds vertices.
  void read_list(const Property& property, const std::string& kind) {
    const bool is_strip = kind == "tristrips";
    const bool is_face = kind == "face" || is_strip;
    const double count = take(*property.count_type);
    if (!(count >= 0) || (kind == "face" && count > most_corners)) fail("a list's length is wrong");
    if (is_face) faces_.push_back({is_strip});
    for (Index i = 0; static_cast<double>(i) < count; ++i) {
      const double index = take(property.type);
      if (is_strip && index == -1) {
        faces_.push_back({true});
      } else if (is_face) {
        if (!(index >= 0 && index < 0x1p31)) fail("a face uses a vertex that it does not hold");
        faces_.back().corners.push_back(static_cast<int>(index));
      }
    }
  }

  [[noreturn]] void fail_too_few() const {
    fail("its header claims " + claim_ + ", and it holds fewer");
  }
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(name_ + " is cut short or damaged: " + cause + ". Export it again.");
  }

  struct Face {
    bool is_strip;
    std::vector<int> corners;
  };

  Words words_;
  Words row_{"", ""};
  std::string name_;
  bool has_rows_;
  std::string format_;
  std::string claim_;
  std::string_view data_;  ///< the unread bytes of a binary file
  std::vector<Face> faces_;
  Mesh mesh_;
};

}  // namespace

Mesh parse_ply(std::string_view bytes, const std::string& name) {
  try {
    return PlyParser(bytes, name, true).parse();
  } catch (const InputError& error) {
    // Some files wrap or join their rows. Their numbers must then match the header exactly.
    try {
      return PlyParser(bytes, name, false).parse();
    } catch (const InputError&) {
      throw InputError(error);
    }
  }
}

}  // namespace millrace::detail
