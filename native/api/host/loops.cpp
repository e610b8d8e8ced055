// Plain loops for what Python has NumPy's for: elementwise ops without a vector kernel, scans, and draws of any dtype.
#include <cmath>
#include <map>
#include <random>

#include "api/host/builtins.h"
#include "api/host/primitives.h"
#include "kernels/reductions/lines.h"
#include "ops/copies.h"
#include "ops/dtypes.h"
#include "ops/elementwise_call.h"
#include "ops/random.h"

namespace rushlight::api {
namespace {

// An op on up to four operands. Integers are unsigned where they may wrap.
struct Formula {
  int64_t (*on_ints)(const int64_t* x);
  double (*on_floats)(const double* x);
};

template <class Function>
constexpr Formula on_all(Function) {
  return {[](const int64_t* x) -> int64_t { return Function()(x); },
          [](const double* x) -> double { return Function()(x); }};
}

template <class Function>
constexpr Formula wrapping(Function) {
  return {[](const int64_t* x) -> int64_t { return Function()(reinterpret_cast<const uint64_t*>(x)); }, nullptr};
}

#define RUSHLIGHT_OF(expression) [](auto x) { return expression; }
// clang-format off
constexpr std::pair<std::string_view, Formula> kFormulas[] = {
    {"eq", on_all(RUSHLIGHT_OF(x[0] == x[1]))}, {"ne", on_all(RUSHLIGHT_OF(x[0] != x[1]))},
    {"lt", on_all(RUSHLIGHT_OF(x[0] < x[1]))}, {"le", on_all(RUSHLIGHT_OF(x[0] <= x[1]))},
    {"gt", on_all(RUSHLIGHT_OF(x[0] > x[1]))}, {"ge", on_all(RUSHLIGHT_OF(x[0] >= x[1]))},
    {"logical_and", on_all(RUSHLIGHT_OF(x[0] && x[1]))}, {"logical_or", on_all(RUSHLIGHT_OF(x[0] || x[1]))},
    {"logical_xor", on_all(RUSHLIGHT_OF(!x[0] != !x[1]))}, {"logical_not", on_all(RUSHLIGHT_OF(!x[0]))},
    {"isnan", on_all(RUSHLIGHT_OF(std::isnan(double(x[0]))))}, {"isinf", on_all(RUSHLIGHT_OF(std::isinf(double(x[0]))))},
    {"isfinite", on_all(RUSHLIGHT_OF(std::isfinite(double(x[0]))))}, {"isneginf", on_all(RUSHLIGHT_OF(x[0] == -kInf))},
    {"first_power", on_all(RUSHLIGHT_OF(x[0]))},
    {"add", wrapping(RUSHLIGHT_OF(x[0] + x[1]))}, {"sub", wrapping(RUSHLIGHT_OF(x[0] - x[1]))},
    {"mul", wrapping(RUSHLIGHT_OF(x[0] * x[1]))}, {"neg", wrapping(RUSHLIGHT_OF(-x[0]))},
    {"add_scaled", wrapping(RUSHLIGHT_OF(x[0] + x[1] * x[2]))}, {"addcmul", wrapping(RUSHLIGHT_OF(x[0] + x[1] * x[2] * x[3]))},
    {"bitwise_and", wrapping(RUSHLIGHT_OF(x[0] & x[1]))}, {"bitwise_or", wrapping(RUSHLIGHT_OF(x[0] | x[1]))},
    {"bitwise_xor", wrapping(RUSHLIGHT_OF(x[0] ^ x[1]))}, {"bitwise_not", wrapping(RUSHLIGHT_OF(~x[0]))},
    {"abs", wrapping(RUSHLIGHT_OF(x[0] >> 63 ? -x[0] : x[0]))}, {"relu", wrapping(RUSHLIGHT_OF(x[0] >> 63 ? 0 : x[0]))},
    {"sgn", {RUSHLIGHT_OF(std::clamp<int64_t>(x[0], -1, 1))}},
    {"floor", wrapping(RUSHLIGHT_OF(x[0]))}, {"ceil", wrapping(RUSHLIGHT_OF(x[0]))},
    {"round", wrapping(RUSHLIGHT_OF(x[0]))}, {"trunc", wrapping(RUSHLIGHT_OF(x[0]))},
    {"maximum", {RUSHLIGHT_OF(std::max(x[0], x[1]))}}, {"clamp_min", {RUSHLIGHT_OF(std::max(x[0], x[1]))}},
    {"minimum", {RUSHLIGHT_OF(std::min(x[0], x[1]))}}, {"clamp_max", {RUSHLIGHT_OF(std::min(x[0], x[1]))}},
};
// clang-format on

// A row-major copy in another dtype, unless it is one already.
Ref<Array> converted(Ref<Array> array, Kind& kind) {
  if (array->kind == &kind && array->row_major && array->is_aligned()) return array;
  const Ref<Array> copy = new_array(kind, array->shape());
  return convert(*copy, *array), copy;
}

// Computes in T, a block at a time.
template <class T>
bool run_formula(T (*formula)(const T*), const Plan& plan, Args operands, Ref<Array>& out) {
  constexpr int kMost = 4;
  Kind& wide = kind_on_cpu(kDTypeOf<T>);
  ElementwiseCall given, call;
  for (Object* operand : operands) {
    if (const Tensor* tensor = as_tensor(operand)) {
      given.add(tensor->array), call.add(converted(tensor->array, wide));
    } else {
      // A float is compared as the tensor's dtype holds it.
      Ref<Array> number = new_array(wide, {});
      *elements_of<T>(number) = std::is_integral_v<T> ? T(Value(operand).whole()) : T(Value(operand).real());
      call.add(plan.kind->differentiable ? converted(converted(number, *plan.kind), wide) : number);
    }
  }
  if (!out) out = given.allocate(plan);
  const Ref<Array> result = new_array(wide, out->shape());
  Loop<1 + kMost> loop;
  for (int k = call.count; k < kMost; ++k) call.inputs[k] = call.inputs[0];
  fill_loop(loop, Operand(*result), {call.inputs, kMost});
  if (!result->size) return true;
  loop.simplify(0);
  run_kernel(result->size, [&] {
    for_each_tile(loop, 8192, kStreamingGrain, [&](char* const* data, int64_t rows, int64_t columns) {
      const auto along = loop.dims[0], down = loop.dims[1];
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = 0; column < columns; ++column) {
          const auto at = [&](int k) {
            return reinterpret_cast<T*>(data[k] + row * down.stride[k] + column * along.stride[k]);
          };
          const T values[] = {*at(1), *at(2), *at(3), *at(4)};
          *at(0) = formula(values);
        }
      }
    });
  });
  return convert(*out, *result), true;
}

