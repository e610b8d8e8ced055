// Copies of chosen elements. The walk covers the result, the table and the indices, which have been checked.

KERNEL gather(Walk<3> walk, char* result, const char* table, const char* indices, Long step) {
  FOR_EACH(i, walk.count) {
    Long at[3];
    walk.locate(i, at);
    *(Item*)(result + at[0]) = *(const Item*)(table + at[1] + *(const Long*)(indices + at[2]) * step);
  }
}

KERNEL count_up(Long* numbers, Long count) { FOR_EACH(i, count) numbers[i] = i; }
