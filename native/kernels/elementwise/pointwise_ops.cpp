// The table of elementwise ops. An op that is one function of vectors has a line here. The rows of those that are
// formulas over such functions are written from their Python expressions, by scripts/write_kernels.py.
#include <string_view>

#include "kernels/elementwise/pointwise.h"
#include "kernels/elementwise/polynomials.h"
#include "kernels/elementwise/special_functions.h"
#include "simd/angles.h"
#include "simd/bfloat16.h"
#include "simd/special.h"
#include "simd/streaming.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <int64_t kElements>
using Grain = std::integral_constant<int64_t, kElements>;

constexpr Grain<kStreamingGrain> kCheap;
constexpr Grain<kStreamingGrain / 4> kDear;
constexpr Grain<kStreamingGrain / 32> kDearest;
// Dear, of one or two operands, and common enough in networks to have a quicker loop.
constexpr struct Activation {
} kActivation;

// A cheap op has two more loops, since the stores and the loads are all its cost.
template <class Function, bool kIsCheap, class T, int... K>
__attribute__((flatten)) void run_tile(const PointwiseTile& tile) {
  using V = Vec<T>;
  // An index masked to zero reads a repeated value from `held`, so one loop serves every kind of broadcast.
  const int64_t mask[] = {tile.repeats[1 + K] - int64_t{1}...}, columns = tile.columns;
  const int64_t whole = columns / V::kLanes * V::kLanes;
  alignas(kVectorBytes) T held[sizeof...(K)][V::kLanes];
  for (int64_t row = 0; row < tile.rows; ++row) {
    const auto start = [&](int k) { return reinterpret_cast<T*>(tile.data[k] + row * tile.row_stride[k]); };
    T* const out = start(0);
    const T* const in[] = {mask[K] ? start(1 + K) : (V(load_one(start(1 + K))).store(held[K]), held[K])...};
    const auto result = [&](int64_t i, auto lanes) -> V {
      return Function{}(V::load(in[K] + (i & mask[K]), lanes)...);
    };
    int64_t i = 0;
    if constexpr (kIsCheap && kCanStream) {
      if (tile.streams && reinterpret_cast<uintptr_t>(out) % 64 == 0) {
        for (; i < whole; i += V::kLanes) stream(result(i, AllLanes{}), out + i);
      }
    }
    if constexpr (kIsCheap && sizeof...(K) > 2) {
      if (((!mask[K] == (K > 0)) && ...)) {
        const V options[] = {K ? V::load(in[K]) : V(0)...};
        for (; i < whole; i += V::kLanes) V(Function{}((K ? options[K] : V::load(in[0] + i))...)).store(out + i);
      }
    }
    for_each_vector<V>(i, columns, [&](int64_t j, auto lanes) { result(j, lanes).store(out + j, lanes); });
  }
}

// An activation is one long chain of steps, of which the processor overlaps too few. So the compiler is asked to
// interleave those of several vectors.
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(__clang__)
#define RUSHLIGHT_INTERLEAVED __attribute__((flatten, optimize("schedule-insns", "sched-pressure")))
#else
#define RUSHLIGHT_INTERLEAVED __attribute__((flatten))
#endif

template <class Function, int... K>
RUSHLIGHT_INTERLEAVED void run_interleaved_tile(const PointwiseTile& tile) {
  constexpr int kVectors = 3, kLanes = Floats::kLanes;
  const int64_t whole = (tile.repeats[1 + K] || ...) ? 0 : tile.columns - tile.columns % (kVectors * kLanes);
  for (int64_t row = 0; whole && row < tile.rows; ++row) {
    const auto start = [&](int k) { return reinterpret_cast<float*>(tile.data[k] + row * tile.row_stride[k]); };
    float *const out = start(0), *const in[] = {start(1 + K)...};
    for (int64_t i = 0; i < whole; i += kVectors * kLanes) {
      Floats results[kVectors];
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kVectors; ++j) results[j] = Function{}(Floats::load(in[K] + i + j * kLanes)...);
      RUSHLIGHT_UNROLL
      for (int j = 0; j < kVectors; ++j) results[j].store(out + i + j * kLanes);
    }
  }
  if (whole == tile.columns) return;
  PointwiseTile rest = tile;
  rest.columns -= whole, rest.data[0] += whole * sizeof(float), ((rest.data[1 + K] += whole * sizeof(float)), ...);
  // Through a pointer, so that it is not compiled a second time.
  void (*volatile const run_rest)(const PointwiseTile&) = run_tile<Function, false, float, K...>;
  run_rest(rest);
}

