// Each column has a lane, so that points in two or three dimensions fill the vectors too.
#include "kernels/layers/distances.h"

#include "simd/math.h"
#include "simd/sums.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;

RUSHLIGHT_INLINE V power(V base, float exponent) { return exp(log(base) * exponent); }

// Calls `body(row, columns)` with the number of each row and the matrix that it is compared with.
template <class Body>
void for_each_row(const Pairs& pairs, const Body& body) {
  const int64_t size = pairs.depth * pairs.column_count;
  parallel_for(pairs.batch * pairs.row_count, ceil_div(kStreamingGrain, size), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      allow_interrupt(size);
      body(row, pairs.columns + row / pairs.row_count * size);
    }
  });
}

template <class Add, class Finish>
void measure(const Pairs& pairs, float* out, Add add, Finish finish) {
  const int64_t n = pairs.column_count, depth = pairs.depth;
  for_each_row(pairs, [=, rows = pairs.rows](int64_t row, const float* columns) __attribute__((flatten)) {
    const Scratch<float> scratch(round_up(n, V::kLanes));
    float* const totals = scratch.data();
    std::fill_n(totals, round_up(n, V::kLanes), 0.0f);
    Progress progress;
    for (int64_t d = 0; d < depth; ++d, progress.add(n)) {
      for_each_vector<V>(0, n, [=, x = V(rows[row * depth + d])](int64_t i, auto lanes) {
        add(V::load(totals + i), abs(x - V::load(columns + d * n + i, lanes))).store(totals + i);
      });
    }
    Runs{n}.for_each([=](int64_t i, auto lanes) { finish(V::load(totals + i)).store(out + row * n + i, lanes); });
  });
}

// `slope(gap, distance)` is the derivative by the size of a gap that is not zero.
template <class Slope>
void pull_back(const Pairs& pairs, const float* grad, const float* result, float* out, Slope slope) {
  const int64_t n = pairs.column_count, depth = pairs.depth;
  for_each_row(pairs, [=, rows = pairs.rows](int64_t row, const float* columns) {
    Progress progress;
    for (int64_t d = 0; d < depth; ++d, progress.add(n)) {
      out[row * depth + d] = Runs{n}.sum([=, x = V(rows[row * depth + d])](int64_t i, auto lanes) {
        const V gap = x - V::load(columns + d * n + i, lanes), distance = V::load(result + row * n + i, lanes);
        const V term = times_sign(slope(abs(gap), distance), gap) * V::load(grad + row * n + i, lanes);
        return select((gap == 0) | (distance == 0), 0, term);
      });
    }
  });
}

}  // namespace

void distances(const Pairs& pairs, float* out) {
  const float p = pairs.p;
  const auto as_it_is = [](V total) { return total; };
  const auto count = [](V total, V gap) { return total + select(gap > 0, 1, gap); };
  const auto add = [](V total, V gap) { return total + gap; };
  const auto add_square = [](V total, V gap) { return fma(gap, gap, total); };
  const auto add_power = [p](V total, V gap) { return total + power(gap, p); };
  const auto keep_larger = [](V total, V gap) { return maximum(total, gap); };
  if (p == 0) return measure(pairs, out, count, as_it_is);
  if (p == 1) return measure(pairs, out, add, as_it_is);
  if (p == 2) return measure(pairs, out, add_square, [](V total) { return sqrt(total); });
  if (p == kInfinity<float>) return measure(pairs, out, keep_larger, as_it_is);
  measure(pairs, out, add_power, [p](V total) { return power(total, 1 / p); });
}

void distances_backward(const Pairs& pairs, const float* grad, const float* result, float* out) {
  const float p = pairs.p;
  const auto run = [&](auto slope) { pull_back(pairs, grad, result, out, slope); };
  if (p == 0 || p == 1) return run([p](V, V) { return V(p); });
  if (p == 2) return run([](V gap, V distance) { return gap / distance; });
  if (p == kInfinity<float>) return run([](V gap, V distance) { return select(gap == distance, 1, V(0)); });
  run([p](V gap, V distance) { return power(gap / distance, p - 1); });
}

}  // namespace rushlight::RUSHLIGHT_ISA
