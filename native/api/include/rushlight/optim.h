// Optimizers, and schedules for their learning rates.
#pragma once

#include <unordered_map>

#include "rushlight/arg.h"
#include "rushlight/serialize.h"

namespace torch::optim {

class RUSHLIGHT_API OptimizerOptions {
 public:
  virtual ~OptimizerOptions();
  virtual std::unique_ptr<OptimizerOptions> clone() const = 0;
  virtual double get_lr() const;
  virtual void set_lr(double rate);
  // Shows each option that is saved to `visitor`, which may change it.
  virtual void visit(const std::function<void(const char* name, double& value)>&) {}
};

template <class Derived>
class OptimizerCloneableOptions : public OptimizerOptions {
 public:
  std::unique_ptr<OptimizerOptions> clone() const override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

class RUSHLIGHT_API OptimizerParamGroup {
 public:
  OptimizerParamGroup(std::vector<Tensor> params, std::unique_ptr<OptimizerOptions> options = nullptr)
      : params_(std::move(params)), options_(std::move(options)) {}
  OptimizerParamGroup(const OptimizerParamGroup& other)
      : OptimizerParamGroup(other.params_, other.options_ ? other.options_->clone() : nullptr) {}
  OptimizerParamGroup(OptimizerParamGroup&&) = default;
  OptimizerParamGroup& operator=(OptimizerParamGroup&&) = default;

  std::vector<Tensor>& params() { return params_; }
  const std::vector<Tensor>& params() const { return params_; }
  bool has_options() const { return options_ != nullptr; }
  OptimizerOptions& options() const;
  void set_options(std::unique_ptr<OptimizerOptions> options) { options_ = std::move(options); }

 private:
  std::vector<Tensor> params_;
  std::unique_ptr<OptimizerOptions> options_;
};

class RUSHLIGHT_API Optimizer {
 public:
  using LossClosure = std::function<Tensor()>;
  // By a parameter's `unsafeGetTensorImpl()`: its running averages and the like, some perhaps undefined.
  using State = std::unordered_map<void*, std::vector<Tensor>>;

  Optimizer(const std::vector<OptimizerParamGroup>& groups, std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(std::vector<Tensor> parameters, std::unique_ptr<OptimizerOptions> defaults);
  Optimizer(Optimizer&&);
  virtual ~Optimizer();

  virtual Tensor step(LossClosure closure = nullptr) = 0;
  void zero_grad(bool set_to_none = true);
  void add_param_group(const OptimizerParamGroup& group);
  std::vector<OptimizerParamGroup>& param_groups() { return param_groups_; }
  const std::vector<OptimizerParamGroup>& param_groups() const { return param_groups_; }
  OptimizerOptions& defaults() const { return *defaults_; }
  State& state() { return state_; }
  size_t size() const;

  virtual void save(serialize::OutputArchive& archive) const;
  virtual void load(serialize::InputArchive& archive);

 protected:
  std::vector<OptimizerParamGroup> param_groups_;
  std::unique_ptr<OptimizerOptions> defaults_;
  State state_;
};

// A step of one of the kernels in native/ops/optimizers.cpp.
struct StepRule {
  const char* kernel;
  // For each of its states, what it starts as, or nothing if it is not in use.
  std::vector<std::optional<double>> states;
  bool counts_steps;
  std::vector<double> settings;
};

class RUSHLIGHT_API FusedOptimizer : public Optimizer {
 public:
  Tensor step(LossClosure closure = nullptr) override;

 protected:
  using Optimizer::Optimizer;
  virtual StepRule rule(const OptimizerOptions& options, bool is_first_step) const = 0;
};

template <class Options>
class OptimizerWith : public FusedOptimizer {
 public:
  explicit OptimizerWith(const std::vector<OptimizerParamGroup>& groups, Options defaults = {})
      : FusedOptimizer(groups, defaults.clone()) {
    defaults.rule(true);
  }
  explicit OptimizerWith(std::vector<Tensor> parameters, Options defaults = {})
      : FusedOptimizer(std::move(parameters), defaults.clone()) {
    defaults.rule(true);
  }

