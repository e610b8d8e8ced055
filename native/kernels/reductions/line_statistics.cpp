// Each statistic is written once, over a bundle: a vector's worth of neighbouring lines, or one contiguous line.
#include "kernels/reductions/lines.h"
#include "runtime/pool.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// Reads elements of type T into vectors of type V. A fold gives each lane the result of the line that it belongs to.
template <class V, class T>
struct Bundle {
  using Places = typename V::Mask;

  const T* first;
  int64_t result;  // Where the first line's result goes.
  bool along;      // The lanes run along one line.
  int64_t steps, stride;
  int lanes, tail;  // Elements in each step, and after the last.

  int line_count() const { return along ? 1 : lanes; }

  RUSHLIGHT_INLINE V load(int64_t step, int count) const {
    const Vec<T> values = Vec<T>::load(first + step * stride, count);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return typename V::Native{values[I]...};
    }(std::make_integer_sequence<int, V::kLanes>());
  }

  // Where each lane of a step lies in its line.
  RUSHLIGHT_INLINE Places places(int64_t step) const {
    return along ? Places(step * V::kLanes) + Places::iota() : Places(step);
  }

  // Combines `term(values, step)` pairwise, so that the error of a sum grows with the logarithm of its length.
  template <class R, class Combine, class Term>
  R fold_steps(int64_t begin, int64_t end, R identity, const Combine& combine, const Term& term) const {
    if (end - begin > 128) {
      const int64_t middle = (begin + end) / 2;
      const R front = fold_steps(begin, middle, identity, combine, term);
      return combine(front, fold_steps(middle, end, identity, combine, term));
    }
    R a = identity, b = identity, c = identity, d = identity;
    const auto at = [&](int64_t step) __attribute__((always_inline)) { return term(load(step, lanes), step); };
    int64_t step = begin;
    for (; step + 4 <= end; step += 4) {
      a = combine(a, at(step)), b = combine(b, at(step + 1));
      c = combine(c, at(step + 2)), d = combine(d, at(step + 3));
    }
    for (; step < end; ++step) a = combine(a, at(step));
    return combine(combine(a, b), combine(c, d));
  }

  template <class R, class Combine, class Term>
  RUSHLIGHT_INLINE R fold(R identity, const Combine& combine, const Term& term) const {
    const R total = steps ? fold_steps(0, steps, identity, combine, term) : identity;
    if (!along) return total;
    return reduce(combine(total, select(V::first_lanes(tail), term(load(steps, tail), steps), identity)), combine);
  }

  template <class Term>
  RUSHLIGHT_INLINE V sum(const Term& term) const {
    return fold(V(0), [](V a, V b) { return a + b; }, [&](V x, int64_t) { return term(x); });
  }

  // A NaN wins.
  template <bool Largest>
  RUSHLIGHT_INLINE V extreme() const {
    const auto combine = [](V a, V b) { return Largest ? maximum(a, b) : minimum(a, b); };
    return fold(V(Largest ? -kInfinity<T> : kInfinity<T>), combine, [](V x, int64_t) { return x; });
  }

  RUSHLIGHT_INLINE void store(V results, void* out) const {
    for (int line = 0; line < line_count(); ++line) static_cast<T*>(out)[result + line] = results[line];
  }
};

template <class V, class T, class Body>
void for_each_bundle(Lines lines, const void* input, const Body& body) {
  constexpr int kLanes = V::kLanes;
  const int64_t across = ceil_div(lines.inner, kLanes);
  const int64_t work = lines.length * std::min<int64_t>(lines.inner, kLanes) + kLanes;
  parallel_for(lines.outer * across, ceil_div(kStreamingGrain, work), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const T* data = static_cast<const T*>(input);
      if (lines.inner == 1) {
        const int64_t steps = lines.length / kLanes;
        body(Bundle<V, T>{data + index * lines.length, index, true, steps, kLanes, kLanes, int(lines.length % kLanes)});
        continue;
      }
      const int64_t block = index / across, column = index % across * kLanes;
      body(Bundle<V, T>{data + block * lines.length * lines.inner + column, block * lines.inner + column, false,
                        lines.length, lines.inner, int(std::min<int64_t>(kLanes, lines.inner - column)), 0});
    }
  });
}

template <class V, class T>
RUSHLIGHT_INLINE V statistic_of(const Bundle<V, T>& bundle, Statistic statistic) {
  switch (statistic) {
    case Statistic::kNorm1:
      return bundle.sum([](V x) { return abs(x); });
    case Statistic::kNorm2:
      return sqrt(bundle.sum([](V x) { return x * x; }));
    case Statistic::kNanSum:
      return bundle.sum([](V x) { return select(x == x, x, V(0)); });
    case Statistic::kProduct:
      return bundle.fold(V(1), [](V a, V b) { return a * b; }, [](V x, int64_t) { return x; });
    case Statistic::kLogSumExp:
      break;
  }
  const V largest = bundle.template extreme<true>();
  const V shift = select(abs(largest) == kInfinity<T>, V(0), largest);
  return log(bundle.sum([&](V x) { return exp(x - shift); })) + shift;
}

template <class T, bool Largest>
void find_extremes(Lines lines, const void* input, T* values, int64_t* indices) {
  using V = Vec<T>;
  using Places = typename V::Mask;
  for_each_bundle<V, T>(lines, input, [&](const Bundle<V, T>& bundle) {
    const V extreme = bundle.template extreme<Largest>();
    const Places nowhere = INT32_MAX;
    const Places found = bundle.fold(
        nowhere, [](Places a, Places b) { return min(a, b); },
        [&](V x, int64_t step) { return select((x == extreme) | (x != x), bundle.places(step), nowhere); });
    for (int line = 0; line < bundle.line_count(); ++line) {
      // Another thread may have overwritten the extreme between the two passes.
      const int64_t index = std::min<int64_t>(found[line], lines.length - 1);
      indices[bundle.result + line] = index;
      values[bundle.result + line] = bundle.first[index * lines.inner + line];
    }
  });
}

}  // namespace

void line_variances(Element element, Lines lines, double divisor, bool root, const void* input, void* out) {
  with_real_type(element, [&]<class T>(T) {
    for_each_bundle<Doubles, T>(lines, input, [&](const Bundle<Doubles, T>& bundle) {
      // Measured from one of its own elements, a constant line has a variance of exactly zero.
      const Doubles origin = !lines.length ? 0.0 : bundle.along ? Doubles(*bundle.first) : bundle.load(0, bundle.lanes);
      const Doubles offset = bundle.sum([&](Doubles x) { return x - origin; }) / double(lines.length);
      const Doubles squares = bundle.sum([&](Doubles x) {
        const Doubles deviation = x - origin - offset;
        return deviation * deviation;
      });
      bundle.store(root ? sqrt(squares / divisor) : squares / divisor, out);
    });
  });
}

void line_statistics(Element element, Lines lines, Statistic statistic, const void* input, void* out) {
  with_real_type(element, [&]<class T>(T) {
    using V = Vec<T>;
    for_each_bundle<V, T>(lines, input,
                          [&](const Bundle<V, T>& bundle) { bundle.store(statistic_of(bundle, statistic), out); });
  });
}

void line_extremes(Element element, Lines lines, bool largest, const void* input, void* values, int64_t* indices) {
  with_real_type(element, [&]<class T>(T) {
    (largest ? find_extremes<T, true> : find_extremes<T, false>)(lines, input, static_cast<T*>(values), indices);
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
