// The table of elementwise ops. To add one, add a line.
#include "kernels/elementwise/pointwise.h"
#include "kernels/elementwise/special_functions.h"
#include "simd/angles.h"
#include "simd/special.h"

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
    const T* const in[] = {mask[K] ? start(1 + K) : (V(load_one(start(1 + K))).store(held[K]), held[K])...};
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

// log(1 + e^x). With e = e^-|x|, log(1 + e) is 2 atanh(s) for s = e / (2 + e), which is at most a third.
template <class V>
V softplus(V x) {
  if constexpr (std::is_same_v<V, Floats>) {
    const V e = exp_nonpositive(-abs(x)), s = e / (e + 2);
    constexpr std::array kSeries{2.0f, 2 / 3.0f, 2 / 5.0f, 2 / 7.0f, 2 / 9.0f, 2 / 11.0f, 2 / 13.0f};
    return fma(s, polynomial(max(1e-10f, s) * max(1e-10f, s), kSeries), max(0, x));  // No denormal squares.
  } else {
    return max(0, x) + log1p(exp(-abs(x)));
  }
}

// tanh(softplus(x)) is n / (n + 2), where n = e^x (e^x + 2). It rounds to one long before x reaches 20.
template <class V>
struct MishGate {
  V value, slope;

  explicit MishGate(V x) {
    const V e = exp(min(20, x)), n = e * (e + 2), share = 1 / (n + 2);
    value = n * share, slope = select(x > 20, 0, 4 * e * (e + 1) * share * share);
  }
};

template <class V>
V mish_slope(V x) {
  const MishGate gate(x);
  return fma(x, gate.slope, gate.value);
}

// Keeps a NaN in x, but not one in a limit.
template <class V>
V held_within(V x, V low, V high) {
  return min(high, max(low, x));
}

template <class V>
V hard_gate(V x) {
  return min(6, max(0, x + 3));
}

template <class V>
V gate_slope(V x) {
  const V gate = sigmoid(x);
  return gate * (1 - gate);
}

// Zero for NaN too.
template <class V>
V sign(V x) {
  return select(x > 0, 1, select(x < 0, -1, V(0)));
}

template <class V>
V huber(V miss, V delta) {
  return select(abs(miss) < delta, miss * miss / 2, delta * (abs(miss) - delta / 2));
}

template <class V>
V smooth_l1(V miss, V beta) {
  return select(abs(miss) < beta, miss * miss / (2 * beta), abs(miss) - beta / 2);
}

template <class V>
V binary_cross_entropy(V p, V y) {
  return (y - 1) * max(-100, log1p(-p)) - y * max(-100, log(p));
}

template <class V>
V xlogy(V x, V y) {
  return select((x == 0) & (y == y), 0, x * log(y));
}

template <class V>
V normal_log_density(V x, V loc, V scale) {
  constexpr double kLogSqrtTau = 0.9189385332046728;
  const V z = (x - loc) / scale;
  return z * z * -0.5 - log(scale) - kLogSqrtTau;
}

constexpr double kSeluScale = 1.0507009873554805, kSeluFloor = kSeluScale * 1.6732632423543772;

constexpr int64_t kCheap = kStreamingGrain, kDear = kStreamingGrain / 4, kDearest = kStreamingGrain / 32;