// A word holds two neighbours, which become floats by a shift and by a mask. So no lane moves, and nothing is staged.
template <class Function, bool kIsExact, int... K>
__attribute__((flatten)) void run_bfloat16_tile(const PointwiseTile& tile) {
  const int64_t mask[] = {tile.repeats[1 + K] - int64_t{1}...}, pairs = tile.columns / 2;
  const int shift[] = {(mask[K] ? 16 : 0)...};
  const Words kept[] = {Words(mask[K] ? kUpperHalf : ~0u)...};
  const auto rounded = [](Floats x) { return kIsExact ? bit_cast<uint32_t>(x) : rounded_to_bfloat16(x); };
  alignas(kVectorBytes) uint32_t held[sizeof...(K)][Words::kLanes];
  for (int64_t row = 0; row < tile.rows; ++row) {
    const auto start = [&](int k) { return reinterpret_cast<uint32_t*>(tile.data[k] + row * tile.row_stride[k]); };
    uint32_t* const out = start(0);
    const uint32_t* const in[] = {mask[K] ? start(1 + K) : (Words(load_one(start(1 + K))).store(held[K]), held[K])...};
    for_each_vector<Words>(0, pairs, [&](int64_t i, auto lanes) {
      const Words words[] = {Words::load(in[K] + (i & mask[K]), lanes)...};
      const Words even = rounded(Function{}(bit_cast<float>(words[K] << shift[K])...));
      const Words odd = rounded(Function{}(bit_cast<float>(words[K] & kept[K])...));
      (even >> 16 | (odd & kUpperHalf)).store(out + i, lanes);
    });
  }
}

// The ops whose results need no more digits than their input has.
constexpr bool is_exact(std::string_view name) {
  constexpr std::string_view kNames[] = {"abs", "neg", "relu", "round", "floor", "ceil", "trunc", "sign", "sgn"};
  return std::ranges::count(kNames, name);
}

template <class Function, int64_t kGrain, int... K>
constexpr PointwiseOp describe(const char* name, std::integer_sequence<int, K...>) {
  constexpr bool kIsCheap = kGrain == kCheap;
  PointwiseOp op{name,
                 sizeof...(K),
                 kGrain,
                 false,
                 run_tile<Function, kIsCheap, float, K...>,
                 run_tile<Function, kIsCheap, double, K...>};
  if constexpr (kIsCheap) op.on_bfloat16 = run_bfloat16_tile<Function, false, K...>;
  if constexpr (kIsCheap && sizeof...(K) == 1) {
    if (is_exact(name)) op.on_bfloat16 = run_bfloat16_tile<Function, true, K...>;
  }
  return op;
}

template <class Function, int64_t kGrain>
constexpr PointwiseOp op(const char* name, Grain<kGrain>, Function) {
  using F = Floats;
  constexpr int kInputs = std::is_invocable_v<Function, F>         ? 1
                          : std::is_invocable_v<Function, F, F>    ? 2
                          : std::is_invocable_v<Function, F, F, F> ? 3
                                                                   : 4;
  return describe<Function, kGrain>(name, std::make_integer_sequence<int, kInputs>());
}

template <class Function>
constexpr PointwiseOp op(const char* name, Activation, Function function) {
  PointwiseOp described = op(name, kDear, function);
  if constexpr (std::is_invocable_v<Function, Floats>) {
    described.on_floats = run_interleaved_tile<Function, 0>;
  } else {
    described.on_floats = run_interleaved_tile<Function, 0, 1>;
  }
  return described;
}

constexpr PointwiseOp with_condition(PointwiseOp op) {
  op.has_condition = true, op.on_bfloat16 = nullptr;
  return op;
}

