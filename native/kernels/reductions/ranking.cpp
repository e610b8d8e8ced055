// Numbers become unsigned keys of the same order, so one radix sort and one selection serve every dtype and direction.
#include "kernels/reductions/ranking.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>

#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class Key, class T>
Key key_of(T value) {
  constexpr int kTopBit = 8 * sizeof(T) - 1;
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const Bits bits = std::bit_cast<Bits>(value + T(0));  // The sum turns -0 into 0.
  const Bits negative = std::is_integral_v<T> ? 0 : -(bits >> kTopBit);
  return (bits ^ (negative | Bits(1) << kTopBit)) | -Bits(value != value);
}

template <class Key>
struct Entry {
  Key key, position;
  bool operator<(const Entry& other) const {
    if constexpr (sizeof(Key) == 4)
      return (uint64_t{key} << 32 | position) < (uint64_t{other.key} << 32 | other.position);
    return (key < other.key) | ((key == other.key) & (position < other.position));
  }
};

// Stable. The result is in `entries` or in `spare`, whichever is returned.
template <int kDigitBits, class Key>
Entry<Key>* radix_sort(Entry<Key>* entries, Entry<Key>* spare, int64_t n) {
  constexpr Key kMask = (1 << kDigitBits) - 1;
  const Key least = std::min_element(entries, entries + n, [](auto& a, auto& b) { return a.key < b.key; })->key;
  allow_interrupt(n);
  Key varying = 0;
  for (int64_t i = 0; i < n; ++i) varying |= entries[i].key - least;
  Progress progress;
  for (int shift = std::countr_zero(varying); shift < static_cast<int>(std::bit_width(varying)); shift += kDigitBits) {
    const auto digit = [=](const Entry<Key>& entry) { return (entry.key - least) >> shift & kMask; };
    allow_interrupt(n);
    Key starts[kMask + 1] = {};
    for (int64_t i = 0; i < n; ++i, progress.add(1)) ++starts[digit(entries[i])];
    std::exclusive_scan(starts, starts + kMask + 1, starts, Key{0});
    for (int64_t i = 0; i < n; ++i, progress.add(1)) spare[starts[digit(entries[i])]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

// For entries that are in the order of their positions.
template <class Key>
Entry<Key>* sorted(Entry<Key>* entries, Entry<Key>* spare, int64_t n) {
  if (n > 4096) return radix_sort<11>(entries, spare, n);
  if (n > 12 * static_cast<int64_t>(sizeof(Key))) return radix_sort<8>(entries, spare, n);
  // Counting the smaller keys has no branch to mispredict.
  for (int64_t i = 0; i < n; ++i) {
    int64_t rank = 0;
    for (int64_t j = 0; j < i; ++j) rank += entries[j].key <= entries[i].key;
    for (int64_t j = i + 1; j < n; ++j) rank += entries[j].key < entries[i].key;
    spare[rank] = entries[i];
  }
  return spare;
}

// Puts the entry of this rank in its place, and returns it.
template <class Key>
Entry<Key> select_rank(Entry<Key>* entries, int64_t n, int64_t rank) {
  Progress progress;
  // These partitions have no branch to mispredict. If their pivots keep being poor, the library's selection takes over.
  for (int rounds = 2 * std::bit_width(uint64_t(n)); n > 2 && rounds > 0; --rounds) {
    Entry<Key>*a = entries + n / 4, *b = entries + n / 2, *c = entries + n - 1;
    std::swap(*c, *((*a < *b) == (*b < *c) ? b : (*b < *a) == (*a < *c) ? a : c));
    const Entry<Key> pivot = *c;
    int64_t below = 0;
    for (int64_t i = 0; i < n - 1; ++i) {
      const Entry<Key> entry = entries[i];
      entries[i] = entries[below], entries[below] = entry, below += entry < pivot;
    }
    *c = entries[below], entries[below] = pivot;
    if (rank == below) return pivot;
    progress.add(n);
    if (rank < below) {
      n = below;
    } else {
      entries += below + 1, n -= below + 1, rank -= below + 1;
    }
  }
  std::nth_element(entries, entries + rank, entries + n, [&](auto& a, auto& b) { return progress.add(1), a < b; });
  return entries[rank];
}

// Keeps the `count` first entries of n, in the order that they have, and returns the last of them in rank.
template <class Key>
Entry<Key> keep_first(Entry<Key>* entries, Entry<Key>* spare, int64_t n, int64_t count) {
  std::copy_n(entries, n, spare);
  const Entry<Key> bound = select_rank(spare, n, count - 1);
  for (int64_t i = 0, kept = 0; i < n; ++i) {
    entries[kept] = entries[i];
    kept += !(bound < entries[i]);
  }
  return bound;
}

// Loops of this fixed length are ones that the compiler vectorises.
constexpr int kBlock = 32;

// A key that at least `count` of the numbers do not exceed: among the least of 32 groups, the one of that rank.
template <class Key, class T>
Key first_limit(const T* numbers, int64_t n, int64_t count, Key flip) {
  if (count > kBlock / 2 || n < 4 * kBlock) return ~Key{0};
  Key least[kBlock];
  std::fill_n(least, kBlock, ~Key{0});
  for (int64_t i = 0; i + kBlock <= std::min<int64_t>(n, 4096); i += kBlock) {
    for (int j = 0; j < kBlock; ++j) least[j] = std::min<Key>(least[j], key_of<Key>(numbers[i + j]) ^ flip);
  }
  Key limit = 0;
  for (const Key candidate : least) {
    Key smaller = 0;
    for (const Key other : least) smaller += other < candidate;
    limit = std::max(limit, smaller < Key(count) ? candidate : 0);
  }
  return limit;
}

// Puts the `wanted` first entries in `entries`, with some others, and returns how many that makes. It takes one pass:
// most numbers fall behind those kept so far, and are dropped a block at a time.
template <class Key, class T>
int64_t find_leaders(const T* numbers, int64_t n, int64_t wanted, Key flip, Entry<Key>* entries, Entry<Key>* spare,
                     int64_t room) {
  Key limit = first_limit(numbers, n, wanted, flip);
  int64_t count = 0;
  Progress progress;
  for (int64_t start = 0; start < n; start += kBlock, progress.add(kBlock)) {
    const int size = std::min<int64_t>(kBlock, n - start);
    Key keys[kBlock], hits = size < kBlock;
    if (size == kBlock) {
      for (int j = 0; j < kBlock; ++j) hits |= (keys[j] = key_of<Key>(numbers[start + j]) ^ flip) <= limit;
    } else {
      for (int j = 0; j < size; ++j) keys[j] = key_of<Key>(numbers[start + j]) ^ flip;
    }
    if (!hits) continue;
    if (count + size > room) {
      limit = keep_first(entries, spare, count, wanted).key, count = wanted;
      // A later number with the same key ranks behind.
      if (limit-- == 0) break;
    }
    _Pragma("GCC unroll 4") for (int j = 0; j < size; ++j) entries[count] = {keys[j], Key(start + j)},
                                                           count += keys[j] <= limit;
  }
  // Another thread may have changed the numbers since the first limit was found.
  for (; count < wanted; ++count) entries[count] = {~Key{0}, Key(count)};
  return count;
}

template <class Key, class T>
void rank_rows(const T* input, const Ranking& ranking) {
  const int64_t n = ranking.n, first = ranking.first, last = ranking.last;
  const Key flip = ranking.descending ? ~Key{0} : 0;
  const int64_t room = std::min(n, 2 * last + 2 * kBlock);
  parallel_for(ranking.rows, ceil_div(kStreamingGrain / 4, n), [&](int64_t begin, int64_t end) {
    const Scratch<Entry<Key>> entries(room), spare(room);
    for (int64_t row = begin; row < end; ++row) {
      allow_interrupt(8 * n);
      const T* numbers = input + row * n;
      int64_t* positions = ranking.positions + row * (last - first);
      int64_t count = n;
      if (room < n) {
        count = find_leaders(numbers, n, last, flip, entries.data(), spare.data(), room);
      } else {
        Progress progress;
        for (int64_t i = 0; i < n; ++i, progress.add(1)) entries[i] = {Key(key_of<Key>(numbers[i]) ^ flip), Key(i)};
      }
      if (last - first == 1) {
        *positions = select_rank(entries.data(), count, first).position;
        continue;
      }
      const Entry<Key>* ranked = sorted(entries.data(), spare.data(), count);
      for (int64_t rank = first; rank < last; ++rank) *positions++ = ranked[rank].position;
    }
  });
}

template <class T>
void search_rows(const T* sorted, const T* values, const Search& search) {
  // Several bisections run side by side, so that each does not wait for its own loads.
  constexpr int kAbreast = 8;
  const int64_t groups = ceil_div(search.count, kAbreast);
  parallel_for(search.rows * groups, kStreamingGrain / 64, [=](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      const int64_t row = group / groups, first = row * search.count + group % groups * kAbreast;
      const int64_t width = std::min<int64_t>(kAbreast, (row + 1) * search.count - first);
      const T* numbers = sorted + row * search.n;
      T value[kAbreast] = {};
      int64_t place[kAbreast] = {};
      std::copy_n(values + first, width, value);
      const auto bisect = [&](auto comes_before) {
        for (int64_t left = search.n + 1; left > 1; left -= left / 2) {
          const int64_t half = left / 2;
#pragma GCC unroll 8
          for (int k = 0; k < kAbreast; ++k) {
            place[k] += half & -int64_t{comes_before(numbers[place[k] + half - 1], value[k])};
          }
        }
      };
      search.after_equal ? bisect(std::less_equal<T>()) : bisect(std::less<T>());
      for (int k = 0; k < width; ++k) search.positions[first + k] = value[k] == value[k] ? place[k] : search.n;
    }
  });
}

}  // namespace

void search_float32(const float* sorted, const float* values, const Search& search) {
  search_rows(sorted, values, search);
}
void search_float64(const double* sorted, const double* values, const Search& search) {
  search_rows(sorted, values, search);
}
void search_int64(const int64_t* sorted, const int64_t* values, const Search& search) {
  search_rows(sorted, values, search);
}

void rank_float32(const float* input, const Ranking& ranking) {
  const bool narrow = ranking.n <= std::numeric_limits<uint32_t>::max();
  narrow ? rank_rows<uint32_t>(input, ranking) : rank_rows<uint64_t>(input, ranking);
}
void rank_float64(const double* input, const Ranking& ranking) { rank_rows<uint64_t>(input, ranking); }
void rank_int64(const int64_t* input, const Ranking& ranking) { rank_rows<uint64_t>(input, ranking); }

}  // namespace rushlight::RUSHLIGHT_ISA
