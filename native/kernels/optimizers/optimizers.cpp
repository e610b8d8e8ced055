#include "kernels/optimizers/optimizers.h"

#include "runtime/pool.h"
#include "simd/denormals.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

using V = Floats;

// Averages decay into denormals wherever a gradient stays zero. Beside an `eps` above this, zero does just as well.
constexpr double kHidesDenormals = 1e-15;

// Shares out the elements of all parameters as if they were one array, and calls `body(trained, begin, end)`.
template <class Body>
void for_each_part(TrainedList list, bool flush_denormals, const Body& body) {
  int64_t total = 0;
  for (const Trained& trained : list) total += trained.size;
  // Ctrl-C waits for the step, since a checkpoint is often saved next.
  parallel_pieces(total, kStreamingGrain / 2, [&](int64_t begin, int64_t end) {
    const FlushDenormals flushing(flush_denormals);
    for (const Trained& trained : list) {
      if (begin < trained.size && end > 0) body(trained, std::max<int64_t>(begin, 0), std::min(end, trained.size));
      begin -= trained.size, end -= trained.size;
    }
  });
}

// The gradient that an optimizer descends, with weight decay.
struct Descent {
  float sign, decay;

  Descent(bool maximize, double weight_decay) : sign(maximize ? -1 : 1), decay(weight_decay) {}
  RUSHLIGHT_INLINE V operator()(V grad, V param) const {
    return decay != 0 ? fma(param, decay, grad * sign) : grad * sign;
  }
};

}  // namespace

void sgd_step(TrainedList list, const SgdOptions& options) {
  for_each_part(list, options.momentum != 0, [&](const Trained t, int64_t begin, int64_t end) __attribute__((flatten)) {
    const Descent descent(options.maximize, options.weight_decay);
    const V rate = -options.lr, momentum = options.momentum, undamped = 1 - options.dampening;
    const bool nesterov = options.nesterov;
    for_each_vector<V>(begin, end, [&](int64_t i, auto lanes) {
      const V param = V::load(t.param + i, lanes);
      V direction = descent(V::load(t.grad + i, lanes), param);
      if (t.state[0]) {
        const V velocity = fma(direction, undamped, V::load(t.state[0] + i, lanes) * momentum);
        velocity.store(t.state[0] + i, lanes);
        direction = nesterov ? fma(velocity, momentum, direction) : velocity;
      }
      fma(direction, rate, param).store(t.param + i, lanes);
    });
  });
}

void adam_step(TrainedList list, const AdamOptions& options) {
  const bool flush = options.eps > kHidesDenormals;
  for_each_part(list, flush, [&](const Trained t, int64_t begin, int64_t end) __attribute__((flatten)) {
    const Descent descent(options.maximize, options.decoupled ? 0 : options.weight_decay);
    const V kept = options.decoupled ? 1 - options.lr * options.weight_decay : 1;
    const V pull = 1 - options.beta1, beta2 = options.beta2, pull2 = 1 - options.beta2, eps = options.eps;
    const V rate = -options.lr / (1 - std::pow(options.beta1, t.step));
    const V unbias = 1 / std::sqrt(1 - std::pow(options.beta2, t.step));
    for_each_vector<V>(begin, end, [&](int64_t i, auto lanes) {
      const V param = V::load(t.param + i, lanes), grad = descent(V::load(t.grad + i, lanes), param);
      const V average = lerp(V::load(t.state[0] + i, lanes), grad, pull);
      V square = fma(pull2 * grad, grad, V::load(t.state[1] + i, lanes) * beta2);
      average.store(t.state[0] + i, lanes);
      square.store(t.state[1] + i, lanes);
      if (t.state[2]) (square = maximum(V::load(t.state[2] + i, lanes), square)).store(t.state[2] + i, lanes);
      (param * kept + rate * average / fma(sqrt(square), unbias, eps)).store(t.param + i, lanes);
    });
  });
}

void rmsprop_step(TrainedList list, const RmspropOptions& options) {
  const bool flush = options.eps > kHidesDenormals;
  for_each_part(list, flush, [&](const Trained t, int64_t begin, int64_t end) __attribute__((flatten)) {
    const Descent descent(options.maximize, options.weight_decay);
    const V rate = -options.lr, alpha = options.alpha, pull = 1 - options.alpha;
    const V eps = options.eps, momentum = options.momentum;
    for_each_vector<V>(begin, end, [&](int64_t i, auto lanes) {
      const V param = V::load(t.param + i, lanes), grad = descent(V::load(t.grad + i, lanes), param);
      V square = fma(pull * grad, grad, V::load(t.state[0] + i, lanes) * alpha);
      square.store(t.state[0] + i, lanes);
      if (t.state[1]) {
        const V average = lerp(V::load(t.state[1] + i, lanes), grad, pull);
        average.store(t.state[1] + i, lanes);
        square = fma(-average, average, square);
      }
      V direction = grad / (sqrt(square) + eps);
      if (t.state[2]) (direction += V::load(t.state[2] + i, lanes) * momentum).store(t.state[2] + i, lanes);
      fma(direction, rate, param).store(t.param + i, lanes);
    });
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA
