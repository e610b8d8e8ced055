// The table of elementwise ops. To add one, add a line.
#include "kernels/pointwise.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class Function, class T, int... K>
__attribute__((flatten)) void run_tile(const PointwiseTile& tile) {
  using V = Vec<T>;
  // An index masked to zero reads a repeated value from `held`, so one loop serves every kind of broadcast.
  const int64_t mask[] = {tile.repeats[1 + K] - int64_t{1}...}, columns = tile.columns;
  alignas(kVectorBytes) T held[sizeof...(K)][V::kLanes];
  for (int64_t row = 0; row < tile.rows; ++row) {
    const auto start = [&](int k) { return reinterpret_cast<T*>(tile.data[k] + row * tile.row_stride[k]); };
    T* const out = start(0);
    const T* const in[] = {mask[K] ? start(1 + K) : (V(*start(1 + K)).store(held[K]), held[K])...};
    for_each_vector<V>(0, columns, [&](int64_t i, auto lanes) {
      const V result = Function{}(V::load(in[K] + (i & mask[K]), lanes)...);
      result.store(out + i, lanes);
    });
  }
}

template <class Function, int... K>
constexpr PointwiseOp describe(const char* name, int64_t grain, std::integer_sequence<int, K...>) {
  return {name, sizeof...(K), grain, false, run_tile<Function, float, K...>, run_tile<Function, double, K...>};
}

template <class Function>
constexpr PointwiseOp op(const char* name, int64_t grain, Function) {
  using F = Floats;
  constexpr int kInputs = std::is_invocable_v<Function, F>         ? 1
                          : std::is_invocable_v<Function, F, F>    ? 2
                          : std::is_invocable_v<Function, F, F, F> ? 3
                                                                   : 4;
  return describe<Function>(name, grain, std::make_integer_sequence<int, kInputs>());
}

constexpr PointwiseOp with_condition(PointwiseOp op) {
  op.has_condition = true;
  return op;
}

// The C library's lgamma writes its sign to a global, which threads would fight over.
extern "C" double lgamma_r(double, int*) noexcept;

template <class V>
V lerp(V start, V end, V weight) {
  // Stepping from the nearer end makes both ends exact.
  const auto early = abs(weight) < 0.5;
  return fma(select(early, weight, weight - 1), end - start, select(early, start, end));
}

// The tanh form of GELU is x sigmoid(x (kLinear + kCubic x^2)).
constexpr double kLinear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi, kCubic = kLinear * 0.044715;

template <class V>
V gelu_tanh_slope(V x) {
  const V gate = sigmoid(x * fma(x * x, kCubic, kLinear));
  return fma(x * gate * (1 - gate), fma(x * x, 3 * kCubic, kLinear), gate);
}

template <class V>
V gelu_slope(V x) {
  const Normal normal(x);
  return fma(x, normal.density, normal.cdf);
}

template <class V>
V silu_slope(V x) {
  const V gate = sigmoid(x);
  return gate * fma(x, 1 - gate, 1);
}

constexpr int64_t kCheap = kStreamingGrain, kDear = kStreamingGrain / 4;

// clang-format off
constexpr PointwiseOp kOps[] = {
    op("add", kCheap, [](auto a, auto b) { return a + b; }),
    op("sub", kCheap, [](auto a, auto b) { return a - b; }),
    op("mul", kCheap, [](auto a, auto b) { return a * b; }),
    op("div", kCheap, [](auto a, auto b) { return a / b; }),
    op("maximum", kCheap, [](auto a, auto b) { return maximum(a, b); }),
    op("minimum", kCheap, [](auto a, auto b) { return minimum(a, b); }),
    op("neg", kCheap, [](auto x) { return -x; }),
    op("abs", kCheap, [](auto x) { return abs(x); }),
    op("sqrt", kCheap, [](auto x) { return sqrt(x); }),
    op("rsqrt", kCheap, [](auto x) { return 1 / sqrt(x); }),
    op("reciprocal", kCheap, [](auto x) { return 1 / x; }),
    op("square", kCheap, [](auto x) { return x * x; }),
    op("add_scaled", kCheap, [](auto x, auto other, auto alpha) { return fma(other, alpha, x); }),
    op("addcmul", kCheap, [](auto x, auto a, auto b, auto value) { return fma(value * a, b, x); }),
    op("addcdiv", kCheap, [](auto x, auto a, auto b, auto value) { return x + value * a / b; }),
    op("clamp", kCheap, [](auto x, auto low, auto high) { return minimum(maximum(x, low), high); }),
    op("lerp", kCheap, [](auto start, auto end, auto weight) { return lerp(start, end, weight); }),
    with_condition(op("where", kCheap, [](auto condition, auto a, auto b) { return select(condition > 0, a, b); })),

    op("exp", kDear, [](auto x) { return exp(x); }),
    op("expm1", kDear, [](auto x) { return expm1(x); }),
    op("log", kDear, [](auto x) { return log(x); }),
    op("log1p", kDear, [](auto x) { return log1p(x); }),
    op("sin", kDear, [](auto x) { return sin(x); }),
    op("cos", kDear, [](auto x) { return cos(x); }),
    op("erf", kDear, [](auto x) { return erf(x); }),
    op("erfc", kDear, [](auto x) { return each_lane([](auto v) { return std::erfc(v); }, x); }),
    op("lgamma", kDear, [](auto x) { return each_lane([](double v) { int sign; return lgamma_r(v, &sign); }, x); }),
    op("pow", kDear, [](auto x, auto y) { return each_lane([](auto v, auto w) { return std::pow(v, w); }, x, y); }),

    op("tanh", kDear, [](auto x) { return tanh(x); }),
    op("tanh_backward", kCheap, [](auto grad, auto result) { return grad * fma(-result, result, 1); }),
    op("sigmoid", kDear, [](auto x) { return sigmoid(x); }),
    op("sigmoid_backward", kCheap, [](auto grad, auto result) { return grad * (1 - result) * result; }),
    op("relu", kCheap, [](auto x) { return max(0, x); }),
    op("relu_backward", kCheap, [](auto grad, auto result) { return select(result <= 0, 0, grad); }),
    op("leaky_relu", kCheap, [](auto x, auto slope) { return select(x > 0, x, x * slope); }),
    op("leaky_relu_backward", kCheap, [](auto grad, auto x, auto slope) { return select(x > 0, grad, grad * slope); }),
    op("silu", kDear, [](auto x) { return x / (1 + exp(-x)); }),
    op("silu_backward", kDear, [](auto grad, auto x) { return grad * silu_slope(x); }),
    op("gelu", kDear, [](auto x) { return x * Normal(x).cdf; }),
    op("gelu_backward", kDear, [](auto grad, auto x) { return grad * gelu_slope(x); }),
    op("gelu_tanh", kDear, [](auto x) { return x / (1 + exp(x * fma(x * x, -kCubic, -kLinear))); }),
    op("gelu_tanh_backward", kDear, [](auto grad, auto x) { return grad * gelu_tanh_slope(x); }),
};
// clang-format on

}  // namespace

std::span<const PointwiseOp> pointwise_ops() { return kOps; }

}  // namespace rushlight::RUSHLIGHT_ISA
