// Attention that never stores its scores. A block owns a tile of queries, or of keys, and goes along the others.
//
// Its 256 threads are 16 by 16. Of a tile of scores, each has 4 neighbouring rows and every sixteenth column. Of a tile
// of results it has the same rows and 4 neighbouring columns, in each of `kWide` tiles side by side.

constexpr int kTile = 64;
// The padding keeps the rows that a warp reads together in different banks.
typedef Pack<Real, 4> Tile[kTile][kTile / 4 + 1];
typedef Pack<Real, 4> Own[4];

#define FOR_4(i) UNROLL for (int i = 0; i < 4; ++i)
#define FOR_WIDE(i) UNROLL for (int i = 0; i < kWide; ++i)

INLINE int own_row(int i) { return threadIdx.x / 16 * 4 + i; }
INLINE int own_column(int j) { return threadIdx.x % 16 + 16 * j; }

// Combines the values of the threads that share a row.
template <class Combine>
INLINE Real along_row(Real value, Combine combine) {
  UNROLL for (int distance = 8; distance; distance /= 2) value = combine(value, __shfl_xor_sync(~0u, value, distance));
  return value;
}

INLINE Real row_sum(Real value) {
  return along_row(value, [](Real a, Real b) { return a + b; });
}

// The rows of one head, from some row on. They are unbroken, and strides count elements.
struct Rows {
  Item* first;
  Long stride, count, width;

  INLINE void copy_to(Tile& tile, Long start) const {
    UNROLL_BY(4)
    for (int element = threadIdx.x * kLanes; element < kTile * kTile; element += 256 * kLanes) {
      const int row = element / kTile, column = element % kTile;
      const bool exists = row < count && start + column < width;
      *(Lanes*)(&tile[row][0][0] + column) = exists ? widened_pack(first + row * stride + start + column) : Lanes{};
    }
  }

  INLINE void take(const Own& values, Long start) const {
    FOR_4(i) FOR_4(j) {
      const Long column = start + threadIdx.x % 16 * 4 + j;
      if (own_row(i) < count && column < width) store(first + own_row(i) * stride + column, values[i][j]);
    }
  }
};

struct Heads {
  Rows rows;
  Long batch_stride, head_stride;

  INLINE Rows at(Long sample, Long head, Long row) const {
    return {rows.first + sample * batch_stride + head * head_stride + row * rows.stride, rows.stride, rows.count - row,
            rows.width};
  }
};

struct Tiles {
  Tile left, right;

  // The products of a tile of `ours` with a tile of `theirs`, row by row.
  INLINE void dot(Own& products, const Rows& ours, const Rows& theirs) {
    FOR_4(i) products[i] = {};
    for (Long start = 0; start < ours.width; start += kTile) {
      __syncthreads();
      ours.copy_to(left, start), theirs.copy_to(right, start);
      __syncthreads();
      const int packs = own_row(0) >= ours.count ? 0 : ours.width - start < kTile ? (ours.width - start + 3) / 4 : 16;
      UNROLL_BY(4)
      for (int k = 0; k < packs; ++k) {
        Own a, b;
        FOR_4(i) a[i] = left[own_row(i)][k], b[i] = right[own_column(i)][k];
        FOR_4(lane) FOR_4(i) FOR_4(j) products[i][j] += a[i][lane] * b[j][lane];
      }
    }
  }

  // Adds up a tile of `theirs` with these weights, from column `start` on, for the first `count` of our rows.
  template <int kWide>
  INLINE void mix(Own (&sums)[kWide], const Own& weights, Long count, const Rows& theirs, Long start) {
    FOR_WIDE(part) {
      __syncthreads();
      if (part == 0) FOR_4(i) FOR_4(j) (&left[own_row(i)][0][0])[own_column(j)] = weights[i][j];
      theirs.copy_to(right, start + part * kTile);
      __syncthreads();
      const int packs = own_row(0) >= count ? 0 : theirs.count < kTile ? (theirs.count + 3) / 4 : 16;
      UNROLL_BY(4)
      for (int k = 0; k < packs; ++k) {
        Own a, b;
        FOR_4(i) a[i] = left[own_row(i)][k], b[i] = right[4 * k + i][threadIdx.x % 16];
        FOR_4(lane) FOR_4(i) FOR_4(j) sums[part][i][j] += a[i][lane] * b[lane][j];
      }
    }
  }
};

