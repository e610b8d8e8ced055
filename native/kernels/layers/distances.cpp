// Each column has a lane, so that points in two or three dimensions fill the vectors too.
#include "kernels/layers/distances.h"

#include "simd/math.h"
#include "simd/sums.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class T>
RUSHLIGHT_INLINE Vec<T> power(Vec<T> base, T exponent) {
  return exp(log(base) * exponent);
}

// Calls `body(row, columns)` with the number of each row and the matrix that it is compared with.
template <class T, class Body>
void for_each_row(const Pairs<T>& pairs, const Body& body) {
  const int64_t size = pairs.depth * pairs.column_count;
  parallel_for(pairs.batch * pairs.row_count, ceil_div(kStreamingGrain, size), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      allow_interrupt(size);
      body(row, pairs.columns + row / pairs.row_count * size);
    }
  });
}

template <class T, class Add, class Finish>
void measure(const Pairs<T>& pairs, T* out, Add add, Finish finish) {
  using V = Vec<T>;
  const int64_t n = pairs.column_count, depth = pairs.depth;
  for_each_row(pairs, [=, rows = pairs.rows](int64_t row, const T* columns) __attribute__((flatten)) {
    const Scratch<T> scratch(round_up(n, V::kLanes));
    T* const totals = scratch.data();
    std::fill_n(totals, round_up(n, V::kLanes), T(0));
    Progress progress;
    for (int64_t d = 0; d < depth; ++d, progress.add(n)) {
      for_each_vector<V>(0, n, [=, x = V(rows[row * depth + d])](int64_t i, auto lanes) {
        add(V::load(totals + i), abs(x - V::load(columns + d * n + i, lanes))).store(totals + i);
      });
    }
    RunsOf<T>{n}.for_each([=](int64_t i, auto lanes) { finish(V::load(totals + i)).store(out + row * n + i, lanes); });
  });
}

// `slope(gap, distance)` is the derivative by the size of a gap that is not zero.
template <class T, class Slope>
void pull_back(const Pairs<T>& pairs, const T* grad, const T* result, T* out, Slope slope) {
  using V = Vec<T>;
  const int64_t n = pairs.column_count, depth = pairs.depth;
  for_each_row(pairs, [=, rows = pairs.rows](int64_t row, const T* columns) {
    Progress progress;
    for (int64_t d = 0; d < depth; ++d, progress.add(n)) {
      out[row * depth + d] = RunsOf<T>{n}.sum([=, x = V(rows[row * depth + d])](int64_t i, auto lanes) {
        const V gap = x - V::load(columns + d * n + i, lanes), distance = V::load(result + row * n + i, lanes);
        const V term = times_sign(slope(abs(gap), distance), gap) * V::load(grad + row * n + i, lanes);
        return select((gap == 0) | (distance == 0), 0, term);
      });
    }
  });
}

template <class T>
void distances(const Pairs<T>& pairs, T* out) {
  using V = Vec<T>;
  const T p = pairs.p;
  const auto as_it_is = [](V total) { return total; };
  const auto count = [](V total, V gap) { return total + select(gap > 0, 1, gap); };
  const auto add = [](V total, V gap) { return total + gap; };
  const auto add_square = [](V total, V gap) { return fma(gap, gap, total); };
  const auto add_power = [p](V total, V gap) { return total + power(gap, p); };
  const auto keep_larger = [](V total, V gap) { return maximum(total, gap); };
  if (p == 0) return measure(pairs, out, count, as_it_is);
  if (p == 1) return measure(pairs, out, add, as_it_is);
  if (p == 2) return measure(pairs, out, add_square, [](V total) { return sqrt(total); });
  if (p == kInfinity<T>) return measure(pairs, out, keep_larger, as_it_is);
  measure(pairs, out, add_power, [p](V total) { return power(total, 1 / p); });
}

template <class T>
void distances_backward(const Pairs<T>& pairs, const T* grad, const T* result, T* out) {
  using V = Vec<T>;
  const T p = pairs.p;
  const auto run = [&](auto slope) { pull_back(pairs, grad, result, out, slope); };
  if (p == 0 || p == 1) return run([p](V, V) { return V(p); });
  if (p == 2) return run([](V gap, V distance) { return gap / distance; });
  if (p == kInfinity<T>) return run([](V gap, V distance) { return select(gap == distance, 1, V(0)); });
  run([p](V gap, V distance) { return power(gap / distance, p - 1); });
}

}  // namespace

DistanceKernels<float> float_distances() { return {distances, distances_backward}; }
DistanceKernels<double> double_distances() { return {distances, distances_backward}; }

}  // namespace rushlight::RUSHLIGHT_ISA
