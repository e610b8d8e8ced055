// Optimizers. Their steps are the kernels that Python's use: `_ops/objects/optimizer_steps.py` gives the arguments.
#include "rushlight/optim.h"

#include <cmath>
#include <unordered_set>

#include "api/access.h"
#include "rushlight/autograd.h"

namespace torch::optim {
namespace {

namespace api = rushlight::api;
namespace py = api::py;
using Visitor = std::function<void(const char*, double&)>;

constexpr int64_t kFormat = 1;

void check_range(const char* name, double value, double below = INFINITY) {
  TORCH_CHECK(value >= 0 && (value < below || std::isinf(below)), "Invalid ", name, " value: ", value,
              ". It must be in [0, ", below, ").");
}

void visit_flag(const Visitor& visitor, const char* name, bool& flag) {
  double number = flag;
  visitor(name, number), flag = number;
}

std::optional<double> zeros_if(bool is_used) { return is_used ? std::optional(0.0) : std::nullopt; }

StepRule checked(const char* kernel, std::vector<std::optional<double>> states, double lr, double weight_decay,
                 bool decoupled, std::vector<double> own) {
  check_range("learning rate", lr), check_range("weight_decay", weight_decay);
  own.insert(own.begin(), {lr, weight_decay, double(decoupled), false});
  return {kernel, std::move(states), std::string_view(kernel) != "sgd_step", std::move(own)};
}

// Makes the states that `rule` uses and that are not there yet. The count of steps comes last.
void fill_in(std::vector<Tensor>& state, const Tensor& parameter, const StepRule& rule) {
  state.resize(rule.states.size() + rule.counts_steps);
  for (size_t k = 0; k < state.size(); ++k) {
    if (state[k].defined()) continue;
    if (k == rule.states.size()) state[k] = zeros({}, kDouble);
    if (k < rule.states.size() && rule.states[k]) state[k] = full_like(parameter, *rule.states[k]);
  }
}

// All `parameters` have one dtype.
void take_step(const StepRule& rule, const std::vector<Tensor*>& parameters, Optimizer::State& states) {
  const api::Value args = py::pack({int64_t(parameters.size()), int64_t(2 + rule.states.size() + rule.counts_steps)});
  for (const Tensor* parameter : parameters) {
    std::vector<Tensor>& state = states[parameter->unsafeGetTensorImpl()];
    fill_in(state, *parameter, rule);
    py::on_append(args, api::value_of(parameter->grad())), py::on_append(args, api::value_of(*parameter));
    for (size_t k = 0; k < state.size(); ++k)
      py::on_append(args, k == rule.states.size() || rule.states[k] ? api::value_of(state[k]) : py::None);
  }
  for (double setting : rule.settings) py::on_append(args, setting);
  rushlight::core::Results nothing;
  rushlight::core::find_kernel(rule.kernel)(py::each(args).args(), nothing);
  for (const Tensor* parameter : parameters) api::core_of(*parameter).mark_written();
}

}  // namespace

OptimizerOptions::~OptimizerOptions() = default;
double OptimizerOptions::get_lr() const {
  rushlight::refuse("These options have no learning rate. Override get_lr().");
}
void OptimizerOptions::set_lr(double) { rushlight::refuse("These options have no learning rate. Override set_lr()."); }

OptimizerOptions& OptimizerParamGroup::options() const {
  TORCH_CHECK(options_, "This group has no options until an optimizer has taken it.");
  return *options_;
}

Optimizer::Optimizer(const std::vector<OptimizerParamGroup>& groups, std::unique_ptr<OptimizerOptions> defaults)
    : defaults_(std::move(defaults)) {
  for (const OptimizerParamGroup& group : groups) add_param_group(group);
}

Optimizer::Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults)
    : defaults_(std::move(defaults)) {
  add_param_group(std::move(parameters));
}

Optimizer::Optimizer(Optimizer&&) = default;
Optimizer::~Optimizer() = default;

