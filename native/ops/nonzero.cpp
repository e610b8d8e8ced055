// Counting and finding the elements that are not zero.
#include "kernels/reductions/nonzero.h"

#include <numeric>

#include "ops/dense.h"
#include "ops/lines.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"

namespace rushlight::core {
namespace {

// Some of the floats of 8 bits have no negative zero.
bool has_marks(const Array& array) {
  const DType dtype = array.kind->dtype;
  return array.is_plain() && array.size &&
         (dtype <= DType::kInt64 || (dtype >= DType::kFloat16 && dtype <= DType::kFloat64));
}

Marks marks_of(const Array& array) {
  return {elements_of<char>(&array), int(array.kind->item_size), array.kind->dtype >= DType::kFloat16};
}

// Null, or how many elements of each line are not zero.
Ref<Array> counted(const Reduced& reduced) {
  if (!reduced.input || !has_marks(*reduced.input)) return nullptr;
  const Ref<Array> counts = new_array(kind_on_cpu(DType::kInt64), reduced.shape);
  launch(reduced.input->size, count_marks, marks_of(*reduced.input), reduced.lines, elements_of<int64_t>(counts));
  return counts;
}

bool test_lines(Args args, Results& results, bool of_all) {
  const Reduced reduced(args, true);
  const Ref<Array> counts = counted(reduced);
  if (!counts) return false;
  const Ref<Array> out = new_array(kind_on_cpu(DType::kBool), reduced.shape);
  std::ranges::transform(std::span(elements_of<int64_t>(counts), counts->size), elements_of<bool>(out),
                         [least = of_all ? reduced.lines.length : 1](int64_t count) { return count >= least; });
  return results.give(out);
}

// Gives a row of coordinates for each mark, or else a vector for each dimension.
bool locate(Args args, Results& results, bool as_rows) {
  const Ref<Array> given = array_at(args, 0);
  if (!has_marks(*given) || !given->ndim) return false;
  const Ref<Array> input = dense(given, given->kind->dtype);
  const int64_t size = input->size, ndim = input->ndim, pieces = piece_count(size, kStreamingGrain);
  const auto edge = [=](int64_t piece) { return piece == pieces ? size : size / pieces * piece; };
  const Scratch<int64_t> firsts(pieces + 1);
  firsts[0] = 0;
  launch(
      size,
      [&](Marks marks) {
        parallel_tasks(pieces, [&](int64_t piece) {
          const Marks own{marks.data + edge(piece) * marks.item_size, marks.item_size, marks.is_float};
          count_marks(own, Lines{1, edge(piece + 1) - edge(piece), 1}, &firsts[piece + 1]);
        });
      },
      marks_of(*input));
  std::partial_sum(&firsts[0], &firsts[pieces + 1], &firsts[0]);

  Kind& kind = kind_on_cpu(DType::kInt64);
  const int64_t shape[] = {firsts[pieces], ndim};
  for (int d = 0; d < (as_rows ? 1 : ndim); ++d) results.give(new_array(kind, Shape(shape, 1 + as_rows)));
  results.is_tuple = !as_rows;
  if (!firsts[pieces]) return true;
  int64_t* columns[kMaxDims];
  for (int d = 0; d < ndim; ++d) columns[d] = elements_of<int64_t>(results.arrays[as_rows ? 0 : d]) + (as_rows ? d : 0);
  const Coordinates out{input->shape(), columns, as_rows ? ndim : 1};
  launch(
      size,
      [&](Marks marks) {
        parallel_tasks(pieces, [&](int64_t piece) {
          locate_marks(marks, edge(piece), edge(piece + 1), out, firsts[piece], firsts[piece + 1]);
        });
      },
      marks_of(*input));
  return true;
}

}  // namespace

RUSHLIGHT_OP(count_nonzero) {
  const Ref<Array> counts = counted(Reduced(args, true));
  return counts && results.give(counts);
}

RUSHLIGHT_OP(any) { return test_lines(args, results, false); }
RUSHLIGHT_OP(all) { return test_lines(args, results, true); }
RUSHLIGHT_OP(nonzero) { return locate(args, results, true); }
RUSHLIGHT_OP(nonzero_indices) { return locate(args, results, false); }

}  // namespace rushlight::core