// log(1 + e^x). With e = e^-|x|, log(1 + e) is 2 atanh(s) for s = e / (2 + e), which is at most a third.
template <class V>
V softplus(V x) {
  if constexpr (std::is_same_v<V, Floats>) {
    const V e = exp_nonpositive(-abs(x)), s = e / (e + 2);
    constexpr std::array kSeries{2.0f, 2 / 3.0f, 2 / 5.0f, 2 / 7.0f, 2 / 9.0f, 2 / 11.0f, 2 / 13.0f};
    return fma(s, polynomial(max(1e-10f, s) * max(1e-10f, s), kSeries), max(0, x));  // No denormal squares.
  } else {
    const V e = exp(-abs(x)), s = e / (e + 2), square = max(1e-10, s) * max(1e-10, s);
    return max(0, x) + fma(s, fma(square, polynomial(square, kAtanhSeries<double, 16>), -e), e);
  }
}

// Zero for NaN too.
template <class V>
V sign(V x) {
  return select(x > 0, 1, select(x < 0, -1, V(0)));
}

template <auto polynomial>
constexpr auto of_degree = [](auto x, auto n) { return each_lane(polynomial, x, n); };

// The product stays finite for a little longer than `exp(abs(x))` does.
template <int kOrder>
constexpr auto bessel_i = [](auto x) {
  const auto root = exp(abs(x) / 2);
  return each_lane([](double v) { return scaled_bessel_i(kOrder, v); }, x) * root * root;
};