void Optimizer::add_param_group(const OptimizerParamGroup& group) {
  std::unordered_set<void*> taken;
  for (const OptimizerParamGroup& earlier : param_groups_) {
    for (const Tensor& each : earlier.params()) taken.insert(each.unsafeGetTensorImpl());
  }
  for (const Tensor& each : group.params()) {
    TORCH_CHECK(each.is_leaf(),
                "An optimizer can't optimize a non-leaf Tensor. Detach it, and call `requires_grad_()`.");
    TORCH_CHECK(!taken.contains(each.unsafeGetTensorImpl()), "A parameter of shape ", each.sizes(),
                " appears in more than one group.");
  }
  param_groups_.emplace_back(group.params(), group.has_options() ? group.options().clone() : defaults_->clone());
}

size_t Optimizer::size() const {
  size_t count = 0;
  for (const OptimizerParamGroup& group : param_groups_) count += group.params().size();
  return count;
}

void Optimizer::zero_grad(bool set_to_none) {
  api::guarded([&] {
    for (const OptimizerParamGroup& group : param_groups_) {
      for (const Tensor& parameter : group.params()) {
        Tensor& grad = parameter.mutable_grad();
        if (grad.defined()) grad = set_to_none ? Tensor() : grad.detach().zero_();
      }
    }
  });
}

// `group0.lr`, and `group0.state2_1` for the second state of its third parameter.
void Optimizer::save(serialize::OutputArchive& archive) const {
  archive.write("format", IValue(kFormat));
  for (const OptimizerParamGroup& group : param_groups_) {
    serialize::OutputArchive nested;
    group.options().visit([&](const char* name, double& value) { nested.write(name, IValue(value)); });
    std::vector<int64_t> counts;
    for (const Tensor& parameter : group.params()) {
      const auto found = state_.find(parameter.unsafeGetTensorImpl());
      counts.push_back(found == state_.end() ? 0 : found->second.size());
      for (int64_t k = 0; k < counts.back(); ++k) {
        if (found->second[k].defined())
          nested.write(c10::str("state", counts.size() - 1, "_", k), found->second[k], true);
      }
    }
    nested.write("state_counts", tensor(counts), true);
    archive.write(c10::str("group", &group - param_groups_.data()), nested);
  }
}

void Optimizer::load(serialize::InputArchive& archive) {
  IValue format, value;
  TORCH_CHECK(archive.try_read("format", format),
              "load: the file holds no optimizer of rushlight's. Those of LibTorch cannot be read.");
  TORCH_CHECK(format.toInt() <= kFormat, "load: the optimizer is in format ", format,
              ", which needs a later version of rushlight.");
  serialize::InputArchive nested;
  TORCH_CHECK(!archive.try_read(c10::str("group", param_groups_.size()), nested),
              "load: the file has more groups of parameters than the optimizer.");
  // Nothing changes unless all of it can be read.
  State state;
  std::vector<OptimizerParamGroup> groups = param_groups_;
  for (OptimizerParamGroup& group : groups) {
    archive.read(c10::str("group", &group - groups.data()), nested);
    group.options().visit(
        [&](const char* name, double& option) { nested.read(name, value), option = value.toDouble(); });
    Tensor counts;
    nested.read("state_counts", counts);
    TORCH_CHECK(counts.numel() == int64_t(group.params().size()), "load: a group has ", counts.numel(),
                " parameters in the file, but ", group.params().size(), " here.");
    for (size_t place = 0; place < group.params().size(); ++place) {
      for (int64_t k = 0; k < std::min<int64_t>(counts[place].item<int64_t>(), 64); ++k) {
        nested.try_read(c10::str("state", place, "_", k),
                        state[group.params()[place].unsafeGetTensorImpl()].emplace_back());
      }
    }
  }
  state_ = std::move(state), param_groups_ = std::move(groups);
}

Tensor FusedOptimizer::step(LossClosure closure) {
  const Tensor loss = closure ? (AutoGradMode(true), closure()) : Tensor();
  const NoGradGuard unrecorded;
  api::guarded([&] {
    for (OptimizerParamGroup& group : param_groups_) {
      // One call serves a run of parameters that are alike.
      std::vector<Tensor*> run;
      std::pair<ScalarType, bool> sort;
      const auto finish = [&] {
        if (!run.empty()) take_step(rule(group.options(), sort.second), std::exchange(run, {}), state_);
      };
      for (Tensor& parameter : group.params()) {
        if (!parameter.grad().defined()) continue;
        const std::vector<Tensor>& state = state_[parameter.unsafeGetTensorImpl()];
        const std::pair own(parameter.scalar_type(), state.empty() || !state[0].defined());
        if (own != sort || std::ranges::any_of(run, [&](Tensor* each) { return each->is_same(parameter); })) finish();
        sort = own, run.push_back(&parameter);
      }
      finish();
    }
  });
  return loss;
}

