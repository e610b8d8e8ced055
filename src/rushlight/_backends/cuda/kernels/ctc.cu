// Connectionist temporal classification. native/kernels/layers/ctc.cpp explains the states and the method.

struct Transcript {
  Long frames, length, first_label;
};

struct Problem {
  const Item* log_probs;  // (steps, batch, classes)
  const Long* labels;
  const Transcript* transcripts;
  Long steps, batch, classes, blank, width;

  INLINE Long class_of(Long sample, Long state, bool reversed) const {
    const Transcript t = transcripts[sample];
    return state % 2 ? labels[t.first_label + (reversed ? t.length - 1 - state / 2 : state / 2)] : blank;
  }

  // A table holds the log-probability of reaching each state at each time, before its own emission.
  INLINE Long row(Long sample, Long time) const { return (sample * (steps + 1) + time) * width; }
};

// One block for each sample. A label that is no class sets `invalid`, and is not used.
KERNEL arrivals(Problem p, Item* table, Item* losses, Long* invalid, Long reversed) {
  FOR_EACH_BLOCK(sample, p.batch) {
    const Long frames = p.transcripts[sample].frames, states = 2 * p.transcripts[sample].length + 1;
    FOR_EACH_THREAD(s, states) {
      table[p.row(sample, 0) + s] = s < 2 ? 0 : -INFINITE;
      if ((Word)p.class_of(sample, s, false) >= (Word)p.classes) *invalid = 1;
    }
    __syncthreads();
    for (Long t = 0; t < frames; ++t) {
      const Item* emissions = p.log_probs + ((reversed ? frames - 1 - t : t) * p.batch + sample) * p.classes;
      FOR_EACH_THREAD(s, states) {
        const bool jumps = s >= 2 && p.class_of(sample, s, reversed) != p.class_of(sample, s - 2, reversed);
        Item ways[3];
        for (Long back = 0; back < 3; ++back) {
          const Long label = back <= s && (back < 2 || jumps) ? p.class_of(sample, s - back, reversed) : -1;
          ways[back] = (Word)label < (Word)p.classes ? table[p.row(sample, t) + s - back] + emissions[label] : -INFINITE;
        }
        Item top = fmax(ways[0], fmax(ways[1], ways[2]));
        if (top == -INFINITE) top = 0;
        table[p.row(sample, t + 1) + s] = top + log(exp(ways[0] - top) + exp(ways[1] - top) + exp(ways[2] - top));
      }
      __syncthreads();
    }
    if (threadIdx.x == 0) losses[sample] = 0 - table[p.row(sample, frames) + states - 1];
  }
}

// As in PyTorch, this is the gradient for the logits behind the log-probabilities.
KERNEL pull_back(Problem p, Item* slopes, const Item* grad, const Item* ahead, const Item* behind, const Item* losses,
                 Long zero_infinity) {
  FOR_EACH(i, p.steps * p.batch) {
    const Long t = i / p.batch, sample = i % p.batch;
    const Long frames = p.transcripts[sample].frames, states = 2 * p.transcripts[sample].length + 1;
    const Item* emissions = p.log_probs + i * p.classes;
    const bool counts = t < frames && losses[sample] != INFINITE;
    const Item otherwise = t >= frames || zero_infinity ? 0 : INFINITE - INFINITE;
    for (Long k = 0; k < p.classes; ++k) slopes[i * p.classes + k] = counts ? exp(emissions[k]) * grad[sample] : otherwise;
    for (Long s = 0; counts && s < states; ++s) {
      const Long label = p.class_of(sample, s, false);
      const Item finish = behind[p.row(sample, frames - 1 - t) + states - 1 - s];
      const Item visits = exp(ahead[p.row(sample, t) + s] + emissions[label] + finish + losses[sample]);
      slopes[i * p.classes + label] -= visits * grad[sample];
    }
  }
}
