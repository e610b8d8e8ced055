// The base class of `Tensor`: its fields, and the attributes that only read them.
#include "core/engine.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

PyTypeObject* size_class = nullptr;

Ref<Object> new_size(PyTypeObject* type, Object* tuple) {
  return checked(PyTuple_Type.tp_new(type, py(host::make_tuple({&tuple, 1})), nullptr));
}

Ref<Object> shown_shape(Tensor& tensor) {
  const Ref<Array> array = tensor.array;
  if (!array->shown_shape) array->shown_shape = new_size(size_class, shape_tuple(*array));
  return array->shown_shape;
}

PyMappingMethods size_mapping = {.mp_subscript = [](PyObject* self, PyObject* index) {
  PyObject* const item = PyTuple_Type.tp_as_mapping->mp_subscript(self, index);
  return item && PySlice_Check(index) ? for_python([=] { return new_size(Py_TYPE(self), checked(item)); }) : item;
}};

PyTypeObject size_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.SizeBase",
    .tp_as_mapping = &size_mapping,
    .tp_flags = Py_TPFLAGS_BASETYPE,
};

// For a method with one optional argument, which may be passed by name.
template <class Body>
PyMethodDef with_option(const char* name, const char* option, Body, const char* doc) {
  static const char *const own_name = name, *const own_option = option;
  const auto call = +[](PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* names) {
    return for_python([=] {
      const size_t total = count + (names ? PyTuple_GET_SIZE(names) : 0);
      if (total > 1) refuse_count(own_name, total);
      if (total > size_t(count) && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), own_option)) {
        fail<WrongType>(own_name, "() takes no keyword but '", own_option, "'.");
      }
      return Body{}(*reinterpret_cast<Tensor*>(self), total ? ours(args[0]) : host::none);
    });
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)), METH_FASTCALL | METH_KEYWORDS, doc};
}

Ref<Object> entry(const char* op, Shape entries, int64_t dim) {
  const int64_t ndim = entries.size();
  if (dim < -ndim || dim >= ndim) {
    fail<std::out_of_range>(op, ": dimension ", dim, " is out of range for a tensor with ", ndim, " dimensions.");
  }
  return make_int(entries[dim < 0 ? dim + ndim : dim]);
}

Ref<Object> size(Tensor& tensor, Object* dim) {
  if (dim == host::none) return shown_shape(tensor);
  const int64_t index = read_int(dim);
  return entry("size", tensor.array->shape(), index);
}

Ref<Object> stride(Tensor& tensor, Object* dim) {
  Dims strides;
  shown_strides(*tensor.array, strides);
  return dim == host::none ? host::make_ints(strides) : entry("stride", strides, read_int(dim));
}

Ref<Object> get_grad(Tensor& tensor) {
  if (!tensor.grad && tensor.node && tensor.node->role != Node::kLeaf)
    host::ask<"note_missing_grad">(host::hooks, &tensor);
  return or_none(tensor.grad);
}

void set_grad(Tensor& tensor, Object* value) {
  Tensor* const grad = as_tensor(value);
  const bool is_usual = grad && grad != &tensor && tensor.node && tensor.node->role == Node::kLeaf &&
                        &grad->kind() == tensor.node->kind && same_shape(grad->array->shape(), tensor.array->shape());
  if (value != host::none && !is_usual) host::ask<"check_grad">(host::hooks, &tensor, value);
  tensor.grad = grad;
}

template <class T, Ref<T> Tensor::* field, PyTypeObject& type>
PyGetSetDef reference(const char* name) {
  return property<Tensor>(
      name, [](Tensor& tensor) { return or_none(tensor.*field); },
      [](Tensor& tensor, Object* value) { tensor.*field = as_optional<T>(value, type); });
}

template <class Get>
PyGetSetDef fact(const char* name, Get get, const char* doc = nullptr) {
  return property<Tensor>(name, get, nullptr, doc);
}

