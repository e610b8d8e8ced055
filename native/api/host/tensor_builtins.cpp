// What translated code asks of tensors and dtypes, and the checks that Python too has in C++.
#include <map>

#include "api/generated/definitions.h"
#include "ops/arguments.h"
#include "ops/copies.h"
#include "ops/dtypes.h"
#include "ops/views.h"

namespace rushlight::api::py {
namespace {

Array& array_of(Value tensor) { return *tensor.tensor().array; }
const Facts& facts(Value dtype) { return facts_of(dtype.kind()); }

Value one_or_all(Value values, List arguments) {
  if (arguments.size() == 1) return values;
  if (!values) fail<std::out_of_range>("A 0-dim tensor has no dimension ", arguments[1].whole(), ".");
  return at(values, normalize_dim("size", arguments[1], len(values)));
}

Value element(const Kind& kind, const char* place) {
  Value found = None;
  with_type(kind.dtype, [&]<class T>(T) {
    using Wide =
        std::conditional_t<std::is_same_v<T, bool>, bool, std::conditional_t<std::is_integral_v<T>, int64_t, double>>;
    found = Wide(load<T>(place));
  });
  return found;
}

bool is_mask(Value entry) { return entry.sort() == kTensor && entry.kind().dtype == DType::kBool; }

// Whether an entry of an index needs neither converting nor checking.
bool is_ready(Value entry) {
  if (entry.sort() == kTensor) return array_of(entry).ndim && (is_mask(entry) || entry.kind().dtype == DType::kInt64);
  if (entry.sort() != kSlice) return entry.sort() & (kNone | kEllipsis | kInt);
  return std::ranges::all_of(entry.items(), [](Value bound) { return bound.sort() & (kNone | kInt); }) &&
         (is(get_step(entry), None) || get_step(entry) > 0);
}

int dims_used(Value entry) {
  return entry.sort() & (kNone | kEllipsis | kBool) ? 0 : is_mask(entry) ? array_of(entry).ndim : 1;
}

}  // namespace

Value grad_enabled() { return thread_state().grad_enabled; }
Value inference() { return thread_state().inference; }
Value default_dtype() { return &kind_on_cpu(core::default_dtype); }

Value get_shape(Value tensor) { return Ref(shape_tuple(array_of(tensor))); }
Value get_ndim(Value tensor) { return array_of(tensor).ndim; }
Value get_numel(Value tensor) { return array_of(tensor).size; }
Value get_size(Value tensor) { return array_of(tensor).size; }
Value get_contiguous(Value tensor) { return array_of(tensor).contiguous; }
Value get_kind(Value tensor) { return &tensor.kind(); }
Value get_dtype(Value tensor) { return &tensor.kind(); }
Value get_requires_grad(Value tensor) { return tensor.tensor().requires_grad(); }
Value get_node(Value tensor) { return tensor.tensor().node; }
Value get_base(Value tensor) { return tensor.tensor().base; }
Value set_base(Value tensor, Value base) { return tensor.tensor().base = as_tensor(base.get()), None; }
Value set_counter(Value tensor, Value nothing) {
  return nothing.sort() == kNone ? (tensor.tensor().version = nullptr, None) : absent("sharing a version counter");
}
Value named_for_number(Value result) {
  static auto& variants = *new std::map<const void*, std::pair<std::string, Class>>;
  Node* const node = result.tensor().node;
  if (!node || node->role != Node::kRules) return result;
  auto& [name, variant] = variants[node->type];
  if (name.empty()) variant = class_of(node), name = variant.name, name.back() = '1', variant.name = name.c_str();
  return node->type = &variant, result;
}
Value get_restriction(Value tensor) { return int(tensor.tensor().restriction); }
Value set_restriction(Value tensor, Value number) {
  return tensor.tensor().restriction = Restriction(number.whole()), None;
}
Value get_inference(Value tensor) { return tensor.tensor().inference; }
Value get_strides(Value tensor) { return host::make_ints(array_of(tensor).strides()); }
Value get_offset(Value tensor) { return array_of(tensor).offset; }
Value get_reach(Value tensor) { return array_of(tensor).reach; }
Value get_is_dense(Value tensor) { return array_of(tensor).is_dense(); }
Value get_storage_block(Value tensor) { return array_of(tensor).storage; }
Value get_writable(Value storage) { return as<Storage>(storage).writable; }
Value on_size(List arguments) { return one_or_all(get_shape(arguments[0]), arguments); }

Value on_stride(List arguments) {
  Dims strides;
  shown_strides(array_of(arguments[0]), strides);
  return one_or_all(host::make_ints(strides), arguments);
}

Value on_item(Value tensor) {
  Ref<Array> array = &array_of(tensor);
  if (array->size != 1) {
    fail("item: a Tensor with ", array->size,
         " elements cannot be converted to a number. Reduce it, as with `.sum()`.");
  }
  if (array->kind->is_narrow) array = dense(array);
  return element(*array->kind, elements_of<char>(array));
}

Value on_tolist(Value tensor) {
  if (!array_of(tensor).ndim) return on_item(tensor);
  const Value made = pack({});
  for (Value row : each(tensor)) on_append(made, on_tolist(row));
  return made;
}

Value alias_of(Value tensor) { return core::alias_of(tensor.tensor()); }

Value get_category(Value dtype) { return facts(dtype).category; }
Value get_itemsize(Value dtype) { return facts(dtype).item_size; }
Value get_is_signed(Value dtype) { return facts(dtype).is_signed; }
Value get_is_floating_point(Value dtype) { return dtype.kind().differentiable && !dtype.kind().is_complex; }
Value get_differentiable(Value dtype) { return dtype.kind().differentiable; }
Value get_wide(Value dtype) { return &kind_on_cpu(DType(facts(dtype).wide)); }
Value get_min(Value dtype) { return dtype.kind().differentiable ? facts(dtype).min : int_(facts(dtype).min); }
Value get_max(Value dtype) { return dtype.kind().differentiable ? facts(dtype).max : int_(facts(dtype).max); }
Value get_eps(Value dtype) { return facts(dtype).eps; }

Value own_promote_types(Value first, Value second) {
  const int promoted = facts(first).promoted[int(second.kind().dtype)];
  if (promoted < 0) fail("There is no promotion between ", facts(first).name, " and ", facts(second).name, ".");
  return &kind_on_cpu(DType(promoted));
}

Value own_may_overlap(Value shape, Value strides) {
  Kind& bytes = kind_on_cpu(DType::kUInt8);
  return array_over(nullptr, bytes, 0, IntsOf(shape.get()), IntsOf(strides.get()).data())->may_overlap_itself();
}

Value as_int(Value op, Value name, Value value) {
  return value.sort() == kInt ? value : host::as_int(op.get(), name.get(), value.get());
}
Value as_ints(Value op, Value name, Value values) { return host::as_ints(op.get(), name.get(), values.get()); }
Value spread_ints(List arguments) { return core::spread_ints(arguments.args()); }
Value per_dim(List arguments) { return core::per_dim(arguments.args()); }
Value broadcast_shape(List arguments) { return core::broadcast_shape(arguments.args()); }
Value broadcasts_to(Value shape, Value target) {
  return core::broadcasts_to(IntsOf(shape.get()), IntsOf(target.get()));
}
Value check_sizes(Value op, Value sizes) { return core::check_sizes(op.get(), sizes.get()); }
Value normalize_dim(Value op, Value dim, Value ndim) { return core::normalize_dim(op.get(), dim.get(), ndim.whole()); }

Value normalize_dims(Value op, Value dims, Value ndim) {
  Dims found;
  return core::normalize_dims(op.get(), dims.get(), ndim.whole(), found), host::make_ints(found);
}

Value reduced_dims(Value op, Value dims, Value ndim) { return core::reduced_dims(op.get(), dims.get(), ndim.whole()); }
Value dense_strides(Value tensor) { return core::dense_strides(array_of(tensor)); }
Value viewable_shape(Value tensor, Value sizes) { return core::viewable_shape(array_of(tensor), each(sizes).args()); }
Value can_view(Value tensor, Value shape) { return bool(reshaped(array_of(tensor), IntsOf(shape.get()))); }
Value is_channels_last(Value tensor) { return core::is_channels_last(array_of(tensor)); }

Value fits_linear(Value input, Value weight, Value bias) {
  return core::fits_linear(array_of(input), array_of(weight), is(bias, None) ? nullptr : &array_of(bias));
}

// The key of the view, whether it ends in an int, and the tensors that pick from the view by their dimensions. None if
// an entry must be converted first. `_ops/indexing/subscripts.py` tells the rest.
Value split_index(Value tensor, Value index, Value is_converted) {
  const List entries = index.sort() == kTuple ? each(index) : List(std::span(&index, 1));
  if (!is_converted && !std::ranges::all_of(entries, is_ready)) return None;
  const Shape shape = array_of(tensor).shape();
  int spare = shape.size(), dim = 0, made = 0;
  for (Value entry : entries) spare -= dims_used(entry);
  if (spare < 0) fail<std::out_of_range>("Too many indices for a tensor of dimension ", shape.size(), ".");

  const Value key = pack({}), pickers = dict(key), whole = slice({None});
  for (Value entry : entries) {
    const int count = entry.sort() == kEllipsis ? std::exchange(spare, 0) : dims_used(entry);
    if (entry.sort() & (kTensor | kBool)) put(pickers, made, entry);
    if (is_mask(entry) && !same_shape(array_of(entry).shape(), shape.subspan(dim, count))) {
      fail<std::out_of_range>("The shape of the mask ", array_of(entry).shape(), " does not match the shape ", shape,
                              " of the indexed tensor at dimension ", dim, ".");
    }
    if (entry.sort() == kInt && (entry.whole() < -shape[dim] || entry.whole() >= shape[dim])) {
      fail<std::out_of_range>("index ", entry.whole(), " is out of bounds for dimension ", dim, " with size ",
                              shape[dim], ".");
    }
    const bool spans = entry.sort() & (kTensor | kEllipsis);
    for (int k = 0; k < (spans ? count : 1); ++k) on_append(key, spans ? whole : entry.sort() == kBool ? None : entry);
    dim += count, made += spans ? count : entry.sort() != kInt;
  }
  const bool needs_view = !pickers || on_count(key, whole) != len(key), selects = key && at(key, -1).sort() == kInt;
  return on_append(key, Ellipsis), pack({needs_view ? key : None, selects, pickers});
}

}  // namespace rushlight::api::py
