// Layer, RMS and group norm, with a block for each row of elements that share their statistics.

// Each `plane` elements of a row share a weight, and the weights start again after `groups` rows.
struct Rows {
  Long count, length, groups, plane, centered;
  double eps;

  // Those of the pack that starts at `k`. `parameters` may be null.
  INLINE Lanes along(const Real* parameters, Real otherwise, Long row, Long k) const {
    Lanes found;
    const Long element = groups == 1 ? k : row % groups * length + k, first = plane == 1 ? element : element / plane;
    FOR_EACH_LANE(lane) found[lane] = parameters ? parameters[plane == 1 ? first + lane : first] : otherwise;
    return found;
  }
};

// `factors` gets 1 / sqrt(variance + eps).
KERNEL normalize(Rows rows, Item* result, Real* means, Real* factors, const Item* input, const Real* weights,
                 const Real* biases) {
  FOR_EACH_BLOCK(row, rows.count) {
    const Item* const values = input + row * rows.length;
    Real mean = 0, drift = 0, squares = 0;
    if (rows.centered) {
      FOR_EACH_PACK(k, rows.length) {
        const Lanes pack = widened_pack(values + k);
        FOR_EACH_LANE(lane) mean += pack[lane];
      }
      mean = block_sum(mean) / rows.length;
    }
    FOR_EACH_PACK(k, rows.length) {
      const Lanes pack = widened_pack(values + k);
      FOR_EACH_LANE(lane) drift += pack[lane] - mean, squares += (pack[lane] - mean) * (pack[lane] - mean);
    }
    // The mean of the deviations is the rounding error of the first mean.
    drift = rows.centered ? block_sum(drift) / rows.length : 0;
    const Real variance = block_sum(squares) / rows.length - drift * drift;
    const Real factor = 1 / sqrt((variance < 0 ? 0 : variance) + (Real)rows.eps);
    mean += drift;
    if (threadIdx.x == 0) means[row] = mean, factors[row] = factor;
    FOR_EACH_PACK(k, rows.length) {
      Lanes pack = widened_pack(values + k);
      const Lanes weight = rows.along(weights, 1, row, k), bias = rows.along(biases, 0, row, k);
      FOR_EACH_LANE(lane) pack[lane] = (pack[lane] - mean) * factor * weight[lane] + bias[lane];
      store_pack(result + row * rows.length + k, pack);
    }
  }
}

KERNEL input_gradient(Rows rows, Item* d_input, const Item* grad, const Item* input, const Real* weights,
                      const Real* means, const Real* factors) {
  FOR_EACH_BLOCK(row, rows.count) {
    const Long first = row * rows.length;
    const Real mean = means[row], factor = factors[row];
    const auto read = [&](Long k, Lanes& slope, Lanes& standard) {
      const Lanes weight = rows.along(weights, 1, row, k);
      slope = widened_pack(grad + first + k), standard = widened_pack(input + first + k);
      FOR_EACH_LANE(lane) slope[lane] *= weight[lane], standard[lane] = (standard[lane] - mean) * factor;
    };
    Lanes slope, standard;
    Real plain = 0, scaled = 0;
    FOR_EACH_PACK(k, rows.length) {
      read(k, slope, standard);
      FOR_EACH_LANE(lane) plain += slope[lane], scaled += slope[lane] * standard[lane];
    }
    plain = rows.centered ? block_sum(plain) / rows.length : 0, scaled = block_sum(scaled) / rows.length;
    FOR_EACH_PACK(k, rows.length) {
      read(k, slope, standard);
      FOR_EACH_LANE(lane) slope[lane] = (slope[lane] - plain - standard[lane] * scaled) * factor;
      store_pack(d_input + first + k, slope);
    }
  }
}
