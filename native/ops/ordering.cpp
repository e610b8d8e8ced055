// Ranks, places in sorted rows, medians and modes, of any real dtype.
#include "kernels/reductions/ranking.h"
#include "ops/copies.h"
#include "ops/dense.h"
#include "runtime/buffers.h"

namespace rushlight::core {
namespace {

void rank(const float* rows, const Ranking& ranking) { rank_float32(rows, ranking); }
void rank(const double* rows, const Ranking& ranking) { rank_float64(rows, ranking); }
void rank(const int64_t* rows, const Ranking& ranking) { rank_int64(rows, ranking); }

void search(const float* sorted, const float* values, const Search& s) { search_float32(sorted, values, s); }
void search(const double* sorted, const double* values, const Search& s) { search_float64(sorted, values, s); }
void search(const int64_t* sorted, const int64_t* values, const Search& s) { search_int64(sorted, values, s); }

// Calls `use` with a value of the type in which numbers of `kind` are compared.
template <class Use>
void with_compared_type(const Kind& kind, const Use& use) {
  kind.dtype == DType::kFloat64 ? use(double{}) : is_computed_in_float(kind) ? use(float{}) : use(int64_t{});
}

// A view in which the dimension at `from` has moved to `to`.
Ref<Array> moved(const Array& array, int from, int to) {
  Dims shape(array.shape()), strides(array.strides());
  for (int64_t* each : {shape.data(), strides.data()}) {
    from < to ? std::rotate(each + from, each + from + 1, each + to + 1)
              : std::rotate(each + to, each + from, each + from + 1);
  }
  return view_of(array, 0, shape, strides.data());
}

// Contiguous numbers in the order of `array`'s, of a type that can be ranked.
Ref<Array> comparable(Ref<Array> array, DType dtype) {
  if (dtype != DType::kInt64 || array->kind->dtype == dtype) return dense(array, dtype);
  Kind& kind = kind_on_cpu(dtype);
  const DType own = array->kind->dtype;
  const bool is_unsigned = own >= DType::kUInt16 && own <= DType::kUInt64;
  if (!is_unsigned && !can_convert(kind, *array->kind)) {
    fail<WrongType>("Numbers of this dtype cannot be put in order. Convert them with `.float()`.");
  }
  const Ref<Array> narrow = dense(array, own), wide = new_array(kind, array->shape());
  const auto widen = [&]<class T>(T flipped) {
    std::transform(elements_of<T>(narrow), elements_of<T>(narrow) + wide->size, elements_of<int64_t>(wide),
                   [=](T each) { return int64_t(each ^ flipped); });
  };
  if (own == DType::kUInt16) widen(uint16_t{0});
  if (own == DType::kUInt32) widen(uint32_t{0});
  if (own == DType::kUInt64) widen(uint64_t{1} << 63);
  if (!is_unsigned) convert(*wide, *narrow);
  return wide;
}

// Has `find(numbers, rows, n, positions)` choose a position in each run of `n` elements, for a result of `shape`.
template <class Find>
Ref<Array> positions_in(Ref<Array> array, int64_t n, Shape shape, const Find& find) {
  const Ref<Array> positions = new_array(kind_on_cpu(DType::kInt64), shape);
  if (!positions->size) return positions;
  if (n == 0) fail<std::out_of_range>("There is nothing to choose from in shape ", array->shape(), ".");
  with_compared_type(*array->kind, [&]<class T>(T) {
    const Ref<Array> rows = comparable(array, kDTypeOf<T>);
    launch(8 * rows->size, find, elements_of<const T>(rows), positions->size, n, elements_of<int64_t>(positions));
  });
  return positions;
}

template <class Find>
Ref<Array> positions_along(const Array& array, int dim, bool keepdim, const Find& find) {
  Dims result;
  for (int d = 0; d < array.ndim; ++d) {
    if (d != dim || keepdim) result.push_back(d == dim ? 1 : array.shape()[d]);
  }
  return positions_in(moved(array, dim, array.ndim - 1), array.shape()[dim], result, find);
}

// Among equal elements, the one that a stable sort would put in the middle.
auto median_finder(bool skip_nan) {
  return [skip_nan](const auto* numbers, int64_t rows, int64_t n, int64_t* positions) {
    const auto count_nans = [](const auto* first, int64_t count) {
      return std::count_if(first, first + count, [](auto each) { return each != each; });
    };
    if (!count_nans(numbers, rows * n)) return rank(numbers, {rows, n, (n - 1) / 2, (n + 1) / 2, false, positions});
    for (int64_t row = 0; row < rows; ++row) {
      // NaN sorts last, so the first one comes right after the numbers.
      const int64_t count = n - count_nans(numbers + row * n, n);
      const int64_t place = count < n && !skip_nan ? count : std::max<int64_t>(count - 1, 0) / 2;
      rank(numbers + row * n, {1, n, place, place + 1, false, positions + row});
    }
  };
}

// The last place of the smallest of the most frequent values.
constexpr auto kFindMode = [](const auto* numbers, int64_t rows, int64_t n, int64_t* positions) {
  const Scratch<int64_t> orders(rows * n);
  rank(numbers, {rows, n, 0, n, false, orders.data()});
  for (int64_t row = 0; row < rows; ++row, numbers += n) {
    const int64_t* const order = orders.data() + row * n;
    for (int64_t i = 0, run = 0, longest = 0; i < n; ++i) {
      run = i && numbers[order[i]] == numbers[order[i - 1]] ? run + 1 : 1;
      if (run > longest) longest = run, positions[row] = order[i];
    }
  }
};

}  // namespace

// `(input, dim, first, last, descending)`
RUSHLIGHT_OP(rank) {
  const Ref<Array> input = array_at(args, 0);
  if (!input->fits()) return false;  // The `forward` then says how many bytes are lacking.
  const int dim = dim_at(args, 1, input->ndim), inner = input->ndim - 1;
  const int64_t first = int_at(args, 2), last = int_at(args, 3), n = input->shape()[dim];
  if (first < 0 || first > last || last > n) fail("rank: ", n, " numbers have no ranks from ", first, " to ", last);
  const Ref<Array> lines = dim == inner ? input : moved(*input, dim, inner);
  Dims shape(lines->shape());
  shape[inner] = last - first;
  const Ref<Array> positions = new_array(kind_on_cpu(DType::kInt64), shape);
  const Ranking ranking{product_of(lines->shape().first(inner)), n, first, last, int_at(args, 4) != 0,
                        elements_of<int64_t>(positions)};
  with_compared_type(*input->kind, [&]<class T>(T) {
    const Ref<Array> rows = comparable(lines, kDTypeOf<T>);
    if (positions->size)
      launch(8 * rows->size, [&](const T* numbers) { rank(numbers, ranking); }, elements_of<T>(rows));
  });
  return results.give(dim == inner ? positions : contiguous_copy(*moved(*positions, inner, dim)));
}

// `(sorted, values, after_equal)`
RUSHLIGHT_OP(searchsorted) {
  const Ref<Array> sorted = array_at(args, 0), values = array_at(args, 1);
  const int inner = sorted->ndim - 1;
  if (inner < 0 || values->ndim < inner || !same_shape(sorted->shape().first(inner), values->shape().first(inner))) {
    fail("searchsorted: rows of shape ", sorted->shape(), " do not suit values of shape ", values->shape());
  }
  const Ref<Array> positions = new_array(kind_on_cpu(DType::kInt64), values->shape());
  const Search problem{product_of(sorted->shape().first(inner)), sorted->shape()[inner],
                       product_of(values->shape().subspan(inner)), int_at(args, 2) != 0,
                       elements_of<int64_t>(positions)};
  with_compared_type(*sorted->kind, [&]<class T>(T) {
    const Ref<Array> rows = comparable(sorted, kDTypeOf<T>), sought = comparable(values, kDTypeOf<T>);
    launch(
        8 * sought->size, [&](auto... numbers) { search(numbers..., problem); }, elements_of<T>(rows),
        elements_of<T>(sought));
  });
  return results.give(positions);
}

// `(input, dims, keepdim, skip_nan)`. The dimensions are the last ones, and are not kept.
RUSHLIGHT_OP(median) {
  const Ref<Array> given = array_at(args, 0);
  const size_t count = std::min<size_t>(IntsAt(args, 1).size(), given->ndim);
  const bool is_ready = given->contiguous && given->is_plain();
  const Ref<Array> input = is_ready ? given : dense(given, given->kind->dtype);
  const Shape kept = input->shape().first(input->ndim - count);
  const int64_t n = product_of(input->shape().last(count)), item = input->kind->item_size;
  const Ref<Array> positions = positions_in(input, n, kept, median_finder(int_at(args, 3)));
  const Ref<Array> out = new_array(*input->kind, kept);
  for (int64_t row = 0; row < out->size; ++row) {
    const int64_t place = row * n + elements_of<int64_t>(positions)[row];
    std::memcpy(out->data() + row * item, elements_of<char>(input) + place * item, item);
  }
  return results.give(out);
}

RUSHLIGHT_OP(median_index) {
  const Ref<Array> input = array_at(args, 0);
  Args dims;
  host::read_items(argument(args, 1), dims);
  const int dim = dim_at(dims, 0, input->ndim);
  return results.give(positions_along(*input, dim, int_at(args, 2), median_finder(int_at(args, 3))));
}

RUSHLIGHT_OP(mode) {
  const Ref<Array> input = array_at(args, 0);
  return results.give(positions_along(*input, dim_at(args, 1, input->ndim), true, kFindMode));
}

}  // namespace rushlight::core
