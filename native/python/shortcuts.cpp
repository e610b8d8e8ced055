#include "python/shortcuts.h"

#include "core/layouts.h"
#include "ops/arguments.h"
#include "ops/dense.h"
#include "ops/growing_cache.h"

namespace rushlight::core {
namespace {

template <Name name, class... Arguments>
Ref<Object> apply(const Arguments&... arguments) {
  Object* const args[] = {static_cast<Object*>(arguments)...};
  return call(primitive_named<name>(), args);
}

Object* at(Args args, size_t place) { return place < args.size() ? args[place] : nullptr; }
bool is_absent(Object* value) { return !value || value == host::none; }
bool is_flag(Object* value) { return !value || PyBool_Check(py(value)); }
bool is_set(Object* flag) { return py(flag) == Py_True; }

// Null unless it is a strided tensor on the CPU, with dimensions and elements.
Ref<Array> plain(Object* value) {
  const Tensor* const tensor = value ? as_tensor(value) : nullptr;
  const bool fits = tensor && tensor->kind().is_cpu && !has_layout(tensor->kind());
  return fits && tensor->array->ndim && tensor->array->size ? tensor->array : nullptr;
}

// Counted from the front, or -1 for what is no dimension.
int dim_of(Object* value, int ndim) {
  int overflow = 1;
  const int64_t dim = value && PyLong_CheckExact(py(value)) ? PyLong_AsLongLongAndOverflow(py(value), &overflow) : 0;
  return overflow || dim < -ndim || dim >= ndim ? -1 : dim < 0 ? dim + ndim : dim;
}

Ref<Object> view(Args args) {
  const Ref<Array> input = plain(at(args, 0));
  const Ref<Object> shape = input ? viewable_shape(*input, args.subspan(1)) : nullptr;
  return is_absent(shape) ? nullptr : apply<"view">(args[0], shape);
}

Ref<Object> transpose(Args args) {
  const Ref<Array> input = args.size() == 3 ? plain(args[0]) : nullptr;
  if (!input) return nullptr;
  const int first = dim_of(args[1], input->ndim), second = dim_of(args[2], input->ndim);
  return first < 0 || second < 0 ? nullptr : apply<"transpose">(args[0], make_int(first), make_int(second));
}

Ref<Object> unsqueeze(Args args) {
  const Ref<Array> input = args.size() == 2 ? plain(args[0]) : nullptr;
  const int dim = input && input->ndim < kMaxDims ? dim_of(args[1], input->ndim + 1) : -1;
  if (dim < 0) return nullptr;
  Dims shape(input->shape().first(dim));
  shape.push_back(1), shape.append(input->shape().subspan(dim));
  return apply<"unsqueeze">(args[0], host::make_ints(shape));
}

Ref<Object> contiguous(Args args) {
  const Ref<Array> input = args.size() == 1 ? plain(args[0]) : nullptr;
  return input && input->contiguous ? args[0] : nullptr;
}

// `tensor[...]` with a tuple that holds no tensor.
Ref<Object> subscript(Args args) {
  const Ref<Array> input = args.size() == 2 ? plain(args[0]) : nullptr;
  Args entries, parts;
  if (!input || !PyTuple_CheckExact(py(args[1])) || !host::read_items(args[1], entries)) return nullptr;
  if (std::ranges::any_of(entries, as_tensor)) return nullptr;
  const Ref<Object> split = split_index(input, args[1], false);
  if (!host::read_items(split, parts)) return nullptr;
  return is_set(parts[1]) ? apply<"select">(args[0], parts[0]) : apply<"slice">(args[0], parts[0]);
}

// `to(dtype)`
Ref<Object> to(Args args) {
  const Ref<Array> input = args.size() == 2 ? plain(args[0]) : nullptr;
  if (!input || input->kind->is_complex) return nullptr;
  if (args[1] == input->kind->host_dtype) return args[0];
  if (!args[1] || args[1]->type != input->kind->host_dtype->type || !input->contiguous) return nullptr;
  // Only the kind that is wanted may be asked for: making bfloat16's imports ml_dtypes, which can take a second.
  static Object* const number = host::intern("number");
  const DType dtype = DType(read_int(checked(PyObject_GetAttr(py(args[1]), py(number)))));
  if (dtype < DType::kFloat16 || dtype > DType::kFloat64) return nullptr;
  return apply<"to_copy">(args[0], &kind_on_cpu(dtype), host::none);
}

// `mean(dim, keepdim)`
Ref<Object> mean(Args args) {
  const Ref<Array> input = args.size() <= 3 ? plain(at(args, 0)) : nullptr;
  const int64_t dim = input && is_computed_in_float(*input->kind) ? dim_of(at(args, 1), input->ndim) : -1;
  if (dim < 0 || !is_flag(at(args, 2))) return nullptr;
  return apply<"mean">(args[0], host::make_ints({&dim, 1}), host::make_bool(is_set(at(args, 2))));
}

// `cat(tensors, dim)`
Ref<Object> cat(Args args) {
  Args items;
  if (args.size() != 2 || !args[0] || !host::read_items(args[0], items) || items.empty()) return nullptr;
  const Ref<Array> first = plain(items[0]);
  const int dim = first ? dim_of(args[1], first->ndim) : -1;
  if (dim < 0) return nullptr;
  Small<Ref<Object>, 8> all;
  all.push_back(make_int(dim));
  bool have_channels_last = true;
  for (Object* item : items) {
    const Ref<Array> part = plain(item);
    if (!part || part->kind != first->kind || part->ndim != first->ndim) return nullptr;
    for (int d = 0; d < part->ndim; ++d) {
      if (d != dim && part->shape()[d] != first->shape()[d]) return nullptr;
    }
    all.push_back(item), have_channels_last = have_channels_last && is_channels_last(*part);
  }
  if (have_channels_last) return nullptr;
  if (items.size() == 2 && dim == 2) {
    if (Ref<Tensor> grown = grow_cache(*as_tensor(all[1]), *as_tensor(all[2]))) return grown;
  }
  return call(primitive_named<"cat">(), as_args(all));
}

// `linear(input, weight, bias)`
Ref<Object> linear(Args args) {
  const Ref<Array> input = plain(at(args, 0)), weight = plain(at(args, 1)), bias = plain(at(args, 2));
  if (args.size() > 3 || !input || !weight || (!bias && !is_absent(at(args, 2)))) return nullptr;
  return fits_linear(*input, *weight, bias) ? apply<"linear">(args[0], args[1], bias ? args[2] : host::none) : nullptr;
}

// `(query, key, value, attn_mask, dropout_p, is_causal, scale, enable_gqa)`, with no mask, dropout or gradient.
Ref<Object> attention(Args args) {
  const Ref<Array> query = plain(at(args, 0)), key = plain(at(args, 1)), value = plain(at(args, 2));
  Object *const dropout = at(args, 4), *const scale = at(args, 6);
  if (!query || !key || !value || thread_state().grad_enabled || !is_absent(at(args, 3))) return nullptr;
  if (dropout && (!PyFloat_CheckExact(py(dropout)) || PyFloat_AS_DOUBLE(py(dropout)) != 0)) return nullptr;
  if (!is_flag(at(args, 5)) || !is_flag(at(args, 7)) || !scale || !PyFloat_CheckExact(py(scale))) return nullptr;
  if (!is_computed_in_float(*query->kind) || key->kind != query->kind || value->kind != query->kind) return nullptr;
  const Shape queries = query->shape(), keys = key->shape();
  if (query->ndim != 4 || key->ndim != 4 || !same_shape(keys, value->shape())) return nullptr;
  const bool shares_evenly = queries[1] == keys[1] || (is_set(at(args, 7)) && queries[1] % keys[1] == 0);
  if (queries[0] != keys[0] || queries[3] != keys[3] || !shares_evenly) return nullptr;
  const Ref<Object> results =
      apply<"scaled_dot_product_attention">(args[0], read_cache(*as_tensor(args[1])), read_cache(*as_tensor(args[2])),
                                            host::none, scale, host::make_bool(is_set(at(args, 5))));
  return ours(PyTuple_GET_ITEM(py(results), 0));
}

}  // namespace

Shortcut find_shortcut(std::string_view qualified_name) {
  constexpr std::pair<std::string_view, Shortcut> kShortcuts[] = {
      {"Tensor.view", view},
      {"Tensor.reshape", view},
      {"Tensor.transpose", transpose},
      {"Tensor.unsqueeze", unsqueeze},
      {"Tensor.contiguous", contiguous},
      {"Tensor.__getitem__", subscript},
      {"Tensor.to", to},
      {"Tensor.mean", mean},
      {"cat", cat},
      {"linear", linear},
      {"scaled_dot_product_attention", attention},
  };
  for (const auto& [name, shortcut] : kShortcuts) {
    if (name == qualified_name) return shortcut;
  }
  return nullptr;
}

RUSHLIGHT_BINDINGS(module) {
  define<1>(module, "read_cache", [](Args args) { return read_cache(tensor_of(args[0])); });
}

}  // namespace rushlight::core
