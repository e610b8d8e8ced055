#include "kernels/elementwise/range_check.h"

#include <cmath>

#include "python/binding.h"

namespace rushlight {
namespace {

struct Range {
  double low, high;
  bool open_low, open_high, whole;
};

template <class T>
bool holds_for(nb::handle object, Range range) {
  const auto input = read_contiguous<T>(object, "in_range", "input");
  const T* const end = input.data + input.size();
  if constexpr (std::is_integral_v<T>) {
    return std::all_of(input.data, end, [=](double value) {
      return (range.open_low ? value > range.low : value >= range.low) &&
             (range.open_high ? value < range.high : value <= range.high);
    });
  } else {
    const T low = range.open_low ? std::nextafter(T(range.low), T(INFINITY)) : T(range.low);
    const T high = range.open_high ? std::nextafter(T(range.high), T(-INFINITY)) : T(range.high);
    return all_within(input.data, input.size(), low, high) &&
           (!range.whole || std::all_of(input.data, end, [](T value) { return value - std::trunc(value) == 0; }));
  }
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("in_range", [](nb::handle input, double low, double high, bool open_low, bool open_high, bool whole) {
    const Range range{low, high, open_low, open_high, whole};
    if (holds<float>(input)) return holds_for<float>(input, range);
    return holds<int64_t>(input) ? holds_for<int64_t>(input, range) : holds_for<double>(input, range);
  });
}

}  // namespace rushlight
