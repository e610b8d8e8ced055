// Loops over the fields of many tensors. On a small model, Python spends longer on these than the kernels take.
#include <Python.h>
#include <structmember.h>

#include <utility>
#include <vector>

#include "python/binding.h"

namespace rushlight {
namespace {

nb::object checked(PyObject* made) {
  if (!made) throw nb::python_error();
  return nb::steal(made);
}

// One of a class's `__slots__`.
class Slot {
 public:
  Slot(nb::handle cls, const char* name) : name_(name) {
    const nb::object member = cls.attr(name);
    if (!Py_IS_TYPE(member.ptr(), &PyMemberDescr_Type)) fail(name, " is not a slot");
    owner_ = PyDescr_TYPE(member.ptr());
    offset_ = reinterpret_cast<PyMemberDescrObject*>(member.ptr())->d_member->offset;
  }

  nb::handle of(nb::handle object) const {
    PyObject* value = field(object);
    if (!value) fail("a ", owner_->tp_name, " has no ", name_);
    return value;
  }

  void set(nb::handle object, nb::handle value) const {
    PyObject*& place = field(object);
    Py_XDECREF(std::exchange(place, Py_NewRef(value.ptr())));
  }

 private:
  PyObject*& field(nb::handle object) const {
    if (!PyObject_TypeCheck(object.ptr(), owner_)) fail("expected a ", owner_->tp_name);
    return *reinterpret_cast<PyObject**>(reinterpret_cast<char*>(object.ptr()) + offset_);
  }

  const char* name_;
  PyTypeObject* owner_;
  Py_ssize_t offset_;
};

class Tensors {
 public:
  Tensors(nb::object cls, nb::object unshared, nb::object own_counter, nb::object tick)
      : class_(cls),
        unshared_(unshared),
        own_counter_(own_counter),
        tick_(tick),
        array_(cls, "_array"),
        kind_(cls, "_kind"),
        counter_(cls, "_counter"),
        node_(cls, "_node"),
        view_(cls, "_view"),
        wrap_(cls, "_wrap"),
        grad_(cls, "_grad"),
        version_(unshared.type(), "version"),
        written_at_(unshared.type(), "written_at"),
        inference_(unshared.type(), "inference") {}

  bool is_plain(nb::handle value) const {
    if (!value.type().is(class_) || !node_.of(value).is_none() || !grad_.of(value).is_none()) return false;
    if (!view_.of(value).is_none() && value.attr("requires_grad").is(Py_True)) return false;
    return PyDict_GET_SIZE(checked(PyObject_GenericGetDict(value.ptr(), nullptr)).ptr()) == 0;
  }

