// result[k] = factors[k] * result[k - 1] + terms[k], along the middle of contiguous (outer, length, inner) arrays.
// In reverse, result[k] = factors[k + 1] * result[k + 1] + terms[k].

KERNEL linear_recurrence(Item* result, const Item* factors, const Item* terms, Long lines, Long length, Long inner,
                         Long reverse) {
  FOR_EACH(line, lines) {
    Item running = 0;
    for (Long k = 0; k < length; ++k) {
      const Long at = (line / inner * length + (reverse ? length - 1 - k : k)) * inner + line % inner;
      result[at] = running = k ? factors[reverse ? at + inner : at] * running + terms[at] : terms[at];
    }
  }
}
