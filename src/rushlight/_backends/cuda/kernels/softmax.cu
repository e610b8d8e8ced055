// Softmax and the losses of a classifier, with one block for each line of scores.

struct Normalizer {
  Item largest, total;
};

INLINE Normalizer normalizer_of(const Item* scores, Long length, Long step) {
  Item largest = -INFINITE, total = 0;
  FOR_EACH_THREAD(k, length) largest = fmax(largest, scores[k * step]);
  largest = block_max(largest);
  FOR_EACH_THREAD(k, length) total += exp(scores[k * step] - largest);
  return {largest, block_sum(total)};
}

// The arrays are contiguous, of shape (outer, length, inner).
KERNEL softmax(Item* result, const Item* input, Long lines, Long length, Long inner, Long logarithm) {
  FOR_EACH_BLOCK(line, lines) {
    const Long first = line / inner * length * inner + line % inner;
    const Normalizer by = normalizer_of(input + first, length, inner);
    const Item log_total = log(by.total);
    FOR_EACH_THREAD(k, length) {
      const Item shifted = input[first + k * inner] - by.largest;
      result[first + k * inner] = logarithm ? shifted - log_total : exp(shifted) / by.total;
    }
  }
}

KERNEL softmax_backward(Item* d_input, const Item* grad, const Item* result, Long lines, Long length, Long inner,
                        Long logarithm) {
  FOR_EACH_BLOCK(line, lines) {
    const Long first = line / inner * length * inner + line % inner;
    Item total = 0;
    FOR_EACH_THREAD(k, length) total += grad[first + k * inner] * (logarithm ? 1 : result[first + k * inner]);
    total = block_sum(total);
    FOR_EACH_THREAD(k, length) {
      const Long at = first + k * inner;
      d_input[at] = logarithm ? grad[at] - exp(result[at]) * total : result[at] * (grad[at] - total);
    }
  }
}

// `memo` has three vectors: what to subtract from a row's scores, in two steps, and the weight of its label.
// `weights` may be null. The labels have been checked.
KERNEL class_loss(Item* losses, Item* memo, const Item* input, const Long* labels, const Item* weights, Long rows,
                  Long classes, Long from_logits, Long ignored, double smoothing) {
  FOR_EACH_BLOCK(row, rows) {
    const Item* scores = input + row * classes;
    const Normalizer by = from_logits ? normalizer_of(scores, classes, 1) : Normalizer{0, 1};
    const Item log_total = log(by.total);
    Item all = 0;
    if (smoothing != 0) {
      FOR_EACH_THREAD(k, classes) all += (scores[k] - by.largest - log_total) * (weights ? weights[k] : 1);
      all = block_sum(all);
    }
    if (threadIdx.x == 0) {
      const Long label = labels[row];
      const Item weight = label == ignored ? 0 : weights ? weights[label] : 1;
      memo[row] = by.largest, memo[rows + row] = log_total, memo[2 * rows + row] = weight;
      losses[row] = label == ignored ? 0
                                     : (Item)(smoothing - 1) * weight * (scores[label] - by.largest - log_total) -
                                           (Item)(smoothing / classes) * all;
    }
  }
}

// `grad` has a value for each row if `grad_step` is 1, and one for all if it is 0.
KERNEL class_loss_backward(Item* d_input, const Item* grad, Long grad_step, const Item* memo, const Item* input,
                           const Long* labels, const Item* weights, Long rows, Long classes, Long from_logits,
                           Long ignored, double smoothing) {
  const Item spread = (Item)(smoothing / classes);
  Item all_weights = (Item)classes;
  if (smoothing != 0 && weights) {
    all_weights = 0;
    FOR_EACH_THREAD(k, classes) all_weights += weights[k];
    all_weights = block_sum(all_weights);
  }
  FOR_EACH_BLOCK(row, rows) {
    const Long label = labels[row];
    const Item own = (Item)(1 - smoothing) * memo[2 * rows + row], total = own + spread * all_weights;
    FOR_EACH_THREAD(k, classes) {
      const Long at = row * classes + k;
      const Item wanted = (k == label ? own : 0) + spread * (weights ? weights[k] : 1);
      const Item given = from_logits ? total * exp(input[at] - memo[row] - memo[rows + row]) : 0;
      d_input[at] = label == ignored ? 0 : grad[row * grad_step] * (given - wanted);
    }
  }
}