Lines lines_of(const Array& array, int dim) {
  return {product_of(array.shape().first(dim)), array.shape()[dim], product_of(array.shape().subspan(dim + 1))};
}

Element element_of(const Array& array) {
  return array.kind->dtype == DType::kFloat64 ? Element::kDouble : Element::kFloat;
}

// `(input, dim)`, and for sums whether to go in reverse.
template <Scan scan>
bool scanned(Args args, Results& results) {
  const Ref<Array> given = array_at(args, 0);
  const Ref<Array> input = given->kind->differentiable ? given : converted(given, kind_on_cpu(DType::kInt64));
  const Ref<Array> out = new_array(*input->kind, input->shape());
  const Lines lines = lines_of(*input, dim_at(args, 1, input->ndim));
  if (!input->kind->differentiable) {
    const uint64_t* const terms = elements_of<uint64_t>(input);
    uint64_t* const totals = elements_of<uint64_t>(out);
    for (int64_t k = 0; k < out->size; ++k) {
      const uint64_t before = k / lines.inner % lines.length ? totals[k - lines.inner] : scan == Scan::kProduct;
      totals[k] = scan == Scan::kProduct ? before * terms[k] : before + terms[k];
    }
  } else if (out->size) {
    launch(out->size, scan_lines, element_of(*input), lines, scan, args.size() > 2 && int_at(args, 2), input->data(),
           out->data());
  }
  return results.give(converted(out, *given->kind));
}

// `(factors, terms, dim, reverse)`
bool recurred(Args args, Results& results) {
  const Ref<Array> factors = array_at(args, 0), terms = converted(array_at(args, 1), *factors->kind);
  check_shape(*terms, factors->shape(), "linear_recurrence", "terms");
  const Ref<Array> out = new_array(*factors->kind, factors->shape());
  if (out->size) {
    launch(out->size, linear_recurrence, element_of(*out), lines_of(*out, dim_at(args, 2, out->ndim)), int_at(args, 3),
           factors->data(), terms->data(), out->data());
  }
  return results.give(out);
}

RandomState stream;

// A law's arguments are `(kind, shape, strides, generator, *parameters)`. It draws in the order of memory, by
// `fill(elements, count)`, which gives T.
template <class T, class Fill>
bool drawn(Args args, Results& results, const Fill& fill) {
  Kind& kind = kind_at(args, 0);
  const IntsAt shape(args, 1);
  const Ref<Array> draws = new_array(kind_on_cpu(kDTypeOf<T>), sizes({product_of(shape)}));
  fill(elements_of<T>(draws), draws->size);
  return results.give(
      array_over(converted(draws, kind)->storage, kind, 0, shape, StridesAt(args, 2, shape.size(), kind).in_bytes()));
}