void SGDOptions::visit(const Visitor& show) {
  show("lr", lr()), show("momentum", momentum()), show("dampening", dampening()), show("weight_decay", weight_decay());
  visit_flag(show, "nesterov", nesterov());
}

// A velocity starts as the first gradient.
StepRule SGDOptions::rule(bool is_first_step) const {
  check_range("momentum", momentum());
  TORCH_CHECK(!nesterov() || (momentum() > 0 && dampening() == 0),
              "Nesterov momentum requires a momentum and zero dampening.");
  return checked("sgd_step", {zeros_if(momentum())}, lr(), weight_decay(), false,
                 {momentum(), is_first_step ? 0 : dampening(), double(nesterov())});
}

void AdagradOptions::visit(const Visitor& show) {
  show("lr", lr()), show("lr_decay", lr_decay()), show("weight_decay", weight_decay());
  show("initial_accumulator_value", initial_accumulator_value()), show("eps", eps());
}

StepRule AdagradOptions::rule(bool) const {
  check_range("lr_decay", lr_decay()), check_range("initial_accumulator_value", initial_accumulator_value()),
      check_range("eps", eps());
  return checked("adagrad_step", {initial_accumulator_value()}, lr(), weight_decay(), false, {eps(), lr_decay()});
}

void RMSpropOptions::visit(const Visitor& show) {
  show("lr", lr()), show("alpha", alpha()), show("eps", eps()), show("weight_decay", weight_decay()),
      show("momentum", momentum());
  visit_flag(show, "centered", centered());
}

StepRule RMSpropOptions::rule(bool) const {
  check_range("alpha", alpha()), check_range("eps", eps()), check_range("momentum", momentum());
  return checked("rmsprop_step", {0.0, zeros_if(centered()), zeros_if(momentum())}, lr(), weight_decay(), false,
                 {eps(), alpha(), momentum()});
}

template <bool kDecoupled>
void AdamFamilyOptions<kDecoupled>::visit(const Visitor& show) {
  show("lr", lr()), show("beta1", std::get<0>(betas())), show("beta2", std::get<1>(betas())), show("eps", eps()),
      show("weight_decay", weight_decay());
  visit_flag(show, "amsgrad", amsgrad());
}

template <bool kDecoupled>
StepRule AdamFamilyOptions<kDecoupled>::rule(bool) const {
  const auto [beta1, beta2] = betas();
  check_range("beta1", beta1, 1), check_range("beta2", beta2, 1), check_range("eps", eps());
  return checked("adam_step", {0.0, 0.0, zeros_if(amsgrad())}, lr(), weight_decay(), kDecoupled, {eps(), beta1, beta2});
}

template struct AdamFamilyOptions<false>;
template struct AdamFamilyOptions<true>;

void LRScheduler::step() {
  const std::vector<double> rates = get_lrs();
  std::vector<OptimizerParamGroup>& groups = optimizer_.param_groups();
  TORCH_CHECK(rates.size() == groups.size(), "A scheduler gave ", rates.size(), " learning rates for ", groups.size(),
              " groups.");
  for (size_t k = 0; k < rates.size(); ++k) groups[k].options().set_lr(rates[k]);
  ++step_count_;
}

std::vector<double> LRScheduler::get_current_lrs() const {
  std::vector<double> rates;
  for (const OptimizerParamGroup& group : optimizer_.param_groups()) rates.push_back(group.options().get_lr());
  return rates;
}

StepLR::StepLR(Optimizer& optimizer, unsigned step_size, double gamma)
    : LRScheduler(optimizer), step_size_(step_size), gamma_(gamma) {
  TORCH_CHECK(step_size > 0, "StepLR: step_size must be positive.");
}

std::vector<double> StepLR::get_lrs() {
  std::vector<double> rates = get_current_lrs();
  for (double& rate : rates) rate *= step_count_ && step_count_ % step_size_ == 0 ? gamma_ : 1;
  return rates;
}

}  // namespace torch::optim
