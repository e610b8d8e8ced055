// Gaussian elimination on narrow parts of stacks of matrices. Matrix products do the bulk of a large problem.

// Strides count elements.
struct Stack {
  Item* first;
  Long count, rows, columns, matrix_stride, row_stride, column_stride;

  INLINE Item& operator()(Long matrix, Long row, Long column) const {
    return first[matrix * matrix_stride + row * row_stride + column * column_stride];
  }

  INLINE void swap(Long matrix, Long row, Long other_row, Long column) const {
    const Item kept = (*this)(matrix, row, column);
    (*this)(matrix, row, column) = (*this)(matrix, other_row, column);
    (*this)(matrix, other_row, column) = kept;
  }
};

template <class T>
INLINE double size_of(T value) { return fabs(value); }
template <class T>
INLINE double size_of(Complex<T> value) { return fabs(value.real) + fabs(value.imag); }

// Solves in place, with one thread for each column of `sides`.
KERNEL substitute(Stack triangles, Stack sides, Long upper, Long unit) {
  const Long last = sides.rows - 1;
  FOR_EACH(i, sides.count * sides.columns) {
    const Long matrix = i / sides.columns, column = i % sides.columns;
    for (Long step = 0; step <= last; ++step) {
      const Long row = upper ? last - step : step;
      Item rest = sides(matrix, row, column);
      for (Long done = 0; done < step; ++done) {
        const Long known = upper ? last - done : done;
        rest = rest - triangles(matrix, row, known) * sides(matrix, known, column);
      }
      sides(matrix, row, column) = unit ? rest : rest / triangles(matrix, row, row);
    }
  }
}

// Factors the columns from `start` to `stop`, with one block for each matrix. Whole rows are swapped.
KERNEL eliminate(Stack stack, int* pivots, Long rank, Long start, Long stop) {
  FOR_EACH_BLOCK(matrix, stack.count) {
    for (Long k = start; k < stop; ++k) {
      double largest = -1, found = k;
      FOR_EACH_THREAD(below, stack.rows - k) {
        const double size = size_of(stack(matrix, k + below, k));
        if (size > largest) largest = size, found = k + below;
      }
      const double overall = block_max(largest);
      const Long pivot = (Long)-block_max(largest == overall ? -found : -(double)stack.rows);
      if (threadIdx.x == 0) pivots[matrix * rank + k] = pivot + 1;
      __syncthreads();
      FOR_EACH_THREAD(column, stack.columns) stack.swap(matrix, k, pivot, column);
      __syncthreads();
      FOR_EACH_THREAD(below, stack.rows - k - 1) {
        const Long row = k + 1 + below;
        const Item factor = overall == 0 ? stack(matrix, row, k) : stack(matrix, row, k) / stack(matrix, k, k);
        stack(matrix, row, k) = factor;
        for (Long column = k + 1; column < stop; ++column) {
          stack(matrix, row, column) = stack(matrix, row, column) - factor * stack(matrix, k, column);
        }
      }
      __syncthreads();
    }
  }
}

// The pivots count from 1, and have been checked.
KERNEL swap_rows(Stack stack, const int* pivots, Long rank, Long undo) {
  FOR_EACH(i, stack.count * stack.columns) {
    const Long matrix = i / stack.columns;
    for (Long step = 0; step < rank; ++step) {
      const Long row = undo ? rank - 1 - step : step;
      stack.swap(matrix, row, pivots[matrix * rank + row] - 1, i % stack.columns);
    }
  }
}