PyGetSetDef tensor_attributes[] = {
    fact("_array", [](Tensor& self) { return values_of(*Ref(self.array)); }),
    fact("_kind", [](Tensor& self) { return Ref(self.array->kind); }),
    fact("_shape", [](Tensor& self) { return Ref(shape_tuple(*Ref(self.array))); }),
    fact("_ndim", [](Tensor& self) { return make_int(self.array->ndim); }),
    fact("_numel", [](Tensor& self) { return make_int(self.array->size); }),
    fact("_contiguous", [](Tensor& self) { return host::make_bool(self.array->contiguous); }),
    fact("_is_lazy", [](Tensor& self) { return host::make_bool(self.array->is_lazy()); }),
    fact("_storage_block", [](Tensor& self) { return self.array->storage; }),
    fact("_version", [](Tensor& self) { return make_int(self.version ? self.version->count : 0); }),
    property<Tensor>(
        "_elements", [](Tensor& self) { return self.array; },
        [](Tensor& self, Object* array) { self.array = &as<Array>(array, array_type); }),
    property<Tensor>(
        "_counter", [](Tensor& self) { return Ref(&self.own_version()); },
        [](Tensor& self, Object* version) { self.version = as_optional<Version>(version, version_type); }),
    property<Tensor>(
        "_inference", [](Tensor& self) { return host::make_bool(self.inference); },
        [](Tensor& self, Object* value) { self.inference = read_bool(value); }),
    property<Tensor>(
        "_node_version", [](Tensor& self) { return make_int(self.node_version); },
        [](Tensor& self, Object* value) { self.node_version = read_int(value); }),
    property<Tensor>(
        "_restriction", [](Tensor& self) { return make_int(int(self.restriction)); },
        [](Tensor& self, Object* value) { self.restriction = Restriction(read_int(value) & 3); }),
    property<Tensor>(
        "_wrap", [](Tensor& self) { return or_none(self.wrap); },
        [](Tensor& self, Object* value) { self.wrap = value == host::none ? nullptr : value; }),
    reference<Node, &Tensor::node, node_type>("_node"),
    reference<Tensor, &Tensor::base, tensor_base_type>("_base"),
    reference<Tensor, &Tensor::grad, tensor_base_type>("_grad"),

    fact(
        "shape", [](Tensor& self) { return shown_shape(self); }, "The length of each dimension."),
    fact(
        "ndim", [](Tensor& self) { return make_int(self.array->ndim); }, "The number of dimensions."),
    fact(
        "dtype", [](Tensor& self) { return self.kind().host_dtype; }, "The type of the elements."),
    fact(
        "device", [](Tensor& self) { return self.kind().device; }, "The device that holds the elements."),
    property<Tensor>(
        "requires_grad", [](Tensor& self) { return host::make_bool(self.requires_grad()); },
        [](Tensor& self, Object* wanted) { host::ask<"set_requires_grad">(host::hooks, &self, wanted); },
        "Whether ops on this tensor are recorded, so that a gradient can be found for it."),
    property<Tensor>(
        "grad", [](Tensor& self) { return get_grad(self); }, [](Tensor& self, Object* grad) { set_grad(self, grad); },
        "None until a backward pass reaches this tensor; then its gradient, to which later passes add."),
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict},
    {},
};

PyMethodDef tensor_methods[] = {
    with_option(
        "size", "dim", [](Tensor& self, Object* dim) { return size(self, dim); },
        "size($self, /, dim=None)\n--\n\nReturn the shape, or the length of dimension `dim`."),
    with_option(
        "stride", "dim", [](Tensor& self, Object* dim) { return stride(self, dim); },
        "stride($self, /, dim=None)\n--\n\n"
        "Return how many elements of storage one step takes along each dimension, or along `dim`."),
    method<Tensor, 0>(
        "dim", [](Tensor& self, Args) { return make_int(self.array->ndim); },
        "dim($self, /)\n--\n\nReturn the number of dimensions."),
    method<Tensor, 0>(
        "numel", [](Tensor& self, Args) { return make_int(self.array->size); },
        "numel($self, /)\n--\n\nReturn the number of elements."),
    {},
};

PyMappingMethods tensor_mapping = {.mp_length = [](PyObject* self) -> Py_ssize_t {
  const Array& array = *reinterpret_cast<Tensor*>(self)->array;
  if (array.ndim) return array.shape()[0];
  return PyErr_SetString(PyExc_TypeError, "len: a 0-d tensor has no length. Use `.numel()` or `.item()`."), -1;
}};

int traverse_tensor(PyObject* object, visitproc visit, void* arg) {
  const Tensor& self = *reinterpret_cast<Tensor*>(object);
  for (const void* each :
       {(void*)self.node, (void*)self.base, (void*)self.grad, (void*)self.wrap, (void*)self.attributes}) {
    Py_VISIT(py(each));
  }
  return 0;
}

int clear_tensor(PyObject* object) {
  Tensor& self = *reinterpret_cast<Tensor*>(object);
  self.node = nullptr, self.base = nullptr, self.grad = nullptr, self.wrap = nullptr, self.attributes = nullptr;
  return 0;
}

