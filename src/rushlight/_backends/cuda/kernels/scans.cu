// Scans along the middle of contiguous (outer, length, inner) arrays, with one thread for each line.

// The last of equal extremes wins, and so does the last NaN.
KERNEL running_extremes(Item* values, Long* indices, const Item* input, Long lines, Long length, Long inner,
                        Long largest) {
  FOR_EACH(line, lines) {
    Item best = 0;
    Long found = 0;
    for (Long k = 0, at = line / inner * length * inner + line % inner; k < length; ++k, at += inner) {
      const Item value = input[at];
      if (!k || value != value || (largest ? value >= best : value <= best)) best = value, found = k;
      values[at] = best, indices[at] = found;
    }
  }
}

KERNEL running_log_sums(Item* result, const Item* input, Long lines, Long length, Long inner) {
  FOR_EACH(line, lines) {
    double total = -INFINITE;
    for (Long k = 0, at = line / inner * length * inner + line % inner; k < length; ++k, at += inner) {
      const double value = input[at];
      total = fmax(total, value) + log1p(total == value ? 1.0 : exp(-fabs(total - value)));
      result[at] = (Item)total;
    }
  }
}
