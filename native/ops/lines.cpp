#include "ops/lines.h"

#include <cmath>

#include "ops/copies.h"
#include "ops/dense.h"

namespace rushlight::core {
namespace {

template <class T>
T* new_result(Results& results, Kind& kind, Shape shape) {
  Ref<Array> result = new_array(kind, shape);
  T* const data = reinterpret_cast<T*>(result->data());
  return results.give(std::move(result)), data;
}

bool statistic_of(Args args, Results& results, Statistic statistic) {
  const Reduced reduced(args);
  if (!reduced.has_floats()) return false;
  char* const out = new_result<char>(results, *reduced.input->kind, reduced.shape);
  return line_statistics(reduced.element(), reduced.lines, statistic, reduced.input->data(), out), true;
}

bool variance_of(Args args, Results& results, bool root) {
  const double divisor = host::read_number(argument(args, 3)).real;
  const Reduced reduced(args);
  if (!reduced.has_floats()) return false;
  char* const out = new_result<char>(results, *reduced.input->kind, reduced.shape);
  return line_variances(reduced.element(), reduced.lines, divisor, root, reduced.input->data(), out), true;
}

}  // namespace

Reduced::Reduced(Args args, bool takes_many) {
  const Ref<Array> given = array_at(args, 0);
  const IntsAt dims(args, 1);
  const bool keepdim = int_at(args, 2);
  const int64_t first = dims.empty() ? 0 : dims[0], end = first + dims.size();
  const bool fits = given->size <= kFewElements || (takes_many && given->contiguous);
  if (!given->is_plain() || given->size == 0 || !fits || first < 0 || end > given->ndim) return;
  for (int d = 0; d < given->ndim; ++d) {
    const bool kept = d < first || d >= end;
    if (!kept && dims[d - first] != d) return;
    (d < first ? lines.outer : d < end ? lines.length : lines.inner) *= given->shape()[d];
    if (kept || keepdim) shape.push_back(kept ? given->shape()[d] : 1);
  }
  input = given->contiguous && given->is_aligned() ? given : contiguous_copy(*given);
}

bool sum_integers(Args args, Results& results) {
  if (array_at(args, 0)->kind->dtype != DType::kInt64) return false;
  const Reduced reduced(args);
  if (!reduced.input) return false;
  uint64_t* const out = new_result<uint64_t>(results, *reduced.input->kind, reduced.shape);
  reduced.for_each_line<uint64_t>([&](int64_t line, const auto& at) {
    uint64_t total = 0;
    for (int64_t k = 0; k < reduced.lines.length; ++k) total += at(k);
    out[line] = total;
  });
  return true;
}

bool find_extremes(Args args, Results& results, bool largest, Wanted wanted) {
  Kind& index_kind = kind_on_cpu(DType::kInt64);
  const Reduced reduced(args);
  results.is_tuple =
      reduced.input &&
      with_type(reduced.input->kind->dtype,
                [&]<class T>(T) {
                  T* const values =
                      wanted & kValues ? new_result<T>(results, *reduced.input->kind, reduced.shape) : nullptr;
                  int64_t* const indices =
                      wanted & kIndices ? new_result<int64_t>(results, index_kind, reduced.shape) : nullptr;
                  reduced.for_each_line<T>([&](int64_t line, const auto& at) {
                    // The first NaN, or else the first extreme.
                    T best = at(0);
                    int64_t place = 0;
                    for (int64_t k = 1; k < reduced.lines.length && !std::isnan(best); ++k) {
                      if (!(largest ? at(k) <= best : at(k) >= best)) best = at(k), place = k;
                    }
                    if (values) values[line] = best;
                    if (indices) indices[line] = place;
                  });
                }) &&
      wanted == kValuesAndIndices;
  return !results.arrays.empty();
}

RUSHLIGHT_OP(max) { return find_extremes(args, results, true, kValuesAndIndices); }
RUSHLIGHT_OP(min) { return find_extremes(args, results, false, kValuesAndIndices); }
RUSHLIGHT_OP(argmax) { return find_extremes(args, results, true, kIndices); }
RUSHLIGHT_OP(argmin) { return find_extremes(args, results, false, kIndices); }

RUSHLIGHT_OP(prod) { return statistic_of(args, results, Statistic::kProduct); }
RUSHLIGHT_OP(logsumexp) { return statistic_of(args, results, Statistic::kLogSumExp); }
RUSHLIGHT_OP(var) { return variance_of(args, results, false); }
RUSHLIGHT_OP(std) { return variance_of(args, results, true); }

RUSHLIGHT_OP(linalg_vector_norm) {
  const Sort sort = host::sort_of(argument(args, 3));
  const double order = sort == Sort::kInt || sort == Sort::kFloat ? host::read_number(args[3]).real : 0;
  return (order == 1 || order == 2) && statistic_of(args, results, order == 1 ? Statistic::kNorm1 : Statistic::kNorm2);
}

}  // namespace rushlight::core