// clang-format off
constexpr PointwiseOp kOps[] = {
    op("convert", kCheap, [](auto x) { return x; }),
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
    op("cube", kCheap, [](auto x) { return x * x * x; }),
    op("inverse_square", kCheap, [](auto x) { return 1 / (x * x); }),
    op("add_scaled", kCheap, [](auto x, auto other, auto alpha) { return fma(other, alpha, x); }),
    op("addcmul", kCheap, [](auto x, auto a, auto b, auto value) { return fma(value * a, b, x); }),
    op("addcdiv", kCheap, [](auto x, auto a, auto b, auto value) { return x + value * a / b; }),
    op("clamp", kCheap, [](auto x, auto low, auto high) { return minimum(maximum(x, low), high); }),
    op("clamp_min", kCheap, [](auto x, auto low) { return maximum(x, low); }),
    op("clamp_max", kCheap, [](auto x, auto high) { return minimum(x, high); }),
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
    op("ceil", kCheap, [](auto x) { return -floor(-x); }),
    op("frac", kCheap, [](auto x) { return x - trunc(x); }),
    op("copysign", kCheap, [](auto x, auto sign) { return times_sign(abs(x), sign); }),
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
    op("xlogy", kDear, [](auto x, auto y) { return xlogy(x, y); }),
    op("sin", kDear, [](auto x) { return sin(x); }),
    op("cos", kDear, [](auto x) { return cos(x); }),
    op("tan", kDear, [](auto x) { return sin(x) / cos(x); }),
    op("asin", kDear, [](auto x) { return asin(x); }),
    op("acos", kDear, [](auto x) { return acos(x); }),
    op("atan", kDear, [](auto x) { return atan(x); }),
    op("sinh", kDear, [](auto x) { return sinh(x); }),
    op("cosh", kDear, [](auto x) { return cosh(x); }),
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
    op("pow", kDear, [](auto x, auto y) { return each_lane([](auto v, auto w) { return std::pow(v, w); }, x, y); }),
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

    op("tanh", kDear, [](auto x) { return tanh(x); }),
    op("tanh_backward", kCheap, [](auto grad, auto result) { return grad * fma(-result, result, 1); }),
    op("sigmoid", kDear, [](auto x) { return sigmoid(x); }),
    op("sigmoid_backward", kCheap, [](auto grad, auto result) { return grad * (1 - result) * result; }),
    op("relu", kCheap, [](auto x) { return max(0, x); }),
    op("relu_backward", kCheap, [](auto grad, auto result) { return select(result <= 0, 0, grad); }),
    op("leaky_relu", kCheap, [](auto x, auto slope) { return select(x > 0, x, x * slope); }),
    op("leaky_relu_backward", kCheap, [](auto grad, auto x, auto slope) { return select(x > 0, grad, grad * slope); }),
    op("prelu", kCheap, [](auto x, auto slope) { return select(x > 0, x, x * slope); }),
    op("silu", kDear, [](auto x) { return x / (1 + exp(-x)); }),
    op("silu_backward", kDear, [](auto grad, auto x) { return grad * silu_slope(x); }),
    op("gelu", kDear, [](auto x) { return x * Normal(x).cdf; }),
    op("gelu_backward", kDear, [](auto grad, auto x) { return grad * gelu_slope(x); }),
    op("gelu_tanh", kDear, [](auto x) { return x / (1 + exp(x * fma(x * x, -kCubic, -kLinear))); }),
    op("gelu_tanh_backward", kDear, [](auto grad, auto x) { return grad * gelu_tanh_slope(x); }),
    op("elu", kDear, [](auto x, auto alpha, auto rate) { return select(x > 0, x, alpha * expm1(x * rate)); }),
    op("elu_backward", kDear, [](auto grad, auto x, auto alpha, auto rate) {
      return select(x > 0, grad, grad * alpha * rate * exp(x * rate)); }),
    op("selu", kDear, [](auto x) { return select(x > 0, x * kSeluScale, expm1(x) * kSeluFloor); }),
    op("selu_backward", kDear, [](auto grad, auto x) { return grad * select(x > 0, kSeluScale, exp(x) * kSeluFloor); }),
    op("softplus", kDear, [](auto x, auto beta, auto limit) {
      return select(x * beta > limit, x, softplus(x * beta) / beta); }),
    op("softplus_backward", kDear, [](auto grad, auto x, auto beta, auto limit) {
      return select(x * beta > limit, grad, grad * sigmoid(x * beta)); }),
    op("log_sigmoid", kDear, [](auto x) { return -softplus(-x); }),
    op("log_sigmoid_backward", kDear, [](auto grad, auto x) { return grad * sigmoid(-x); }),
    op("mish", kDear, [](auto x) { return x * MishGate(x).value; }),
    op("mish_backward", kDear, [](auto grad, auto x) { return grad * mish_slope(x); }),
    op("hardtanh", kCheap, [](auto x, auto low, auto high) { return held_within(x, low, high); }),
    op("hardtanh_backward", kCheap, [](auto grad, auto x, auto low, auto high) {
      return select((x <= low) | (x >= high), 0, grad); }),
    op("hardsigmoid", kCheap, [](auto x) { return hard_gate(x) / 6; }),
    op("hardsigmoid_backward", kCheap, [](auto grad, auto x) { return select(abs(x) < 3, grad / 6, 0); }),
    op("hardswish", kCheap, [](auto x) { return x * hard_gate(x) / 6; }),
    op("hardswish_backward", kCheap, [](auto grad, auto x) {
      return select(x <= -3, 0, select(x < 3, grad * (x / 3 + 0.5), grad)); }),
    op("hardshrink", kCheap, [](auto x, auto radius) { return select(abs(x) <= radius, 0, x); }),
    op("hardshrink_backward", kCheap, [](auto grad, auto x, auto radius) { return select(abs(x) <= radius, 0, grad); }),
    op("softshrink", kCheap, [](auto x, auto radius) { return x - held_within(x, -radius, radius); }),
    op("softshrink_backward", kCheap, [](auto grad, auto x, auto radius) { return select(abs(x) <= radius, 0, grad); }),
    op("threshold", kCheap, [](auto x, auto limit, auto value) { return select(x <= limit, value, x); }),
    op("threshold_backward", kCheap, [](auto grad, auto x, auto limit, auto) { return select(x <= limit, 0, grad); }),
    op("gated", kDear, [](auto x, auto gate) { return x / (1 + exp(-gate)); }),
    op("gate_backward", kDear, [](auto grad, auto x, auto gate) { return grad * x * gate_slope(gate); }),

    op("normal_log_density", kDear, [](auto x, auto loc, auto scale) { return normal_log_density(x, loc, scale); }),
    op("normal_by_loc", kCheap, [](auto grad, auto x, auto loc, auto scale) {
      return grad * ((x - loc) / scale) / scale; }),
    op("normal_by_scale", kCheap, [](auto grad, auto x, auto loc, auto scale) {
      const auto z = (x - loc) / scale;
      return (grad * z * z - grad) / scale; }),
    op("gamma_log_density", kDear, [](auto x, auto shape, auto rate) {
      return xlogy(shape - 1, x) - x * rate + (shape * log(rate) - lgamma(shape)); }),

    op("mse_loss", kCheap, [](auto x, auto y) { return (x - y) * (x - y); }),
    op("mse_loss_backward", kCheap, [](auto grad, auto x, auto y) { return 2 * (x - y) * grad; }),
    op("l1_loss", kCheap, [](auto x, auto y) { return abs(x - y); }),
    op("l1_loss_backward", kCheap, [](auto grad, auto x, auto y) { return grad * sign(x - y); }),
    op("huber_loss", kCheap, [](auto x, auto y, auto delta) { return huber(x - y, delta); }),
    op("huber_loss_backward", kCheap, [](auto grad, auto x, auto y, auto delta) {
      return grad * held_within(x - y, -delta, delta); }),
    op("smooth_l1_loss", kCheap, [](auto x, auto y, auto beta) { return smooth_l1(x - y, beta); }),
    op("smooth_l1_loss_backward", kCheap, [](auto grad, auto x, auto y, auto beta) {
      return grad * min(1, max(-1, (x - y) / beta)); }),
    op("soft_margin_loss", kDear, [](auto x, auto y) { return softplus(-x * y); }),
    op("soft_margin_loss_backward", kDear, [](auto grad, auto x, auto y) { return -grad * y * sigmoid(-x * y); }),
    op("kl_div", kDear, [](auto x, auto y) { return select(y == 0, 0, y * log(y)) - y * x; }),
    op("kl_div_backward", kCheap, [](auto grad, auto, auto y) { return -grad * y; }),
    op("binary_cross_entropy", kDear, [](auto p, auto y) { return binary_cross_entropy(p, y); }),
    op("binary_cross_entropy_backward", kCheap, [](auto grad, auto p, auto y) {
      return grad * (p - y) / max(1e-12, p * (1 - p)); }),
    op("binary_cross_entropy_with_logits", kDear, [](auto x, auto y) { return fma(1 - y, x, softplus(-x)); }),
    op("binary_cross_entropy_with_logits_backward", kDear, [](auto grad, auto x, auto y) {
      return grad * (sigmoid(x) - y); }),
};
// clang-format on

}  // namespace

std::span<const PointwiseOp> pointwise_ops() { return kOps; }

}  // namespace rushlight::RUSHLIGHT_ISA
