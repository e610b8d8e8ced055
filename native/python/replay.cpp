// `Replay`: a program that is built once, instruction by instruction, and then run many times.
#include "graph/instructions.h"

namespace rushlight {
namespace {

using namespace replay;

struct Replay {
  Memory memory;
  std::vector<Instruction> instructions;
  std::vector<Place> exports;
  bool running = false;

  void add(Instruction instruction) {
    if (running) fail("replay: cannot change a program while it runs");
    instructions.push_back(std::move(instruction));
  }

  // `arguments` has None where the arrays of `places`, a list of `(position, place)`, go.
  // Unless `finished`, the results may be scalars or share memory.
  void add_call(nb::object function, nb::list arguments, nb::list places, nb::list results, bool finished) {
    std::vector<nb::object> given;
    for (nb::handle argument : arguments) given.push_back(nb::borrow(argument));
    std::vector<std::pair<size_t, Place>> arrays;
    for (nb::handle entry : places) {
      arrays.emplace_back(nb::cast<size_t>(entry[0]), memory.place(entry[1], false));
      if (arrays.back().first >= given.size()) fail("replay: no argument ", arrays.back().first);
    }
    std::vector<int> storages;  // Negative for a result that nothing uses.
    for (nb::handle storage : results) storages.push_back(nb::cast<int>(storage));
    add([=, this, pointers = std::vector<PyObject*>(given.size())]() mutable {
      for (const auto& [position, place] : arrays) given[position] = memory.array(place);
      std::ranges::transform(given, pointers.begin(), [](const nb::object& each) { return each.ptr(); });
      nb::object made = nb::steal(PyObject_Vectorcall(function.ptr(), pointers.data(), pointers.size(), nullptr));
      if (!made) throw nb::python_error();
      for (const auto& [position, place] : arrays) given[position].reset();
      const auto take = [&](int storage, nb::object result) {
        if (storage >= 0) finished ? memory.adopt(storage, result) : memory.adopt_or_copy(storage, std::move(result));
      };
      if (storages.empty()) return;
      if (!PyTuple_Check(made.ptr()) && !PyList_Check(made.ptr())) return take(storages[0], std::move(made));
      std::vector<nb::object> parts;
      for (size_t k = 0; k < storages.size(); ++k) parts.push_back(made[k]);
      made.reset();
      for (size_t k = 0; k < storages.size(); ++k) take(storages[k], std::move(parts[k]));
    });
  }

  // `inputs` fill the storages from 0 on. Returns the arrays of the exports from `first_export` up to `last_export`.
  nb::list run(nb::list inputs, size_t first, size_t last, size_t first_export, size_t last_export) {
    if (running) fail("replay: the program is already running");
    running = true;
    nb::list exported;
    try {
      int storage = 0;
      for (nb::handle input : inputs) memory.adopt(storage++, input);
      for (size_t index = first; index < last; ++index) {
        if (index % 256 == 255) handle_signals();  // Long kernels look for themselves.
        instructions.at(index)();
      }
      for (size_t index = first_export; index < last_export; ++index) exported.append(memory.array(exports.at(index)));
    } catch (...) {
      running = false;
      throw;
    }
    running = false;
    return exported;
  }
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  // A captured step is usually a global, which is still alive when the interpreter ends.
  nb::set_leak_warnings(false);
  module.attr("CHAIN_REGISTERS") = kChainRegisters;
  nb::class_<Replay>(module, "Replay")
      .def(nb::init<>())
      .def("__len__", [](const Replay& self) { return self.instructions.size(); })
      .def("storage", [](Replay& self, nb::handle model, bool fixed) { return self.memory.add(model, fixed); })
      .def("export", [](Replay& self, nb::handle place) { self.exports.push_back(self.memory.place(place, false)); })
      .def("allocate", [](Replay& self, int storage) { self.add([&self, storage] { self.memory.allocate(storage); }); })
      .def("release", [](Replay& self, int storage) { self.add([&self, storage] { self.memory.release(storage); }); })
      .def("elementwise", [](Replay& self, const char* name, nb::handle out,
                             nb::list operands) { self.add(elementwise(self.memory, name, out, operands)); })
      .def("chain", [](Replay& self, int64_t size, int64_t item_size,
                       nb::list links) { self.add(chain(self.memory, size, item_size, links)); })
      .def("copy", [](Replay& self, nb::handle out, nb::handle source) { self.add(copy(self.memory, out, source)); })
      .def("sum", [](Replay& self, nb::handle out, nb::handle source) { self.add(sum(self.memory, out, source)); })
      .def(
          "product",
          [](Replay& self, nb::handle out, nb::handle a, nb::handle b, nb::handle bias, bool accumulate,
             nb::handle activation) { self.add(product(self.memory, out, a, b, bias, accumulate, activation)); },
          "out"_a, "a"_a, "b"_a, "bias"_a.none(), "accumulate"_a, "activation"_a.none())
      .def("call", &Replay::add_call)
      .def("run", &Replay::run)
      .def("finish", [](Replay& self) {
        if (!self.running) self.memory.release_all();
      });
}

}  // namespace rushlight
