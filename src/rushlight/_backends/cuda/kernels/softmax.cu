// Softmax and the losses of a classifier, with one block for each line of scores. A pack needs a `step` of 1.

struct Normalizer {
  Real largest, total;
};

// In one pass, since the scores for a large vocabulary do not stay in the cache.
INLINE Normalizer normalizer_of(const Item* scores, Long length, Long step) {
  Real largest = -INFINITE, total = 0;
  FOR_EACH_PACK(k, length) {
    const Lanes pack = widened_pack(scores + k * step);
    const Real before = largest;
    FOR_EACH_LANE(lane) largest = fmax(largest, pack[lane]);
    const Real shift = largest == -INFINITE ? 0 : largest;
    total *= exp(before - shift);
    FOR_EACH_LANE(lane) total += exp(pack[lane] - shift);
  }
  const Real of_all = block_max(largest);
  return {of_all, block_sum(total * exp(largest - of_all))};
}

// The arrays are contiguous, of shape (outer, length, inner).
KERNEL softmax(Item* result, const Item* input, Long lines, Long length, Long inner, Long logarithm) {
  FOR_EACH_BLOCK(line, lines) {
    const Long first = line / inner * length * inner + line % inner;
    const Normalizer by = normalizer_of(input + first, length, inner);
    const Real log_total = log(by.total);
    FOR_EACH_PACK(k, length) {
      Lanes pack = widened_pack(input + first + k * inner);
      FOR_EACH_LANE(lane) {
        const Real shifted = pack[lane] - by.largest;
        pack[lane] = logarithm ? shifted - log_total : exp(shifted) / by.total;
      }
      store_pack(result + first + k * inner, pack);
    }
  }
}

KERNEL softmax_backward(Item* d_input, const Item* grad, const Item* result, Long lines, Long length, Long inner,
                        Long logarithm) {
  FOR_EACH_BLOCK(line, lines) {
    const Long first = line / inner * length * inner + line % inner;
    Real total = 0;
    FOR_EACH_PACK(k, length) {
      const Lanes slope = widened_pack(grad + first + k * inner), share = widened_pack(result + first + k * inner);
      FOR_EACH_LANE(lane) total += logarithm ? slope[lane] : slope[lane] * share[lane];
    }
    total = block_sum(total);
    FOR_EACH_PACK(k, length) {
      Lanes slope = widened_pack(grad + first + k * inner), share = widened_pack(result + first + k * inner);
      FOR_EACH_LANE(lane) {
        slope[lane] = logarithm ? slope[lane] - exp(share[lane]) * total : share[lane] * (slope[lane] - total);
      }
      store_pack(d_input + first + k * inner, slope);
    }
  }
}

// `memo` has three vectors: what to subtract from a row's scores, in two steps, and the weight of its label.
// `weights` may be null. The labels have been checked.
KERNEL class_loss(Real* losses, Real* memo, const Item* input, const Long* labels, const Real* weights, Long rows,
                  Long classes, Long from_logits, Long ignored, double smoothing) {
  FOR_EACH_BLOCK(row, rows) {
    const Item* scores = input + row * classes;
    const Normalizer by = from_logits ? normalizer_of(scores, classes, 1) : Normalizer{0, 1};
    const Real log_total = log(by.total);
    const auto logarithm = [&](Long k) { return widened(scores[k]) - by.largest - log_total; };
    Real all = 0;
    if (smoothing != 0) {
      FOR_EACH_THREAD(k, classes) all += logarithm(k) * (weights ? weights[k] : 1);
      all = block_sum(all);
    }
    if (threadIdx.x == 0) {
      const Long label = labels[row];
      const Real weight = label == ignored ? 0 : weights ? weights[label] : 1;
      memo[row] = by.largest, memo[rows + row] = log_total, memo[2 * rows + row] = weight;
      losses[row] =
          label == ignored ? 0 : (Real)(smoothing - 1) * weight * logarithm(label) - (Real)(smoothing / classes) * all;
    }
  }
}

// `grad` has a value for each row if `grad_step` is 1, and one for all if it is 0.
KERNEL class_loss_backward(Item* d_input, const Real* grad, Long grad_step, const Real* memo, const Item* input,
                           const Long* labels, const Real* weights, Long rows, Long classes, Long from_logits,
                           Long ignored, double smoothing) {
  const Real spread = (Real)(smoothing / classes);
  Real all_weights = (Real)classes;
  if (smoothing != 0 && weights) {
    all_weights = 0;
    FOR_EACH_THREAD(k, classes) all_weights += weights[k];
    all_weights = block_sum(all_weights);
  }
  FOR_EACH_BLOCK(row, rows) {
    const Long label = labels[row];
    const Real own = (Real)(1 - smoothing) * memo[2 * rows + row], total = own + spread * all_weights;
    const Real largest = memo[row], log_total = memo[rows + row], slope = grad[row * grad_step];
    FOR_EACH_PACK(k, classes) {
      Lanes pack = widened_pack(input + row * classes + k);
      FOR_EACH_LANE(lane) {
        const Real wanted = (k + lane == label ? own : 0) + spread * (weights ? weights[k + lane] : 1);
        const Real given = from_logits ? total * exp(pack[lane] - largest - log_total) : 0;
        pack[lane] = label == ignored ? 0 : slope * (given - wanted);
      }
      store_pack(d_input + row * classes + k, pack);
    }
  }
}
