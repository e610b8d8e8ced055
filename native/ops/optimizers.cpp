// The steps of optimizers. `_ops/objects/optimizer_steps.py` describes their arguments.
#include "kernels/optimizers/optimizers.h"

#include <cmath>

#include "ops/copies.h"
#include "ops/registry.h"

namespace rushlight::core {
namespace {

bool holds_floats(const Array& array) {
  return array.is_plain() && (array.kind->dtype == DType::kFloat32 || array.kind->dtype == DType::kFloat64);
}

// The one element of a tensor, such as a count of steps.
class Scalar {
 public:
  Scalar(const char* op, Ref<Array> array) : array_(std::move(array)) {
    if (!holds_floats(*array_) || array_->size != 1 || !array_->is_aligned()) {
      fail(op, ": a count or a setting must be one float32 or float64 on the CPU, but has shape ", array_->shape());
    }
  }

  double rounded(double value) const { return is_float() ? float(value) : value; }
  double get() const { return is_float() ? element<float>() : element<double>(); }
  double set(double value) const { return is_float() ? element<float>() = value : element<double>() = value; }

 private:
  bool is_float() const { return array_->kind->dtype == DType::kFloat32; }

  template <class T>
  T& element() const {
    if (!array_->fits()) fail("step: another thread has resized the storage of a count.");
    return *reinterpret_cast<T*>(array_->data());
  }

  Ref<Array> array_;
};

// What a rule takes. Of its states, the first `required` must be in use.
struct Signature {
  const char* op;
  StepRule rule;
  size_t states, required, scalars, settings;
};

// The checked arguments of one step. Nothing is written until all of them have passed.
class Step {
 public:
  StepOptions options;

  Step(const Signature& signature, Args args) : signature_(signature), count_(int_at(args, 0)) {
    const size_t width = 2 + signature.states + signature.scalars, end = 2 + count_ * width;
    if (count_ > args.size() || size_t(int_at(args, 1)) != width || args.size() != end + 4 + signature.settings) {
      fail<WrongType>(signature.op, ": ", args.size(), " arguments do not describe ", count_, " parameters.");
    }
    for (size_t row = 2; row < end; row += width) add_parameter(args.subspan(row, width));
    const auto setting = [&](size_t k) { return read_setting(args, end + k); };
    options = {setting(0), setting(1), setting(2) != 0, setting(3) != 0};
    for (size_t k = 0; k < signature.settings; ++k) options.own[k] = setting(4 + k);
  }

  bool run() {
    return run([](Trained&, const Scalar*) {});
  }

  // `advance(trained, scalars)` makes the notes of one parameter, and updates the scalars that follow its count.
  template <class Advance>
  bool run(const Advance& advance) {
    Small<Trained, 16> list(count_);
    int64_t size = 0;
    for (size_t i = 0; i < count_; ++i) {
      const Ref<Array>* const row = &arrays_[i * (2 + signature_.states)];
      list[i] = {row[0]->size, elements(row[1]), elements(row[0])};
      for (size_t k = 0; k < signature_.states; ++k) list[i].state[k] = row[2 + k] ? elements(row[2 + k]) : nullptr;
      size += list[i].size;
    }
    for (size_t i = 0; signature_.scalars && i < count_; ++i) {
      const Scalar* const scalars = &scalars_[i * signature_.scalars];
      list[i].step = scalars[0].set(scalars[0].get() + 1);
      advance(list[i], scalars);
    }
    if (size) run_kernel(size, [&] { optimizer_step(signature_.rule, kind_->item_size, list, options); });
    for (const auto& [array, stand_in] : stand_ins_) {
      elements(array), copy_items(Operand(*array), Operand(*stand_in));
    }
    return true;
  }

 private:
  double read_setting(Args args, size_t place) const {
    const Sort sort = host::sort_of(args[place]);
    if (sort == Sort::kFloat || sort == Sort::kInt || sort == Sort::kBool) return host::read_number(args[place]).real;
    return Scalar(signature_.op, array_at(args, place)).get();
  }

  void add_parameter(Args row) {
    const Ref<Array> param = array_at(row, 1);
    if (!kind_) kind_ = param->kind;
    const Ref<Array> model = param->is_dense() ? param : new_array(*kind_, param->shape());
    for (size_t k = 0; k < 2 + signature_.states; ++k) {
      const bool is_unused = k >= 2 + signature_.required && row[k] == host::none;
      arrays_.push_back(is_unused ? nullptr : laid_out_like(*model, array_at(row, k), k > 0));
    }
    for (size_t k = 2 + signature_.states; k < row.size(); ++k)
      scalars_.push_back({signature_.op, written(array_at(row, k))});
  }

