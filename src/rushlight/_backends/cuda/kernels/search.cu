// Binary search in rows of `length` sorted numbers, each with `per_row` values to place. NaN sorts last.

INLINE bool precedes(Item a, Item b) { return a < b || (a == a && b != b); }

KERNEL search(Long* result, const Item* sorted, const Item* values, Long count, Long length, Long per_row,
              Long after_equal) {
  FOR_EACH(i, count) {
    const Item *row = sorted + i / per_row * length, value = values[i];
    Long low = 0, high = length;
    while (low < high) {
      const Long middle = (low + high) / 2;
      const bool further = after_equal ? !precedes(value, row[middle]) : precedes(row[middle], value);
      further ? low = middle + 1 : high = middle;
    }
    result[i] = low;
  }
}
