// Written by scripts/write_kernels.py from the expressions in src/rushlight/_ops. Do not edit.
op("add", kCheap, [](auto input, auto other) {
  return (input + other); }),
op("sub", kCheap, [](auto input, auto other) {
  return (input - other); }),
op("mul", kCheap, [](auto input, auto other) {
  return (input * other); }),
op("div", kCheap, [](auto input, auto other) {
  return (input / other); }),
op("neg", kCheap, [](auto input) {
  return (-input); }),
op("rsqrt", kCheap, [](auto input) {
  return (1 / sqrt(input)); }),
op("reciprocal", kCheap, [](auto input) {
  return (1 / input); }),
op("square", kCheap, [](auto input) {
  return (input * input); }),
op("cube", kCheap, [](auto input) {
  return ((input * input) * input); }),
op("inverse_square", kCheap, [](auto input) {
  return (1 / (input * input)); }),
op("add_scaled", kCheap, [](auto input, auto other, auto alpha) {
  return fma(other, alpha, input); }),
op("addcmul", kCheap, [](auto input, auto first, auto second, auto value) {
  return fma((value * first), second, input); }),
op("addcdiv", kCheap, [](auto input, auto first, auto second, auto value) {
  return (input + ((value * first) / second)); }),
op("clamp", kCheap, [](auto input, auto low, auto high) {
  return minimum(maximum(input, low), high); }),
op("clamp_min", kCheap, [](auto input, auto low) {
  return maximum(input, low); }),
op("clamp_max", kCheap, [](auto input, auto high) {
  return minimum(input, high); }),
op("frac", kCheap, [](auto input) {
  return (input - trunc(input)); }),
op("xlogy", kDear, [](auto input, auto other) {
  return select_lazily(((input == 0) & (other == other)), 0, [&] { return (input * log(other)); }); }),
op("sigmoid", kActivation, [](auto input) {
  return (1 / (1 + exp((-input)))); }),
op("sigmoid_backward", kCheap, [](auto incoming, auto output) {
  return ((incoming * (1 - output)) * output); }),
op("tanh_backward", kCheap, [](auto incoming, auto output) {
  return (incoming * fma((-output), output, 1)); }),
op("relu", kCheap, [](auto input) {
  return max(0, input); }),
op("relu_backward", kCheap, [](auto incoming, auto output) {
  return select((output <= 0), 0, incoming); }),
op("leaky_relu", kCheap, [](auto input, auto slope) {
  return select((input > 0), input, (input * slope)); }),
op("leaky_relu_backward", kCheap, [](auto grad, auto input, auto slope) {
  return select((input > 0), grad, (grad * slope)); }),
op("prelu", kCheap, [](auto input, auto slope) {
  return select((input > 0), input, (input * slope)); }),
op("prelu_backward", kCheap, [](auto grad, auto input, auto slope) {
  return select((input > 0), grad, (grad * slope)); }),
op("silu", kActivation, [](auto input) {
  return (input / (1 + exp((-input)))); }),
op("silu_backward", kActivation, [](auto grad, auto input) {
  const auto v0 = (1 / (1 + exp((-input))));
  return (grad * (v0 * fma(input, (1 - v0), 1))); }),
op("gelu", kActivation, [](auto input) {
  return (input * Normal(input).cdf); }),
op("gelu_backward", kActivation, [](auto grad, auto input) {
  const auto v0 = Normal(input);
  return (grad * fma(input, v0.density, v0.cdf)); }),
op("gelu_tanh", kActivation, [](auto input) {
  return (input / (1 + exp((input * fma((input * input), -0.07135481627260025, -1.5957691216057308))))); }),
op("gelu_tanh_backward", kActivation, [](auto grad, auto input) {
  const auto v0 = (input * input);
  const auto v1 = (1 / (1 + exp((-(input * fma(v0, 0.07135481627260025, 1.5957691216057308))))));
  return (grad * fma(((input * v1) * (1 - v1)), fma(v0, 0.21406444881780073, 1.5957691216057308), v1)); }),
