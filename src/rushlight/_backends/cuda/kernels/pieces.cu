// Work on many arrays in one launch, which can carry 4096 bytes of arguments.

// Each piece has the blocks up to `end_block` that earlier pieces do not.
template <class Piece, int N>
struct Pieces {
  struct {
    Long count, end_block;
    Piece piece;
  } all[N];

  // Calls `use(piece, i, load(piece, i))` for this thread's elements, with several loads under way at once.
  template <class Load, class Use>
  INLINE void for_each(Load load, Use use) const {
    int mine = 0;
    while (blockIdx.x >= all[mine].end_block) ++mine;
    const Long first = mine ? all[mine - 1].end_block : 0, step = (all[mine].end_block - first) * blockDim.x;
    const Long count = all[mine].count;
    const Piece piece = all[mine].piece;
    for (Long i = (blockIdx.x - first) * blockDim.x + threadIdx.x; i < count; i += 4 * step) {
      decltype(load(piece, i)) loaded[4];
      UNROLL for (int k = 0; k < 4; ++k) {
        if (i + k * step < count) loaded[k] = load(piece, i + k * step);
      }
      UNROLL for (int k = 0; k < 4; ++k) {
        if (i + k * step < count) use(piece, i + k * step, loaded[k]);
      }
    }
  }
};

// Four dimensions, the fastest first. The last needs no size.
struct Copy {
  char* result;
  const char* source;
  struct {
    Long result, source;
  } strides[4];
  Long sizes[3];
};

KERNEL copy_pieces(Pieces<Copy, 32> pieces) {
  struct Moved {
    Pack<Item, kLanes> pack;
    Long to;
  };
  const auto load = [](const Copy& copy, Long i) {
    Long to = 0, from = 0;
    UNROLL for (int dim = 0; dim < 4; ++dim) {
      const Long rest = dim < 3 && i >= copy.sizes[dim] ? i / copy.sizes[dim] : 0;
      const Long place = rest ? i - rest * copy.sizes[dim] : i;
      to += place * copy.strides[dim].result, from += place * copy.strides[dim].source, i = rest;
    }
    return Moved{*(const Pack<Item, kLanes>*)(copy.source + from), to};
  };
  pieces.for_each(load, [](const Copy& copy, Long, const Moved& moved) {
    *(Pack<Item, kLanes>*)(copy.result + moved.to) = moved.pack;
  });
}

// Each block leaves its own sum.
KERNEL sum_squares(Pieces<const Item*, 160> pieces, double* sums) {
  double total = 0;
  pieces.for_each([](const Item* values, Long i) { return widened(values[i]); },
                  [&](const Item*, Long, double value) { total += value * value; });
  total = block_sum(total);
  if (threadIdx.x == 0) sums[blockIdx.x] = total;
}

// For one block.
KERNEL root_of_sum(Item* result, const double* sums, Long count) {
  double total = 0;
  FOR_EACH_THREAD(i, count) total += sums[i];
  total = block_sum(total);
  if (threadIdx.x == 0) store(result, sqrt(total));
}

// Scales arrays whose joint norm is `norm` down to `most`. A norm of NaN makes them NaN.
KERNEL scale_down(Pieces<Item*, 160> pieces, const Item* norm, double most) {
  const Real factor = (Real)most / (widened(*norm) + (Real)1e-6);
  if (factor >= 1) return;
  pieces.for_each([](const Item* values, Long i) { return widened(values[i]); },
                  [=](Item* values, Long i, Real value) { store(values + i, value * factor); });
}
