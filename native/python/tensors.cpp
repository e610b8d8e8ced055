// Loops over the fields of many tensors. On a small model, Python spends longer on these than the kernels take.
#include <vector>

#include "python/core.h"

namespace rushlight::core {
namespace {

struct Tensors : Small<Ref<Tensor>, 16> {
  explicit Tensors(Object* sequence) {
    Args items;
    if (!host::read_items(sequence, items))
      fail<WrongType>("Expected a list of tensors, but got ", type_name(sequence), ".");
    for (Object* item : items) push_back(&tensor_of(item));
  }

  bool has_repeats() const {
    Small<Object*, 16> sorted(as_args(*this));
    std::ranges::sort(sorted);
    return std::ranges::adjacent_find(sorted) != sorted.end();
  }
};

// Whether it is a tensor and no more: of no subclass, and without a history, a gradient or attributes.
bool is_plain(Object* value) {
  if (value->type != host::tensor_type) return false;
  const Tensor& tensor = *static_cast<Tensor*>(value);
  const bool has_attributes = tensor.attributes && PyDict_GET_SIZE(py(tensor.attributes));
  return !tensor.requires_grad() && !tensor.grad && !has_attributes && !tensor.array->is_lazy();
}

Ref<Object> layouts(Args args) {
  Args items;
  if (!host::read_items(args[0], items) || !std::ranges::all_of(items, is_plain)) return host::none;
  const Tensors tensors(args[0]);
  if (tensors.has_repeats()) return host::none;
  Small<int64_t, 64> words;
  for (const Tensor* tensor : tensors) {
    const int64_t head[] = {tensor->kind().number, tensor->inference, tensor->array->ndim};
    words.append(head), words.append(tensor->array->layout);
  }
  return checked(PyBytes_FromStringAndSize(reinterpret_cast<char*>(words.data()), words.size() * sizeof(int64_t)));
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  define<1>(module, "is_plain_tensor", [](Args args) { return host::make_bool(is_plain(args[0])); });
  define<1>(module, "layouts", [](Args args) { return layouts(args); });
  define<1>(module, "have_grads", [](Args args) {
    std::string flags;
    for (const Tensor* tensor : Tensors(args[0])) flags.push_back(tensor->grad != nullptr);
    return checked(PyBytes_FromStringAndSize(flags.data(), flags.size()));
  });
  // `set_grads(tensors, kinds, arrays)`
  define<3>(module, "set_grads", [](Args args) {
    const Tensors tensors(args[0]);
    for (size_t k = 0; k < tensors.size(); ++k) {
      Kind& kind = as<Kind>(checked(PySequence_GetItem(py(args[1]), k)), kind_type);
      tensors[k]->grad = new_tensor(adopt(checked(PySequence_GetItem(py(args[2]), k)), kind), false);
    }
    return host::none;
  });
  define<1>(module, "mark_all_written", [](Args args) {
    for (Tensor* tensor : Tensors(args[0])) tensor->mark_written();
    return host::none;
  });
}

}  // namespace rushlight::core
