// A time series in one VTKHDF file.
//
// The file only grows, and a frame's values never move. But HDF5 rewrites its metadata in place,
// and a kill at that moment can corrupt the file. The metadata is small, so a checkpoint keeps a
// copy of all of it. Writing that copy back and truncating the file both repairs it and drops the
// later frames.
#include <fmt/format.h>

#include <algorithm>
#include <millrace/io/files.hpp>
#include <millrace/io/frames/series_format.hpp>
#include <millrace/io/frames/vtkhdf_file.hpp>

namespace millrace::detail {
namespace {

namespace fs = std::filesystem;

using Bytes = std::vector<unsigned char>;

/// Frames can share a file only if their descriptions are equal.
std::string describe(const FrameLayout& layout) {
  const auto& [points, origin, stride] = layout.picked;
  std::string text =
      fmt::format("{} x {} x {} points from cell ({}, {}, {}), stride {}", points.upper[0],
                  points.upper[1], points.upper[2], origin[0], origin[1], origin[2], stride);
  for (const ImageArray& array : layout.arrays)
    text +=
        fmt::format("; {}: {} x {} bytes", array.name, array.components, bytes_of(type_of(array)));
  return text;
}

class VtkHdfSeries final : public SeriesFormat {
 public:
  VtkHdfSeries(fs::path file, FileRecord record)
      : file_(std::move(file)), record_(std::move(record)) {}

  fs::path frame_file(Index) const override { return file_; }

  void prepare(Index) override { record_.announce(file_); }

  FrameTarget begin_image(const FrameLayout& layout, std::vector<SeriesFrame>& earlier,
                          const SeriesFrame& frame) override {
    // The user may have moved the file away to free disk space.
    if (!earlier.empty() && !layout.ranks.from_first(is_in_place())) earlier.clear();
    if (!earlier.empty() && describe(layout) != contents_) {
      layout.ranks.on_first([&] { set_aside(); });
      earlier.clear();
    }
    contents_ = describe(layout);
    const Index number = std::ssize(earlier);
    // VTK cannot read a file with no frame, so it has a temporary name until the first is done.
    const fs::path file = number == 0 ? temporary_name(file_) : file_;
    std::vector<FrameChunks> chunks;
    chunks.reserve(layout.arrays.size());
    for (const ImageArray& array : layout.arrays) chunks.emplace_back(layout.picked.points, array);

    std::vector<Index> addresses;
    layout.ranks.on_first([&] {
      if (number == 0) length_ = 0;
      if (number > 0) reserve_space(chunks, number);
      const FramePlaces places = add_vtkhdf_frame(file, layout, number, frame.time);
      record_metadata(places.new_chunks, OpenFile(file).size());
      addresses = places.addresses;
      if (chunks.empty()) return;
      const Index bytes = chunks[0].frame_bytes();
      sample_ = {addresses[0] + bytes / 2, smaller<Index>(ceil_div(bytes, 2), 4096)};
    });
    return {
        file,
        [chunks, addresses = layout.ranks.from_first(addresses), slabs = layout.slabs](
            const OpenFile& open, std::size_t slab, std::size_t array, std::string_view values) {
          std::size_t first = 0;
          for (std::size_t i = 0; i < array; ++i) first += chunks[i].boxes.size();
          chunks[array].write(open, &addresses[first], slabs[slab], values);
        },
        [this, file, layout, number] {
          set_vtkhdf_frame_count(file, layout, number + 1);
          record_metadata({}, OpenFile(file).size());
          if (number == 0) move_into_place(file_);
        },
        number == 0};
  }

  bool is_in_place() const override {
    std::error_code ignored;
    return fs::exists(file_, ignored);
  }

  void save(Checkpoint& checkpoint, const std::string& prefix) const override {
    Bytes metadata;
    Bytes sample;
    Ranks::in_use().on_first([&] {
      append(metadata, present_metadata());
      append(sample, OpenFile(file_).read(sample_[0], sample_[1]));
    });
    checkpoint.add(prefix + "contents", contents_);
    checkpoint.add(prefix + "length", length_);
    checkpoint.add(prefix + "structure_stretches", metadata_);
    checkpoint.add(prefix + "structure_bytes", metadata);
    checkpoint.add(prefix + "sample_offset", sample_[0]);
    checkpoint.add(prefix + "sample_bytes", sample);
  }