 private:
  StepRule rule(const OptimizerOptions& options, bool is_first_step) const override {
    const Options* const own = dynamic_cast<const Options*>(&options);
    TORCH_CHECK(own, "A group of parameters has the options of another optimizer.");
    return own->rule(is_first_step);
  }
};

// `rule` refuses options that are out of range.
#define RUSHLIGHT_OPTIMIZER_OPTIONS                                              \
  double get_lr() const override { return lr(); }                                \
  void set_lr(double rate) override { lr(rate); }                                \
  void visit(const std::function<void(const char*, double&)>& visitor) override; \
  StepRule rule(bool is_first_step) const;                                       \
  TORCH_ARG(double, lr)

using Betas = std::tuple<double, double>;

struct RUSHLIGHT_API SGDOptions : OptimizerCloneableOptions<SGDOptions> {
  SGDOptions(double lr) : lr_(lr) {}
  RUSHLIGHT_OPTIMIZER_OPTIONS;
  TORCH_ARG(double, momentum) = 0;
  TORCH_ARG(double, dampening) = 0;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(bool, nesterov) = false;
};

struct RUSHLIGHT_API AdagradOptions : OptimizerCloneableOptions<AdagradOptions> {
  AdagradOptions(double lr = 1e-2) : lr_(lr) {}
  RUSHLIGHT_OPTIMIZER_OPTIONS;
  TORCH_ARG(double, lr_decay) = 0;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(double, initial_accumulator_value) = 0;
  TORCH_ARG(double, eps) = 1e-10;
};

struct RUSHLIGHT_API RMSpropOptions : OptimizerCloneableOptions<RMSpropOptions> {
  RMSpropOptions(double lr = 1e-2) : lr_(lr) {}
  RUSHLIGHT_OPTIMIZER_OPTIONS;
  TORCH_ARG(double, alpha) = 0.99;
  TORCH_ARG(double, eps) = 1e-8;
  TORCH_ARG(double, weight_decay) = 0;
  TORCH_ARG(double, momentum) = 0;
  TORCH_ARG(bool, centered) = false;
};

template <bool kDecoupled>
struct RUSHLIGHT_API AdamFamilyOptions : OptimizerCloneableOptions<AdamFamilyOptions<kDecoupled>> {
  AdamFamilyOptions(double lr = 1e-3) : lr_(lr) {}
  RUSHLIGHT_OPTIMIZER_OPTIONS;
  TORCH_ARG(Betas, betas) = { 0.9, 0.999 };
  TORCH_ARG(double, eps) = 1e-8;
  TORCH_ARG(double, weight_decay) = kDecoupled ? 1e-2 : 0;
  TORCH_ARG(bool, amsgrad) = false;
};

#undef RUSHLIGHT_OPTIMIZER_OPTIONS

using AdamOptions = AdamFamilyOptions<false>;
using AdamWOptions = AdamFamilyOptions<true>;
using SGD = OptimizerWith<SGDOptions>;
using Adagrad = OptimizerWith<AdagradOptions>;
using RMSprop = OptimizerWith<RMSpropOptions>;
using Adam = OptimizerWith<AdamOptions>;
using AdamW = OptimizerWith<AdamWOptions>;

class RUSHLIGHT_API LRScheduler {
 public:
  LRScheduler(Optimizer& optimizer) : optimizer_(optimizer) {}
  virtual ~LRScheduler() = default;
  void step();

 protected:
  // One for each group.
  virtual std::vector<double> get_lrs() = 0;
  std::vector<double> get_current_lrs() const;

  unsigned step_count_ = 0;

 private:
  Optimizer& optimizer_;
};

class RUSHLIGHT_API StepLR : public LRScheduler {
 public:
  StepLR(Optimizer& optimizer, unsigned step_size, double gamma = 0.1);

 private:
  std::vector<double> get_lrs() override;

  unsigned step_size_;
  double gamma_;
};

inline serialize::OutputArchive& operator<<(serialize::OutputArchive& archive, const Optimizer& optimizer) {
  return optimizer.save(archive), archive;
}
inline serialize::InputArchive& operator>>(serialize::InputArchive& archive, Optimizer& optimizer) {
  return optimizer.load(archive), archive;
}

}  // namespace torch::optim
