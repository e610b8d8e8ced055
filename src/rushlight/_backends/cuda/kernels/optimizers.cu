// One step of an optimizer over many parameters, in one launch.

// A parameter, its gradient and its state, each `size` floats in the same order. A state that is not in use is null.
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

// Calls `update(trained, i, grad)` for this thread's elements, with the gradient to descend.
template <class Update>
INLINE void for_each_element(const TrainedList& list, Long maximize, double weight_decay, Update update) {
  int mine = 0;
  while (blockIdx.x >= list.all[mine].first_block + list.all[mine].blocks) ++mine;
  const Trained t = list.all[mine];
  for (Long i = (blockIdx.x - t.first_block) * blockDim.x + threadIdx.x; i < t.size; i += t.blocks * blockDim.x) {
    const Item grad = maximize ? -t.grad[i] : t.grad[i];
    update(t, i, weight_decay != 0 ? grad + (Item)weight_decay * t.param[i] : grad);
  }
}

INLINE Item moved_towards(Item start, Item end, Item pull) {
  return pull < (Item)0.5 ? start + pull * (end - start) : end - (end - start) * (1 - pull);
}

// State: the momentum buffer (optional).
KERNEL sgd_step(TrainedList list, double momentum, double dampening, double weight_decay, Long nesterov,
                Long maximize) {
  for_each_element(list, maximize, weight_decay, [=](const Trained& t, Long i, Item direction) {
    if (t.state[0]) {
      const Item velocity = t.state[0][i] = t.state[0][i] * (Item)momentum + direction * (Item)(1 - dampening);
      direction = nesterov ? direction + velocity * (Item)momentum : velocity;
    }
    t.param[i] -= (Item)t.rate * direction;
  });
}

// State: the averages of the gradient and of its square, and the largest of the latter (optional).
KERNEL adam_step(TrainedList list, double beta1, double beta2, double eps, double weight_decay, double kept,
                 Long maximize) {
  for_each_element(list, maximize, weight_decay, [=](const Trained& t, Long i, Item grad) {
    const Item average = t.state[0][i] = moved_towards(t.state[0][i], grad, (Item)(1 - beta1));
    Item square = t.state[1][i] = t.state[1][i] * (Item)beta2 + (Item)(1 - beta2) * grad * grad;
    if (t.state[2]) {
      const Item largest = t.state[2][i];
      t.state[2][i] = square = largest > square || largest != largest ? largest : square;
    }
    t.param[i] = t.param[i] * (Item)kept - (Item)t.rate * average / (sqrt(square) * (Item)t.unbias + (Item)eps);
  });
}

// State: the average square, the average gradient (optional) and the momentum buffer (optional).
KERNEL rmsprop_step(TrainedList list, double alpha, double eps, double weight_decay, double momentum, Long maximize) {
  for_each_element(list, maximize, weight_decay, [=](const Trained& t, Long i, Item grad) {
    Item square = t.state[0][i] = t.state[0][i] * (Item)alpha + (Item)(1 - alpha) * grad * grad;
    if (t.state[1]) {
      const Item average = t.state[1][i] = moved_towards(t.state[1][i], grad, (Item)(1 - alpha));
      square -= average * average;
    }
    Item direction = grad / (sqrt(square) + (Item)eps);
    if (t.state[2]) direction = t.state[2][i] = t.state[2][i] * (Item)momentum + direction;
    t.param[i] -= (Item)t.rate * direction;
  });
}