  void restore(const CheckpointReader& checkpoint, const std::string& prefix) override {
    contents_ = checkpoint.text(prefix + "contents");
    length_ = checkpoint.value<Index>(prefix + "length");
    metadata_ = checkpoint.values<ByteRange>(prefix + "structure_stretches");
    Index total = 0;
    for (const ByteRange& range : metadata_) total += range[1];
    const Bytes metadata = checkpoint.values<unsigned char>(prefix + "structure_bytes", total);
    const Bytes sample = checkpoint.values<unsigned char>(prefix + "sample_bytes");
    saved_metadata_.assign(metadata.begin(), metadata.end());
    saved_sample_.assign(sample.begin(), sample.end());
    sample_ = {checkpoint.value<Index>(prefix + "sample_offset"), std::ssize(sample)};
  }

  /// The checkpoint does not describe a file with more frames, so that file cannot grow further. It
  /// is kept whole under another name.
  bool take_in(const SeriesFrame&) override {
    if (!is_in_place()) return false;
    // A frame that joins others in a chunk changes only the metadata.
    if (OpenFile(file_).size() != length_ || present_metadata() != saved_metadata_) set_aside();
    return false;
  }

  bool is_recognised() const override {
    if (!is_in_place() || saved_sample_.empty()) return false;
    const OpenFile file(file_);
    return file.size() >= length_ && file.read(sample_[0], sample_[1]) == saved_sample_;
  }

  void rewind(std::vector<SeriesFrame>& frames) override {
    std::error_code ignored;
    fs::remove(temporary_name(file_), ignored);
    if (frames.empty()) fs::remove(file_, ignored);
    if (!fs::exists(file_, ignored)) return frames.clear();
    if (!is_recognised()) {
      set_aside();
      return frames.clear();
    }
    OpenFile file(file_);
    record_.announce(file_);
    std::size_t done = 0;
    for (const ByteRange& range : metadata_) {
      file.write(range[0], std::string_view(saved_metadata_).substr(done, range[1]));
      done += range[1];
    }
    file.resize(length_);
    file.close();
  }

  /// Renames the file to NAME_1.vtkhdf, or the next such name that is free.
  void set_aside() const override {
    if (!is_in_place()) return;
    std::error_code error;
    fs::path other;
    for (int number = 1; other.empty() || fs::exists(other, error); ++number)
      other = file_.parent_path() / fmt::format("{}_{}.vtkhdf", file_.stem().string(), number);
    record_.announce(other);
    fs::rename(file_, other, error);
    if (error) fail_to_write(other, error.value());
  }

 private:
  static void append(Bytes& bytes, const std::string& more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  std::string present_metadata() const {
    const OpenFile file(file_);
    std::string bytes;
    for (const ByteRange& range : metadata_) bytes += file.read(range[0], range[1]);
    return bytes;
  }

  /// On a full disk HDF5 would leave its metadata half written, so the space is reserved first.
  /// HDF5 then truncates the file to what it needs.
  void reserve_space(const std::vector<FrameChunks>& chunks, Index number) const {
    Index needed = 64 << 10;
    for (const FrameChunks& each : chunks) {
      const Index frames = number % each.shared_by == 0 ? each.shared_by : 1;
      needed += frames * std::ssize(each.boxes) * each.frame_bytes();
    }
    const OpenFile file(file_);
    try {
      file.resize(length_ + needed);
      file.reserve(length_);
    } catch (const ResourceError&) {
      file.resize(length_);
      throw;
    }
  }

  /// Notes where the new metadata lies: in all that the file has grown by, except the chunks.
  void record_metadata(std::vector<ByteRange> chunks, Index length) {
    if (length_ == 0) metadata_.clear();
    chunks.push_back({length, 0});
    std::ranges::sort(chunks, {}, [](const ByteRange& range) { return range[0]; });
    for (const ByteRange& range : chunks) {
      if (range[0] > length_) metadata_.push_back({length_, range[0] - length_});
      length_ = range[0] + range[1];
    }
  }

  fs::path file_;
  FileRecord record_;
  std::string contents_;
  // Only the first rank keeps the members below.
  Index length_ = 0;
  std::vector<ByteRange> metadata_;
  ByteRange sample_{};  ///< some values of the last frame, which identify the file on resume
  std::string saved_metadata_;
  std::string saved_sample_;
};

}  // namespace

std::unique_ptr<SeriesFormat> make_vtkhdf_series(const fs::path& file, const FileRecord& record) {
  return std::make_unique<VtkHdfSeries>(file, record);
}

}  // namespace millrace::detail
