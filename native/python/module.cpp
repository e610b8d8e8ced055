// The module itself: each family's bindings, and the controls of the runtime.
#define RUSHLIGHT_IMPORTS_NUMPY
#include <cstdlib>
#include <vector>

#include "python/binding.h"
#include "runtime/buffers.h"
#include "runtime/cgroups.h"
#include "runtime/denormal_mode.h"
#include "runtime/dispatch.h"
#include "runtime/pool.h"

namespace rushlight {
namespace {

std::vector<void (*)(nb::module_&)>& families() {
  static std::vector<void (*)(nb::module_&)> registered;
  return registered;
}

}  // namespace

int register_bindings(void (*define)(nb::module_&)) {
  families().push_back(define);
  return 0;
}

RUSHLIGHT_BINDINGS(module) {
  module.def("isa", [] { return isa_name(active_isa); });
  module.def("set_isa", [](const char* name) { select_isa(name); });
  module.def("available_isas", [] {
    nb::list names;
    for (Isa isa : available_isas()) names.append(isa_name(isa));
    return names;
  });
  module.def("get_num_threads", num_threads);
  module.def("set_num_threads", [](int64_t count) {
    if (count < 1) fail("set_num_threads: expected a positive number of threads, but got ", count);
    set_num_threads(std::min<int64_t>(count, kMaxThreads));
  });
  module.def("cores_in_quota", [](const char* root) { return cores_in_quota(root).value_or(0); });
  module.def("set_flush_denormals", set_flush_denormals);
  module.def("use_buffer_cache", use_buffer_cache);
  module.def("empty_cache", empty_cache);
  module.def("cached_bytes", cached_bytes);
}

}  // namespace rushlight

NB_MODULE(_native, module) {
  if (PyArray_ImportNumPyAPI() < 0) throw nanobind::python_error();
  const char* forced = std::getenv("RUSHLIGHT_ISA");
  rushlight::select_isa(forced ? forced : "");
  for (auto define : rushlight::families()) define(module);
}
