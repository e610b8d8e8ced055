// Lets Ctrl-C, or any signal whose handler raises, end a long kernel.
#include "core/state.h"
#include "python/binding.h"
#include "runtime/pool.h"
#include "runtime/system.h"

namespace rushlight {
namespace {

// Python handles signals on this thread alone. A forked child's is the one that forked.
unsigned long main_thread;

void handle_signals_inside_kernel() {
  if (PyThread_get_thread_ident() != main_thread) return;
  if (core::this_thread_state && core::this_thread_state->runs_program) return;
  const nb::gil_scoped_acquire gil;
  handle_signals();
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  main_thread = nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  on_fork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  set_interrupt_check(handle_signals_inside_kernel);
}

}  // namespace rushlight
