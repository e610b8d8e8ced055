#include "ops/selection.h"

#include <numeric>

#include "ops/copies.h"
#include "ops/registry.h"

namespace rushlight {

Selection::Selection(const Operand& table, int dim, const Operand& index) : table(table), index(index), dim_(dim) {
  suits = 0 <= dim && dim < table.ndim && (index.ndim == 1 || index.ndim == table.ndim);
  for (int d = 0; suits && d < table.ndim; ++d) {
    shape_[d] = index.ndim > 1 ? index.shape[d] : d == dim ? index.shape[0] : table.shape[d];
    suits = d == dim || shape_[d] <= table.shape[d];
  }
}

int64_t Selection::count() const { return std::reduce(shape_, shape_ + table.ndim, uint64_t{1}, std::multiplies()); }

bool Selection::fits() const {
  Indexed plan;
  plan.step = 0, plan.size = table.shape[dim_];
  std::fill_n(plan.loop.data, 3, index.data);
  for (int d = index.ndim - 1; d >= 0; --d) {
    if (index.shape[d] == 0) return true;
    if (index.strides[d] != 0) plan.loop.dims[plan.loop.ndim++] = {index.shape[d], {0, index.strides[d], 0}};
  }
  plan.loop.simplify(Indexed::kIndex);
  return indices_fit(plan);
}

Indexed Selection::plan_for(const Operand& moved) const {
  Indexed plan;
  plan.step = table.strides[dim_], plan.size = table.shape[dim_];
  plan.loop.data[0] = table.data, plan.loop.data[1] = index.data, plan.loop.data[2] = moved.data;
  for (int d = table.ndim - 1; d >= 0; --d) {
    const int64_t index_stride = index.ndim > 1 ? index.strides[d] : d == dim_ ? index.strides[0] : 0;
    plan.loop.dims[plan.loop.ndim++] = {shape_[d],
                                        {d == dim_ ? 0 : table.strides[d], index_stride, moved.stride_in(dims(), d)}};
  }
  plan.loop.simplify(Indexed::kMoved);
  return plan;
}

bool Selection::gather(const Operand& moved) const {
  bool in_bounds;
  core::run_kernel(count(), [&] { in_bounds = count() ? gather_items(plan_for(moved), moved.item_size) : fits(); });
  return in_bounds;
}

bool Selection::scatter(const Operand& moved, Summand type, std::optional<Combine> how, bool checks_first) const {
  bool in_bounds = true;
  core::run_kernel(count(), [&] {
    if (checks_first || count() == 0) in_bounds = fits();
    if (!in_bounds || count() == 0) return;
    const Indexed plan = plan_for(moved);
    in_bounds = how ? scatter_combined(plan, type, *how) : scatter_items(plan, moved.item_size);
  });
  return in_bounds;
}

namespace core {
namespace {

bool is_ready(const Array& array) { return array.is_plain() && array.is_aligned(); }

std::optional<int64_t> only_index(const Array& index, int64_t length) {
  if (!is_ready(index) || index.size != 1 || index.kind->dtype != DType::kInt64) return {};
  const int64_t place = *reinterpret_cast<const int64_t*>(index.data());
  return place >= 0 && place < length ? std::optional(place) : std::nullopt;
}

// `(input, dim, index, source)`, with `table` in place of the input.
bool scatter_into(const Array& table, Args args, std::optional<Combine> how, bool is_copy = false) {
  const Ref<Array> index = array_at(args, 2), source = array_at(args, 3);
  if (!is_ready(table) || !is_ready(*index) || !is_ready(*source)) return false;
  if (index->kind->dtype != DType::kInt64 || source->kind != table.kind) return false;
  if (index->storage == table.storage || source->storage == table.storage) return false;
  constexpr DType kSummands[] = {DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64};
  const DType* const type = std::ranges::find(kSummands, table.kind->dtype);
  if (how && type == std::end(kSummands)) return false;
  const Selection selection(Operand(table), dim_at(args, 1, table.ndim), Operand(*index));
  return selection.suits && broadcasts_to(source->shape(), selection.dims()) &&
         selection.scatter(Operand(*source), Summand(type - kSummands), how, !is_copy);
}

bool scatter_into_copy(Args args, Results& results, std::optional<Combine> how) {
  const Ref<Array> input = array_at(args, 0);
  if (!input->is_plain() || !input->contiguous || (how && input->kind->is_narrow)) return false;
  const Ref<Array> result = contiguous_copy(*input);
  return scatter_into(*result, args, how, true) && results.give(result);
}

}  // namespace

RUSHLIGHT_OP(gather) {
  const Ref<Array> table = array_at(args, 0), index = array_at(args, 2);
  if (!is_ready(*table) || !is_ready(*index) || index->kind->dtype != DType::kInt64) return false;
  const Selection selection(Operand(*table), dim_at(args, 1, table->ndim), Operand(*index));
  if (!selection.suits) return false;
  const Ref<Array> result = new_array(*table->kind, selection.dims());
  return selection.gather(Operand(*result)) && results.give(result);
}

// `(vector, index)`: one element.
RUSHLIGHT_OP(fused_gather) {
  const Ref<Array> vector = array_at(args, 0);
  const std::optional<int64_t> place = only_index(*array_at(args, 1), vector->size);
  if (!place || !vector->is_plain() || vector->ndim != 1) return false;
  results.give(new_array(*vector->kind, {}));
  return std::memcpy(results.arrays[0]->data(), vector->data() + *place * vector->strides()[0],
                     vector->kind->item_size);
}

// `(element, shape, index)`: a vector of zeros but for that.
RUSHLIGHT_OP(fused_scatter) {
  const Ref<Array> element = array_at(args, 0), vector = new_array(*element->kind, IntsAt(args, 1));
  const std::optional<int64_t> place = only_index(*array_at(args, 2), vector->size);
  if (!place || !element->is_plain() || element->size != 1) return false;
  std::memset(vector->data(), 0, vector->reach);
  std::memcpy(vector->data() + *place * element->kind->item_size, element->data(), element->kind->item_size);
  return results.give(vector);
}

RUSHLIGHT_OP(scatter) { return scatter_into_copy(args, results, {}); }
RUSHLIGHT_OP(scatter_add) { return scatter_into_copy(args, results, Combine::kAdd); }
RUSHLIGHT_OP(scatter_prod) { return scatter_into_copy(args, results, Combine::kMultiply); }
RUSHLIGHT_OP(scatter_amax) { return scatter_into_copy(args, results, Combine::kMax); }
RUSHLIGHT_OP(scatter_amin) { return scatter_into_copy(args, results, Combine::kMin); }
RUSHLIGHT_OP(scatter_) { return scatter_into(*array_at(args, 0), args, {}); }
RUSHLIGHT_OP(scatter_add_) { return scatter_into(*array_at(args, 0), args, Combine::kAdd); }

}  // namespace core
}  // namespace rushlight
