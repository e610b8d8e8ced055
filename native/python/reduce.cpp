#include "ops/reductions.h"
#include "python/core.h"

namespace rushlight::core {

RUSHLIGHT_BINDINGS(module) {
  const auto define = [&](const char* op, Reduction reduction) {
    module.def(op, [=](nb::handle object, const nb::tuple& listed, bool keepdim) {
      const Ref<Array> input =
          over_numpy(checked_array(object, holds<double>(object) ? NPY_FLOAT64 : NPY_FLOAT32, 0, op, "input"));
      Dims dims;
      for (nb::handle dim : listed) dims.push_back(read_int(ours(dim.ptr())));
      return to_numpy(reduce(reduction, op, *input, dims, keepdim));
    });
  };
  define("sum", Reduction::kSum);
  define("amax", Reduction::kMax);
  define("amin", Reduction::kMin);
}

}  // namespace rushlight::core
