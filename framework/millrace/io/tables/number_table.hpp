// A text file of numbers in columns, as spreadsheets, pandas, R and COMSOL save one. docs/tables.md
// has the rules.
#pragma once

#include <filesystem>
#include <millrace/io/tables/table_cells.hpp>
#include <span>
#include <string>

namespace millrace::detail {

/// Finds the rows among titles, comments and notes. Rows and columns count from 0, and leave out
/// empty ones. A cell is checked only when it is read. Each failure is an InputError with the line.
class NumberTable {
 public:
  explicit NumberTable(const std::filesystem::path& file);
  NumberTable(const NumberTable&) = delete;
  NumberTable& operator=(const NumberTable&) = delete;

  struct Line {
    int number;  ///< from 1
    std::string_view text;
    TableCells cells;
    /// For a row, the number of the first line of other text since the row before, or else 0.
    int text_before = 0;
  };

  std::span<const Line> rows() const { return rows_; }
  /// The number of columns in most rows.
  std::size_t width() const { return width_; }
  /// The first column that does more than number or name the rows.
  std::size_t first_data_column() const;
  bool is_empty(const Line& row, std::size_t column) const;
  double number(const Line& row, std::size_t column) const;

  /// The columns that have this title. An exact title wins; otherwise letter case and a unit in
  /// brackets do not count.
  std::vector<std::size_t> columns_called(const std::string& title) const;
  /// Fails unless there is exactly one.
  std::size_t column_called(const std::string& title) const;
  /// The first column whose title says that it is the time, such as "t", "Time (s)" or "time_s".
  std::optional<std::size_t> time_column() const;
  /// The first column whose title names this axis, as "y", "y_m", "Position Y" and "Points:1" do.
  std::optional<std::size_t> coordinate_column(int axis) const;
  bool has_titles() const { return !titles_.empty() && !may_be_caption_; }
  /// Whether the titles are only words between single spaces, as a caption is too.
  bool may_be_caption() const { return may_be_caption_; }

  [[noreturn]] void fail(int line, const std::string& message) const;

 private:
  void choose_separator(const std::vector<Line>& lines);
  void find_number_columns(const std::vector<Line>& lines);
  bool is_row(const Line& line, bool follows_row) const;
  void sort_lines(std::vector<Line> lines);
  void find_decimal_mark();
  void find_titles();
  void drop_empty_columns();
  void take_numbered_titles();
  void require_plain_layout() const;
  bool counts_rows(std::size_t column) const;
  bool is_index(std::size_t column) const;

  std::string name_;
  std::string text_;
  char separator_ = ' ';
  std::vector<bool> is_number_column_;
  std::size_t width_ = 0;
  std::vector<Line> rows_;
  std::vector<Line> above_;         ///< all lines above the rows, comments too
  std::vector<TableCells> titles_;  ///< those that have a cell for each column
  bool may_be_caption_ = false;
  bool has_hundreds_ = false;        ///< whether some cell is a whole number of three digits
  bool has_decimal_points_ = false;  ///< whether some cell has no other reading
  bool has_decimal_commas_ = false;
  bool has_grouped_digits_ = false;  ///< whether some cell certainly has, as 1,250.5 does
};

}  // namespace millrace::detail
