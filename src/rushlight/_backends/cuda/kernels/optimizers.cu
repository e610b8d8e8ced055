// One step of an optimizer over many parameters, in one launch.

// A parameter, its gradient and its state, each `size` items in the same order. A state that is not in use is null.
struct Trained {
  Item* param;
  const Item* grad;
  Item* state[3];
  Long size, first_block, blocks;
  double rate, unbias;  // These depend on the parameter's own count of steps.
};

// A launch can carry 4096 bytes of arguments.
struct TrainedList {
  Trained all[44];
};

// Half types are computed in float32, and rounded once as they are stored.
typedef decltype(widened(Item())) Real;

INLINE Real stored(Item* place, Real value) { return store(place, value), value; }

// Calls `update(trained, i, param, grad)` for this thread's elements, with the gradient to descend. It returns the new
// value of the parameter.
template <class Update>
INLINE void for_each_element(const TrainedList& list, Long maximize, double weight_decay, Update update) {
  int mine = 0;
  while (blockIdx.x >= list.all[mine].first_block + list.all[mine].blocks) ++mine;
  const Trained t = list.all[mine];
  for (Long i = (blockIdx.x - t.first_block) * blockDim.x + threadIdx.x; i < t.size; i += t.blocks * blockDim.x) {
    const Real param = widened(t.param[i]), grad = maximize ? -widened(t.grad[i]) : widened(t.grad[i]);
    store(t.param + i, update(t, i, param, weight_decay != 0 ? grad + (Real)weight_decay * param : grad));
  }
}

INLINE Real moved_towards(Real start, Real end, Real pull) {
  return pull < (Real)0.5 ? start + pull * (end - start) : end - (end - start) * (1 - pull);
}

// State: the momentum buffer (optional).
KERNEL sgd_step(TrainedList list, double momentum, double dampening, double weight_decay, Long nesterov,
                Long maximize) {
  for_each_element(list, maximize, weight_decay, [=](const Trained& t, Long i, Real param, Real direction) {
    if (t.state[0]) {
      const Real kept = widened(t.state[0][i]) * (Real)momentum;
      const Real velocity = stored(t.state[0] + i, kept + direction * (Real)(1 - dampening));
      direction = nesterov ? direction + velocity * (Real)momentum : velocity;
    }
    return param - (Real)t.rate * direction;
  });
}

// State: the averages of the gradient and of its square, and the largest of the latter (optional).
KERNEL adam_step(TrainedList list, double beta1, double beta2, double eps, double weight_decay, double kept,
                 Long maximize) {
  for_each_element(list, maximize, weight_decay, [=](const Trained& t, Long i, Real param, Real grad) {
    const Real average = stored(t.state[0] + i, moved_towards(widened(t.state[0][i]), grad, (Real)(1 - beta1)));
    Real square = stored(t.state[1] + i, widened(t.state[1][i]) * (Real)beta2 + (Real)(1 - beta2) * grad * grad);
    if (t.state[2]) {
      const Real largest = widened(t.state[2][i]);
      square = stored(t.state[2] + i, largest > square || largest != largest ? largest : square);
    }
    return param * (Real)kept - (Real)t.rate * average / (sqrt(square) * (Real)t.unbias + (Real)eps);
  });
}

// State: the average square, the average gradient (optional) and the momentum buffer (optional).
KERNEL rmsprop_step(TrainedList list, double alpha, double eps, double weight_decay, double momentum, Long maximize) {
  for_each_element(list, maximize, weight_decay, [=](const Trained& t, Long i, Real param, Real grad) {
    Real square = stored(t.state[0] + i, widened(t.state[0][i]) * (Real)alpha + (Real)(1 - alpha) * grad * grad);
    if (t.state[1]) {
      const Real average = stored(t.state[1] + i, moved_towards(widened(t.state[1][i]), grad, (Real)(1 - alpha)));
      square -= average * average;
    }
    Real direction = grad / (sqrt(square) + (Real)eps);
    if (t.state[2]) direction = stored(t.state[2] + i, widened(t.state[2][i]) * (Real)momentum + direction);
    return param - (Real)t.rate * direction;
  });
}