void keep_for_graph(Tensor& dying) {
  const Node* const node = dying.node;
  if (!node || node->references == 1 || !node->leaf || node->leaf->target != &dying || dying.wrap) return;
  try {
    bequeath(dying, Py_TYPE(py(&dying))->tp_finalize ? host::tensor_type : dying.type);
  } catch (std::exception&) {
    // Without memory for an heir, the graph goes on without its leaf.
  }
}

void end_tensor(PyObject* self) {
  if (reinterpret_cast<Tensor*>(self)->weak_references) PyObject_ClearWeakRefs(self);
  keep_for_graph(*reinterpret_cast<Tensor*>(self));
  destruct<Tensor>(self);
}

void* tensor_class(Args args, size_t place) {
  if (place >= args.size()) return host::tensor_type;
  auto* const type = reinterpret_cast<PyTypeObject*>(&as<Object>(args[place], PyType_Type));
  if (type == &tensor_base_type || !PyType_IsSubtype(type, &tensor_base_type))
    fail<WrongType>("Expected a class of tensors.");
  return type;
}

// The only element as a number, or None if finding it takes more than a look.
Ref<Object> plain_item(Tensor& tensor) {
  settle(*tensor.array->storage);
  const Array& array = *tensor.array;
  if (array.size != 1 || !array.is_plain() || tensor.wrap || thread_state().level) return host::none;
  const auto read = [&]<class T>(T value) { return std::memcpy(&value, array.data(), sizeof value), value; };
  switch (array.kind->dtype) {
      // clang-format off
    case DType::kBool: return host::make_bool(read(uint8_t{}));
    case DType::kInt32: return make_int(read(int32_t{}));
    case DType::kInt64: return make_int(read(int64_t{}));
    case DType::kFloat32: return checked(PyFloat_FromDouble(read(float{})));
    case DType::kFloat64: return checked(PyFloat_FromDouble(read(double{})));
    default: return host::none;
      // clang-format on
  }
}

PyGetSetDef version_attributes[] = {
    property<Version>(
        "count", [](Version& self) { return make_int(self.count); },
        [](Version& self, Object* count) { self.count = read_int(count); }),
    property<Version>("written_at", [](Version& self) { return make_int(self.written_at); }),
    {},
};

}  // namespace

PyTypeObject version_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Version",
    .tp_getset = version_attributes,
};

PyTypeObject tensor_base_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.TensorBase",
    .tp_basicsize = sizeof(Tensor),
    .tp_dealloc = [](PyObject* self) { PyObject_GC_UnTrack(self), end_tensor(self), Py_TYPE(self)->tp_free(self); },
    .tp_as_mapping = &tensor_mapping,
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = traverse_tensor,
    .tp_clear = clear_tensor,
    .tp_weaklistoffset = offsetof(Tensor, weak_references),
    .tp_methods = tensor_methods,
    .tp_getset = tensor_attributes,
    .tp_dictoffset = offsetof(Tensor, attributes),
    .tp_new =
        [](PyTypeObject*, PyObject*, PyObject*) {
          return PyErr_Format(PyExc_TypeError, "A tensor cannot be made without elements. Use `torch.tensor`.");
        },
};

RUSHLIGHT_BINDINGS(module) {
  size_type.tp_base = &PyTuple_Type;
  for (PyTypeObject* type : {&size_type, &version_type, &tensor_base_type}) add_type(module, *type);
  define<2>(module, "bind_tensor_classes", [](Args args) {
    host::tensor_type = Py_NewRef(py(tensor_class(args, 0)));
    recycle_tensors(host::tensor_type, end_tensor);
    size_class = reinterpret_cast<PyTypeObject*>(Py_NewRef(py(&as<Object>(args[1], PyType_Type))));
    return host::none;
  });
  define<2, 3>(module, "new_tensor", [](Args args) {
    return new_tensor(adopt(args[0], as<Kind>(args[1], kind_type)), thread_state().inference, tensor_class(args, 2));
  });
  define<1, 2>(module, "alias_of",
               [](Args args) { return alias_of(tensor_of(args[0]), tensor_of(args[0]).array, tensor_class(args, 1)); });
  define<1>(module, "mark_written", [](Args args) { return tensor_of(args[0]).mark_written(), host::none; });
  define<1>(module, "plain_item", [](Args args) { return plain_item(tensor_of(args[0])); });
}

}  // namespace rushlight::core
