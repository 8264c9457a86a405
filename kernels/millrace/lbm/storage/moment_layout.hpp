// The memory layout of one copy of the post-collision moments, and its reader.
//
// A cell holds 9 values in 3-D and 5 in 2-D: the momentum, the flux without its last diagonal
// entry, and the density. A MomentCollision leaves the flux with a trace of |momentum|^2, which
// gives the missing entry.
//
// The Field only provides the allocation, and each device interleaves the values in its own way. A
// CPU keeps a Pack of each value side by side, so that memory sees one stream of reads and one of
// writes. A GPU keeps all values but the density in groups of up to 16 bytes. A thread then fetches
// a cell in two or three loads, and a cell at the side of a tile wastes little of a memory sector.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <millrace/lbm/model/collide_cell.hpp>
#include <millrace/math/rounding.hpp>

#if defined(__CUDACC__)
#include <millrace/core/async_copy.cuh>
#endif

namespace millrace::lbm::detail {

MILLRACE_FN constexpr int stored_moment_count(int dimensions) { return dimensions == 2 ? 5 : 9; }

template <class Stored, int D>
struct MomentsRef {
  using Real = RealOf<Stored>;
  static constexpr int count = stored_moment_count(D);
  static constexpr int lanes = Pack<Real>::lanes;
  static constexpr int group_size = smaller<int>(count - 1, 16 / sizeof(Stored));
  static constexpr int groups = (count - 1) / group_size;

  struct alignas(group_size * sizeof(Stored)) Group {
    Stored values[group_size];
  };
  struct alignas(Group) GroupWords {
    unsigned words[sizeof(Group) / 4];
  };
  /// A cell as a GPU's loads deliver it. Splitting these registers would wait for the loads.
  struct Fetched {
    GroupWords grouped[groups];
    Vec<unsigned, (sizeof(Stored) + 3) / 4> density;
  };

  MomentsRef() = default;
  explicit MomentsRef(const FieldRef<Stored>& field) : values(field) {
    for (int i = 0; i < count; ++i) components[i] = field.first + i * field.component_stride;
  }

  FieldRef<Stored> values;
  Stored* components[count];

  MILLRACE_FN Index offset_of(const Cell& cell) const { return &values(cell) - values.first; }

  /// T is Real or, on a CPU, a Pack of the cells from `offset` on.
  template <class T>
  MILLRACE_FN Moments<T, D> load(Index offset) const {
#if defined(__CUDA_ARCH__)
    return unpack(fetch(offset));
#else
    return load_packed<T>(first_on_cpu(offset));
#endif
  }

  template <class T>
  MILLRACE_FN void store(Index offset, Moments<T, D> m, const Rounding<Stored, T>& rounding) const {
#if defined(__CUDA_ARCH__)
    MILLRACE_UNROLL
    for (int first = 0; first < count - 1; first += group_size) {
      Group group;
      MILLRACE_UNROLL
      for (int i = 0; i < group_size; ++i) rounding.store(entry(m, first + i), &group.values[i]);
      reinterpret_cast<Group*>(components[first])[offset] = group;
    }
    rounding.store(m.density, components[count - 1] + offset);
#else
    store_packed(first_on_cpu(offset), m, rounding);
#endif
  }

  /// One of a cell's values, as it is stored.
  MILLRACE_FN Stored& value(Index offset, int i) const {
#if defined(__CUDA_ARCH__)
    if (i == count - 1) return components[i][offset];
    return components[i - i % group_size][offset * group_size + i % group_size];
#else
    return first_on_cpu(offset)[i * lanes];
#endif
  }

  MILLRACE_FN Stored& density(const Cell& cell) const { return value(offset_of(cell), count - 1); }

  /// The address of a cell's first value on a CPU. Its other values follow at intervals of a Pack.
  MILLRACE_FN Stored* first_on_cpu(Index offset) const {
    const Index lane = offset & (lanes - 1);
    return values.first + (offset - lane) * count + lane;
  }
  template <class T>
  static MILLRACE_FN Moments<T, D> load_packed(const Stored* first) {
    return assemble<T>([&](int i) { return first + i * lanes; });
  }
  template <class T>
  static MILLRACE_FN void store_packed(Stored* first, Moments<T, D> m,
                                       const Rounding<Stored, T>& rounding) {
    MILLRACE_UNROLL
    for (int i = 0; i < count; ++i) rounding.store(entry(m, i), first + i * lanes);
  }