// clang-format off
constexpr PointwiseOp kOps[] = {
    op("convert", kCheap, [](auto x) { return x; }),
    op("maximum", kCheap, [](auto a, auto b) { return maximum(a, b); }),
    op("minimum", kCheap, [](auto a, auto b) { return minimum(a, b); }),
    op("abs", kCheap, [](auto x) { return abs(x); }),
    op("sqrt", kCheap, [](auto x) { return sqrt(x); }),
    op("nan_to_num", kCheap, [](auto x, auto nan, auto high, auto low) {
      return select(x != x, nan, select(x - x == 0, x, select(x > 0, high, low))); }),
    op("lerp", kCheap, [](auto start, auto end, auto weight) { return lerp(start, end, weight); }),
    with_condition(op("where", kCheap, [](auto condition, auto a, auto b) { return select(condition > 0, a, b); })),
    with_condition(op("masked_fill", kCheap, [](auto mask, auto x, auto fill) { return select(mask > 0, fill, x); })),

    op("round", kCheap, [](auto x) { return round(x); }),
    op("floor", kCheap, [](auto x) { return floor(x); }),
    op("trunc", kCheap, [](auto x) { return trunc(x); }),
    op("sign", kCheap, [](auto x) { return sign(x); }),
    op("sgn", kCheap, [](auto x) { return sign(x); }),
    op("ceil", kCheap, [](auto x) { return to_whole<Rounding::kUp>(x); }),
    op("copysign", kCheap, [](auto x, auto sign) { return times_sign(abs(x), sign); }),
    op("heaviside", kCheap, [](auto x, auto at_zero) { return select(x == 0, at_zero, max(0, sign(x))); }),
    op("angle", kCheap, [](auto x) { return select(x != x, x, select(x < 0, std::numbers::pi, decltype(x)(0))); }),
    op("trunc_divide", kCheap, [](auto a, auto b) { return trunc(a / b); }),
    op("floor_divide", kDear, [](auto a, auto b) { return FlooredDivision(a, b).quotient; }),
    op("remainder", kDear, [](auto a, auto b) { return FlooredDivision(a, b).remainder; }),
    op("fmod", kDear, [](auto a, auto b) { return fmod(a, b); }),

    op("exp", kDear, [](auto x) { return exp(x); }),
    op("expm1", kDear, [](auto x) { return expm1(x); }),
    op("log", kDear, [](auto x) { return log(x); }),
    op("log1p", kDear, [](auto x) { return log1p(x); }),
    op("exp2", kDear, [](auto x) { return exp2(x); }),
    op("log2", kDear, [](auto x) { return log2(x); }),
    op("log10", kDear, [](auto x) { return log10(x); }),
    op("logaddexp", kDear, [](auto a, auto b) { return maximum(a, b) + softplus(select(a == b, 0, -abs(a - b))); }),
    op("entr", kDear, [](auto x) { return select(x < 0, -INFINITY, select(x == 0, 0, -x * log(x))); }),
    op("spherical_bessel_j0", kDear, [](auto x) { return select(x == 0, 1, select(abs(x) == INFINITY, 0, sin(x) / x)); }),
    op("sin", kDear, [](auto x) { return sin(x); }),
    op("cos", kDear, [](auto x) { return cos(x); }),
    op("tan", kDear, [](auto x) { return sin(x) / cos(x); }),
    op("asin", kDear, [](auto x) { return asin(x); }),
    op("acos", kDear, [](auto x) { return acos(x); }),
    op("atan", kDear, [](auto x) { return atan(x); }),
    op("sinh", kDear, [](auto x) { return sinh(x); }),
    op("cosh", kDear, [](auto x) { return cosh(x); }),
    op("tanh", kActivation, [](auto x) { return tanh(x); }),
    op("asinh", kDear, [](auto x) { return asinh(x); }),
    op("acosh", kDear, [](auto x) { return acosh(x); }),
    op("atanh", kDear, [](auto x) { return atanh(x); }),
    op("atan2", kDear, [](auto up, auto across) { return atan2(up, across); }),
    op("erf", kDear, [](auto x) { return erf(x); }),
    op("erfc", kDear, [](auto x) { return erfc(x); }),
    op("erfinv", kDear, [](auto x) { return erfinv(x); }),
    op("lgamma", kDear, [](auto x) { return lgamma(x); }),
    op("digamma", kDear, [](auto x) { return digamma(x); }),
    op("trigamma", kDear, [](auto x) { return trigamma(x); }),
    op("pow", kDear, [](auto x, auto y) { return pow(x, y); }),
    op("erfcx", kDearest, [](auto x) { return each_lane(erfcx, x); }),
    op("log_ndtr", kDearest, [](auto x) { return each_lane(log_ndtr, x); }),
    op("ndtri", kDearest, [](auto p) { return each_lane(ndtri, p); }),
    op("i0e", kDearest, [](auto x) { return each_lane([](double v) { return scaled_bessel_i(0, v); }, x); }),
    op("i1e", kDearest, [](auto x) { return each_lane([](double v) { return scaled_bessel_i(1, v); }, x); }),
    op("zeta", kDearest, [](auto s, auto q) { return each_lane(zeta, s, q); }),
    op("igamma", kDearest, [](auto a, auto x) {
      return each_lane([](double v, double w) { return incomplete_gamma(v, w).lower; }, a, x); }),
    op("igammac", kDearest, [](auto a, auto x) {
      return each_lane([](double v, double w) { return incomplete_gamma(v, w).upper; }, a, x); }),
    op("chebyshev_polynomial_t", kDearest, of_degree<chebyshev<1, 0, false>>),
    op("chebyshev_polynomial_u", kDearest, of_degree<chebyshev<2, 0, false>>),
    op("chebyshev_polynomial_v", kDearest, of_degree<chebyshev<2, -1, false>>),
    op("chebyshev_polynomial_w", kDearest, of_degree<chebyshev<2, 1, false>>),
    op("shifted_chebyshev_polynomial_t", kDearest, of_degree<chebyshev<1, 0, true>>),
    op("shifted_chebyshev_polynomial_u", kDearest, of_degree<chebyshev<2, 0, true>>),
    op("shifted_chebyshev_polynomial_v", kDearest, of_degree<chebyshev<2, -1, true>>),
    op("shifted_chebyshev_polynomial_w", kDearest, of_degree<chebyshev<2, 1, true>>),
    op("hermite_polynomial_h", kDearest, of_degree<hermite<2>>),
    op("hermite_polynomial_he", kDearest, of_degree<hermite<1>>),
    op("laguerre_polynomial_l", kDearest, of_degree<laguerre>),
    op("legendre_polynomial_p", kDearest, of_degree<legendre>),
    op("i0", kDearest, bessel_i<0>),
    op("i1", kDearest, bessel_i<1>),
    op("modified_bessel_i0", kDearest, bessel_i<0>),
    op("modified_bessel_i1", kDearest, bessel_i<1>),

#include "kernels/elementwise/pointwise_formulas.inc"
};
// clang-format on

}  // namespace

std::span<const PointwiseOp> pointwise_ops() { return kOps; }

}  // namespace rushlight::RUSHLIGHT_ISA
