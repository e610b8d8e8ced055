#include "graph/operation.h"

#include <set>

#include "ops/dense.h"

namespace rushlight::graph {
namespace {

// Apart from vector ops and borrowed loops, the kernels whose success and whose results' layouts follow from the key
// alone, or from that and the bounds below. None draws random numbers. An op that is not listed runs at once, which is
// never wrong.
const std::set<std::string_view> kPatient = {
    // clang-format off
    "clone", "to_copy", "copy_", "full", "fill_", "cat", "stack", "flip", "roll", "repeat", "triangle", "placed", "scale",
    "sum", "mean", "prod", "amax", "amin", "max", "min", "var", "std", "logsumexp", "linalg_vector_norm",
    "mm", "mv", "bmm", "linear", "outer_sum", "linalg_solve_triangular",
    "fused_softmax", "fused_log_softmax", "softmax_backward",
    "scaled_dot_product_attention", "scaled_dot_product_attention_backward",
    "native_layer_norm", "native_layer_norm_backward", "native_group_norm", "native_group_norm_backward",
    "native_batch_norm", "native_batch_norm_backward", "frozen_batch_norm", "track_statistic",
    "convolution", "transposed_convolution", "convolution_weight_gradient",
    "pad", "max_pool", "max_pool_values", "max_pool_gradient", "avg_pool", "avg_pool_gradient",
    "fused_mse_loss", "fused_l1_loss", "fused_huber_loss", "fused_smooth_l1_loss", "fused_soft_margin_loss",
    "fused_binary_cross_entropy", "fused_binary_cross_entropy_with_logits", "fused_kl_div",
    "int_linear", "weight_int8pack_mm", "weight_int4pack_mm", "block_linear", "block_embedding",
    "embedding", "gather", "fused_gather", "scatter", "scatter_add", "fused_scatter", "index", "nll_loss", "nll_loss_backward",
    // clang-format on
};

// Returns false for indices that would take more than a look to check.
bool find_bounds(const KernelCall& call, std::optional<IndexBounds>& bounds) {
  const Args args = call.args;
  const auto length = [&](size_t place, int64_t dim) {
    const Shape shape = array_at(args, place)->shape();
    return dim >= 0 && dim < std::ssize(shape) ? shape[dim] : 0;
  };
  const auto within = [&](size_t place, int64_t low, int64_t high, std::optional<int64_t> ignored = {}) {
    const Ref<Array> indices = array_at(args, place);
    bounds = {int(std::ranges::count_if(args.first(place), as_tensor)), indices->size, low, high, ignored};
    return indices->contiguous && indices->kind->dtype == DType::kInt64;
  };
  const std::string& name = call.primitive.name;
  if (name == "embedding") return within(1, 0, length(0, 0));
  if (name == "block_embedding") return within(0, 0, int_at(args, 3));
  if (name == "gather" || name.starts_with("scatter")) return within(2, 0, length(0, int_at(args, 1)));
  if (name == "fused_gather") return within(1, 0, length(0, 0));
  if (name == "fused_scatter") return within(2, 0, product_of(IntsAt(args, 1)));
  if (name == "index") return args.size() == 3 && within(2, -length(0, int_at(args, 1)), length(0, int_at(args, 1)));
  if (name == "nll_loss") return within(1, 0, length(0, 1), int_at(args, 4));
  if (name == "nll_loss_backward") return within(3, 0, length(2, 1), int_at(args, 6));
  return true;
}

// Appending one step to a cache, and attending to it with one query. Their shapes differ at every step of decoding, so
// a trace that held them would be learnt and optimized again for every length.
bool grows_with_decoding(const KernelCall& call) {
  const Args args = call.args;
  if (call.primitive.name == "scaled_dot_product_attention") {
    return array_at(args, 0)->ndim == 4 && array_at(args, 0)->shape()[2] == 1;
  }
  if (call.primitive.name != "cat" || args.size() != 3 || int_at(args, 0) != 2) return false;
  const Ref<Array> cache = array_at(args, 1), step = array_at(args, 2);
  return cache->ndim == 4 && step->ndim == 4 && step->shape()[2] == 1;
}

bool is_wide_float(const Kind* kind) {
  return kind && (kind->dtype == DType::kFloat32 || kind->dtype == DType::kFloat64);
}

}  // namespace

bool IndexBounds::hold(const char* indices) const {
  return std::ranges::all_of(std::span(reinterpret_cast<const int64_t*>(indices), count),
                             [&](int64_t index) { return (index >= low && index < high) || index == ignored; });
}

Ref<Array> model_of(const Array& array) {
  Ref<Array> model = array_over(host::create<Storage>(), *array.kind, 0, array.shape(), array.strides().data());
  model->storage->size = model->reach, model->storage->unfilled = true;
  return model;
}

bool may_wait(const KernelCall& call) {
  if (call.plan) return call.plan->is_vector_op || call.plan->loop;
  std::optional<bool>& known = call.primitive.is_patient;
  if (!known) known = kPatient.contains(call.primitive.name);
  return *known;
}

bool decodes_in_half_type(const KernelCall& call) {
  if (call.plan || call.primitive.name != std::string_view("scaled_dot_product_attention")) return false;
  const Ref<Array> query = array_at(call.args, 0);
  return !thread_state().grad_enabled && query->kind->is_narrow && query->size <= 1 << 14 && grows_with_decoding(call);
}

bool is_scalar(const KernelCall& call, Object* number) {
  const Sort sort = host::sort_of(number);
  if (call.plan && call.plan->is_vector_op) {
    return sort == Sort::kFloat || sort == Sort::kBool || (sort == Sort::kInt && host::read_number(number).is_whole);
  }
  // Other kernels may decline a number that their dtype cannot hold.
  if (sort != Sort::kFloat) return false;
  if (call.plan || call.target) return is_wide_float(call.plan ? call.plan->kind : call.target->kind);
  return call.primitive.name == "full" && is_wide_float(host::as_kind(argument(call.args, 1)));
}

std::unique_ptr<Operation> describe(const KernelCall& call, Shape key) {
  auto operation = std::make_unique<Operation>();
  operation->key.assign(key.begin(), key.end());
  operation->primitive = &call.primitive, operation->plan = call.plan;
  for (Object* arg : call.args) {
    if (const Tensor* tensor = as_tensor(arg)) {
      operation->arguments.push_back({Operation::Argument::kOperand, model_of(*tensor->array)});
      operation->elements += tensor->array->reach / tensor->kind().item_size;
    } else {
      const bool varies = is_scalar(call, arg);
      operation->arguments.push_back({varies ? Operation::Argument::kScalar : Operation::Argument::kAttribute, arg});
      operation->scalar_count += varies;
    }
  }
  if (call.target) operation->target = model_of(*call.target);
  operation->can_wait = find_bounds(call, operation->bounds) && !grows_with_decoding(call);
  return operation;
}

}  // namespace rushlight::graph