struct Attention {
  Heads query, key, value, result;
  // For each query: what is subtracted from its scores, and the total of their exponentials.
  Real* statistics;
  Long batch, heads, sharing, causal;
  double scale;
  // It may be null, and is of Items or of Reals. Its strides count bytes.
  const char* mask;
  Long mask_is_real, mask_strides[4];

  INLINE Long line(Long sample, Long head, Long row) const { return (sample * heads + head) * query.rows.count + row; }

  INLINE Real score(Real product, Long sample, Long head, Long row, Long column) const {
    if (row >= query.rows.count || column >= key.rows.count || (causal && column > row)) return -INFINITE;
    if (!mask) return product * (Real)scale;
    const Long* const step = mask_strides;
    const char* const place = mask + sample * step[0] + head * step[1] + row * step[2] + column * step[3];
    return product * (Real)scale + (mask_is_real ? *(const Real*)place : widened(*(const Item*)place));
  }

  INLINE Long keys_seen(Long row) const { return causal && row + kTile < key.rows.count ? row + kTile : key.rows.count; }
};

// A query that may see no key has a total of 0, and gives zeros.
INLINE Real share_of(Real total) { return total == 0 ? 0 : 1 / total; }

// Calls `visit(sample, head, row, column)` for this block's tiles of results. In causal attention the last queries and
// the first keys have the most to do, and start first.
template <class Visit>
INLINE void for_each_tile(Long batch, Long heads, Long rows, Long width, Long each, bool last_first, Visit visit) {
  const Long tiles = (rows + kTile - 1) / kTile, parts = (width + each - 1) / each;
  FOR_EACH_BLOCK(task, tiles * batch * heads * parts) {
    const Long tile = task / (batch * heads * parts), head = task / parts;
    visit(head / heads % batch, head % heads, (last_first ? tiles - 1 - tile : tile) * kTile, task % parts * each);
  }
}

template <int kWide>
INLINE void attend(const Attention& of) {
  __shared__ Tiles tiles;
  const Rows all = of.result.rows;
  for_each_tile(of.batch, of.heads, all.count, all.width, kWide * kTile, true, [&](Long b, Long h, Long row, Long start) {
    const Rows queries = of.query.at(b, h, row);
    Own sums[kWide] = {}, scores;
    Real largest[4], shift[4], total[4] = {};
    FOR_4(i) largest[i] = -INFINITE;
    for (Long column = 0; column < of.keys_seen(row); column += kTile) {
      tiles.dot(scores, queries, of.key.at(b, h / of.sharing, column));
      FOR_4(i) {
        const Real before = largest[i];
        FOR_4(j) scores[i][j] = of.score(scores[i][j], b, h, row + own_row(i), column + own_column(j));
        FOR_4(j) largest[i] = fmax(largest[i], scores[i][j]);
        largest[i] = along_row(largest[i], [](Real x, Real y) { return fmax(x, y); });
        shift[i] = largest[i] == -INFINITE ? 0 : largest[i];
        const Real fading = exp(before - shift[i]);
        total[i] *= fading;
        FOR_WIDE(part) FOR_4(j) sums[part][i][j] *= fading;
        FOR_4(j) total[i] += scores[i][j] = exp(scores[i][j] - shift[i]);
      }
      tiles.mix(sums, scores, queries.count, of.value.at(b, h / of.sharing, column), start);
    }
    FOR_4(i) {
      total[i] = row_sum(total[i]);
      FOR_WIDE(part) FOR_4(j) sums[part][i][j] *= share_of(total[i]);
      Real* const memo = of.statistics + 2 * of.line(b, h, row + own_row(i));
      if (start == 0 && own_column(0) == 0 && own_row(i) < queries.count) memo[0] = shift[i], memo[1] = total[i];
    }
    FOR_WIDE(part) of.result.at(b, h, row).take(sums[part], start + part * kTile);
  });
}

struct Gradients {
  Heads result, query, key, value;
  // For each query, the product of its result with that's gradient: the mean of the gradients of its weights.
  Real* means;
};

// What the backward pass knows of one query.
struct Memo {
  Real shift, share, mean;

  // Turns a score into its weight, and the gradient of that weight into the gradient of the product.
  INLINE void apply(Real scale, Real& score, Real& slope) const {
    score = exp(score - shift) * share, slope = score * (slope - mean) * scale;
  }
};