  nb::object layouts(nb::tuple tensors) const {
    std::vector<int64_t> words;
    words.reserve(8 * tensors.size());
    for (nb::handle tensor : tensors) {
      if (!is_plain(tensor)) return nb::none();
      const auto kind = reinterpret_cast<int64_t>(kind_.of(tensor).ptr());  // Kinds live for good.
      words.insert(words.end(), {kind, is_inference(tensor)});
      if (!PyArray_Check(array_.of(tensor).ptr())) continue;  // On a GPU, where nothing is replayed.
      PyArrayObject* array = as_numpy(array_.of(tensor));
      words.push_back(PyArray_NDIM(array));
      words.insert(words.end(), PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
      words.insert(words.end(), PyArray_STRIDES(array), PyArray_STRIDES(array) + PyArray_NDIM(array));
    }
    if (has_repeats(tensors)) return nb::none();
    return nb::bytes(words.data(), words.size() * sizeof(int64_t));
  }

  nb::list arrays(nb::handle tensors) const {
    nb::list found;
    for (nb::handle tensor : tensors) found.append(array_.of(tensor));
    return found;
  }

  nb::bytes have_grads(nb::list tensors) const {
    std::string flags;
    for (nb::handle tensor : tensors) flags.push_back(!grad_.of(tensor).is_none());
    return nb::bytes(flags.data(), flags.size());
  }

  void drop_grads(nb::list tensors) const {
    for (size_t k = 0; k < tensors.size(); ++k) grad_.set(nb::object(tensors[k]), Py_None);
  }

  void set_grads(nb::list tensors, nb::list kinds, nb::list arrays) const {
    auto* type = reinterpret_cast<PyTypeObject*>(class_.ptr());
    for (size_t k = 0; k < std::min({tensors.size(), kinds.size(), arrays.size()}); ++k) {
      const nb::object grad = checked(type->tp_alloc(type, 0));
      array_.set(grad, arrays[k]), kind_.set(grad, kinds[k]), counter_.set(grad, unshared_);
      for (const Slot* slot : {&node_, &view_, &wrap_, &grad_}) slot->set(grad, Py_None);
      grad_.set(nb::object(tensors[k]), grad);
    }
  }

  void mark_written(nb::list tensors) const {
    const nb::object now = tick_();
    for (size_t k = 0; k < tensors.size(); ++k) {
      const nb::object tensor = tensors[k];
      nb::object counter = nb::borrow(counter_.of(tensor));
      const int64_t version = nb::cast<int64_t>(version_.of(counter));
      if (version == 0) counter = own_counter_(tensor);
      version_.set(counter, nb::int_(version + 1));
      written_at_.set(counter, now);
    }
  }

  nb::object gather(nb::handle params, nb::handle states, nb::tuple names, nb::handle kind) const {
    if (!PyList_Check(params.ptr()) || !PyDict_Check(states.ptr())) return nb::none();
    std::vector<nb::list> columns(2 + names.size());
    nb::list written;
    const auto take = [&](size_t column, nb::handle tensor) {
      if (!tensor || !PyObject_TypeCheck(tensor.ptr(), reinterpret_cast<PyTypeObject*>(class_.ptr())) ||
          !kind_.of(tensor).is(kind) || is_inference(tensor)) {
        return false;
      }
      columns[column].append(array_.of(tensor));
      if (column != 1) written.append(tensor);
      return true;
    };
    const nb::list copy = nb::steal<nb::list>(checked(PySequence_List(params.ptr())).release());
    nb::handle usual = class_;
    for (nb::handle param : copy) {
      // A subclass may find its gradient in a way of its own.
      if (!param.type().is(usual) && !(usual = param.type()).attr("grad").is(class_.attr("grad"))) return nb::none();
      const nb::handle grad = grad_.of(param);
      if (grad.is_none()) continue;
      if (!take(0, param) || !take(1, grad)) return nb::none();
      const nb::object state = nb::borrow(PyDict_GetItem(states.ptr(), param.ptr()));
      for (size_t k = 0; k < names.size(); ++k) {
        if (names[k].is_none()) continue;
        if (!state || !take(2 + k, PyDict_GetItem(state.ptr(), names[k].ptr()))) return nb::none();
      }
    }
    if (has_repeats(copy)) return nb::none();
    nb::list lists;
    for (const nb::list& column : columns) lists.append(column);
    return nb::make_tuple(lists, written);
  }

 private:
  bool is_inference(nb::handle tensor) const { return inference_.of(counter_.of(tensor)).is(Py_True); }

  static bool has_repeats(nb::handle sequence) {
    PyObject** items = PySequence_Fast_ITEMS(sequence.ptr());
    std::vector<PyObject*> sorted(items, items + PySequence_Fast_GET_SIZE(sequence.ptr()));
    std::ranges::sort(sorted);
    return std::ranges::adjacent_find(sorted) != sorted.end();
  }

  nb::object class_, unshared_, own_counter_, tick_;
  Slot array_, kind_, counter_, node_, view_, wrap_, grad_, version_, written_at_, inference_;
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  nb::class_<Tensors>(module, "Tensors")
      .def(nb::init<nb::object, nb::object, nb::object, nb::object>())
      .def("is_plain", &Tensors::is_plain, "value"_a.none())
      .def("layouts", &Tensors::layouts)
      .def("arrays", &Tensors::arrays)
      .def("have_grads", &Tensors::have_grads)
      .def("drop_grads", &Tensors::drop_grads)
      .def("set_grads", &Tensors::set_grads)
      .def("mark_written", &Tensors::mark_written)
      .def("gather", &Tensors::gather);
}

}  // namespace rushlight
