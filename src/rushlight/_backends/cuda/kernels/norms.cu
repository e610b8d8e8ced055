// Layer, RMS, group and batch norm, which differ only in which elements share a statistic and which share a weight.

// Sees a contiguous array as (outer, parts, inner). Elements with the same middle index belong together.
struct Division {
  Long outer, parts, inner;

  INLINE Long members() const { return outer * inner; }
  INLINE Long member(Long part, Long k) const { return (k / inner * parts + part) * inner + k % inner; }
  INLINE Long part_of(Long element) const { return element / inner % parts; }
};

// Each group has a mean and a spread. The spread is its variance if `is_variance`, and else 1 / sqrt(variance + eps).
struct Norm {
  Division groups, channels;
  Long is_variance, centered;
  double eps;

  INLINE Item scale(Item spread) const { return is_variance ? 1 / sqrt(spread + (Item)eps) : spread; }
};

KERNEL statistics(Norm norm, Item* means, Item* spreads, const Item* input) {
  const Long count = norm.groups.members();
  FOR_EACH_BLOCK(group, norm.groups.parts) {
    Item mean = 0, drift = 0, squares = 0;
    if (norm.centered) {
      FOR_EACH_THREAD(k, count) mean += input[norm.groups.member(group, k)];
      mean = block_sum(mean) / count;
    }
    FOR_EACH_THREAD(k, count) {
      const Item deviation = input[norm.groups.member(group, k)] - mean;
      drift += deviation, squares += deviation * deviation;
    }
    // The mean of the deviations is the rounding error of the first mean.
    drift = norm.centered ? block_sum(drift) / count : 0;
    Item variance = block_sum(squares) / count - drift * drift;
    if (variance < 0) variance = 0;
    if (threadIdx.x == 0) {
      means[group] = mean + drift;
      spreads[group] = norm.is_variance ? variance : 1 / sqrt(variance + (Item)norm.eps);
    }
  }
}

// `weights` and `biases` may be null, here and below.
KERNEL normalize(Norm norm, Item* result, const Item* input, const Item* means, const Item* spreads,
                 const Item* weights, const Item* biases) {
  FOR_EACH(i, norm.groups.members() * norm.groups.parts) {
    const Long group = norm.groups.part_of(i), channel = norm.channels.part_of(i);
    const Item standard = (input[i] - means[group]) * norm.scale(spreads[group]);
    result[i] = standard * (weights ? weights[channel] : 1) + (biases ? biases[channel] : 0);
  }
}

// Over each group or each channel: the sums of the weighted gradient, and of that times the standardized input.
KERNEL gradient_sums(Norm norm, Item* plain_sums, Item* scaled_sums, const Item* grad, const Item* input,
                     const Item* means, const Item* spreads, const Item* weights, Long by_channel) {
  const Division over = by_channel ? norm.channels : norm.groups;
  FOR_EACH_BLOCK(part, over.parts) {
    Item plain = 0, scaled = 0;
    FOR_EACH_THREAD(k, over.members()) {
      const Long i = over.member(part, k), group = norm.groups.part_of(i);
      const Item weighted = weights ? grad[i] * weights[norm.channels.part_of(i)] : grad[i];
      plain += weighted, scaled += weighted * (input[i] - means[group]) * norm.scale(spreads[group]);
    }
    plain = block_sum(plain), scaled = block_sum(scaled);
    if (threadIdx.x == 0) plain_sums[part] = plain, scaled_sums[part] = scaled;
  }
}

// The sums, over groups, are null if the statistics do not depend on the input.
KERNEL input_gradient(Norm norm, Item* d_input, const Item* plain_sums, const Item* scaled_sums, const Item* grad,
                      const Item* input, const Item* means, const Item* spreads, const Item* weights) {
  const Long count = norm.groups.members();
  FOR_EACH(i, count * norm.groups.parts) {
    const Long group = norm.groups.part_of(i);
    const Item scale = norm.scale(spreads[group]);
    Item slope = weights ? grad[i] * weights[norm.channels.part_of(i)] : grad[i];
    if (scaled_sums) {
      const Item standard = (input[i] - means[group]) * scale;
      slope -= ((norm.centered ? plain_sums[group] : 0) + standard * scaled_sums[group]) / count;
    }
    d_input[i] = slope * scale;
  }
}
