// Draws keep the GIL. It is the generators' lock: unlike a mutex, it costs nothing and is safe across `fork`.
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/elementwise/range_check.h"
#include "kernels/random/implicit_gradients.h"
#include "kernels/random/samplers.h"
#include "ops/dense.h"
#include "python/binding.h"
#include "python/core.h"
#include "runtime/buffers.h"

namespace rushlight {
namespace {

// The caller's arguments keep the array alive.
RandomState& read_state(nb::handle object, const char* op) {
  const auto array = write_contiguous<uint64_t>(object, op, "state");
  check_shape(array.dims(), {sizeof(RandomState) / sizeof(uint64_t)}, op, "state");
  auto& state = *reinterpret_cast<RandomState*>(array.data);
  if (state.used > RandomState::kWords) fail(op, ": the generator's state is corrupt. Seed it again.");
  // MT19937 never leaves a state of zeros, where a sampler that rejects draws would wait for ever.
  if (std::all_of(state.words + 1, std::end(state.words), [](uint32_t word) { return word == 0; })) {
    fail(op, ": the generator's state is all zeros. Seed it again.");
  }
  return state;
}

// Calls the kernel with the state, out's data and size, and the rest of the arguments.
template <class T, class Kernel, class... Args>
void fill_as(const char* op, nb::handle state, nb::handle object, Kernel kernel, Args... args) {
  constexpr int kFlags = NPY_ARRAY_WRITEABLE | NPY_ARRAY_C_CONTIGUOUS | kAnyAddress;
  const Array<T> out(checked_array(object, numpy_type<T>(), kFlags, op, "out"));
  if (PyArray_ISALIGNED(as_numpy(object))) return kernel(read_state(state, op), out.data, out.size(), args...);
  const Scratch<T> draws(out.size());
  kernel(read_state(state, op), draws.data(), out.size(), args...);
  std::memcpy(PyArray_DATA(as_numpy(object)), draws.data(), out.size() * sizeof(T));
}

template <class ForFloats, class ForDoubles, class... Args>
void fill(const char* op, nb::handle state, nb::handle object, ForFloats floats, ForDoubles doubles, Args... args) {
  holds<float>(object) ? fill_as<float>(op, state, object, floats, args...)
                       : fill_as<double>(op, state, object, doubles, args...);
}

template <class T>
void draw_normal(RandomState& state, T* out, int64_t n, double mean, double deviation, bool in_blocks) {
  if (!in_blocks || n < kNormalBlock) {
    const Scratch<double> draws(n);
    normal_pairs(state, draws.data(), n, mean, deviation);
    std::copy_n(draws.data(), n, out);
  } else if constexpr (std::is_same_v<T, float>) {
    normal_floats(state, out, n, mean, deviation);
  } else {
    normal_doubles(state, out, n, mean, deviation);
  }
}

void fill_normal(nb::handle state, nb::handle out, double mean, double deviation, bool in_blocks) {
  fill("normal", state, out, draw_normal<float>, draw_normal<double>, mean, deviation, in_blocks);
}

// Returns `kernel(first, others..., out, n)` for float64 arrays of one shape.
template <class Kernel, class... Handles>
nb::object map_doubles(const char* op, const Kernel& kernel, nb::handle object, Handles... others) {
  const auto first = read_contiguous<double>(object, op, "a parameter");
  const auto out = new_array<double>(first.dims());
  [[maybe_unused]] const auto read_other = [&](nb::handle other) {
    auto array = read_contiguous<double>(other, op, "a parameter");
    check_shape(array.dims(), first.dims(), op, "a parameter");
    return array;
  };
  kernel(first.data, read_other(others).data..., out.data, out.size());
  return out.object;
}

template <class Kernel, class... Handles>
nb::object draw_each(const char* op, const Kernel& kernel, nb::handle state, Handles... parameters) {
  return map_doubles(op, [&](auto... args) { kernel(read_state(state, op), args...); }, parameters...);
}

template <class T, class Kernel>
nb::object choose(const Kernel& kernel, nb::handle state_object, nb::handle object, int64_t count) {
  const auto weights = read_contiguous<T>(object, "multinomial", "weights");
  if (weights.ndim < 1 || weights.ndim > 2 || count < 0) {
    fail("multinomial: cannot draw ", count, " samples from weights of shape ", weights.dims());
  }
  if (!all_within(weights.data, weights.size(), T(0), std::numeric_limits<T>::max())) {
    fail("multinomial: the probability tensor holds inf, nan or a negative number. Weights must be finite and >= 0.");
  }
  const int64_t rows = weights.ndim == 2 ? weights.shape[0] : 1, n = weights.shape[weights.ndim - 1];
  for (int64_t row = 0; row < rows; ++row) {
    if (all_within(weights.data + row * n, n, T(0), T(0))) {
      fail("multinomial: row ", row, " has no positive weight, so nothing can be drawn from it.");
    }
  }
  const auto out = weights.ndim == 2 ? new_array<int64_t>({rows, count}) : new_array<int64_t>({count});
  RandomState& state = read_state(state_object, "multinomial");
  for (int64_t row = 0; row < rows && count > 0; ++row) {
    kernel(state, weights.data + row * n, n, out.data + row * count, count);
  }
  return out.object;
}

}  // namespace

namespace core {

// A law's arguments are `(kind, shape, strides, generator, *parameters)`. Its kernel draws only T.
template <class T, class Kernel, class... Parameters>
static bool drawn(Args args, Results& results, const Kernel& kernel, Parameters... parameters) {
  Kind& kind = kind_at(args, 0);
  if (kind.dtype != kDTypeOf<T> || argument(args, 2) != host::none) return false;
  static PyObject* const name = py(host::intern("_state"));
  const Ref<Object> state = checked(PyObject_GetAttr(py(argument(args, 3)), name));
  const Ref<Array> result = new_array(kind, IntsAt(args, 1));
  kernel(read_state(py(state), "draw"), elements_of<T>(result), result->size, parameters...);
  return results.give(result);
}

RUSHLIGHT_OP(uniform) {
  const double low = real_at(args, 4), high = real_at(args, 5);
  return drawn<float>(args, results, uniform_floats, low, high) ||
         drawn<double>(args, results, uniform_doubles, low, high);
}

RUSHLIGHT_OP(normal) {
  const double mean = real_at(args, 4), deviation = real_at(args, 5);
  const bool in_blocks = int_at(args, 6);
  return drawn<float>(args, results, draw_normal<float>, mean, deviation, in_blocks) ||
         drawn<double>(args, results, draw_normal<double>, mean, deviation, in_blocks);
}

RUSHLIGHT_OP(integers) {
  const Number count = host::read_number(argument(args, 5));
  return count.is_whole &&
         drawn<int64_t>(args, results, random_integers, int_at(args, 4), count.whole, int_at(args, 6));
}

RUSHLIGHT_OP(permutation) { return drawn<int64_t>(args, results, random_permutation); }

}  // namespace core

RUSHLIGHT_BINDINGS(module) {
  module.def("random_seed", [](nb::handle object, uint64_t seed) {
    const auto array = write_contiguous<uint64_t>(object, "manual_seed", "state");
    check_shape(array.dims(), {sizeof(RandomState) / sizeof(uint64_t)}, "manual_seed", "state");
    auto& state = *reinterpret_cast<RandomState*>(array.data);
    state = {{static_cast<uint32_t>(seed)}, RandomState::kWords, 0, 0, seed};
    for (uint32_t i = 1; i < RandomState::kWords; ++i) {
      state.words[i] = 1812433253u * (state.words[i - 1] ^ state.words[i - 1] >> 30) + i;
    }
  });
  module.def("random_uniform", [](nb::handle state, nb::handle out, double low, double high) {
    fill("uniform", state, out, uniform_floats, uniform_doubles, low, high);
  });
  module.def("random_normal", fill_normal);
  module.def("random_exponential", [](nb::handle state, nb::handle out, double rate) {
    fill("exponential", state, out, exponential_floats, exponential_doubles, rate);
  });
  module.def("random_mask", [](nb::handle state, nb::handle object, double chance, float value) {
    if (!(chance >= 0 && chance <= 1)) fail("bernoulli: the probability must be between 0 and 1, but is ", chance);
    fill_as<float>("bernoulli", state, object, random_mask, chance, value);
  });
  module.def("random_integers", [](nb::handle state, nb::handle object, int64_t low, uint64_t range, bool wide) {
    fill_as<int64_t>("randint", state, object, random_integers, low, range, wide);
  });
  module.def("random_permutation", [](nb::handle state, nb::handle object) {
    fill_as<int64_t>("randperm", state, object, random_permutation);
  });
  module.def("random_choice", [](nb::handle state, nb::handle weights, int64_t count) {
    return holds<float>(weights) ? choose<float>(choose_by_floats, state, weights, count)
                                 : choose<double>(choose_by_doubles, state, weights, count);
  });
  module.def("random_gamma",
             [](nb::handle state, nb::handle shape) { return draw_each("gamma", gamma_draws, state, shape); });
  module.def("random_poisson",
             [](nb::handle state, nb::handle rate) { return draw_each("poisson", poisson_draws, state, rate); });
  module.def("random_binomial", [](nb::handle state, nb::handle count, nb::handle chance) {
    return draw_each("binomial", binomial_draws, state, count, chance);
  });
  module.def("gamma_slope",
             [](nb::handle shape, nb::handle draw) { return map_doubles("gamma_slope", gamma_slopes, shape, draw); });
  module.def("beta_slope", [](nb::handle a, nb::handle b, nb::handle draw) {
    return map_doubles("beta_slope", beta_slopes, a, b, draw);
  });
}

}  // namespace rushlight