bool is_double(Args args) { return kind_at(args, 0).dtype == DType::kFloat64; }

// PyTorch draws half types in ways of their own.
template <class OnFloats, class OnDoubles, class... Parameters>
bool drawn_by(Args args, Results& results, const OnFloats& on_floats, const OnDoubles& on_doubles,
              Parameters... parameters) {
  if (is_double(args))
    return drawn<double>(args, results, [&](double* out, int64_t n) { on_doubles(stream, out, n, parameters...); });
  return !kind_at(args, 0).is_narrow &&
         drawn<float>(args, results, [&](float* out, int64_t n) { on_floats(stream, out, n, parameters...); });
}

bool draw_mask(Args args, Results& results) {
  const double chance = real_at(args, 4), value = real_at(args, 5);
  if (!is_double(args))
    return drawn<float>(args, results, [&](float* out, int64_t n) { random_mask(stream, out, n, chance, value); });
  return drawn<double>(args, results, [&](double* out, int64_t n) {
    uniform_doubles(stream, out, n, 0, 1);
    for (double& each : std::span(out, n)) each = (each < chance) * value;
  });
}

bool draw_integers(Args args, Results& results) {
  // A count beyond the ints is a float, and 2^64 is given as 0.
  const Number count = host::read_number(argument(args, 5));
  const uint64_t range = count.is_whole ? count.whole : count.real < 0x1p64 ? uint64_t(count.real) : 0;
  return drawn<int64_t>(args, results, [&](int64_t* out, int64_t n) {
    random_integers(stream, out, n, int_at(args, 4), range, int_at(args, 6));
  });
}

// `(weights, count, replacement, generator)`. Several draws without replacement are left to the forward, once checked.
bool draw_categories(Args args, Results& results) {
  const bool is_simple = int_at(args, 1) == 1 || int_at(args, 2);
  const Ref<Array> chosen = choose(stream, array_at(args, 0), is_simple ? int_at(args, 1) : 0);
  return is_simple && results.give(chosen);
}

}  // namespace

bool run_plain_loop(const Plan& plan, Args operands, Ref<Array>& out) {
  std::string_view name = plan.name;
  if (name == "bitwise_not" && plan.kind->dtype == DType::kBool) name = "logical_not";
  const auto found = std::ranges::find(kFormulas, name, &std::pair<std::string_view, Formula>::first);
  if (found != std::end(kFormulas)) {
    const auto [on_ints, on_floats] = found->second;
    return plan.kind->differentiable ? on_floats && run_formula(on_floats, plan, operands, out)
                                     : run_formula(on_ints, plan, operands, out);
  }
  // The kernels for integers decline an empty result, and a division by zero.
  ElementwiseCall call;
  for (Object* operand : operands) {
    if (const Tensor* tensor = as_tensor(operand)) call.add(tensor->array);
  }
  if (const Ref<Array> result = call.allocate(plan); !result->size) return out = out ? out : result, true;
  if (plan.kernel && (name.ends_with("divide") || name == "fmod" || name == "remainder"))
    fail(plan.name, ": ZeroDivisionError.");
  return false;
}

Kernel find_own_kernel(std::string_view name) {
  constexpr std::pair<std::string_view, Kernel> kKernels[] = {
      {"cumsum", scanned<Scan::kSum>},
      {"cumprod", scanned<Scan::kProduct>},
      {"linear_recurrence", recurred},
      {"mask", draw_mask},
      {"integers", draw_integers},
      {"multinomial", draw_categories},
      {"uniform",
       [](Args a, Results& r) {
         return drawn_by(a, r, uniform_floats, uniform_doubles, real_at(a, 4), real_at(a, 5));
       }},
      {"normal",
       [](Args a, Results& r) {
         return drawn_by(a, r, draw_normal<float>, draw_normal<double>, real_at(a, 4), real_at(a, 5), int_at(a, 6));
       }},
      {"exponential",
       [](Args a, Results& r) { return drawn_by(a, r, exponential_floats, exponential_doubles, real_at(a, 4)); }},
      {"permutation",
       [](Args a, Results& r) {
         return drawn<int64_t>(a, r, [](int64_t* out, int64_t n) { random_permutation(stream, out, n); });
       }},
  };
  const auto found = std::ranges::find(kKernels, name, &std::pair<std::string_view, Kernel>::first);
  return found == std::end(kKernels) ? nullptr : found->second;
}

void start_random() { seed_stream(stream, std::random_device()()); }

}  // namespace rushlight::api

rushlight::RandomState& rushlight::core::host::random_state(Object*) { return api::stream; }
