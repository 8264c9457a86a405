#include <millrace/core/cuda.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/field/whole_field.hpp>
#include <millrace/sample/sampler.hpp>

namespace millrace {
namespace {

using detail::FieldAccess;

/// Turns samples into spline coefficients along one axis. The exact inverse filter is sqrt(3)
/// pole^|k|. Truncating it at round-off, instead of a recursion, lets every cell be computed in
/// parallel.
template <class T>
struct Prefilter {
  FieldRef<const T> from;
  FieldRef<T> to;
  int axis;
  int count;
  Address address;
  T border;

  MILLRACE_FN T sample(Cell cell, int offset) const {
    const int index = cell[axis] + offset;
    if (address == Address::border && (index < 0 || index >= count)) return border;
    // A clamped spline repeats its last coefficient, as the spline of mirrored samples does.
    cell[axis] =
        detail::addressed(index, count, address == Address::clamp ? Address::mirror : address);
    return from(cell);
  }

  MILLRACE_FN void operator()(const Cell& cell) const {
    // The sum is over differences from the centre, so that a constant field stays exact.
    const T centre = from(cell);
    T sum = 0;
    for (int k = detail::spline_reach<T>; k > 0; --k) {
      sum =
          T(detail::spline_pole) * (sum + (sample(cell, k) - centre) + (sample(cell, -k) - centre));
    }
    to(cell) = centre + T(detail::spline_pole + 2) * sum;
  }
};

/// Checks CUDA's limits on texture size, which hold for every GPU since Pascal. The CPU applies
/// them too, so that a program that runs on the CPU also runs on a GPU.
void require_texture_size(const Grid& grid, const std::string& name) {
  const Cell most = grid.dimensions() == 3 ? Cell{16384, 16384, 16384} : Cell{131072, 65536, 1};
  if (Box{{}, most}.contains(grid.cells() - Cell{1, 1, 1})) return;
  throw InputError("the field \"" + name + "\", of " + grid.describe_cells() +
                   " cells, is too big for a texture, which holds " +
                   (grid.dimensions() == 3 ? "16384 an axis" : "131072 x 65536") +
                   ". Make the sampler with {.texture = false}.");
}

/// The ghost layers that a sampler needs for the options' reach. Empty if it must copy the whole
/// field: with no reach, with one that passes the next rank, or with an address mode that does.
template <class T>
std::optional<int> window_layers(const Grid& grid, Interpolation kind,
                                 const SamplerOptions& options) {
  if (options.reach && !(*options.reach >= 0))
    throw InputError("a sampler's reach cannot be negative.");
  if (!options.reach || !grid.is_distributed()) return std::nullopt;
  const double layers =
      std::ceil(*options.reach) + (kind == Interpolation::cubic ? 2 + detail::spline_reach<T> : 1);
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const int thinnest = smaller(grid.cells()[axis] / grid.blocks()[axis], 128);
    const bool is_usual =
        !options.address || ((*options.address)[axis] == Address::wrap) == grid.is_periodic(axis);
    if (grid.blocks()[axis] > 1 && (layers > thinnest || !is_usual)) return std::nullopt;
  }
  return static_cast<int>(layers);
}

detail::SampleWindow window_of(const Grid& grid, const Box& held, double reach) {
  constexpr int far = 1 << 30;
  detail::SampleWindow window{held.lower, {{-far, -far, -far}, {far, far, far}}, {}};
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.blocks()[axis] == 1) continue;
    window.reachable.lower[axis] = grid.box().lower[axis] - static_cast<int>(std::ceil(reach)) - 1;
    window.reachable.upper[axis] = grid.box().upper[axis] + static_cast<int>(std::ceil(reach));
    window.periods[axis] = grid.is_periodic(axis) ? grid.cells()[axis] : 0;
  }
  return window;
}

}  // namespace

template <class T, Interpolation Kind>
struct Sampler<T, Kind>::State {
  const Field<T>* field;
  int component;
  Grid field_grid;
  SamplerRef<T, Kind> ref{};
  detail::cuda::TextureShape shape{};
  detail::cuda::Texture texture;
  detail::ChangeStamp::Watcher version;
  /// The plain copy of the field if there is no texture; for a spline, the prefilter's two
  /// alternating buffers.
  std::vector<Field<T>> copies;
  /// A distributed field's values from all ranks, since a kernel may sample anywhere.
  std::optional<Field<T>> whole;
  /// In place of that, the rank's own values with ghost cells; `held` are those that are sampled.
  std::optional<Field<T>> with_ghosts;
  Box held;

  ~State() {
    if (texture.array != nullptr) detail::cuda::destroy_texture(texture);
  }

  void refresh() {
    const Box box{{}, ref.cells};
    FieldRef<const T> newest = field->component(component);
    if (whole) {
      detail::sum_over_ranks(*field, field->grid().box(), *whole, component);
      newest = std::as_const(*whole).ref();
    } else if (with_ghosts) {
      detail::copy_cells(field->device(), field_grid.box(), newest, FieldAccess::ref(*with_ghosts));
      detail::exchange_ghosts(*with_ghosts, with_ghosts->ghosts());
      newest = FieldAccess::view(*with_ghosts).part(held).renumbered(box).ref().read_only();
    }
    if constexpr (Kind == Interpolation::cubic) {
      for (int axis = 0; axis < ref.dimensions; ++axis) {
        const FieldRef<T> next = FieldAccess::ref(copies[axis % 2]);
        for_each("sampler.prefilter", field->device(), box,
                 Prefilter<T>{newest, next, axis, ref.cells[axis], ref.address[axis], ref.border});
        newest = next.read_only();
      }
    } else if (texture.array == nullptr) {
      detail::copy_cells(field->device(), box, newest, FieldAccess::ref(copies[0]));
      newest = std::as_const(copies[0]).ref();
    }
    ref.samples = newest;
    if (texture.array == nullptr) return;
    detail::cuda::fill_texture(field->device().cuda_index(), texture, shape, &newest(box.lower),
                               newest.y_stride * sizeof(T), newest.z_stride / newest.y_stride);
  }
};

