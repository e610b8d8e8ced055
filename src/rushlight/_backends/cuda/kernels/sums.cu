// Sums over any dimensions, accumulated in double precision. CuPy would give each result one block at most, which for a
// bias's gradient is both slow and a long chain of float32 roundings.
//
// `kept` walks the results and the input, and `summed` the terms of one result. The terms are dealt out among `shares`.
// Each share goes to a block if `by_block`, and else to a thread. With several shares, their sums go to `partial`.

KERNEL sum(Walk<2> kept, Walk<1> summed, char* result, double* partial, const char* input, Long shares, Long by_block,
           double divisor) {
  const Long width = by_block ? blockDim.x : 1, lane = by_block ? threadIdx.x : 0;
  const Long first = by_block ? blockIdx.x : blockIdx.x * (Long)blockDim.x + threadIdx.x;
  for (Long task = first; task < kept.count * shares; task += gridDim.x * (Long)blockDim.x / width) {
    const Long share = task / kept.count;
    Long at[2], term[1];
    kept.locate(task % kept.count, at);
    double total = 0;
    for (Long k = share * width + lane; k < summed.count; k += shares * width) {
      summed.locate(k, term);
      total += widened(*(const Item*)(input + at[1] + term[0]));
    }
    if (by_block) total = block_sum(total);
    if (lane) continue;
    if (partial) {
      partial[share * kept.count + at[0] / sizeof(Item)] = total;
    } else {
      store((Item*)(result + at[0]), total / divisor);
    }
  }
}

// One block for each result.
KERNEL join_shares(Item* result, const double* partial, Long count, Long shares, double divisor) {
  FOR_EACH_BLOCK(i, count) {
    double total = 0;
    FOR_EACH_THREAD(share, shares) total += partial[share * count + i];
    total = block_sum(total);
    if (threadIdx.x == 0) store(result + i, total / divisor);
  }
}
