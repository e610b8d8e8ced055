#include "kernels/elementwise/range_check.h"

#include <cmath>

#include "core/layouts.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

struct Range {
  double low, high;
  bool open_low, open_high, whole;
};

template <class T>
bool holds_for(const T* data, int64_t size, Range range) {
  const T* const end = data + size;
  if constexpr (std::is_integral_v<T>) {
    return std::all_of(data, end, [=](double value) {
      return (range.open_low ? value > range.low : value >= range.low) &&
             (range.open_high ? value < range.high : value <= range.high);
    });
  } else {
    const T low = range.open_low ? std::nextafter(T(range.low), T(INFINITY)) : T(range.low);
    const T high = range.open_high ? std::nextafter(T(range.high), T(-INFINITY)) : T(range.high);
    return all_within(data, size, low, high) &&
           (!range.whole || std::all_of(data, end, [](T value) { return value - std::trunc(value) == 0; }));
  }
}

template <class T>
bool holds_for(nb::handle object, Range range) {
  const auto input = read_contiguous<T>(object, "in_range", "input");
  return holds_for(input.data, input.size(), range);
}

bool in_range(nb::handle input, Range range) {
  if (holds<float>(input)) return holds_for<float>(input, range);
  return holds<int64_t>(input) ? holds_for<int64_t>(input, range) : holds_for<double>(input, range);
}

// `(tensor, low, high, open_low, open_high, whole)`
bool surely_in_range(Args args) {
  const Ref<Array> array = tensor_of(args[0]).array;
  const DType dtype = array->kind->dtype;
  const auto is_number = [](Object* bound) { return PyFloat_CheckExact(py(bound)) || PyLong_CheckExact(py(bound)); };
  if (thread_state().level || has_layout(*array->kind) || !is_number(args[1]) || !is_number(args[2])) return false;
  const Range range{host::read_number(args[1]).real, host::read_number(args[2]).real, read_bool(args[3]),
                    read_bool(args[4]), read_bool(args[5])};
  settle(*array->storage);
  if (!array->is_plain() || !array->is_aligned()) return false;
  // One value that has been expanded is looked at once.
  const int64_t count = array->reach - array->offset == array->kind->item_size ? 1 : array->size;
  if (count > 1 && !array->is_dense()) return false;
  const auto holds = [&]<class T>(T) { return holds_for(reinterpret_cast<const T*>(array->data()), count, range); };
  return dtype == DType::kFloat32   ? holds(0.0f)
         : dtype == DType::kFloat64 ? holds(0.0)
                                    : dtype == DType::kInt64 && holds(int64_t{});
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("in_range", [](nb::handle input, double low, double high, bool open_low, bool open_high, bool whole) {
    return in_range(input, {low, high, open_low, open_high, whole});
  });
  define<6>(module, "surely_in_range", [](Args args) { return host::make_bool(surely_in_range(args)); });
}

}  // namespace rushlight::core
