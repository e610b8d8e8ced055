// The softmax of attention, in place, between the matrix products. A block takes one query's line of scores.

// A launch has the `lines` from `first` on, of all that batch and heads have, and the first `keys` scores of each.
struct Scores {
  Long first, lines, keys, queries, causal, mask_stride;
  double scale;
};

// `walk` leads from the number of a line to its place in the mask, which may be null.
struct Line {
  const char* mask;
  Long mask_stride, seen;
  Item scale;

  INLINE Line(const Scores& of, const Walk<2>& walk, const char* masks, Long line) {
    Long at[2];
    walk.locate(of.first + line, at);
    mask = masks ? masks + at[1] : nullptr, mask_stride = of.mask_stride, scale = (Item)of.scale;
    seen = of.causal ? (of.first + line) % of.queries + 1 : of.keys;
  }

  INLINE Item score(const Item* products, Long k) const {
    return k >= seen ? -INFINITE : products[k] * scale + (mask ? *(const Item*)(mask + k * mask_stride) : 0);
  }
};

// A query that may see no key has a total of 0, and gives zeros.
INLINE Item weight_of(Item score, Item shift, Item total) { return total == 0 ? 0 : exp(score - shift) / total; }

// `statistics` gets the shift and the total of each line.
KERNEL attention_weights(Scores of, Walk<2> walk, const char* masks, Item* products, Item* statistics) {
  FOR_EACH_BLOCK(number, of.lines) {
    const Line line(of, walk, masks, number);
    Item* const values = products + number * of.keys;
    Item shift = -INFINITE, total = 0;
    FOR_EACH_THREAD(k, of.keys) shift = fmax(shift, line.score(values, k));
    shift = block_max(shift);
    if (shift == -INFINITE) shift = 0;
    FOR_EACH_THREAD(k, of.keys) total += exp(line.score(values, k) - shift);
    total = block_sum(total);
    FOR_EACH_THREAD(k, of.keys) values[k] = weight_of(line.score(values, k), shift, total);
    if (threadIdx.x == 0) statistics[2 * (of.first + number)] = shift, statistics[2 * (of.first + number) + 1] = total;
  }
}

// `products` become the weights again, and `slopes`, the gradients of the weights, become those of the products.
KERNEL attention_weights_backward(Scores of, Walk<2> walk, const char* masks, Item* products, const Item* statistics,
                                  Item* slopes) {
  FOR_EACH_BLOCK(number, of.lines) {
    const Line line(of, walk, masks, number);
    Item *const values = products + number * of.keys, *const slope = slopes + number * of.keys;
    const Item shift = statistics[2 * (of.first + number)], total = statistics[2 * (of.first + number) + 1];
    Item mean = 0;
    FOR_EACH_THREAD(k, of.keys) {
      values[k] = weight_of(line.score(values, k), shift, total);
      mean += values[k] * slope[k];
    }
    mean = block_sum(mean);
    FOR_EACH_THREAD(k, of.keys) slope[k] = values[k] * (slope[k] - mean) * line.scale;
  }
}
