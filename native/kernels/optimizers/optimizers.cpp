// A rule takes the options and a parameter's scalar state, and gives the update of one vector: a function from the
// parameter, its gradient and its states, which it may change, to the new parameter.
#include "kernels/optimizers/optimizers.h"

#include <optional>

#include "runtime/pool.h"
#include "simd/denormals.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

// The weight that an average which began at zero has given to its values.
double bias_correction(double beta, double step) { return 1 - std::pow(beta, step); }

// These two move a running average, which keeps the fraction `keep` of itself.

template <class V>
auto averaging(double keep) {
  return [pull = V(1 - keep)](V& running, V value) { return running = lerp(running, value, pull); };
}

template <class V>
auto averaging_squares(double keep) {
  return [kept = V(keep), pull = V(1 - keep)](V& running, V value) {
    return running = fma(pull * value, value, running * kept);
  };
}

template <class V>
auto sgd(const StepOptions& options, const Trained& t) {
  const V rate = -options.lr, momentum = options.own[0], undamped = 1 - options.own[1];
  const bool nesterov = options.own[2], has_velocity = t.state[0];
  return [=](V param, V grad, V& velocity) {
    if (!has_velocity) return fma(grad, rate, param);
    velocity = fma(grad, undamped, velocity * momentum);
    return fma(nesterov ? fma(velocity, momentum, grad) : velocity, rate, param);
  };
}

template <class V>
auto adam(const StepOptions& options, const Trained& t) {
  const double beta1 = options.own[1], beta2 = options.own[2];
  const V eps = options.own[0], rate = -options.lr / bias_correction(beta1, t.step);
  const V unbias = 1 / std::sqrt(bias_correction(beta2, t.step));
  const bool amsgrad = t.state[2];
  return [=, average = averaging<V>(beta1), average_square = averaging_squares<V>(beta2)](V param, V grad, V& mean,
                                                                                          V& square, V& largest) {
    average(mean, grad), average_square(square, grad);
    largest = amsgrad ? maximum(largest, square) : square;
    return param + rate * mean / fma(sqrt(largest), unbias, eps);
  };
}

// Its notes are the weights of the gradient and of its mean.
template <class V>
auto nadam(const StepOptions& options, const Trained& t) {
  const double beta1 = options.own[1], beta2 = options.own[2];
  const V eps = options.own[0], of_grad = -options.lr * t.notes[0], of_mean = -options.lr * t.notes[1];
  const V unbias = 1 / std::sqrt(bias_correction(beta2, t.step));
  return [=, average = averaging<V>(beta1), average_square = averaging_squares<V>(beta2)](V param, V grad, V& mean,
                                                                                          V& square) {
    const V blend = fma(average(mean, grad), of_mean, grad * of_grad);
    return param + blend / fma(sqrt(average_square(square, grad)), unbias, eps);
  };
}

template <class V>
auto radam(const StepOptions& options, const Trained& t) {
  const double beta1 = options.own[1], beta2 = options.own[2], correction = bias_correction(beta2, t.step);
  const double limit = 2 / (1 - beta2) - 1, samples = limit - 2 * t.step * (1 - correction) / correction;
  const auto precision = [](double count) { return (count - 4) * (count - 2) / count; };
  const bool enough = samples > 5;
  const double trust = enough ? std::sqrt(correction * precision(samples) / precision(limit)) : 1;
  const V eps = options.own[0], rate = -options.lr / bias_correction(beta1, t.step) * trust;
  return [=, average = averaging<V>(beta1), average_square = averaging_squares<V>(beta2)](V param, V grad, V& mean,
                                                                                          V& square) {
    average(mean, grad), average_square(square, grad);
    return enough ? param + rate * mean / (sqrt(square) + eps) : fma(mean, rate, param);
  };
}

template <class V>
auto adamax(const StepOptions& options, const Trained& t) {
  const double beta1 = options.own[1];
  const V eps = options.own[0], beta2 = options.own[2], rate = -options.lr / bias_correction(beta1, t.step);
  return [=, average = averaging<V>(beta1)](V param, V grad, V& mean, V& peak) {
    peak = maximum(peak * beta2, abs(grad) + eps);
    return param + rate * average(mean, grad) / peak;
  };
}

template <class V>
auto rmsprop(const StepOptions& options, const Trained& t) {
  const double alpha = options.own[1];
  const V eps = options.own[0], momentum = options.own[2], rate = -options.lr;
  const bool centered = t.state[1], has_velocity = t.state[2];
  return [=, average = averaging<V>(alpha), average_square = averaging_squares<V>(alpha)](V param, V grad, V& square,
                                                                                          V& mean, V& velocity) {
    V spread = average_square(square, grad);
    if (centered) average(mean, grad), spread = fma(-mean, mean, spread);
    const V move = grad / (sqrt(spread) + eps);
    velocity = has_velocity ? move + velocity * momentum : move;
    return fma(velocity, rate, param);
  };
}

template <class V>
auto adagrad(const StepOptions& options, const Trained& t) {
  const V eps = options.own[0], rate = -options.lr / (1 + (t.step - 1) * options.own[1]);
  return [=](V param, V grad, V& sum) {
    sum = fma(grad, grad, sum);
    return param + rate * grad / (sqrt(sum) + eps);
  };
}

