#include "kernels/layers/attention.h"

#include <algorithm>

#include "python/broadcast.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "scaled_dot_product_attention";

template <class T>
Heads<T> heads_of(const Array<T>& array) {
  return {array.data, array.strides[0], array.strides[1], array.strides[2], array.shape[3] == 1 ? 1 : array.strides[3]};
}

// A nonempty array of four dimensions, with contiguous rows.
Array<const float> read_heads(nb::handle object, const char* name) {
  auto array = read_array<float>(object, kOp, name);
  if (array.ndim != 4 || array.size() == 0)
    fail(kOp, ": ", name, " has shape ", array.dims(), ", not four positive sizes");
  return array.strides[3] == 1 ? array : read_contiguous<float>(object, kOp, name);
}

// A new array with contiguous rows of the given length, whose other dimensions lie in the same order as `model`'s.
// Heads that were split from one projection can then be joined again without a copy.
Array<float> new_heads(const Array<const float>& model, int64_t columns) {
  int order[] = {2, 1, 0};
  const auto rank = [&](int d) { return static_cast<uint64_t>(std::abs(model.strides[d])) - 1; };
  if (columns == model.shape[3]) std::ranges::stable_sort(order, {}, rank);
  const int64_t shape[] = {model.shape[0], model.shape[1], model.shape[2], columns};
  int64_t strides[] = {0, 0, 0, 1};
  uint64_t stride = columns;
  for (const int d : order) strides[d] = std::exchange(stride, stride * shape[d]);
  return new_array<float>(shape, strides);
}

struct AttentionCall {
  Array<const float> query, key, value;
  nb::object mask;
  Attention problem;

  AttentionCall(nb::handle q, nb::handle k, nb::handle v, nb::handle mask_object, float scale, bool causal)
      : query(read_heads(q, "query")), key(read_heads(k, "key")), value(read_heads(v, "value")) {
    Attention& p =
        problem = {query.shape[0], query.shape[1],  key.shape[1],  query.shape[2],  key.shape[2], query.shape[3],
                   value.shape[3], heads_of(query), heads_of(key), heads_of(value), {},           scale,
                   causal};
    check_shape(key.dims(), {p.batch, p.key_heads, p.keys, p.depth}, kOp, "key");
    check_shape(value.dims(), {p.batch, p.key_heads, p.keys, p.value_depth}, kOp, "value");
    if (p.heads % p.key_heads) fail(kOp, ": ", p.heads, " heads cannot share ", p.key_heads, " key heads evenly");
    if (mask_object.is_none()) return;
    mask = checked_array(mask_object, NPY_FLOAT32, 0, kOp, "mask");
    const Operand added = operand_of(as_numpy(mask));
    const int64_t scores[] = {p.batch, p.heads, p.queries, p.keys};
    check_broadcasts_to(added, scores, kOp);
    const auto stride = [&](int d) { return added.stride_in(scores, d) / added.item_size; };
    p.mask = {reinterpret_cast<const float*>(added.data), stride(0), stride(1), stride(2), stride(3)};
  }

  int64_t work() const { return query.size() * std::min<int64_t>(problem.keys, 1 << 16); }
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def(
      "attention",
      [](nb::handle query, nb::handle key, nb::handle value, nb::handle mask, float scale, bool causal) {
        const AttentionCall call(query, key, value, mask, scale, causal);
        const Attention& p = call.problem;
        const auto out = new_heads(call.query, p.value_depth);
        const auto normalizers = new_array<float>({p.batch, p.heads, p.queries, 2});
        run_kernel(call.work(), [&] { attention(p, heads_of(out), normalizers.data); });
        return nb::make_tuple(out.object, normalizers.object);
      },
      "query"_a, "key"_a, "value"_a, "mask"_a.none(), "scale"_a, "causal"_a);

  module.def(
      "attention_backward",
      [](nb::handle grad_object, nb::handle normalizers_object, nb::handle query, nb::handle key, nb::handle value,
         nb::handle mask, float scale, bool causal) {
        const AttentionCall call(query, key, value, mask, scale, causal);
        const Attention& p = call.problem;
        const auto grad = read_heads(grad_object, "grad");
        const auto normalizers = read_contiguous<float>(normalizers_object, kOp, "normalizers");
        check_shape(grad.dims(), {p.batch, p.heads, p.queries, p.value_depth}, kOp, "grad");
        check_shape(normalizers.dims(), {p.batch, p.heads, p.queries, 2}, kOp, "normalizers");
        const auto dq = new_heads(call.query, p.depth), dk = new_heads(call.key, p.depth);
        const auto dv = new_heads(call.value, p.value_depth);
        run_kernel(call.work(), [&] {
          attention_backward(p, heads_of(grad), normalizers.data,
                             AttentionGradients{heads_of(dq), heads_of(dk), heads_of(dv)});
        });
        return nb::make_tuple(dq.object, dk.object, dv.object);
      },
      "grad"_a, "normalizers"_a, "query"_a, "key"_a, "value"_a, "mask"_a.none(), "scale"_a, "causal"_a);
}

}  // namespace rushlight