INLINE Memo memo_of(const Attention& of, Long b, Long h, Long row, const Real* means) {
  if (row >= of.query.rows.count) return {};
  const Long line = of.line(b, h, row);
  return {of.statistics[2 * line], share_of(of.statistics[2 * line + 1]), means ? means[line] : 0};
}

template <int kWide>
INLINE void pull_queries(const Attention& of, const Gradients& d) {
  __shared__ Tiles tiles;
  const Rows all = of.query.rows;
  for_each_tile(of.batch, of.heads, all.count, all.width, kWide * kTile, true, [&](Long b, Long h, Long row, Long start) {
    const Rows queries = of.query.at(b, h, row), results = of.result.at(b, h, row), grads = d.result.at(b, h, row);
    Own sums[kWide] = {}, scores, slopes;
    Memo memos[4];
    FOR_4(i) {
      memos[i] = memo_of(of, b, h, row + own_row(i), nullptr);
      for (Long k = own_column(0); own_row(i) < queries.count && k < results.width; k += 16) {
        const Real result = widened(results.first[own_row(i) * results.stride + k]);
        memos[i].mean += result * widened(grads.first[own_row(i) * grads.stride + k]);
      }
      memos[i].mean = row_sum(memos[i].mean);
      const bool writes = start == 0 && own_column(0) == 0 && own_row(i) < queries.count;
      if (writes) d.means[of.line(b, h, row + own_row(i))] = memos[i].mean;
    }
    for (Long column = 0; column < of.keys_seen(row); column += kTile) {
      const Rows keys = of.key.at(b, h / of.sharing, column);
      tiles.dot(scores, queries, keys), tiles.dot(slopes, grads, of.value.at(b, h / of.sharing, column));
      FOR_4(i) FOR_4(j) {
        scores[i][j] = of.score(scores[i][j], b, h, row + own_row(i), column + own_column(j));
        memos[i].apply(of.scale, scores[i][j], slopes[i][j]);
      }
      tiles.mix(sums, slopes, queries.count, keys, start);
    }
    FOR_WIDE(part) d.query.at(b, h, row).take(sums[part], start + part * kTile);
  });
}

// Here the scores are transposed, with a row for each key.
template <int kWide>
INLINE void pull_keys(const Attention& of, const Gradients& d) {
  __shared__ Tiles tiles;
  const Long width = of.key.rows.width > of.value.rows.width ? of.key.rows.width : of.value.rows.width;
  const auto visit = [&](Long b, Long group, Long row, Long start) {
    const Rows keys = of.key.at(b, group, row), values = of.value.at(b, group, row);
    Own d_keys[kWide] = {}, d_values[kWide] = {}, scores, slopes;
    for (Long h = group * of.sharing; h < (group + 1) * of.sharing; ++h) {
      for (Long column = of.causal ? row : 0; column < of.query.rows.count; column += kTile) {
        const Rows queries = of.query.at(b, h, column), grads = d.result.at(b, h, column);
        tiles.dot(scores, keys, queries), tiles.dot(slopes, values, grads);
        FOR_4(j) {
          const Memo memo = memo_of(of, b, h, column + own_column(j), d.means);
          FOR_4(i) {
            scores[i][j] = of.score(scores[i][j], b, h, column + own_column(j), row + own_row(i));
            memo.apply(of.scale, scores[i][j], slopes[i][j]);
          }
        }
        tiles.mix(d_values, scores, keys.count, grads, start), tiles.mix(d_keys, slopes, keys.count, queries, start);
      }
    }
    FOR_WIDE(part) {
      d.key.at(b, group, row).take(d_keys[part], start + part * kTile);
      d.value.at(b, group, row).take(d_values[part], start + part * kTile);
    }
  };
  for_each_tile(of.batch, of.heads / of.sharing, of.key.rows.count, width, kWide * kTile, false, visit);
}

KERNEL attend_narrow(Attention of) { attend<1>(of); }
KERNEL attend_wide(Attention of) { attend<2>(of); }
KERNEL pull_queries_narrow(Attention of, Gradients d) { pull_queries<1>(of, d); }
KERNEL pull_queries_wide(Attention of, Gradients d) { pull_queries<2>(of, d); }
KERNEL pull_keys_narrow(Attention of, Gradients d) { pull_keys<1>(of, d); }
KERNEL pull_keys_wide(Attention of, Gradients d) { pull_keys<2>(of, d); }