op("elu", kDear, [](auto input, auto alpha, auto rate) {
  return select_lazily((input > 0), input, [&] { return (alpha * expm1((input * rate))); }); }),
op("elu_backward", kDear, [](auto grad, auto input, auto alpha, auto rate) {
  return select_lazily((input > 0), grad, [&] { return (((grad * alpha) * rate) * exp((min(0, input) * rate))); }); }),
op("selu", kDear, [](auto input) {
  return select_lazily((input > 0), (input * 1.0507009873554805), [&] { return (expm1(input) * 1.7580993408473766); }); }),
op("selu_backward", kDear, [](auto grad, auto input) {
  return (grad * select_lazily((input > 0), 1.0507009873554805, [&] { return (exp(min(0, input)) * 1.7580993408473766); })); }),
op("softplus", kDear, [](auto input, auto beta, auto limit) {
  const auto v0 = (input * beta);
  return select_lazily((v0 > limit), input, [&] { return (softplus(v0) / beta); }); }),
op("softplus_backward", kDear, [](auto grad, auto input, auto beta, auto limit) {
  const auto v0 = (input * beta);
  return select_lazily((v0 > limit), grad, [&] { return (grad * (1 / (1 + exp((-v0))))); }); }),
op("log_sigmoid", kDear, [](auto input) {
  return (-softplus((-input))); }),
op("log_sigmoid_backward", kDear, [](auto grad, auto input) {
  return (grad * (1 / (1 + exp((-(-input)))))); }),
op("mish", kDear, [](auto input) {
  const auto v0 = exp(min(20, input));
  const auto v1 = (v0 * (v0 + 2));
  return (input * (v1 * (1 / (v1 + 2)))); }),
op("mish_backward", kDear, [](auto grad, auto input) {
  const auto v0 = exp(min(20, input));
  const auto v1 = (v0 * (v0 + 2));
  const auto v2 = (1 / (v1 + 2));
  return (grad * fma(input, select_lazily((input > 20), 0, [&] { return ((((4 * v0) * (v0 + 1)) * v2) * v2); }), (v1 * v2))); }),
op("hardtanh", kCheap, [](auto input, auto low, auto high) {
  return min(high, max(low, input)); }),
op("hardtanh_backward", kCheap, [](auto grad, auto input, auto low, auto high) {
  return select(((input <= low) | (input >= high)), 0, grad); }),
op("hardsigmoid", kCheap, [](auto input) {
  return (min(6, max(0, (input + 3))) / 6); }),
op("hardsigmoid_backward", kCheap, [](auto grad, auto input) {
  return select((abs(input) < 3), (grad / 6), 0); }),
op("hardswish", kCheap, [](auto input) {
  return ((input * min(6, max(0, (input + 3)))) / 6); }),
op("hardswish_backward", kCheap, [](auto grad, auto input) {
  return select((input <= -3), 0, select((input < 3), (grad * ((input / 3) + 0.5)), grad)); }),
op("hardshrink", kCheap, [](auto input, auto radius) {
  return select((abs(input) <= radius), 0, input); }),
op("hardshrink_backward", kCheap, [](auto grad, auto input, auto radius) {
  return select((abs(input) <= radius), 0, grad); }),
op("softshrink", kCheap, [](auto input, auto radius) {
  return (input - min(radius, max((-radius), input))); }),
op("softshrink_backward", kCheap, [](auto grad, auto input, auto radius) {
  return select((abs(input) <= radius), 0, grad); }),
op("threshold", kCheap, [](auto input, auto limit, auto value) {
  return select((input <= limit), value, input); }),
op("threshold_backward", kCheap, [](auto grad, auto input, auto limit, auto value) {
  return select((input <= limit), 0, grad); }),
op("gated", kDear, [](auto value, auto gate) {
  return (value / (1 + exp((-gate)))); }),
op("gate_backward", kDear, [](auto grad, auto value, auto gate) {
  const auto v0 = (1 / (1 + exp((-gate))));
  return ((grad * value) * (v0 * (1 - v0))); }),
