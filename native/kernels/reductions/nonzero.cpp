#include "kernels/reductions/nonzero.h"

#include <atomic>

#include "runtime/pool.h"
#include "runtime/strided.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// Loops of these fixed lengths are ones that the compiler vectorises. A byte can count to the longer.
constexpr int kLong = 128, kShort = 16;

template <class Bits>
struct Tested {
  const Bits* items;
  Bits mask;

  bool operator[](int64_t i) const { return items[i] & mask; }

  template <int kLength>
  int count_from(int64_t first) const {
    Bits count = 0;
    _Pragma("GCC unroll 4") for (int i = 0; i < kLength; ++i) count += (*this)[first + i];
    return count;
  }

  int64_t count(int64_t i, int64_t end) const {
    int64_t total = 0;
    for (; i + kLong <= end; i += kLong) total += count_from<kLong>(i);
    for (; i + kShort <= end; i += kShort) total += count_from<kShort>(i);
    for (; i < end; ++i) total += (*this)[i];
    return total;
  }
};

template <class Body>
void with_test(Marks marks, const Body& body) {
  const auto run = [&]<class Bits>(Bits) {
    body(Tested<Bits>{reinterpret_cast<const Bits*>(marks.data), Bits(Bits(-1) >> marks.is_float)});
  };
  const int size = marks.item_size;
  size == 1 ? run(uint8_t{}) : size == 2 ? run(uint16_t{}) : size == 4 ? run(uint32_t{}) : run(uint64_t{});
}

// Counts down `width` neighbouring lines, the first of which starts at `first`.
template <class Bits>
void count_columns(Tested<Bits> test, Lines lines, int64_t first, int width, int64_t* counts) {
  constexpr int64_t kRows = 255;
  std::fill_n(counts, width, 0);
  Progress progress;
  for (int64_t top = 0; top < lines.length; top += kRows, progress.add(kRows * width)) {
    Bits partial[kLong] = {};
    for (int64_t row = top; row < std::min(top + kRows, lines.length); ++row, first += lines.inner) {
      int i = 0;
      for (; i + kShort <= width; i += kShort) {
        for (int j = 0; j < kShort; ++j) partial[i + j] += test[first + i + j];
      }
      for (; i < width; ++i) partial[i] += test[first + i];
    }
    for (int i = 0; i < width; ++i) counts[i] += partial[i];
  }
}

}  // namespace

void count_marks(Marks marks, Lines lines, int64_t* counts) {
  const int64_t grain = 8 * kStreamingGrain / marks.item_size, length = lines.length;
  with_test(marks, [=](auto test) {
    if (lines.inner > 1) {
      const int64_t across = ceil_div(lines.inner, kLong);
      return parallel_for(lines.outer * across, ceil_div(grain, length * std::min<int64_t>(kLong, lines.inner)),
                          [=](int64_t begin, int64_t end) {
                            for (int64_t block = begin; block < end; ++block) {
                              const int64_t outer = block / across, column = block % across * kLong;
                              count_columns(test, lines, outer * length * lines.inner + column,
                                            std::min<int64_t>(kLong, lines.inner - column),
                                            counts + outer * lines.inner + column);
                            }
                          });
    }
    if (lines.outer == 1) {
      std::atomic<int64_t> total = 0;
      parallel_for(length, grain, [&](int64_t begin, int64_t end) { total += test.count(begin, end); });
      return void(*counts = total);
    }
    parallel_for(lines.outer, ceil_div(grain, length), [=](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) counts[line] = test.count(line * length, (line + 1) * length);
    });
  });
}

void locate_marks(Marks marks, int64_t begin, int64_t end, Coordinates out, int64_t first, int64_t last) {
  const int inner = out.shape.size() - 1;
  const int64_t width = out.shape[inner], step = out.step;
  // The row of the latest mark: where it starts among the elements, and its coordinates.
  int64_t row_start = 0, row[kMaxDims] = {};
  const auto move_to = [&](int64_t element) {
    int64_t carry = element - row_start < 2 * width ? 1 : (element - row_start) / width;
    row_start += carry * width;
    for (int d = inner - 1; (row[d] += carry) >= out.shape[d]; --d)
      carry = row[d] / out.shape[d], row[d] %= out.shape[d];
  };
  with_test(marks, [&](auto test) {
    Progress progress;
    for (int64_t start = begin; start < end; start += kLong, progress.add(kLong)) {
      const int size = std::min<int64_t>(kLong, end - start);
      if (size == kLong && !test.template count_from<kLong>(start)) continue;
      // Each place is written, and only a mark's is kept: there is no branch to mispredict.
      int places[kLong];
      int64_t found = 0;
      _Pragma("GCC unroll 4") for (int i = 0; i < size; ++i) places[found] = i, found += test[start + i];
      found = std::min(found, last - first);
      for (int64_t done = 0; done < found;) {
        if (start + places[done] >= row_start + width) move_to(start + places[done]);
        const int64_t from = done, shift = start - row_start;
        int64_t* const column = out.columns[inner] + first * step;
        for (; done < found && shift + places[done] < width; ++done) column[done * step] = shift + places[done];
        for (int d = 0; d < inner; ++d) {
          int64_t *const other = out.columns[d] + first * step, coordinate = row[d];
          for (int64_t i = from; i < done; ++i) other[i * step] = coordinate;
        }
      }
      first += found;
    }
  });
  for (; first < last; ++first) {
    for (int d = 0; d <= inner; ++d) out.columns[d][first * step] = 0;
  }
}

}  // namespace rushlight::RUSHLIGHT_ISA
