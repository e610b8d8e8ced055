// What convolutions and pools need to know on any device.
#include "ops/dense.h"
#include "ops/pooling.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

Ref<Object> window_tables(Object* plan) {
  const Windows windows(plan);
  if (!windows.fit) return host::none;
  Small<Ref<Object>, 3> tables;
  for (const std::vector<Window>& rows : std::span(windows.tables, windows.size.size())) {
    const Ref<Array> table = new_array(kind_on_cpu(DType::kInt64), sizes({int64_t(rows.size()), 3}));
    std::ranges::copy(rows, elements_of<Window>(table));
    tables.push_back(values_of(*table));
  }
  return host::make_tuple(as_args(tables));
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  define<1>(module, "window_tables", [](Args args) { return window_tables(args[0]); });
  define<1>(module, "is_channels_last",
            [](Args args) { return host::make_bool(is_channels_last(*tensor_of(args[0]).array)); });
}

}  // namespace rushlight::core