op("xlog1py", kDear, [](auto input, auto other) {
  return select_lazily(((input == 0) & (other == other)), 0, [&] { return (input * log1p(other)); }); }),
op("sinc", kDear, [](auto input) {
  const auto v0 = (input * 3.141592653589793);
  return select_lazily((input == 0), 1, [&] { return (sin(v0) / v0); }); }),
op("deg2rad", kCheap, [](auto input) {
  return (input * 0.017453292519943295); }),
op("rad2deg", kCheap, [](auto input) {
  return (input * 57.29577951308232); }),
op("normal_log_density", kDear, [](auto value, auto loc, auto scale) {
  const auto v0 = ((value - loc) / scale);
  return ((((v0 * v0) * -0.5) - log(scale)) - 0.9189385332046727); }),
op("normal_by_loc", kCheap, [](auto grad, auto value, auto loc, auto scale) {
  return ((grad * ((value - loc) / scale)) / scale); }),
op("normal_by_scale", kCheap, [](auto grad, auto value, auto loc, auto scale) {
  const auto v0 = ((value - loc) / scale);
  return ((((grad * v0) * v0) - grad) / scale); }),
op("gamma_log_density", kDear, [](auto value, auto concentration, auto rate) {
  const auto v0 = (concentration - 1);
  return ((select_lazily(((v0 == 0) & (value == value)), 0, [&] { return (v0 * log(value)); }) - (value * rate)) + ((concentration * log(rate)) - lgamma(concentration))); }),
op("mse_loss", kCheap, [](auto input, auto target) {
  const auto v0 = (input - target);
  return (v0 * v0); }),
op("mse_loss_backward", kCheap, [](auto grad, auto input, auto target) {
  return ((2 * (input - target)) * grad); }),
op("l1_loss", kCheap, [](auto input, auto target) {
  return abs((input - target)); }),
op("l1_loss_backward", kCheap, [](auto grad, auto input, auto target) {
  return (grad * sign((input - target))); }),
op("huber_loss", kCheap, [](auto input, auto target, auto delta) {
  const auto v0 = abs((input - target));
  return select((v0 < delta), ((v0 * v0) / 2), (delta * (v0 - (delta / 2)))); }),
op("huber_loss_backward", kCheap, [](auto grad, auto input, auto target, auto delta) {
  return (grad * min(delta, max((-delta), (input - target)))); }),
op("smooth_l1_loss", kCheap, [](auto input, auto target, auto beta) {
  const auto v0 = abs((input - target));
  return select((v0 < beta), ((v0 * v0) / (2 * beta)), (v0 - (beta / 2))); }),
op("smooth_l1_loss_backward", kCheap, [](auto grad, auto input, auto target, auto beta) {
  return (grad * min(1, max(-1, ((input - target) / beta)))); }),
op("soft_margin_loss", kDear, [](auto input, auto target) {
  return softplus(((-input) * target)); }),
op("soft_margin_loss_backward", kDear, [](auto grad, auto input, auto target) {
  return (((-grad) * target) * (1 / (1 + exp((-((-input) * target)))))); }),
op("kl_div", kDear, [](auto input, auto target) {
  return (select_lazily((target == 0), 0, [&] { return (target * log(target)); }) - (target * input)); }),
op("kl_div_backward", kCheap, [](auto grad, auto input, auto target) {
  return ((-grad) * target); }),
op("binary_cross_entropy", kDear, [](auto input, auto target) {
  return (((target - 1) * max(-100, log1p((-input)))) - (target * max(-100, log(input)))); }),
op("binary_cross_entropy_backward", kCheap, [](auto grad, auto input, auto target) {
  return ((grad * (input - target)) / max(1e-12, (input * (1 - input)))); }),
op("binary_cross_entropy_with_logits", kDear, [](auto input, auto target) {
  return fma((1 - target), input, softplus((-input))); }),
op("binary_cross_entropy_with_logits_backward", kDear, [](auto grad, auto input, auto target) {
  return (grad * ((1 / (1 + exp((-input)))) - target)); }),
