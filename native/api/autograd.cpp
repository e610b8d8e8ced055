// A tensor's place in the backward graph, passes, and the nodes of custom functions.
#include "rushlight/autograd.h"

#include <cstdlib>
#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include "api/access.h"
#include "api/generated/definitions.h"
#include "api/host/tape.h"

namespace api = rushlight::api;
namespace core = rushlight::core;
namespace py = api::py;
using api::core_of, api::guarded, api::tensor_of, api::Value, api::value_of;
using core::Ref;

std::string rushlight::name_of(const std::type_info& type) {
#if __has_include(<cxxabi.h>)
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  if (name) return name.get();
#endif
  return type.name();
}

namespace c10 {

bool GradMode::is_enabled() { return core::thread_state().grad_enabled; }
void GradMode::set_enabled(bool enabled) { core::thread_state().grad_enabled = enabled; }

InferenceMode::InferenceMode(bool enabled)
    : recording_(!enabled), was_enabled_(std::exchange(core::thread_state().inference, enabled)) {}
InferenceMode::~InferenceMode() { core::thread_state().inference = was_enabled_; }
bool InferenceMode::is_enabled() { return core::thread_state().inference; }

}  // namespace c10

namespace at {

bool Tensor::requires_grad() const { return defined() && core_of(*this).requires_grad(); }
bool Tensor::is_view() const { return core_of(*this).base; }
bool Tensor::is_inference() const { return core_of(*this).inference; }
int64_t Tensor::_version() const { return core_of(*this).version ? core_of(*this).version->count : 0; }

bool Tensor::is_leaf() const {
  return guarded([&] { return !node_of(core_of(*this)) || core_of(*this).node->role == core::Node::kLeaf; });
}

Tensor& Tensor::requires_grad_(bool wanted) const {
  if (wanted == requires_grad()) return const_cast<Tensor&>(*this);
  TORCH_CHECK(is_leaf(),
              "requires_grad can be changed only on a leaf, and this tensor is the result of an op. Use `detach()`.");
  TORCH_CHECK(is_floating_point(), "Only tensors of floating point dtype can require gradients, but this is ",
              scalar_type(), ".");
  TORCH_CHECK(!is_inference() || InferenceMode::is_enabled(),
              "requires_grad cannot be set on an inference tensor. Clone it.");
  guarded([&] { core_of(*this).node = wanted ? new_leaf_node(core_of(*this)) : nullptr; });
  return const_cast<Tensor&>(*this);
}

// A handle and the core's reference are both one counted pointer.
Tensor& Tensor::mutable_grad() const { return reinterpret_cast<Tensor&>(core_of(*this).grad); }

std::shared_ptr<torch::autograd::Node> Tensor::grad_fn() const {
  return guarded([&] {
    return is_leaf() ? nullptr : std::make_shared<torch::autograd::Node>(api::name_of(*core_of(*this).node));
  });
}

Tensor& Tensor::detach_() const {
  TORCH_CHECK(!is_view(), "detach_: a view cannot be detached in place. Use `detach()`.");
  guarded([&] { core_of(*this).node = nullptr; });
  return const_cast<Tensor&>(*this);
}

void Tensor::retain_grad() const {
  guarded([&] { api::retain_grad(core_of(*this)); });
}

void Tensor::backward(const Tensor& gradient, std::optional<bool> retain_graph, bool create_graph,
                      std::optional<TensorList> inputs) const {
  TORCH_CHECK(!inputs || !inputs->empty(), "backward: `inputs` cannot be empty. Name at least one tensor.");
  guarded([&] {
    api::run_backward("backward", {&core_of(*this)}, {value_of(gradient)},
                      inputs ? py::each(value_of(*inputs)) : api::List(),
                      {retain_graph.value_or(create_graph), create_graph, true});
  });
}

unsigned Tensor::add_hook(std::function<Tensor(const Tensor&)> hook) const {
  return guarded([&] {
    auto [hooks, result] = api::hooks_of("register_hook", core_of(*this));
    // Passes copy the list of hooks, and this one may have state.
    const auto run = [shared = std::make_shared<decltype(hook)>(std::move(hook))](Value grad) -> Value {
      const Tensor given = tensor_of(grad), changed = api::outside([&] { return (*shared)(given); });
      return Ref(changed.object());
    };
    hooks.hooks.push_back({result, run});
    return unsigned(hooks.hooks.size() - 1);
  });
}

void Tensor::remove_hook(unsigned number) const {
  guarded([&] {
    auto& hooks = api::hooks_of("remove_hook", core_of(*this)).first.hooks;
    TORCH_CHECK(number < hooks.size() && hooks[number].run, "remove_hook: there is no hook with the number ", number,
                ".");
    hooks[number].run = nullptr;
  });
}

}  // namespace at