template <class V>
auto adadelta(const StepOptions& options, const Trained&) {
  const V eps = options.own[0], rate = -options.lr;
  return [=, average_square = averaging_squares<V>(options.own[1])](V param, V grad, V& square, V& moves) {
    const V move = sqrt(moves + eps) / sqrt(average_square(square, grad) + eps) * grad;
    average_square(moves, move);
    return fma(move, rate, param);
  };
}

// Its notes are the rate, and the weight of the new parameter in the mean.
template <class V>
auto asgd(const StepOptions& options, const Trained& t) {
  const V kept = 1 - options.own[0] * t.notes[0], rate = -t.notes[0], weight = t.notes[1];
  return [=](V param, V grad, V& mean) {
    param = fma(grad, rate, param * kept);
    mean = lerp(mean, param, weight);
    return param;
  };
}

template <class V>
auto rprop(const StepOptions& options, const Trained&) {
  const V shrink = options.own[0], grow = options.own[1], least = options.own[2], most = options.own[3], zero = 0.0;
  return [=](V param, V grad, V& previous, V& size) {
    const V agreement = grad * previous;
    size = min(most, max(least, select(agreement < zero, size * shrink, select(agreement > zero, size * grow, size))));
    previous = select(agreement < zero, zero, grad);
    return select(previous > zero, param - size, select(previous < zero, param + size, param));
  };
}

template <class T, class Update, int... K>
__attribute__((flatten)) void run_part(const Update update, const StepOptions& options, const Trained t, int64_t begin,
                                       int64_t end, std::integer_sequence<int, K...>) {
  using V = Vec<T>;
  const V sign = options.maximize ? -1 : 1, decay = options.weight_decay;
  const V kept = options.decoupled ? 1 - options.lr * options.weight_decay : 1;
  const bool pulls = options.weight_decay != 0 && !options.decoupled;
  for_each_vector<V>(begin, end, [&](int64_t i, auto lanes) {
    const auto load = [&](const void* from) { return V::load(static_cast<const T*>(from) + i, lanes); };
    const auto store = [&](V values, void* to) { values.store(static_cast<T*>(to) + i, lanes); };
    const V param = load(t.param), grad = load(t.grad) * sign;
    V states[] = {t.state[K] ? load(t.state[K]) : V(0)...};
    store(update(param * kept, pulls ? fma(param, decay, grad) : grad, states[K]...), t.param);
    ((t.state[K] ? store(states[K], t.state[K]) : void()), ...);
  });
}

// Working out an update takes longer than running it on a small parameter.
bool take_one_update(const Trained& a, const Trained& b) {
  const auto both_or_neither = [](void* first, void* second) { return !first == !second; };
  return a.step == b.step && std::ranges::equal(a.notes, b.notes) &&
         std::ranges::equal(a.state, b.state, both_or_neither);
}

// Shares out the elements of all parameters as if they were one array.
template <class T, int kStates, class Rule>
void run_rule(Rule rule, bool flush_denormals, TrainedList list, const StepOptions& options) {
  int64_t total = 0;
  for (const Trained& trained : list) total += trained.size;
  // Ctrl-C waits for the step, since a checkpoint is often saved next.
  parallel_pieces(total, kStreamingGrain / 2, [&](int64_t begin, int64_t end) {
    const FlushDenormals flushing(flush_denormals);
    std::optional<decltype(rule(options, list[0]))> update;
    const Trained* made_for = nullptr;
    for (const Trained& trained : list) {
      if (begin < trained.size && end > 0) {
        if (!made_for || !take_one_update(*made_for, trained)) update.emplace(rule(options, *(made_for = &trained)));
        run_part<T>(*update, options, trained, std::max<int64_t>(begin, 0), std::min(end, trained.size),
                    std::make_integer_sequence<int, kStates>());
      }
      begin -= trained.size, end -= trained.size;
    }
  });
}

template <class T>
void step(StepRule rule, TrainedList list, const StepOptions& options) {
  using V = Vec<T>;
  // Averages decay into denormals wherever a gradient stays zero. Beside an `eps` above this, zero does just as well.
  const bool eps_hides_denormals = options.own[0] > 1e-15;
  switch (rule) {
      // clang-format off
    case StepRule::kSgd: return run_rule<T, 1>(sgd<V>, options.own[0] != 0, list, options);
    case StepRule::kAdam: return run_rule<T, 3>(adam<V>, eps_hides_denormals, list, options);
    case StepRule::kNadam: return run_rule<T, 2>(nadam<V>, eps_hides_denormals, list, options);
    case StepRule::kRadam: return run_rule<T, 2>(radam<V>, eps_hides_denormals, list, options);
    case StepRule::kAdamax: return run_rule<T, 2>(adamax<V>, eps_hides_denormals, list, options);
    case StepRule::kRmsprop: return run_rule<T, 3>(rmsprop<V>, eps_hides_denormals, list, options);
    case StepRule::kAdagrad: return run_rule<T, 1>(adagrad<V>, false, list, options);
    case StepRule::kAdadelta: return run_rule<T, 2>(adadelta<V>, eps_hides_denormals, list, options);
    case StepRule::kAsgd: return run_rule<T, 1>(asgd<V>, false, list, options);
    case StepRule::kRprop: return run_rule<T, 2>(rprop<V>, false, list, options);
      // clang-format on
  }
}

}  // namespace

void optimizer_step(StepRule rule, int64_t item_size, TrainedList list, const StepOptions& options) {
  (item_size == sizeof(float) ? step<float> : step<double>)(rule, list, options);
}

}  // namespace rushlight::RUSHLIGHT_ISA
