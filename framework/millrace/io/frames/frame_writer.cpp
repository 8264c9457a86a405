#include <millrace/core/error.hpp>
#include <millrace/io/frames/frame_writer.hpp>

namespace millrace::detail {

FrameWriter::Target::~Target() {
  std::error_code ignored;
  if (is_temporary) std::filesystem::remove(file, ignored);
}

FrameWriter::FrameWriter(const FrameLayout& layout, const ImageSource& source, FrameTarget target,
                         Index queue_bytes)
    : ranks_(layout.ranks),
      target_{std::move(target)},
      file_(target_.file, ranks_.count() > 1 ? OpenFile::Mode::shared : OpenFile::Mode::existing),
      queue_(queue_bytes) {
  if (source.prepare) source.prepare();
  Index point_bytes = 0;
  for (const ImageArray& array : layout.arrays) point_bytes += bytes_per_point(array);
  for (std::size_t slab = 0; slab < layout.slabs.size(); ++slab) {
    const Index bytes = layout.slabs[slab].size() * point_bytes;
    queue_.wait_for_capacity(bytes);
    const auto arrays = std::make_shared<std::vector<Array<char>>>(
        read_slab(source, {layout.slabs[slab], layout.picked.origin, layout.picked.stride}));
    queue_.add(
        [this, slab, arrays] {
          for (std::size_t i = 0; i < arrays->size(); ++i) {
            const Array<char>& values = (*arrays)[i];
            target_.write(file_, slab, i, {values.data(), static_cast<std::size_t>(values.size())});
          }
        },
        bytes);
  }
  queue_.add([this] { file_.close(); }, 0);
}

bool FrameWriter::is_written() { return !ranks_.any(!queue_.is_idle()); }

void FrameWriter::finish() {
  queue_.wait_until_idle();
  ranks_.barrier();
  ranks_.on_first(target_.publish);
  target_.is_temporary = false;
}

}  // namespace millrace::detail
