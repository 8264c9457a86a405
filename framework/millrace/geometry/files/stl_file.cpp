// STL files. VTK's reader is not used: it takes the header's count of triangles on trust, and it
// finds no triangles and no error in text whose solids end wrongly, as some exporters write it.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <millrace/core/error.hpp>
#include <millrace/geometry/mesh.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/words.hpp>

namespace millrace {
namespace {

constexpr std::size_t header_bytes = 84;
constexpr std::size_t triangle_bytes = 50;

void add_vertex(Mesh& mesh, const Vec3& vertex) {
  mesh.vertices.push_back(vertex);
  const auto count = static_cast<int>(mesh.vertices.size());
  if (count % 3 == 0) mesh.triangles.push_back({count - 3, count - 2, count - 1});
}

Mesh parse_binary(std::string_view bytes, const std::string& name) {
  std::uint32_t count = 0;
  if (bytes.size() < header_bytes) throw InputError(name + " is too short for an STL file.");
  std::memcpy(&count, bytes.data() + header_bytes - sizeof(count), sizeof(count));
  const std::size_t held = (bytes.size() - header_bytes) / triangle_bytes;
  // An exporter that writes to a stream cannot go back to fill in the count.
  if (count == 0 && (bytes.size() - header_bytes) % triangle_bytes < 3) count = held;
  // Some exporters pad the file, but whole triangles beyond the count would be lost.
  if (held < count || (held > count && (bytes.size() - header_bytes) % triangle_bytes == 0)) {
    throw InputError(fmt::format(
        "{} is cut short, or is no STL file: its header claims {} triangles, and it holds {}. "
        "Export it again.",
        name, count, held));
  }
  Mesh mesh;
  for (std::size_t triangle = 0; triangle < count; ++triangle) {
    Vec<float, 3> normal_and_corners[4];
    std::memcpy(normal_and_corners, bytes.data() + header_bytes + triangle * triangle_bytes,
                sizeof(normal_and_corners));
    for (int i = 1; i <= 3; ++i) add_vertex(mesh, convert<double, 3>(normal_and_corners[i]));
  }
  return mesh;
}

Mesh parse_text(std::string_view text, const std::string& name) {
  detail::Words words(text, name);
  Mesh mesh;
  bool is_in_facet = false;
  std::size_t facet_start = 0;
  bool has_ended = false;
  std::string last_word;
  for (std::string word = words.next_in_lower_case(); !word.empty();
       word = words.next_in_lower_case()) {
    // Some exporters end a solid with a second "solid".
    has_ended =
        word == "endsolid" || (word == "solid" && (last_word == "endfacet" || last_word == "end"));
    last_word = word;
    if (word == "vertex" && is_in_facet) {
      add_vertex(mesh, {words.number(), words.number(), words.number()});
    } else if (word == "facet" && !is_in_facet) {
      is_in_facet = true;
      facet_start = mesh.vertices.size();
    } else if (word == "normal" && is_in_facet) {
      for (int i = 0; i < 3; ++i) words.next();  // some exporters write "nan", or worse
    } else if (word == "endfacet" && is_in_facet) {
      if (mesh.vertices.size() != facet_start + 3) words.fail("a facet needs three vertices.");
      is_in_facet = false;
    } else if (word == "color" || ((word == "solid" || word == "endsolid") && !is_in_facet)) {
      words.rest_of_line();  // the colour, or the solid's name
    } else if (word != "end" && word != "outer" && word != "loop" && word != "endloop") {
      words.fail_at(word,
                    fmt::format("\"{}\" has no place here in an STL file.", word.substr(0, 20)));
    }
  }
  if (has_ended) return mesh;
  if (last_word != "endfacet") words.fail("the file is cut short. Export it again.");
  if (Mesh mended = mesh; !mend(mended).empty()) {
    words.fail(
        "the file may be cut short: it has no \"endsolid\", and its surface has holes. If it "
        "is whole, add a last line that says endsolid.");
  }
  return mesh;
}

}  // namespace

Mesh parse_stl(std::string_view bytes, const std::string& name) {
  // Text in UTF-16 has zero bytes too, and a large file of it would pass for a padded binary one.
  // A binary file's header may be in UTF-16, but never has this keyword.
  using namespace std::string_view_literals;
  if (detail::lower_case(bytes.substr(0, 4096)).find("e\0n\0d\0f\0a\0c\0e\0t"sv) !=
      std::string::npos)
    detail::require_text(bytes, name);
  // Many binary files also begin with "solid", so look for a zero byte instead. The triangle count
  // has one below 16 million, and a larger file has one among its first coordinates.
  // Text may end in zeros or in DOS's end-of-file mark.
  const std::string_view text = bytes.substr(0, bytes.find_last_not_of("\0\x1A\r\n"sv) + 1);
  const bool is_binary =
      (text.size() > header_bytes ? text : bytes).substr(0, 1 << 16).find('\0') !=
      std::string_view::npos;
  if (!is_binary && detail::Words(bytes, name).next_in_lower_case() != "solid") {
    throw InputError(name + " is no STL file: it is text, and does not begin with \"solid\". " +
                     "Check its extension.");
  }
  Mesh mesh = is_binary ? parse_binary(bytes, name) : parse_text(text, name);
  if (mesh.triangles.empty()) throw InputError(name + " holds no triangles. Export it again.");
  return mesh;
}

}  // namespace millrace
