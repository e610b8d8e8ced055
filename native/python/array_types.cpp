// `Kind`, `Storage` and `Array` as Python sees them.
#include "core/layouts.h"
#include "ops/registry.h"
#include "python/core.h"

namespace rushlight::core {
namespace {

// `Kind(dtype, device, siblings, is_strided)`, where `siblings` gives this device's kind for a NumPy dtype.
PyObject* new_kind(PyTypeObject* type, PyObject* arguments, PyObject*) {
  return for_python([=] {
    static uint16_t strided_count = 0, other_count = kFirstLayoutKind;
    Args args;
    if (!host::read_items(ours(arguments), args) || args.size() != 4) refuse_count("Kind", args.size());
    Ref<Kind> kind = construct<Kind>(type->tp_alloc(type, 0));
    ++kind->references;
    kind->host_dtype = args[0], kind->device = args[1], kind->siblings = args[2];
    kind->array_dtype = &as<Object>(attribute(args[0], "numpy"), PyArrayDescr_Type);
    kind->dtype = DType(read_int(attribute(args[0], "number")));
    const bool is_strided = read_bool(args[3]);
    kind->number = is_strided ? strided_count++ : other_count++;
    kind->item_size = read_int(attribute(args[0], "itemsize"));
    const std::string device = nb::str(nb::handle(py(args[1]))).c_str();
    kind->is_cpu = is_strided && device == "cpu", kind->is_meta = is_strided && device == "meta";
    kind->differentiable = kind->dtype > DType::kInt64, kind->is_complex = kind->dtype >= DType::kComplex32;
    kind->is_narrow = kind->differentiable && kind->item_size < (kind->is_complex ? 8 : 4);
    return kind;
  });
}

// `move_to(root, kind)`: every tensor over the storage follows it to that memory.
Ref<Object> move_storage(Storage& storage, Args args) {
  PyArrayObject* const root = root_of(numpy(&as<Object>(args[0], PyArray_Type)));
  const Kind& kind = as<Kind>(args[1], kind_type);
  settle(storage);
  const Ref<Object> old = storage.data ? root_of(storage) : storage.owner.get();
  take_root(storage, root, kind);
  Small<Ref<Object>, 8> stale;
  while (storage.mirrored) stale.push_back(storage.mirrored->take_mirror());
  retire(old);
  return host::none;
}

// `array(kind, offset, shape, strides)`, all in bytes.
Ref<Object> array_in_storage(Storage& storage, Args args) {
  Dims shape, strides;
  const int64_t offset = read_int(args[1]);
  const bool are_ints = host::read_ints(args[2], shape) && host::read_ints(args[3], strides);
  if (!are_ints || shape.size() != strides.size() || offset < 0 ||
      std::ranges::any_of(strides, [](int64_t each) { return each < 0; })) {
    fail("An array needs an offset, and a stride for each size, none of them negative.");
  }
  Kind& kind = as<Kind>(args[0], kind_type);
  const bool on_cpu = (storage.data || storage.unfilled) && (!storage.owner || PyArray_CheckExact(py(storage.owner)));
  if (kind.is_cpu != on_cpu) fail("An array must be on the device of its storage.");
  return array_over(&storage, kind, offset, shape, strides.data());
}

PyGetSetDef storage_attributes[] = {
    property<Storage>("root", [](Storage& storage) { return Ref(root_of(storage)); }),
    property<Storage>("nbytes", [](Storage& storage) { return make_int(storage.size); }),
    property<Storage>("address",
                      [](Storage& storage) {
                        settle(storage), storage.exposed = true;
                        return make_int(reinterpret_cast<intptr_t>(storage.data));
                      }),
    property<Storage>("is_private",
                      [](Storage& storage) { return host::make_bool(!storage.exposed && host::is_private(storage)); }),
    property<Storage>("writable", [](Storage& storage) { return host::make_bool(storage.writable); }),
    property<Storage>("written_at", [](Storage& storage) { return make_int(storage.written_at); }),
    {},
};

PyMethodDef storage_methods[] = {
    method<Storage, 2>("move_to", [](Storage& storage, Args args) { return move_storage(storage, args); }),
    method<Storage, 4>("array", [](Storage& storage, Args args) { return array_in_storage(storage, args); }),
    {},
};

PyGetSetDef array_attributes[] = {
    property<Array>("storage", [](Array& array) { return array.storage; }),
    property<Array>("kind", [](Array& array) { return Ref(array.kind); }),
    property<Array>("offset", [](Array& array) { return make_int(array.offset); }),
    property<Array>("reach", [](Array& array) { return make_int(array.reach); }),
    property<Array>("shape", [](Array& array) { return Ref(shape_tuple(array)); }),
    property<Array>("strides", [](Array& array) { return host::make_ints(array.strides()); }),
    property<Array>("conjugated", [](Array& array) { return host::make_bool(array.conjugated); }),
    property<Array>("negated", [](Array& array) { return host::make_bool(array.negated); }),
    property<Array>("is_dense", [](Array& array) { return host::make_bool(array.is_dense()); }),
    property<Array>("may_overlap_itself", [](Array& array) { return host::make_bool(array.may_overlap_itself()); }),
    property<Array>("mirror", [](Array& array) { return Ref(mirror_of(array)); }),
    {},
};

PyMethodDef array_methods[] = {
    method<Array, 1>("viewed", [](Array& array, Args args) { return adopt_view(args[0], array); }),
    {},
};

// `described(kind, shape, strides)`: an array of the meta device. The strides count elements, and may be None.
Ref<Object> described(Args args) {
  Kind& kind = as<Kind>(args[0], kind_type);
  if (!kind.is_meta) fail("Only an array of the meta device can be described.");
  const IntsAt shape(args, 1);
  return new_array(kind, shape, StridesAt(args, 2, shape.size(), kind).in_bytes());
}

}  // namespace

PyTypeObject kind_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Kind",
    .tp_basicsize = sizeof(Kind),
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_new = new_kind,
};

PyTypeObject storage_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Storage",
    .tp_weaklistoffset = offsetof(Storage, weak_references),
    .tp_methods = storage_methods,
    .tp_getset = storage_attributes,
};

PyTypeObject array_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.Array",
    .tp_weaklistoffset = offsetof(Array, weak_references),
    .tp_methods = array_methods,
    .tp_getset = array_attributes,
};

RUSHLIGHT_BINDINGS(module) {
  for (PyTypeObject* type : {&kind_type, &storage_type, &array_type}) add_type(module, *type);
  define<3>(module, "described", [](Args args) { return described(args); });
  define<2>(module, "adopt", [](Args args) { return adopt(args[0], as<Kind>(args[1], kind_type)); });
}

}  // namespace rushlight::core
