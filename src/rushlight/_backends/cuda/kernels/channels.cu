// Sums for each channel of a contiguous array of shape (outer, count, inner), as batch norm and a bias's gradient need.

// The terms of a channel are dealt out among `shares` blocks. If there are several, they leave their sums in `partial`,
// and the kernel is launched again to join those. If the channels are innermost, each lane has one of its own, and
// `abreast` threads lie side by side.
struct Channels {
  Long outer, count, inner, abreast, shares;
  double* partial;
  Long joins;
};

// `add(element, channel, step, first, second)` adds the pack at `element` to two sums for each lane, whose channel is
// `channel + lane * step`. `finish(channel, first, second)` gets the totals.
template <class Sum, class Add, class Finish>
INLINE void sum_channels(const Channels& of, Add add, Finish finish) {
  if (of.joins) {
    FOR_EACH_BLOCK(channel, of.count) {
      const double* const sums = of.partial + 2 * channel * of.shares;
      double first = 0, second = 0;
      FOR_EACH_THREAD(share, of.shares) first += sums[2 * share], second += sums[2 * share + 1];
      first = block_sum(first), second = block_sum(second);
      if (threadIdx.x == 0) finish(channel, first, second);
    }
    return;
  }
  const int step = of.inner == 1, abreast = of.abreast, turn = threadIdx.x / abreast;
  const Long packs = step ? 1 : of.inner / kLanes, each = step ? abreast * kLanes : 1, turns = blockDim.x / abreast;
  const Long groups = (of.count + each - 1) / each;
  FOR_EACH_BLOCK(task, groups * of.shares) {
    const Long share = task / groups, channel = task % groups * each + threadIdx.x % abreast * kLanes;
    Sum first[kLanes] = {}, second[kLanes] = {};
    if (channel < of.count) {
      UNROLL_BY(2)
      for (Long k = share * turns + turn; k < of.outer * packs; k += of.shares * turns) {
        const Long row = step ? k : k / packs;
        add((row * of.count + channel) * of.inner + (k - row * packs) * kLanes, channel, step, first, second);
      }
    }
    if (!step) {
      UNROLL for (int lane = 1; lane < kLanes; ++lane) first[0] += first[lane], second[0] += second[lane];
    }
    FOR_EACH_LANE(lane) {
      if (lane && !step) break;
      const double one = block_sum(first[lane], abreast), other = block_sum(second[lane], abreast);
      if (turn || channel >= of.count) continue;
      double* const sums = of.partial + 2 * ((channel + lane) * of.shares + share);
      of.shares == 1 ? finish(channel + lane, one, other) : (void)(sums[0] = one, sums[1] = other);
    }
  }
}

KERNEL channel_totals(Channels of, Item* totals, const Item* input, double divisor) {
  const auto add = [=](Long element, Long, int, double* sums, double*) {
    const Lanes values = widened_pack(input + element);
    FOR_EACH_LANE(lane) sums[lane] += values[lane];
  };
  sum_channels<double>(of, add, [=](Long channel, double sum, double) { store(totals + channel, sum / divisor); });
}

// Deviations are taken from each channel's first element, so that values far from zero lose nothing.
KERNEL channel_moments(Channels of, Real* means, Real* variances, const Item* input) {
  const Long inner = of.inner, count = of.outer * of.inner;
  const auto origin = [=](Long channel) {
    const Real value = widened(input[channel * inner]);
    return isfinite(value) ? (double)value : 0.0;
  };
  const auto add = [=](Long element, Long channel, int step, double* sums, double* squares) {
    const Lanes values = widened_pack(input + element);
    FOR_EACH_LANE(lane) {
      const double deviation = values[lane] - origin(channel + lane * step);
      sums[lane] += deviation, squares[lane] += deviation * deviation;
    }
  };
  sum_channels<double>(of, add, [=](Long channel, double sum, double squares) {
    const double drift = sum / count, variance = squares / count - drift * drift;
    means[channel] = origin(channel) + drift, variances[channel] = variance < 0 ? 0 : variance;
  });
}

// The gradients of a norm's bias and weight. Each `length` elements have a mean and a factor in `spreads`. If it is 0,
// each channel has a mean and a variance.
KERNEL channel_gradients(Channels of, Real* d_bias, Real* d_weight, const Item* grad, const Item* input,
                         const Real* means, const Real* spreads, Long length, double eps) {
  const auto add = [=](Long element, Long channel, int step, Real* plain, Real* scaled) {
    const Lanes slopes = widened_pack(grad + element), values = widened_pack(input + element);
    const Long row = length ? element / length : 0;
    const Real factor = length ? spreads[row] : 1;
    FOR_EACH_LANE(lane) {
      const Real deviation = values[lane] - means[length ? row : channel + lane * step];
      plain[lane] += slopes[lane], scaled[lane] += slopes[lane] * deviation * factor;
    }
  };
  sum_channels<Real>(of, add, [=](Long channel, double plain, double scaled) {
    d_bias[channel] = plain, d_weight[channel] = length ? scaled : scaled / sqrt(spreads[channel] + eps);
  });
}
