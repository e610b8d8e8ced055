// Blocks of a GPU's memory, and the count of their bytes.
#include <map>

#include "python/gpu.h"

namespace rushlight::gpu {
namespace {

struct Usage {
  int64_t allocated = 0, most_allocated = 0, most_reserved = 0;
};

std::map<int, Usage>& usage = *new std::map<int, Usage>;

Ref<Block> new_block(Ref<Object> allocation, int64_t bytes, int device) {
  Ref<Block> block = construct<Block>(block_type.tp_alloc(&block_type, 0));
  // The pool hands out multiples of 512 bytes.
  block->allocation = std::move(allocation), block->counted = (bytes + 511) & -512, block->device = device;
  Usage& use = usage[device];
  use.most_allocated = std::max(use.most_allocated, use.allocated += block->counted);
  return block;
}

PyGetSetDef block_attributes[] = {
    property<Block>("allocation", [](Block& self) { return self.allocation; }),
    property<Block>("address", [](Block& self) { return make_int(self.address); }),
    property<Block>("device", [](Block& self) { return make_int(self.device); }),
    property<Block>(
        "owner", [](Block& self) { return or_none(self.owner); }, [](Block& self, Object* to) { self.owner = to; }),
    property<Block>(
        "streams", [](Block& self) { return self.streams ? self.streams : checked(PyFrozenSet_New(nullptr)); },
        [](Block& self, Object* to) { self.streams = to; }),
    property<Block>(
        "shared", [](Block& self) { return host::make_bool(self.shared); },
        [](Block& self, Object* to) { self.shared = read_bool(to); }),
    property<Block>(
        "is_constant", [](Block& self) { return host::make_bool(self.is_constant); },
        [](Block& self, Object* to) { self.is_constant = read_bool(to); }),
    {},
};

}  // namespace

Block::~Block() {
  usage[device].allocated -= counted;
  if (recording) {
    recording->slots[slot].first = nullptr;
    recording->replay.steps.push_back({Replay::Step::kRelease, slot});
  }
  // The pool reuses freed memory on the stream that allocated it, so only the other streams matter.
  if (!streams || !driver) return;
  const nb::error_scope raised;
  try {
    host::ask<"keep_for_streams">(driver, allocation, streams);
  } catch (nb::python_error& error) {
    error.discard_as_unraisable("freeing a GPU's memory");
  }
}

PyTypeObject block_type = {
    .ob_base = PyVarObject_HEAD_INIT(nullptr, 0).tp_name = "rushlight._native.GpuBlock",
    .tp_basicsize = sizeof(Block),
    .tp_dealloc = [](PyObject* self) { destruct<Block>(self), Py_TYPE(self)->tp_free(self); },
    .tp_getset = block_attributes,
    // `GpuBlock(allocation, bytes, device)`
    .tp_new =
        [](PyTypeObject*, PyObject* arguments, PyObject*) {
          return for_python([=] {
            Args args;
            if (!host::read_items(ours(arguments), args) || args.size() != 3) refuse_count("GpuBlock", args.size());
            return new_block(args[0], read_int(args[1]), read_int(args[2]));
          });
        },
};

Block* block_of(PyArrayObject* descriptor) {
  static PyObject* const name = py(host::intern("block"));
  return &as<Block>(checked(PyObject_GetAttr(py(root_of(descriptor)), name)), block_type);
}

Block* block_of(const Storage& storage) {
  if (!storage.owner) return nullptr;
  if (storage.owner->type == &block_type) return static_cast<Block*>(storage.owner.get());
  const bool is_descriptor = driver && storage.owner->type == descriptor_type;
  return is_descriptor ? block_of(numpy(storage.owner)) : nullptr;
}

Ref<Block> allocate(int64_t bytes, int device) {
  static Object* const from_pool = attribute(driver, "allocate").release();
  static PyObject* const name = py(host::intern("ptr"));
  const Ref<Object> size = make_int(bytes);
  Ref<Object> allocation;
  try {
    Object* const args[] = {size};
    allocation = host::call(from_pool, args);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_MemoryError)) throw;
    allocation = host::ask<"allocate_or_refuse">(driver, size);
  }
  Ref<Block> block = new_block(allocation, bytes, device);
  block->address = read_int(checked(PyObject_GetAttr(py(allocation), name)));
  return block;
}

RUSHLIGHT_BINDINGS(module) {
  add_type(module, block_type);
  nb::class_<Usage>(module, "GpuUsage")
      .def_ro("allocated", &Usage::allocated)
      .def_rw("most_allocated", &Usage::most_allocated)
      .def_rw("most_reserved", &Usage::most_reserved);
  module.def("gpu_usage", [](int device) { return &usage[device]; }, nb::rv_policy::reference);
  module.def("used_gpus", [] {
    nb::list devices;
    for (const auto& [device, use] : usage) devices.append(device);
    return devices;
  });
  // `gpu_allocate(bytes, device)`, for the current GPU.
  define<2>(module, "gpu_allocate", [](Args args) {
    const int64_t bytes = read_int(args[0]);
    Ref<Block> block = allocate(bytes, read_int(args[1]));
    if (recording) {
      recording->add_slot(*block, block->address), recording->replay.device = block->device;
      recording->add({Replay::Step::kAllocate, block->slot, bytes}, Queue::current());
    }
    return block;
  });
}

}  // namespace rushlight::gpu
