#include <millrace/core/ranks.hpp>
#include <millrace/io/csv.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/receivers.hpp>

namespace millrace {

void Receivers::record(double time) {
  std::vector<double> row(row_length(), time);
  for (int component = 0; component < components_; ++component) {
    const std::vector<double> values = read_(points_, component);
    for (std::size_t i = 0; i < values.size(); ++i)
      row[1 + i * components_ + component] = values[i];
  }
  rows_.insert(rows_.end(), row.begin(), row.end());
}

std::vector<double> Receivers::column(std::size_t index) const {
  std::vector<double> values;
  for (; index < rows_.size(); index += row_length()) values.push_back(rows_[index]);
  return values;
}

std::vector<double> Receivers::trace(int point, int component) const {
  if (point < 0 || point >= std::ssize(points_.points()) || component < 0 ||
      component >= components_)
    throw InputError(
        fmt::format("\"{}\" has no point {} with a component {}.", name_, point, component));
  return column(1 + static_cast<std::size_t>(point) * components_ + component);
}

void Receivers::write_csv(const std::filesystem::path& file) const {
  Ranks::in_use().on_first([&] {
    std::vector<std::string> titles{"time"};
    for (std::size_t i = 0; i + 1 < row_length(); ++i) {
      titles.push_back(components_ == 1
                           ? fmt::format("point{}", i)
                           : fmt::format("point{}.{}", i / components_, i % components_));
    }
    std::string text = csv_row(titles);
    for (auto row = rows_.begin(); row != rows_.end(); row += std::ssize(titles))
      text += csv_row(std::vector(row, row + std::ssize(titles)));
    write_text_file(file, text);
  });
}

void Receivers::save(Checkpoint& checkpoint) const {
  checkpoint.add("receivers/" + name_ + "/points", points_.points());
  checkpoint.add("receivers/" + name_ + "/rows", rows_);
}

void Receivers::restore(const CheckpointReader& checkpoint) {
  if (checkpoint.values<Vec3>("receivers/" + name_ + "/points") != points_.points())
    throw InputError(
        fmt::format("the checkpoint's \"{}\" lie at other points. Put them back.", name_));
  rows_ = checkpoint.values<double>("receivers/" + name_ + "/rows");
}

}  // namespace millrace