  /// fetch and unpack are the two halves of a GPU's load, so that other work can hide its latency.
  MILLRACE_FN Fetched fetch(Index offset) const {
    Fetched cell;
    MILLRACE_UNROLL
    for (int i = 0; i < groups; ++i)
      cell.grouped[i] = reinterpret_cast<const GroupWords*>(components[i * group_size])[offset];
    if constexpr (sizeof(Stored) == 2) {
      cell.density[0] = components[count - 1][offset].bits;
    } else {
      cell.density =
          millrace::detail::same_bits<decltype(cell.density)>(components[count - 1][offset]);
    }
    return cell;
  }
  static MILLRACE_FN Moments<Real, D> unpack(const Fetched& cell) {
    Stored stored[count];
    MILLRACE_UNROLL
    for (int i = 0; i < count - 1; ++i)
      stored[i] = value_in(cell.grouped[i / group_size].words, i % group_size);
    stored[count - 1] = value_in(cell.density.entries, 0);
    return assemble<Real>([&](int i) { return &stored[i]; });
  }

  /// The moments of a cell whose i-th stored value lies at address_of(i).
  template <class T, class AddressOf>
  static MILLRACE_FN Moments<T, D> assemble(const AddressOf& address_of) {
    Moments<T, D> m;
    MILLRACE_UNROLL
    for (int i = 0; i < count; ++i) entry(m, i) = load_as<T>(address_of(i));
    m.flux(D - 1, D - 1) = missing_trace(m, D - 1);
    return m;
  }

  /// What a load would give after a store of `m`.
  static MILLRACE_FN Moments<Real, D> as_stored(Moments<Real, D> m,
                                                const Rounding<Stored, Real>& rounding) {
    Stored stored[count];
    MILLRACE_UNROLL
    for (int i = 0; i < count; ++i) rounding.store(entry(m, i), &stored[i]);
    return assemble<Real>([&](int i) { return &stored[i]; });
  }

#if defined(__CUDACC__)
  /// Prefetches a cell into the L2 cache.
  __device__ __forceinline__ void prefetch(Index offset) const {
    using millrace::detail::prefetch_to_l2;
    MILLRACE_UNROLL
    for (int i = 0; i < groups; ++i)
      prefetch_to_l2(reinterpret_cast<const Group*>(components[i * group_size]) + offset);
    prefetch_to_l2(components[count - 1] + offset);
  }
#endif

 private:
  static MILLRACE_FN Stored value_in(const unsigned* words, int i) {
    using millrace::detail::same_bits;
    if constexpr (sizeof(Stored) == 2) {
      return Half{static_cast<unsigned short>(words[i / 2] >> (i % 2 * 16))};
    } else if constexpr (sizeof(Stored) == 4) {
      return same_bits<float>(words[i]);
    } else {
      return same_bits<double>(static_cast<unsigned long long>(words[2 * i + 1]) << 32 |
                               words[2 * i]);
    }
  }

  template <class T>
  static MILLRACE_FN T& entry(Moments<T, D>& m, int i) {
    if (i == count - 1) return m.density;
    return i < D ? m.momentum[i] : m.second[i < 2 * D - 1 ? i - D : i - D + 1];
  }
};

/// The reader of moments; storage_with_reader.hpp describes readers.
template <class LatticeType, class Stored, class Collision>
struct MomentReader {
  using Lattice = LatticeType;
  using Real = RealOf<Stored>;
  using StoredValue = Stored;
  static constexpr int value_count = stored_moment_count(Lattice::dimensions);
  MomentsRef<Stored, Lattice::dimensions> last_step;
  Collision collision;

  struct StoredValues {
    const MomentsRef<Stored, Lattice::dimensions>& copy;
    Index offset;
    MILLRACE_FN Stored& operator[](int i) const { return copy.value(offset, i); }
  };

  struct OneCell {
    Moments<Real, Lattice::dimensions> held;
    Collision collision;

    /// q must not be the rest direction.
    MILLRACE_FN Real population(int q) const {
      return outgoing_population<Lattice>(collision, held, q);
    }
    MILLRACE_FN Populations<Lattice, Real> populations() const {
      return collision.template populations<Lattice>(held);
    }
    MILLRACE_FN Moments<Real, Lattice::dimensions> moments() const { return held; }
  };

  MILLRACE_FN StoredValues stored(const Cell& cell) const {
    return {last_step, last_step.offset_of(cell)};
  }
  MILLRACE_FN OneCell at(const Cell& cell) const {
    return {last_step.template load<Real>(last_step.offset_of(cell)), collision};
  }
  MILLRACE_FN Real population(const Cell& cell, int q) const { return at(cell).population(q); }

  MILLRACE_FN void set(const Cell& cell, const Moments<Real, Lattice::dimensions>& m) const {
    last_step.store(last_step.offset_of(cell), m, {});
  }
  MILLRACE_FN void add_density(const Cell& cell, Real density,
                               const Rounding<Stored, Real>& rounding) const {
    Stored* const own = &last_step.density(cell);
    rounding.store(load_as<Real>(own) + density, own);
  }
};

}  // namespace millrace::lbm::detail
