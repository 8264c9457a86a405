#include <fmt/format.h>

#include <millrace/geometry/files/mesh_formats.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/words.hpp>

namespace millrace::detail {
namespace {

/// The words up to a comment or the end of the line. A backslash there continues the line.
std::vector<std::string_view> rest_of_statement(Words& file) {
  std::vector<std::string_view> words;
  for (bool is_continued = true; is_continued;) {
    std::string_view text = file.rest_of_line();
    text = trimmed(text.substr(0, text.find('#')));
    is_continued = text.ends_with('\\');
    Words line(text.substr(0, text.size() - (is_continued ? 1 : 0)), "");
    for (std::string_view word = line.next(); !word.empty(); word = line.next())
      words.push_back(word);
    if (is_continued) file.skip_space();
  }
  return words;
}

Vec3 read_vertex(Words& file) {
  std::vector<std::string_view> words = rest_of_statement(file);
  words.resize(3);
  return {file.as_number(words[0]), file.as_number(words[1]), file.as_number(words[2])};
}

/// A corner is "vertex/texture/normal". A negative index counts back from the last vertex so far.
std::vector<int> read_corners(Words& file, double vertex_count) {
  std::vector<int> corners;
  for (const std::string_view word : rest_of_statement(file)) {
    const double index = number_in(word.substr(0, word.find('/'))).value_or(0);
    if (index != std::round(index) || index == 0 || std::abs(index) > vertex_count) {
      file.fail_at(
          word, fmt::format("a face uses vertex \"{}\", and there are {}. Export the file again.",
                            word.substr(0, 20), vertex_count));
    }
    corners.push_back(static_cast<int>(index > 0 ? index - 1 : vertex_count + index));
  }
  if (corners.size() < 3 || corners.size() > most_corners)
    file.fail(fmt::format("a face needs 3 to {} corners. Export the file again.", most_corners));
  return corners;
}

/// Skips a line that is not a vertex or a face. A stray byte or a non-breaking space beside the
/// keyword must not hide one, since a lost vertex would shift the indices of all later ones.
void skip_other_line(Words& file, std::string_view keyword) {
  const auto is_not_ascii = [](char c) { return (c & 0x80) != 0; };
  const std::string_view rest = file.rest_of_line();
  if (keyword[0] != '#' && rest.ends_with(" \\")) {
    file.skip_space();
    rest_of_statement(file);
  }
  if (std::ranges::none_of(keyword, is_not_ascii)) return;
  std::string line = std::string(keyword).append(rest);
  std::ranges::replace_if(line, is_not_ascii, ' ');
  const std::string_view meant = Words(line, "").next();
  if (meant == "v" || meant == "f")
    file.fail_at(keyword, "only plain spaces may stand beside v or f.");
}

}  // namespace

Mesh parse_obj(std::string_view text, const std::string& name) {
  require_text(text, name);
  Words words(text, name);
  Mesh mesh;
  for (std::string_view word = words.next(); !word.empty(); word = words.next()) {
    if (word == "v") {
      mesh.vertices.push_back(read_vertex(words));
    } else if (word == "f") {
      add_polygon(mesh, read_corners(words, static_cast<double>(mesh.vertices.size())));
    } else {
      skip_other_line(words, word);
    }
  }
  return mesh;
}

}  // namespace millrace::detail