template <class T, Interpolation Kind>
Sampler<T, Kind>::Sampler(const Field<T>& field, const SamplerOptions& options)
    : state_(new State{&field, options.component, field.grid()}) {
  Grid grid = field.grid().whole();
  const Device device = field.device();
  field.component(options.component);  // throws if the field lacks that component
  SamplerRef<T, Kind>& ref = state_->ref;
  ref.first_centre = grid.position({});
  ref.inverse_spacing = 1 / grid.spacing();
  if (const std::optional<int> layers = window_layers<T>(field.grid(), Kind, options)) {
    state_->with_ghosts.emplace(field.grid(), field.name(), FieldShape{1, *layers}, device);
    state_->held = detail::away_from_cuts(field.grid(), {-*layers, -*layers, -*layers});
    ref.has_window = true;
    ref.window = window_of(field.grid(), state_->held, options.reach.value_or(0));
    const Cell size = state_->held.upper - state_->held.lower;
    grid = Grid(std::vector<int>(size.entries, size.entries + grid.dimensions()), grid.periodic());
  } else if (field.grid().is_distributed()) {
    state_->whole.emplace(grid, field.name(), FieldShape{.ghosts = 0}, device);
  } else if (field.grid() != grid) {
    throw InputError("a sampler needs the whole grid or a distributed one, not a part.");
  }
  if (options.hardware_filter &&
      (Kind != Interpolation::linear || sizeof(T) != 4 || !options.texture)) {
    throw InputError(
        "hardware filtering needs a texture, linear interpolation and a field of float.");
  }
  const bool wants_texture =
      options.texture && (Kind != Interpolation::cubic || options.texture_for_cubic);
  if (wants_texture) require_texture_size(grid, field.name());

  state_->version = std::make_shared<Array<unsigned>>(device, 1);
  ref.field_version = state_->version->data();
  ref.filters_in_hardware = state_->shape.filters = options.hardware_filter;
  ref.dimensions = grid.dimensions();
  ref.cells = grid.cells();
  ref.border = static_cast<T>(options.border);
  ref.fault = detail::fault_word(device.is_cuda());
  state_->shape.is_double = sizeof(T) == 8;
  state_->shape.border = static_cast<float>(options.border);
  for (int axis = 0; axis < 3; ++axis) {
    const Address usual = grid.is_periodic(axis) ? Address::wrap : Address::clamp;
    ref.address[axis] =
        options.address && axis < grid.dimensions() ? (*options.address)[axis] : usual;
    state_->shape.address_modes[axis] = static_cast<int>(ref.address[axis]);
    state_->shape.extents[axis] = axis == 2 && grid.dimensions() < 3 ? 0 : grid.cells()[axis];
  }
  if (wants_texture && device.is_cuda()) {
    constexpr Box most_layered{{}, {32768, 32768, 2048}};
    ref.is_layered = state_->shape.is_layered = ref.can_gather && !options.hardware_filter &&
                                                grid.dimensions() > 1 &&
                                                most_layered.contains(grid.cells() - Cell{1, 1, 1});
    if (ref.is_layered) state_->shape.extents[2] = grid.cells()[2];
    state_->texture = detail::cuda::make_texture(device.cuda_index(), state_->shape);
    ref.texture = state_->texture.object;
  }
  const int copy_count =
      Kind == Interpolation::cubic ? smaller(grid.dimensions(), 2) : (ref.texture == 0 ? 1 : 0);
  for (int i = 0; i < copy_count; ++i)
    state_->copies.emplace_back(grid, field.name(), FieldShape{.ghosts = 0}, device);
}

template <class T, Interpolation Kind>
Sampler<T, Kind>::~Sampler() = default;

template <class T, Interpolation Kind>
Sampler<T, Kind>::Sampler(Sampler&&) noexcept = default;

template <class T, Interpolation Kind>
SamplerRef<T, Kind> Sampler<T, Kind>::ref() {
  detail::ChangeStamp& stamp = FieldAccess::stamp(*state_->field);
  SamplerRef<T, Kind>& current = state_->ref;
  const bool has_changed = !stamp.is_watched_by(state_->version);
  if (has_changed && (state_->field->grid().cells() != state_->field_grid.cells() ||
                      state_->field->device() != state_->version->device())) {
    throw InputError(
        "a sampler's field was replaced by one of another size or device. Make a new sampler.");
  }
  // Changes made through a raw pointer or view cannot be tracked, so such a field is copied each
  // time.
  if (has_changed || stamp.is_exposed()) state_->refresh();
  if (has_changed) {
    current.copied_version = current.copied_version % 0xFFFFFFFEU + 1;  // never 0
    stamp.watch(state_->version, current.copied_version);
  }
  return current;
}

template class Sampler<float, Interpolation::nearest>;
template class Sampler<float, Interpolation::linear>;
template class Sampler<float, Interpolation::cubic>;
template class Sampler<double, Interpolation::nearest>;
template class Sampler<double, Interpolation::linear>;
template class Sampler<double, Interpolation::cubic>;

}  // namespace millrace