namespace torch::autograd {
namespace {

Value run(const char* op, TensorList outputs, TensorList seeds, TensorList inputs, api::Backward options) {
  const Value given = seeds.empty() ? py::pack({py::None}) * int64_t(outputs.size()) : value_of(seeds);
  return api::run_backward(op, py::each(value_of(outputs)), py::each(given), py::each(value_of(inputs)), options);
}

int place_among(const variable_list& tensors, const Tensor& tensor) {
  const auto found = std::ranges::find_if(tensors, [&](const Tensor& each) { return each.is_same(tensor); });
  return found == tensors.end() ? -1 : found - tensors.begin();
}

}  // namespace

void backward(const variable_list& tensors, const variable_list& grads, std::optional<bool> retain_graph,
              bool create_graph, const variable_list& inputs) {
  guarded([&] { run("backward", tensors, grads, inputs, {retain_graph.value_or(create_graph), create_graph, true}); });
}

variable_list grad(const variable_list& outputs, const variable_list& inputs, const variable_list& grads,
                   std::optional<bool> retain_graph, bool create_graph, bool allow_unused) {
  TORCH_CHECK(!inputs.empty(), "grad: `inputs` cannot be empty. Name at least one tensor.");
  const variable_list found = guarded([&] {
    return api::tensors_of(
        run("grad", outputs, grads, inputs, {retain_graph.value_or(create_graph), create_graph, false}));
  });
  const int unused = place_among(found, Tensor());
  TORCH_CHECK(allow_unused || unused < 0, "grad: input ", unused,
              " appears to not have been used in the graph. Pass allow_unused if that is meant.");
  return found;
}

bool AutogradContext::needs_input_grad(size_t place) const {
  TORCH_CHECK(place < needs_.size(), "needs_input_grad: there is no input ", place, " among ", needs_.size(),
              " tensors.");
  return needs_[place];
}

variable_list AutogradContext::get_saved_variables() const {
  return guarded([&] {
    variable_list restored = saved_;
    core::Node* const node = static_cast<core::Node*>(node_);
    if (node && node->freed) api::refuse_freed(*node);
    for (size_t k = 0; node && k < saved_.size(); ++k) {
      if (!saved_[k].defined()) continue;
      if (core_of(saved_[k]).was_written_after(node->time)) api::refuse_overwritten(*node);
      if (saved_results_[k] < 0) continue;
      restored[k] = saved_[k].detach();
      core_of(restored[k]).node = new_output_node(*node, saved_results_[k], *core_of(saved_[k]).array);
    }
    return restored;
  });
}

void AutogradContext::record(std::shared_ptr<AutogradContext> context,
                             const std::vector<std::optional<Tensor>>& arguments, variable_list& outputs,
                             Backward backward, const std::type_info& function) {
  guarded([&] {
    const variable_list dirty = std::move(context->dirty_), constant = std::move(context->constant_);
    for (const Tensor& each : dirty) {
      TORCH_CHECK(place_among(outputs, each) >= 0, "A tensor that is marked dirty must be returned by `forward`.");
      core_of(each).mark_written();
    }
    if (std::ranges::count(context->needs_, true) == 0) return;
    const Ref<api::Hosted> node = api::new_hosted("torch::autograd::CppNode<" + rushlight::name_of(function) + ">");
    variable_list inputs;
    for (const std::optional<Tensor>& each : arguments) {
      inputs.push_back(each.value_or(Tensor()));
      node->edges.push_back(inputs.back().defined() ? node_of(core_of(inputs.back())) : nullptr);
    }
    node->result_count = outputs.size(), context->node_ = node.get();

    const auto gets_history = [&](const Tensor& output) {
      return output.defined() && output.is_floating_point() && place_among(constant, output) < 0;
    };
    // An output will point to the node, so the node keeps an alias without history.
    for (Tensor& saved : context->saved_) {
      const bool is_made = gets_history(saved) && (place_among(inputs, saved) < 0 || place_among(dirty, saved) >= 0);
      context->saved_results_.push_back(is_made ? place_among(outputs, saved) : -1);
      if (context->saved_results_.back() >= 0) saved = saved.detach();
    }

    std::vector<std::pair<std::vector<int64_t>, TensorOptions>> described;
    for (Tensor& output : outputs) {
      described.push_back(output.defined() ? std::pair(output.sizes().vec(), output.options())
                                           : std::pair(std::vector<int64_t>(), TensorOptions()));
      if (!gets_history(output)) {
        if (output.requires_grad()) output = output.detach();
        continue;
      }
      core::Tensor& made = core_of(output);
      const Ref<core::Node> own = new_output_node(*node, &output - outputs.data(), *made.array);
      if (place_among(dirty, output) >= 0) {
        api::translated::check_history_writable({"mark_dirty", &made});
        api::rebase(made, own);
      } else if (place_among(inputs, output) < 0 && !made.node && !made.base) {
        made.node = own;
      } else {
        // It is another's memory, to which a write could not be traced through this node.
        const Ref<core::Tensor> view = alias_of(made);
        view->base = made.base ? made.base.get() : &made, view->restriction = core::Restriction::kFromCustomFunction;
        view->node = own, view->node_version = view->version->count;
        output = tensor_of(view);
      }
    }

    std::vector<bool> is_tensor;
    for (const std::optional<Tensor>& each : arguments) is_tensor.push_back(each.has_value());
    node->propagate = [=](api::Hosted& self, Value arriving, api::List edges, bool keep) {
      variable_list grads = api::tensors_of(arriving);
      for (size_t k = 0; context->materializes_ && k < grads.size(); ++k) {
        if (!grads[k].defined()) grads[k] = zeros(described[k].first, described[k].second);
      }
      context->needs_.clear();
      for (size_t k = 0; k < edges.size(); ++k) {
        if (is_tensor[k]) context->needs_.push_back(edges[k].sort() != api::kNone);
      }
      variable_list leaving = api::outside([&] { return backward(context.get(), std::move(grads)); });
      while (leaving.size() > edges.size() && !leaving.back().defined()) leaving.pop_back();
      TORCH_CHECK(leaving.size() == edges.size(), self.name, " returned ", leaving.size(), " gradients for ",
                  edges.size(), " arguments. Return one for each, and `torch::Tensor()` for those that have none.");
      for (size_t k = 0; k < leaving.size(); ++k) {
        TORCH_CHECK(is_tensor[k] || !leaving[k].defined(), self.name, " returned a gradient for argument ", k,
                    ", which is no tensor.");
      }
      if (!keep && !context->saved_.empty()) self.freed = true, context->saved_.clear();
      return value_of(TensorList(leaving));
    };
  });
}

}  // namespace torch::autograd
