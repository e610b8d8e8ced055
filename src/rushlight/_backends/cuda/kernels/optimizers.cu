// One step of an optimizer over many parameters, in one launch, which can carry 4096 bytes of arguments.

constexpr int kParameters = 48;

// A parameter, its gradient and its state, each `size` items in the same order. A state that is not in use is null.
struct Trained {
  Item* param;
  const Item* grad;
  Item* state[3];
  Long size, end_block;
};

struct TrainedList {
  Trained all[kParameters];
};

// These depend on the parameter's own count of steps.
struct Rates {
  double rate, unbias;
};

struct Settings {
  double weight_decay, kept, maximize, own[3];
  Rates rates[kParameters];
};

// What is known of one element. Half types are computed in float32, and rounded once as they are stored.
struct Element {
  Real param, grad, state[3], rate, unbias;
  bool has[3];
};

// Calls `update(element)` for this thread's elements, with the gradient to descend.
template <class Update>
INLINE void for_each_element(const TrainedList& list, const Settings& settings, Update update) {
  int mine = 0;
  while (blockIdx.x >= list.all[mine].end_block) ++mine;
  const Trained t = list.all[mine];
  const Long first = mine ? list.all[mine - 1].end_block : 0;
  const Real decay = settings.weight_decay, sign = settings.maximize != 0 ? -1 : 1;
  Element e;
  e.rate = settings.rates[mine].rate, e.unbias = settings.rates[mine].unbias;
  for (Long i = (blockIdx.x - first) * blockDim.x + threadIdx.x; i < t.size; i += (t.end_block - first) * blockDim.x) {
    e.param = widened(t.param[i]), e.grad = sign * widened(t.grad[i]);
    UNROLL for (int k = 0; k < 3; ++k) e.has[k] = t.state[k], e.state[k] = e.has[k] ? widened(t.state[k][i]) : 0;
    if (decay != 0) e.grad += decay * e.param;
    update(e);
    store(t.param + i, e.param);
    UNROLL for (int k = 0; k < 3; ++k) {
      if (e.has[k]) store(t.state[k] + i, e.state[k]);
    }
  }
}

INLINE Real moved_towards(Real start, Real end, Real pull) {
  return pull < (Real)0.5 ? start + pull * (end - start) : end - (end - start) * (1 - pull);
}

// State: the momentum buffer (optional).
KERNEL sgd_step(TrainedList list, Settings settings) {
  const Real momentum = settings.own[0], taken = 1 - settings.own[1];
  const bool nesterov = settings.own[2] != 0;
  for_each_element(list, settings, [=](Element& e) {
    if (e.has[0]) {
      const Real velocity = e.state[0] = e.state[0] * momentum + e.grad * taken;
      e.grad = nesterov ? e.grad + velocity * momentum : velocity;
    }
    e.param -= e.rate * e.grad;
  });
}

// State: the averages of the gradient and of its square, and the largest of the latter (optional).
KERNEL adam_step(TrainedList list, Settings settings) {
  const Real eps = settings.own[0], pull = 1 - settings.own[1], beta2 = settings.own[2], taken = 1 - settings.own[2];
  const Real kept = settings.kept;
  for_each_element(list, settings, [=](Element& e) {
    const Real average = e.state[0] = moved_towards(e.state[0], e.grad, pull);
    Real square = e.state[1] = e.state[1] * beta2 + taken * e.grad * e.grad;
    if (e.has[2]) square = e.state[2] = e.state[2] > square || e.state[2] != e.state[2] ? e.state[2] : square;
    e.param = e.param * kept - e.rate * average / (sqrt(square) * e.unbias + eps);
  });
}

// State: the average square, the average gradient (optional) and the momentum buffer (optional).
KERNEL rmsprop_step(TrainedList list, Settings settings) {
  const Real eps = settings.own[0], alpha = settings.own[1], taken = 1 - settings.own[1], momentum = settings.own[2];
  for_each_element(list, settings, [=](Element& e) {
    Real square = e.state[0] = e.state[0] * alpha + taken * e.grad * e.grad;
    if (e.has[1]) e.state[1] = moved_towards(e.state[1], e.grad, taken), square -= e.state[1] * e.state[1];
    Real direction = e.grad / (sqrt(square) + eps);
    if (e.has[2]) direction = e.state[2] = e.state[2] * momentum + direction;
    e.param -= e.rate * direction;
  });
}
