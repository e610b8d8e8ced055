// Maxima and means over the windows of contiguous volumes, with one thread for each window.

// The window holds start, start + step, ... below stop. A mean divides by the product of the counts.
struct Range {
  Long start, stop, count;
};

struct Axis {
  const Range* ranges;
  Long windows, size, step;
};

struct Windows {
  Axis z, y, x;

  INLINE Long per_plane() const { return z.windows * y.windows * x.windows; }

  // Calls `visit(value, place in the plane)` for each element of a window, and returns the window's divisor.
  template <class Visit>
  INLINE Long for_each_member(const Item* input, Long window, Visit visit) const {
    const Item* plane = input + window / per_plane() * z.size * y.size * x.size;
    const Range deep = z.ranges[window / x.windows / y.windows % z.windows];
    const Range down = y.ranges[window / x.windows % y.windows], across = x.ranges[window % x.windows];
    for (Long i = deep.start; i < deep.stop; i += z.step) {
      for (Long j = down.start; j < down.stop; j += y.step) {
        for (Long k = across.start; k < across.stop; k += x.step) {
          const Long place = (i * y.size + j) * x.size + k;
          visit(widened(plane[place]), place);
        }
      }
    }
    return deep.count * down.count * across.count;
  }
};

// The first of equal maxima wins, but the last NaN. `indices` may be null.
KERNEL max_pool(Windows windows, Item* result, Long* indices, const Item* input, Long count) {
  FOR_EACH(window, count) {
    Real best = 0;
    Long found = -1;
    windows.for_each_member(input, window, [&](Real value, Long place) {
      if (found < 0 || value > best || value != value) best = value, found = place;
    });
    store(result + window, best);
    if (indices) indices[window] = found;
  }
}

KERNEL mean_pool(Windows windows, Item* result, const Item* input, Long count) {
  FOR_EACH(window, count) {
    Real total = 0;
    const Long divisor = windows.for_each_member(input, window, [&](Real value, Long) { total += value; });
    store(result + window, total / (Real)divisor);
  }
}
