// Backward passes, the guards that switch recording, and functions with derivatives of their own.
#pragma once

#include <typeinfo>
#include <unordered_map>

#include "rushlight/ivalue.h"

namespace c10 {

struct RUSHLIGHT_API GradMode {
  static bool is_enabled();
  static void set_enabled(bool enabled);
};

class AutoGradMode {
 public:
  AutoGradMode(bool enabled) : was_enabled_(GradMode::is_enabled()) { GradMode::set_enabled(enabled); }
  AutoGradMode(const AutoGradMode&) = delete;
  ~AutoGradMode() { GradMode::set_enabled(was_enabled_); }

 private:
  bool was_enabled_;
};

struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

class RUSHLIGHT_API InferenceMode {
 public:
  InferenceMode(bool enabled = true);
  ~InferenceMode();
  static bool is_enabled();

 private:
  AutoGradMode recording_;
  bool was_enabled_;
};

}  // namespace c10

namespace rushlight {
RUSHLIGHT_API std::string name_of(const std::type_info& type);
}

namespace torch::autograd {

using at::AutoGradMode, at::GradMode;
using Variable = Tensor;
using variable_list = std::vector<Tensor>;
using tensor_list = variable_list;

RUSHLIGHT_API void backward(const variable_list& tensors, const variable_list& grad_tensors = {},
                            std::optional<bool> retain_graph = {}, bool create_graph = false,
                            const variable_list& inputs = {});
RUSHLIGHT_API variable_list grad(const variable_list& outputs, const variable_list& inputs,
                                 const variable_list& grad_outputs = {}, std::optional<bool> retain_graph = {},
                                 bool create_graph = false, bool allow_unused = false);

// What a `Function` keeps from its forward for its backward.
class RUSHLIGHT_API AutogradContext {
 public:
  std::unordered_map<std::string, IValue> saved_data;

  void save_for_backward(variable_list tensors) { saved_ = std::move(tensors); }
  variable_list get_saved_variables() const;
  void mark_dirty(const variable_list& inputs) { dirty_ = inputs; }
  void mark_non_differentiable(const variable_list& outputs) { constant_ = outputs; }
  void set_materialize_grads(bool wanted) { materializes_ = wanted; }
  // The place counts only the inputs that are tensors.
  bool needs_input_grad(size_t place) const;

 private:
  template <class T>
  friend struct Function;
  using Backward = variable_list (*)(AutogradContext*, variable_list);

  // Gives `outputs` their history. An argument that is no tensor is `std::nullopt`.
  static void record(std::shared_ptr<AutogradContext> context, const std::vector<std::optional<Tensor>>& arguments,
                     variable_list& outputs, Backward backward, const std::type_info& function);

  variable_list saved_, dirty_, constant_;
  std::vector<int> saved_results_;  // For each saved tensor, which output it is, or -1.
  std::vector<bool> needs_;
  void* node_ = nullptr;
  bool materializes_ = true;
};

// `T` has the static functions `forward(AutogradContext*, ...)` and `backward(AutogradContext*, variable_list)`.
template <class T>
struct Function {
  template <class... Arguments>
  static auto apply(Arguments&&... arguments) {
    std::vector<std::optional<Tensor>> given;
    (note(given, arguments), ...);
    const auto context = std::make_shared<AutogradContext>();
    for (const auto& each : given) {
      if (each) context->needs_.push_back(GradMode::is_enabled() && each->defined() && each->requires_grad());
    }
    auto result = [&] {
      const NoGradGuard unrecorded;
      return T::forward(context.get(), std::forward<Arguments>(arguments)...);
    }();
    constexpr bool kIsOne = std::is_same_v<decltype(result), Tensor>;
    variable_list outputs{std::move(result)};
    const auto backward = [](AutogradContext* context, variable_list grads) -> variable_list {
      return T::backward(context, std::move(grads));
    };
    AutogradContext::record(context, given, outputs, backward, typeid(T));
    if constexpr (kIsOne) {
      return Tensor(std::move(outputs[0]));
    } else {
      return outputs;
    }
  }

 private:
  template <class Argument>
  static void note(std::vector<std::optional<Tensor>>& given, const Argument& argument) {
    if constexpr (std::is_same_v<Argument, TensorList>) {
      given.insert(given.end(), argument.begin(), argument.end());
    } else if constexpr (std::is_same_v<Argument, Tensor> || std::is_same_v<Argument, std::optional<Tensor>>) {
      given.push_back(argument);
    } else {
      given.emplace_back();
    }
  }
};

}  // namespace torch::autograd
