// What the translated definitions are written in: Python's built-in functions, on `Value`.
//
// scripts/cpp_api reads this file, and uses what is declared at the start of a line with `Value`. `get_x`
// reads an attribute and `set_x` writes it, `on_x` is a method, `own_x` replaces a function of that name in
// src/rushlight, and `f_with_k` is `f` with the keyword `k`. A function whose parameter is a `List` takes any number.
#pragma once

#include <limits>

#include "api/host/values.h"

namespace rushlight::api {

constexpr double kInf = std::numeric_limits<double>::infinity(), kNan = std::numeric_limits<double>::quiet_NaN();

// clang-format off
extern Value operator+(Value, Value), operator-(Value, Value), operator*(Value, Value), operator/(Value, Value),
    operator%(Value, Value), operator&(Value, Value), operator|(Value, Value), operator^(Value, Value),
    operator<<(Value, Value), operator==(Value, Value), operator!=(Value, Value), operator<(Value, Value),
    operator<=(Value, Value), operator>(Value, Value), operator>=(Value, Value), operator-(Value), operator~(Value);
// clang-format on

namespace py {

// Syntax.

extern Value None, Ellipsis, InPlace;

[[noreturn]] void raise(Value message);
// For what has no translation.
[[noreturn]] Value absent(const char* where);
bool is(Value first, Value second);
bool is_a(Value value, unsigned types);
bool contains(Value collection, Value item);
List each(Value collection);
Value pack(List items);
Value chain(List sequences);
// `count` may be None.
Value unpacked(Value sequence, Value count);
Value at(Value whole, Value key);
Value at_or(Value sequence, Value place, Value otherwise);
Value put(Value whole, Value key, Value item);
Value replaced(Value sequence, Value place, Value item);
Value floordiv(Value first, Value second);
Value matmul(Value first, Value second);
Value function(Entry entry, List captured);
Value call(Value function, List arguments);
Value apply(Value function, Value arguments);
Value text(std::string_view characters);
Value lasting(Value value);

Value grad_enabled();
Value inference();
Value default_dtype();

// Built-in functions and methods.

Value len(Value value);
Value type_name(Value value);
Value bool_(Value value);
Value int_(Value value);
Value float_(Value value);
Value float32(Value value);
Value index(Value value);
Value str(Value value);
Value abs(Value value);
Value pow(Value base, Value exponent);
Value divmod(Value first, Value second);
Value round(Value value);
Value floor(Value value);
Value ceil(Value value);
Value sqrt(Value value);
Value isfinite(Value value);
Value isinf(Value value);
Value tuple(Value collection);
Value set(Value collection);
Value dict(Value pairs);
Value slice(List bounds);
Value range(List bounds);
Value zip(List collections);
Value map(List function_and_collections);
Value filter(Value function, Value collection);
Value enumerate(List collection_and_start);
Value reversed(Value collection);
Value sorted(Value collection);
Value sorted_with_reverse(Value collection, Value reverse);
Value sorted_with_key(Value collection, Value key);
Value next(List collection_and_default);
Value any(Value collection);
Value all(Value collection);
Value sum(List collection_and_start);
Value prod(Value collection);
Value reduce(Value function, Value collection);
Value min(List values);
Value max(List values);
Value on_append(Value list, Value item);
Value on_insert(Value list, Value place, Value item);
Value on_index(Value sequence, Value item);
Value on_count(Value sequence, Value item);
Value on_items(Value dict);
Value on_get(List dict_key_and_default);
Value on_format(List template_and_values);
Value on_join(Value separator, Value texts);
Value on_startswith(Value text, Value start);
Value get_getitem(Value sequence);
Value get_start(Value slice);
Value get_stop(Value slice);
Value get_step(Value slice);

// Tensors and dtypes.

Value get_shape(Value tensor);
Value get_ndim(Value tensor);
Value get_numel(Value tensor);
Value get_contiguous(Value tensor);
Value get_kind(Value tensor);
Value get_dtype(Value tensor);
Value get_requires_grad(Value tensor);
Value get_node(Value tensor);
Value get_base(Value tensor);
Value set_base(Value tensor, Value base);
Value set_counter(Value tensor, Value nothing);
// LibTorch names the node of `x + 2` AddBackward1, where Python's is AddBackward0.
Value named_for_number(Value result);
Value get_restriction(Value tensor);
Value set_restriction(Value tensor, Value restriction);
Value get_inference(Value tensor);
Value get_size(Value tensor);
Value get_strides(Value tensor);
Value get_offset(Value tensor);
Value get_reach(Value tensor);
Value get_is_dense(Value tensor);
Value get_storage_block(Value tensor);
Value get_writable(Value storage);
Value on_stride(List tensor_and_dim);
Value on_size(List tensor_and_dim);
Value on_item(Value tensor);
Value on_tolist(Value tensor);
Value alias_of(Value tensor);

Value get_category(Value dtype);
Value get_itemsize(Value dtype);
Value get_is_signed(Value dtype);
Value get_is_floating_point(Value dtype);
Value get_differentiable(Value dtype);
Value get_wide(Value dtype);
Value get_min(Value dtype);
Value get_max(Value dtype);
Value get_eps(Value dtype);
Value own_promote_types(Value first, Value second);
Value own_primitive_named(Value name);
Value get_in_place(Value primitive);
Value own_may_overlap(Value shape, Value strides);
Value own_einsum(List equation_and_operands);
Value own_pull_back(List twin_grad_needs_and_arguments);

// Of `ops/arguments.h`, and the like.

Value as_int(Value op, Value name, Value value);
Value as_ints(Value op, Value name, Value values);
Value spread_ints(List arguments);
Value per_dim(List arguments);
Value broadcast_shape(List op_and_shapes);
Value broadcasts_to(Value shape, Value target);
Value check_sizes(Value op, Value sizes);
Value normalize_dim(Value op, Value dim, Value ndim);
Value normalize_dims(Value op, Value dims, Value ndim);
Value reduced_dims(Value op, Value dims, Value ndim);
Value dense_strides(Value tensor);
Value viewable_shape(Value tensor, Value sizes);
Value can_view(Value tensor, Value shape);
Value is_channels_last(Value tensor);
Value fits_linear(Value input, Value weight, Value bias);
Value split_index(Value tensor, Value index, Value is_converted);

}  // namespace py
}  // namespace rushlight::api
