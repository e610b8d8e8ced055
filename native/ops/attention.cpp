#include "kernels/layers/attention.h"

#include "ops/broadcast.h"
#include "ops/copies.h"
#include "ops/stored.h"

namespace rushlight::core {
namespace {

constexpr const char* kOp = "scaled_dot_product_attention";
constexpr int64_t kItem = sizeof(float);

template <class T = const float>
Heads<T> heads_of(const Array* array) {
  const Shape strides = array->strides();
  constexpr int64_t kSize = sizeof(T);
  return {elements_of<T>(array), strides[0] / kSize, strides[1] / kSize, strides[2] / kSize, 1};
}

// A nonempty array of four dimensions, with contiguous rows.
Ref<Array> heads_at(Args args, size_t place, const char* name, DType dtype = DType::kFloat32) {
  Ref<Array> array = array_at(args, place);
  if (array->ndim != 4 || !array->size)
    fail(kOp, ": ", name, " has shape ", array->shape(), ", not four positive sizes");
  return array->strides()[3] == array->kind->item_size ? readable(array, dtype) : dense(array, dtype);
}

// Keys and values of a half type are read as they are.
DType cache_dtype(Args args) {
  const Ref<Array> key = array_at(args, 1), value = array_at(args, 2);
  const bool stays = key->kind == value->kind && is_computed_in_float(*key->kind) && !key->negated && !value->negated;
  return stays ? key->kind->dtype : DType::kFloat32;
}

// A new array with contiguous rows of the given length, whose other dimensions lie in the same order as `model`'s.
// Heads that were split from one projection can then be joined again without a copy.
Ref<Array> new_heads(const Array& model, int64_t columns) {
  int order[] = {2, 1, 0};
  const auto rank = [&](int d) { return std::pair(uint64_t(model.strides()[d]) - 1, -d); };
  if (columns == model.shape()[3]) std::ranges::sort(order, {}, rank);
  const int64_t shape[] = {model.shape()[0], model.shape()[1], model.shape()[2], columns};
  int64_t strides[] = {0, 0, 0, kItem};
  uint64_t stride = columns * kItem;
  for (const int d : order) strides[d] = std::exchange(stride, stride * shape[d]);
  return new_array(*model.kind, shape, strides);
}

Ref<Array> as_floats(const Array& flags) {
  Ref<Array> floats = new_floats(flags.shape());
  convert(*floats, flags);
  return floats;
}

// The checked `(query, key, value, mask, scale, causal)`. A compiled program may add a number, which then fills the
// scores where a mask of bool is true.
struct AttentionCall {
  const Ref<Array> query, key, value, mask;
  Attention sized;

  AttentionCall(Args args, DType cache)
      : query(heads_at(args, 0, "query")),
        key(heads_at(args, 1, "key", cache)),
        value(heads_at(args, 2, "value", cache)),
        mask(argument(args, 3) == host::none ? nullptr
             : args.size() > 6               ? as_floats(*array_at(args, 3))
                                             : readable(array_at(args, 3), DType::kFloat32)) {
    const Shape queries = query->shape(), keys = key->shape();
    Attention& p = sized = {queries[0], queries[1], keys[1], queries[2], keys[2], queries[3], value->shape()[3]};
    p.scale = real_at(args, 4), p.causal = int_at(args, 5);
    if (args.size() > 6) p.fill = real_at(args, 6);
    check_shape(*key, sizes({p.batch, p.key_heads, p.keys, p.depth}), kOp, "key");
    check_shape(*value, sizes({p.batch, p.key_heads, p.keys, p.value_depth}), kOp, "value");
    if (p.heads % p.key_heads) fail(kOp, ": ", p.heads, " heads cannot share ", p.key_heads, " key heads evenly");
  }

  Attention problem() const {
    Attention p = sized;
    p.query = heads_of(query), p.cache = encoding_of(*key->kind);
    if (p.cache == Encoding::kFloat32) {
      p.key = heads_of(key), p.value = heads_of(value);
    } else {
      p.narrow_key = heads_of<const uint16_t>(key), p.narrow_value = heads_of<const uint16_t>(value);
    }
    if (!mask) return p;
    const Operand added(*mask);
    const int64_t scores[] = {p.batch, p.heads, p.queries, p.keys};
    check_broadcasts_to(added, scores, kOp);
    const auto stride = [&](int d) { return added.stride_in(scores, d) / kItem; };
    p.mask = {elements_of(mask), stride(0), stride(1), stride(2), stride(3)};
    return p;
  }

  // Eight terms of each of the two products take about as long as an element of a memory-bound loop.
  int64_t work() const { return query->size * (std::min<int64_t>(sized.keys, 1 << 16) / 8 + 1); }
};

}  // namespace

RUSHLIGHT_OP(scaled_dot_product_attention) {
  const AttentionCall call(args, cache_dtype(args));
  const Attention& p = call.sized;
  const Ref<Array> out = new_heads(*call.query, p.value_depth);
  const Ref<Array> normalizers = new_floats(sizes({p.batch, p.heads, p.queries, 2}));
  launch(call.work(), attention, call.problem(), heads_of<float>(out), elements_of(normalizers));
  return give_tuple(results, narrowed(out, *array_at(args, 0)->kind), normalizers);
}

RUSHLIGHT_OP(scaled_dot_product_attention_backward) {
  argument(args, 2);
  const AttentionCall call(args.subspan(2), DType::kFloat32);
  const Attention& p = call.sized;
  const Ref<Array> grad = heads_at(args, 0, "grad");
  check_shape(*grad, sizes({p.batch, p.heads, p.queries, p.value_depth}), kOp, "grad");
  const Ref<Array> normalizers = floats_at(args, 1, sizes({p.batch, p.heads, p.queries, 2}), kOp, "normalizers");
  const Ref<Array> query = new_heads(*call.query, p.depth), key = new_heads(*call.key, p.depth);
  const Ref<Array> value = new_heads(*call.value, p.value_depth);
  launch(call.work(), attention_backward, call.problem(), heads_of(grad), elements_of(normalizers),
         AttentionGradients{heads_of<float>(query), heads_of<float>(key), heads_of<float>(value)});
  return give_tuple(results, query, key, value);
}

}  // namespace rushlight::core
