#include "kernels/indexing/scatter.h"

#include <atomic>
#include <cstring>
#include <type_traits>

#include "simd/vec.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using enum Indexed::Role;

// Arrays need not be aligned.
template <class T>
T read(const char* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

// A mover handles one item, or a run of n that are adjacent on both sides.
template <int Size, bool ToTable>
struct Copier {
  static constexpr int64_t kItemSize = Size;
  static void run(char* table, char* moved, int64_t n) {
    std::memcpy(ToTable ? table : moved, ToTable ? moved : table, n * Size);
  }
  static void item(char* table, char* moved) { run(table, moved, 1); }
};

template <class T, Combine How>
struct Combiner {
  static constexpr int64_t kItemSize = sizeof(T);

  static T combined(T old, T value) {
    // Unsigned, so that overflow wraps around.
    using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    if constexpr (How == Combine::kAdd) return Wrapping(old) + Wrapping(value);
    if constexpr (How == Combine::kMultiply) return Wrapping(old) * Wrapping(value);
    if (value != value) return value;
    return How == Combine::kMax ? std::max(old, value) : std::min(old, value);
  }
  static void item(char* table, char* moved) {
    const T result = combined(read<T>(table), read<T>(moved));
    std::memcpy(table, &result, sizeof result);
  }
  static void run(char* table, char* moved, int64_t n) {
    if constexpr (How == Combine::kAdd && std::is_floating_point_v<T>) {
      T *const sums = reinterpret_cast<T*>(table), *const terms = reinterpret_cast<T*>(moved);
      for_each_vector<Vec<T>>(0, n, [=](int64_t i, auto lanes) {
        (Vec<T>::load(sums + i, lanes) + Vec<T>::load(terms + i, lanes)).store(sums + i, lanes);
      });
    } else {
      for (int64_t i = 0; i < n; ++i) item(table + i * kItemSize, moved + i * kItemSize);
    }
  }
};

struct Idler {
  static constexpr int64_t kItemSize = 0;
  static void run(char*, char*, int64_t) {}
  static void item(char*, char*) {}
};

// Whether each index holds for a whole innermost line.
bool moves_rows(const Indexed& plan) { return plan.loop.dims[0].stride[kIndex] == 0; }

// False if an index is out of range. Out of line, where its few values all get registers.
template <class Mover>
__attribute__((noinline)) bool move_each(char* table, const char* index, char* moved, const Loop<3>::Dim& line,
                                         int64_t count, int64_t step, uint64_t size) {
  const int64_t table_step = line.stride[kTable], index_step = line.stride[kIndex], moved_step = line.stride[kMoved];
  bool fits = true;
  _Pragma("GCC unroll 4") for (; count > 0; --count, table += table_step, index += index_step, moved += moved_step) {
    const int64_t place = read<int64_t>(index);
    if (static_cast<uint64_t>(place) < size) [[likely]] {
      Mover::item(table + place * step, moved);
    } else {
      fits = false;
    }
  }
  return fits;
}

// Runs on the calling thread. Of whole rows, it moves only those whose index is in [low, high).
template <class Mover>
bool walk(const Indexed& plan, int64_t low, int64_t high) {
  const auto line = plan.loop.dims[0], lines = plan.loop.dims[1];
  const int64_t step = plan.step;
  const uint64_t size = plan.size;
  const bool rows = moves_rows(plan);
  const bool adjacent = line.stride[kTable] == Mover::kItemSize && line.stride[kMoved] == Mover::kItemSize;
  Loop<3> planes;
  planes.ndim = plan.loop.ndim - 2;
  std::copy_n(plan.loop.dims + 2, planes.ndim, planes.dims);
  Cursor<3> cursor(planes);
  bool fits = true;
  Progress progress;
  do {
    for (int64_t row = 0; row < lines.size; ++row) {
      progress.add(rows ? line.size : 0);
      const auto start = [&](int role) {
        return plan.loop.data[role] + cursor.offset[role] + row * lines.stride[role];
      };
      char *table = start(kTable), *index = start(kIndex), *moved = start(kMoved);
      if (rows) {
        const int64_t place = read<int64_t>(index);
        fits &= static_cast<uint64_t>(place) < size;
        if (place < low || place >= high) continue;
        if (adjacent) {
          Mover::run(table + place * step, moved, line.size);
          continue;
        }
      }
      for (int64_t left = line.size; left > 0; left -= kStreamingGrain) {
        const int64_t count = std::min(left, kStreamingGrain);
        progress.add(count);
        fits &= move_each<Mover>(table, index, moved, line, count, step, size);
        table += count * line.stride[kTable], index += count * line.stride[kIndex],
            moved += count * line.stride[kMoved];
      }
    }
  } while (cursor.advance());
  return fits;
}

// Threads share out a dimension along which `written` moves, or else the rows of the table. Either way each place has
// one writer.
template <class Mover>
bool walk_in_parallel(const Indexed& plan, Indexed::Role written) {
  constexpr int64_t kShortestSharedRow = 16;
  const Loop<3>& loop = plan.loop;
  const int64_t pieces = piece_count(loop.size(), kStreamingGrain);
  int shared = -1;
  for (int d = moves_rows(plan); d < loop.ndim; ++d) {
    const bool enough = shared < 0 || loop.dims[d].size >= std::min(4 * pieces, loop.dims[shared].size);
    if (loop.dims[d].stride[written] != 0 && enough) shared = d;
  }
  if (pieces == 1 || (shared < 0 && !(moves_rows(plan) && loop.dims[0].size >= kShortestSharedRow))) {
    return walk<Mover>(plan, 0, plan.size);
  }
  std::atomic<bool> fits = plan.size > 0;
  const int64_t extent = shared < 0 ? plan.size : loop.dims[shared].size;
  parallel_for(extent, std::max<int64_t>(extent / pieces, 1), [&](int64_t begin, int64_t end) {
    Indexed part = plan;
    if (shared >= 0) {
      part.loop.dims[shared].size = end - begin;
      for (int role = 0; role < 3; ++role) part.loop.data[role] += begin * loop.dims[shared].stride[role];
      begin = 0, end = plan.size;
    }
    if (!walk<Mover>(part, begin, end)) fits = false;
  });
  return fits;
}

template <bool ToTable>
bool copy_items(const Indexed& plan, int64_t item_size) {
  const auto written = ToTable ? kTable : kMoved;
  if (item_size == 1) return walk_in_parallel<Copier<1, ToTable>>(plan, written);
  if (item_size == 2) return walk_in_parallel<Copier<2, ToTable>>(plan, written);
  if (item_size == 4) return walk_in_parallel<Copier<4, ToTable>>(plan, written);
  if (item_size == 8) return walk_in_parallel<Copier<8, ToTable>>(plan, written);
  return walk_in_parallel<Copier<16, ToTable>>(plan, written);
}

template <class T>
bool combine_items(const Indexed& plan, Combine how) {
  using enum Combine;
  if (how == kAdd) return walk_in_parallel<Combiner<T, kAdd>>(plan, kTable);
  if (how == kMultiply) return walk_in_parallel<Combiner<T, kMultiply>>(plan, kTable);
  if (how == kMax) return walk_in_parallel<Combiner<T, kMax>>(plan, kTable);
  return walk_in_parallel<Combiner<T, kMin>>(plan, kTable);
}

}  // namespace

bool indices_fit(const Indexed& plan) { return walk_in_parallel<Idler>(plan, kIndex); }
bool gather_items(const Indexed& plan, int64_t item_size) { return copy_items<false>(plan, item_size); }
bool scatter_items(const Indexed& plan, int64_t item_size) { return copy_items<true>(plan, item_size); }

bool scatter_combined(const Indexed& plan, Summand type, Combine how) {
  if (type == Summand::kFloat32) return combine_items<float>(plan, how);
  if (type == Summand::kFloat64) return combine_items<double>(plan, how);
  return type == Summand::kInt32 ? combine_items<int32_t>(plan, how) : combine_items<int64_t>(plan, how);
}

}  // namespace rushlight::RUSHLIGHT_ISA
