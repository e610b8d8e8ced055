#include "kernels/optimizers/optimizers.h"

#include <vector>

#include "python/broadcast.h"

namespace rushlight {
namespace {

// The checked arrays of one step. Nothing is written until all of them have passed.
class Step {
 public:
  // An empty list stands for a state, or for step counts, that are not in use. The first `required` states are.
  Step(const char* op, nb::list params, nb::list grads, std::initializer_list<nb::list> states, size_t required,
       nb::list counts)
      : op_(op), list_(params.size()) {
    const auto check_length = [&](const nb::list& list, bool optional) {
      if (list.size() != list_.size() && !(optional && list.size() == 0)) {
        fail<std::invalid_argument>(op, ": got ", list_.size(), " parameters, but a list of ", list.size(),
                                    " beside them");
      }
    };
    check_length(grads, false);
    check_length(counts, required == 0);
    for (size_t k = 0; k < states.size(); ++k) check_length(states.begin()[k], k >= required);

    held_.reserve(list_.size() * (3 + states.size()));
    for (size_t i = 0; i < list_.size(); ++i) {
      PyArrayObject* param = hold(params[i], NPY_ARRAY_WRITEABLE, "a parameter");
      PyArrayObject* model = PyArray_IS_C_CONTIGUOUS(param) ? param : dense_like(param);
      Trained& trained = list_[i];
      size_ += trained.size = PyArray_SIZE(param);
      trained.param = laid_out_like(model, param, true);
      trained.grad = laid_out_like(model, hold(grads[i], 0, "a gradient"), false);
      for (size_t k = 0; k < states.size(); ++k) {
        const nb::list& state = states.begin()[k];
        if (state.size()) trained.state[k] = laid_out_like(model, hold(state[i], NPY_ARRAY_WRITEABLE, "a state"), true);
      }
      if (counts.size() == 0) continue;
      PyArrayObject* count = hold(counts[i], NPY_ARRAY_WRITEABLE, "a step count");
      if (PyArray_SIZE(count) != 1) fail(op, ": a step count must be one number, not ", PyArray_SIZE(count));
      counts_.push_back(laid_out_like(count, count, true));
    }
  }

  template <class Kernel, class Options>
  void run(const Kernel& kernel, const Options& options) {
    for (size_t i = 0; i < counts_.size(); ++i) list_[i].step = ++*counts_[i];
    run_kernel(size_, [&] { kernel(TrainedList(list_), options); });
    for (const auto& [array, stand_in] : stand_ins_) copy_into(array, stand_in);
  }

 private:
  PyArrayObject* hold(nb::handle object, int flags, const char* name) {
    return as_numpy(held_.emplace_back(checked_array(object, NPY_FLOAT32, flags | kAnyAddress, op_, name)));
  }

  PyArrayObject* dense_like(PyArrayObject* array) {
    const Operand operand = operand_of(array);
    return as_numpy(held_.emplace_back(allocate_result(NPY_FLOAT32, {&operand, 1}, op_)));
  }

  static void copy_into(PyArrayObject* destination, PyArrayObject* source) {
    if (PyArray_CopyInto(destination, source) < 0) throw nb::python_error();
  }

  // The elements of `array` in the order of the dense `model`: where they lie, or else in a copy that stands in.
  float* laid_out_like(PyArrayObject* model, PyArrayObject* array, bool written) {
    const Operand wanted = operand_of(model), found = operand_of(array);
    check_shape(found.dims(), wanted.dims(), op_, "a gradient or state");
    bool alike = PyArray_ISALIGNED(array);
    for (int d = 0; d < wanted.ndim; ++d)
      alike = alike && (wanted.shape[d] == 1 || wanted.strides[d] == found.strides[d]);
    if (alike) return reinterpret_cast<float*>(found.data);
    for (int d = 0; written && d < found.ndim; ++d) {
      if (found.shape[d] > 1 && found.strides[d] == 0 && PyArray_SIZE(array)) {
        fail(op_, ": more than one element of a parameter or state refers to a single memory location. Clone it.");
      }
    }
    PyArrayObject* stand_in = dense_like(model);
    copy_into(stand_in, array);
    if (written) stand_ins_.emplace_back(array, stand_in);
    return static_cast<float*>(PyArray_DATA(stand_in));
  }

  const char* op_;
  std::vector<Trained> list_;
  std::vector<float*> counts_;
  std::vector<nb::object> held_;
  std::vector<std::pair<PyArrayObject*, PyArrayObject*>> stand_ins_;
  int64_t size_ = 0;
};

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def("sgd_step", [](nb::list params, nb::list grads, nb::list buffers, double lr, double momentum,
                            double dampening, double weight_decay, bool nesterov, bool maximize) {
    Step("sgd_step", params, grads, {buffers}, 0, nb::list())
        .run(sgd_step, SgdOptions{lr, momentum, dampening, weight_decay, nesterov, maximize});
  });
  module.def("adam_step",
             [](nb::list params, nb::list grads, nb::list averages, nb::list squares, nb::list largest, nb::list counts,
                double lr, double beta1, double beta2, double eps, double weight_decay, bool decoupled, bool maximize) {
               Step("adam_step", params, grads, {averages, squares, largest}, 2, counts)
                   .run(adam_step, AdamOptions{lr, beta1, beta2, eps, weight_decay, decoupled, maximize});
             });
  module.def("rmsprop_step",
             [](nb::list params, nb::list grads, nb::list squares, nb::list averages, nb::list buffers, nb::list counts,
                double lr, double alpha, double eps, double weight_decay, double momentum, bool maximize) {
               Step("rmsprop_step", params, grads, {squares, averages, buffers}, 1, counts)
                   .run(rmsprop_step, RmspropOptions{lr, alpha, eps, weight_decay, momentum, maximize});
             });
}

}  // namespace rushlight
