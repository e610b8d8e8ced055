#include "kernels/indexing/mixing.h"

#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// Sums start here, so that a single term keeps the sign of its zero.
template <class T>
T empty_sum(const Term<T>* first, const Term<T>* last) {
  return first == last ? T(0) : T(-0.0);
}

template <class T>
RUSHLIGHT_INLINE void mix_row(const T* input, const Term<T>* first, const Term<T>* last, T* out, int64_t width) {
  using V = Vec<T>;
  if (last - first == 1 && first->weight == 1) return void(std::copy_n(input + first->source * width, width, out));
  // A long sum is taken a few rows at a time, so that each row is read from end to end while it is in the cache.
  constexpr int64_t kRowsAtOnce = 8;
  const Term<T>* from = first;
  do {
    const Term<T>* const to = from + std::min<int64_t>(kRowsAtOnce, last - from);
    for_each_vector<V>(0, width, [=](int64_t i, auto lanes) __attribute__((always_inline)) {
      V sum = from == first ? V(empty_sum(first, last)) : V::load(out + i, lanes);
      for (const Term<T>* term = from; term < to; ++term) {
        sum = fma(V(term->weight), V::load(input + term->source * width + i, lanes), sum);
      }
      sum.store(out + i, lanes);
    });
    from = to;
  } while (from < last);
}

template <class T>
void mix_wide_rows(const Mixture<T> m, int64_t matrix, int64_t begin, int64_t end) {
  const T* const input = m.input + matrix * m.input_rows * m.width;
  T* const out = m.out + matrix * m.out_rows * m.width;
  const Term<T>* const last = m.terms + m.starts[end];
  // Where most rows have no term, as in an embedding's gradient, a block is cleared at once and the few are found in
  // it.
  const bool is_sparse = 2 * (m.starts[end] - m.starts[begin]) < end - begin;
  const int64_t height = is_sparse ? ceil_div(4096, m.width) : end - begin;
  for (int64_t top = begin; top < end; top += height) {
    const int64_t bottom = std::min(top + height, end);
    if (is_sparse) std::fill(out + top * m.width, out + bottom * m.width, T(0));
    for (int64_t row = top; row < bottom; ++row) {
      const Term<T>*const from = m.terms + m.starts[row], *const to = m.terms + m.starts[row + 1];
      if (is_sparse && from == to) continue;
      constexpr int64_t kAhead = 6;
      if (last - from > kAhead) {
        const T* const later = input + from[kAhead].source * m.width;
        __builtin_prefetch(later), __builtin_prefetch(later + m.width - 1);
      }
      mix_row(input, from, to, out + row * m.width, m.width);
    }
  }
}

// Rows of one element fill no vector. `Count` matrices at once share the cost of walking the terms.
template <int Count, class T>
void mix_elements(const Mixture<T> m, int64_t matrix, int64_t begin, int64_t end) {
  const T* const input = m.input + matrix * m.input_rows;
  T* const out = m.out + matrix * m.out_rows;
  for (int64_t row = begin; row < end; ++row) {
    const Term<T>*first = m.terms + m.starts[row], *last = m.terms + m.starts[row + 1];
    T sums[Count];
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Count; ++i) sums[i] = empty_sum(first, last);
    for (const Term<T>* term = first; term < last; ++term) {
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Count; ++i) sums[i] += term->weight * input[i * m.input_rows + term->source];
    }
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Count; ++i) out[i * m.out_rows + row] = sums[i];
  }
}

// The same for short matrices, which are worth transposing so that each has a lane.
template <int Count, class T>
void mix_in_lanes(const Mixture<T> m, int64_t matrix, int64_t begin, int64_t end, T* inputs, T* sums) {
  using V = Vec<T>;
  transpose_copy(m.input + matrix * m.input_rows, m.input_rows, inputs, Count, Count, m.input_rows);
  for (int64_t row = begin; row < end; ++row) {
    const Term<T>*first = m.terms + m.starts[row], *last = m.terms + m.starts[row + 1];
    V parts[Count / V::kLanes];
    std::fill_n(parts, Count / V::kLanes, V(empty_sum(first, last)));
    for (const Term<T>* term = first; term < last; ++term) {
      RUSHLIGHT_UNROLL
      for (int i = 0; i < Count; i += V::kLanes)
        parts[i / V::kLanes] += term->weight * V::load(inputs + term->source * Count + i);
    }
    RUSHLIGHT_UNROLL
    for (int i = 0; i < Count; i += V::kLanes) parts[i / V::kLanes].store(sums + (row - begin) * Count + i);
  }
  transpose_copy_by_columns(sums, Count, m.out + matrix * m.out_rows + begin, m.out_rows, end - begin, Count);
}

template <class T>
void mix(const Mixture<T> m) {
  constexpr int kTogether = 16, kShort = 2048;
  const int64_t together = m.width == 1 ? kTogether : 1;
  const int64_t row_cost = together * m.width * (1 + m.starts[m.out_rows] / m.out_rows);
  const int64_t items = ceil_div(m.stack, together) * m.out_rows;
  parallel_for(items, ceil_div(kStreamingGrain, row_cost), [=](int64_t first_item, int64_t last_item) {
    const bool in_lanes =
        m.width == 1 && std::max(m.input_rows, m.out_rows) <= kShort && m.input_rows <= 2 * m.starts[m.out_rows];
    const Scratch<T> inputs(in_lanes * kTogether * m.input_rows), sums(in_lanes * kTogether * m.out_rows);
    for (int64_t group = first_item / m.out_rows; group * m.out_rows < last_item; ++group) {
      const int64_t begin = std::max<int64_t>(first_item - group * m.out_rows, 0);
      const int64_t end = std::min(last_item - group * m.out_rows, m.out_rows);
      if (m.width > 1) {
        mix_wide_rows(m, group, begin, end);
      } else if (in_lanes && (group + 1) * kTogether <= m.stack) {
        mix_in_lanes<kTogether>(m, group * kTogether, begin, end, inputs.data(), sums.data());
      } else {
        int64_t matrix = group * kTogether;
        const int64_t stop = std::min(matrix + kTogether, m.stack);
        for (; matrix + 8 <= stop; matrix += 8) mix_elements<8>(m, matrix, begin, end);
        for (; matrix < stop; ++matrix) mix_elements<1>(m, matrix, begin, end);
      }
    }
  });
}

}  // namespace

void mix_rows(const Mixture<float>& mixture) { mix(mixture); }
void mix_rows_double(const Mixture<double>& mixture) { mix(mixture); }

}  // namespace rushlight::RUSHLIGHT_ISA