  Ref<Array> written(Ref<Array> array) const {
    if (!array->storage->writable || array->may_overlap_itself()) {
      fail(signature_.op, ": a parameter or state is read-only, or has elements that share memory. Clone it.");
    }
    return array;
  }

  // The elements of `array` in the order of the dense `model`: where they lie, or else in a copy that stands in.
  Ref<Array> laid_out_like(const Array& model, Ref<Array> array, bool is_written) {
    if (array->kind != kind_ || !holds_floats(*array)) {
      fail<WrongType>(signature_.op, ": its tensors must be on the CPU, and all float32 or all float64.");
    }
    if (!same_shape(array->shape(), model.shape())) {
      fail(signature_.op, ": a gradient or state has shape ", array->shape(), ", but its parameter ", model.shape(),
           ".");
    }
    if (is_written) written(array);
    bool alike = array->is_aligned();
    for (int d = 0; d < model.ndim; ++d) alike &= model.shape()[d] == 1 || model.strides()[d] == array->strides()[d];
    if (alike) return array;
    const Ref<Array> stand_in = new_array(*kind_, model.shape(), model.strides().data());
    copy_items(Operand(*stand_in), Operand(*array));
    if (is_written) stand_ins_.push_back({array, stand_in});
    return stand_in;
  }

  // A long copy lets other threads in.
  void* elements(const Array* array) const {
    if (!array->fits()) fail(signature_.op, ": another thread has resized the storage of an operand.");
    return array->data();
  }

  const Signature signature_;
  const size_t count_;
  Kind* kind_ = nullptr;
  Small<Ref<Array>, 64> arrays_;
  Small<Scalar, 16> scalars_;
  Small<std::pair<Ref<Array>, Ref<Array>>, 2> stand_ins_;
};

}  // namespace

RUSHLIGHT_OP(sgd_step) { return Step({"sgd_step", StepRule::kSgd, 1, 0, 0, 3}, args).run(); }
RUSHLIGHT_OP(adam_step) { return Step({"adam_step", StepRule::kAdam, 3, 2, 1, 3}, args).run(); }
RUSHLIGHT_OP(radam_step) { return Step({"radam_step", StepRule::kRadam, 2, 2, 1, 3}, args).run(); }
RUSHLIGHT_OP(adamax_step) { return Step({"adamax_step", StepRule::kAdamax, 2, 2, 1, 3}, args).run(); }
RUSHLIGHT_OP(rmsprop_step) { return Step({"rmsprop_step", StepRule::kRmsprop, 3, 1, 1, 3}, args).run(); }
RUSHLIGHT_OP(adagrad_step) { return Step({"adagrad_step", StepRule::kAdagrad, 1, 1, 1, 2}, args).run(); }
RUSHLIGHT_OP(adadelta_step) { return Step({"adadelta_step", StepRule::kAdadelta, 2, 2, 1, 2}, args).run(); }

RUSHLIGHT_OP(rprop_step) {
  Step step({"rprop_step", StepRule::kRprop, 2, 2, 1, 4}, args);
  step.options.weight_decay = 0;  // It is no option of Rprop's, though a group may carry the key.
  return step.run();
}

RUSHLIGHT_OP(nadam_step) {
  Step step({"nadam_step", StepRule::kNadam, 2, 2, 2, 4}, args);
  const double beta1 = step.options.own[1], decay = step.options.own[3];
  const auto momentum = [&](double at) { return beta1 * (1 - 0.5 * std::pow(0.96, at * decay)); };
  return step.run([&](Trained& trained, const Scalar* scalars) {
    const double now = momentum(trained.step), ahead = momentum(trained.step + 1);
    const double product = scalars[1].set(scalars[1].get() * scalars[1].rounded(now));
    trained.notes[0] = (1 - now) / (1 - product), trained.notes[1] = ahead / (1 - product * ahead);
  });
}

RUSHLIGHT_OP(asgd_step) {
  Step step({"asgd_step", StepRule::kAsgd, 1, 1, 3, 3}, args);
  const double lr = step.options.lr, lambd = step.options.own[0], alpha = step.options.own[1], t0 = step.options.own[2];
  return step.run([&](Trained& trained, const Scalar* scalars) {
    trained.notes[0] = scalars[1].get(), trained.notes[1] = scalars[2].get();
    scalars[1].set(scalars[0].rounded(lr / std::pow(1 + lambd * lr * trained.step, alpha)));
    scalars[2].set(scalars[0].rounded(1 / std::max(trained.step - t0, 1.0)));
  });
}

}  // namespace rushlight::core
