// Draws keep the GIL. It is the generators' lock: unlike a mutex, it costs nothing and is safe across `fork`.
#include "ops/random.h"

#include <cstring>

#include "kernels/random/implicit_gradients.h"
#include "kernels/random/samplers.h"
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

void fill_normal(nb::handle state, nb::handle out, double mean, double deviation, bool in_blocks) {
  fill("normal", state, out, core::draw_normal<float>, core::draw_normal<double>, mean, deviation, in_blocks);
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

}  // namespace

RandomState& core::host::random_state(Object* generator) {
  static PyObject* const name = py(intern("_state"));
  // The generator keeps its state alive.
  return read_state(py(checked(PyObject_GetAttr(py(generator), name))), "draw");
}

RUSHLIGHT_BINDINGS(module) {
  module.def("random_seed", [](nb::handle object, uint64_t seed) {
    const auto array = write_contiguous<uint64_t>(object, "manual_seed", "state");
    check_shape(array.dims(), {sizeof(RandomState) / sizeof(uint64_t)}, "manual_seed", "state");
    core::seed_stream(*reinterpret_cast<RandomState*>(array.data), seed);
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
    const int type = holds<float>(weights) ? NPY_FLOAT32 : NPY_FLOAT64;
    const auto given = core::over_numpy(checked_array(weights, type, kAnyAddress, "multinomial", "weights"));
    return core::to_numpy(core::choose(read_state(state, "multinomial"), given, count));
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
