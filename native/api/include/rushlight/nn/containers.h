// Modules that hold others, and `AnyModule`, through which a module of any class can be called.
#pragma once

#include <any>

#include "rushlight/nn/module.h"

namespace torch::nn {

// An argument or the result of an `AnyModule`.
class AnyValue {
 public:
  template <class T, class = std::enable_if_t<!std::is_same_v<T, AnyValue>>>
  explicit AnyValue(T value) : value_(std::move(value)) {}

  template <class T>
  T* try_get() {
    return std::any_cast<T>(&value_);
  }
  template <class T>
  T get() {
    T* const found = try_get<T>();
    TORCH_CHECK(found, "A module takes or gives a ", rushlight::name_of(typeid(T)), " where there is a ",
                rushlight::name_of(value_.type()), ".");
    return *found;
  }

 private:
  std::any value_;
};

class AnyModule {
 public:
  AnyModule() = default;
  template <class T>
  explicit AnyModule(std::shared_ptr<T> module) : module_(std::move(module)), call_(call<T>) {}
  template <class T>
  explicit AnyModule(const ModuleHolder<T>& holder) : AnyModule(holder.ptr()) {}
  template <class T, class = std::enable_if_t<std::is_base_of_v<Module, T>>>
  explicit AnyModule(T module) : AnyModule(std::make_shared<T>(std::move(module))) {}
  template <class T>
  AnyModule& operator=(std::shared_ptr<T> module) {
    return *this = AnyModule(std::move(module));
  }

  bool is_empty() const { return !module_; }
  const std::shared_ptr<Module>& ptr() const {
    TORCH_CHECK(module_, "This AnyModule is empty. Assign a module to it first.");
    return module_;
  }
  template <class T>
  decltype(auto) get() const {
    TORCH_CHECK(ptr()->as<T>(), "This AnyModule holds a ", ptr()->name(), ", and no ", rushlight::name_of(typeid(T)),
                ".");
    if constexpr (std::is_base_of_v<Module, T>) {
      return *ptr()->as<T>();
    } else {
      return T(std::dynamic_pointer_cast<typename T::ContainedType>(ptr()));
    }
  }
  AnyModule clone(std::optional<Device> device = {}) const {
    AnyModule copy = *this;
    return copy.module_ = ptr()->clone(device), copy;
  }

  template <class... Inputs>
  AnyValue any_forward(Inputs... inputs) const {
    std::array<AnyValue, sizeof...(Inputs)> values{AnyValue(std::move(inputs))...};
    return call_(*ptr(), values.data(), values.size());
  }
  template <class Result = Tensor, class... Inputs>
  Result forward(Inputs... inputs) const {
    return any_forward(std::move(inputs)...).template get<Result>();
  }

 private:
  template <class T>
  static AnyValue call(Module& base, AnyValue* inputs, size_t count) {
    T& module = dynamic_cast<T&>(base);
    // This serves a `forward` with defaults or overloads too.
    if constexpr (requires(Tensor input) { module.forward(input); }) {
      if (Tensor* const only = count == 1 ? inputs->try_get<Tensor>() : nullptr) return AnyValue(module.forward(*only));
    }
    if constexpr (requires { signature(&T::forward); }) {
      return call_in_full(module, inputs, count, decltype(signature(&T::forward))());
    }
    rushlight::refuse(base.name(), " has no `forward` for these ", count, " arguments.");
  }

  template <class T, class Result, class... Parameters>
  static auto signature(Result (T::*)(Parameters...)) -> Result (*)(Parameters...);
  template <class T, class Result, class... Parameters>
  static auto signature(Result (T::*)(Parameters...) const) -> Result (*)(Parameters...);

  template <class T, class Result, class... Parameters>
  static AnyValue call_in_full(T& module, AnyValue* inputs, size_t count, Result (*)(Parameters...)) {
    TORCH_CHECK(count == sizeof...(Parameters), module.name(), "'s forward takes ", sizeof...(Parameters),
                " arguments, but got ", count, ".");
    const auto next = [&]() -> AnyValue& { return *inputs++; };
    std::tuple<std::decay_t<Parameters>...> values{next().template get<std::decay_t<Parameters>>()...};
    return std::apply([&](auto&... each) { return AnyValue(module.forward(each...)); }, values);
  }

  std::shared_ptr<Module> module_;
  AnyValue (*call_)(Module&, AnyValue*, size_t) = nullptr;
};

struct NamedAnyModule {
  template <class T>
  NamedAnyModule(std::string name, T module) : name(std::move(name)), module(std::move(module)) {}

  std::string name;
  AnyModule module;
};

class RUSHLIGHT_API SequentialImpl : public Module {
 public:
  SequentialImpl() = default;
  template <class... Modules>
    requires(!(sizeof...(Modules) == 1 && (std::is_same_v<Modules, SequentialImpl> && ...)))
  explicit SequentialImpl(Modules... modules) {
    (push_back(std::move(modules)), ...);
  }
  SequentialImpl(std::initializer_list<NamedAnyModule> modules);
  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;
  void pretty_print(std::ostream& out) const override { out << "torch::nn::Sequential"; }

  template <class Result = Tensor, class... Inputs>
  Result forward(Inputs... inputs) {
    TORCH_CHECK(!is_empty(), "Cannot call forward() on an empty Sequential.");
    AnyValue value = modules_[0].any_forward(std::move(inputs)...);
    for (size_t k = 1; k < size(); ++k) value = modules_[k].any_forward(std::move(value));
    return value.get<Result>();
  }

  template <class T>
  void push_back(T module) {
    push_back(std::to_string(size()), std::move(module));
  }
  template <class T>
  void push_back(std::string name, T module) {
    add(std::move(name), AnyModule(std::move(module)));
  }
  template <class Modules>
  void extend(const Modules& modules) {
    for (const auto& module : modules) push_back(module);
  }

  auto begin() { return modules_.begin(); }
  auto end() { return modules_.end(); }
  auto begin() const { return modules_.begin(); }
  auto end() const { return modules_.end(); }
  size_t size() const { return modules_.size(); }
  bool is_empty() const { return modules_.empty(); }
  std::shared_ptr<Module> ptr(size_t place) const { return ArrayRef(modules_).at(place).ptr(); }
  std::shared_ptr<Module> operator[](size_t place) const { return ptr(place); }
  template <class T>
  std::shared_ptr<T> ptr(size_t place) const {
    return {ptr(place), &at<T>(place)};
  }
  template <class T>
  T& at(size_t place) const {
    return ArrayRef<AnyModule>(modules_).at(place).get<T>();
  }

 private:
  void add(std::string name, AnyModule module);
  void become_clone_of(const Module& other, const std::optional<Device>& device) override;

  std::vector<AnyModule> modules_;
};

class Sequential : public ModuleHolder<SequentialImpl> {
 public:
  using ModuleHolder::ModuleHolder;
  Sequential() = default;
  Sequential(std::initializer_list<NamedAnyModule> modules) : ModuleHolder(std::make_shared<SequentialImpl>(modules)) {}
};

// A module, a holder or a pointer, as a pointer.
template <class T>
std::shared_ptr<Module> as_shared(T module) {
  if constexpr (std::is_base_of_v<Module, T>) {
    return std::make_shared<T>(std::move(module));
  } else if constexpr (std::is_convertible_v<T, std::shared_ptr<Module>>) {
    return module;
  } else {
    return module.ptr();
  }
}

class RUSHLIGHT_API ModuleListImpl : public Module {
 public:
  template <class... Modules>
    requires(!(sizeof...(Modules) == 1 && (std::is_same_v<Modules, ModuleListImpl> && ...)))
  explicit ModuleListImpl(Modules... modules) {
    (push_back(std::move(modules)), ...);
  }
  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;
  void pretty_print(std::ostream& out) const override { out << "torch::nn::ModuleList"; }

  template <class T>
  void push_back(T module) {
    modules_.push_back(register_module(std::to_string(size()), as_shared(std::move(module))));
  }
  template <class Modules>
  void extend(const Modules& modules) {
    for (const auto& module : modules) push_back(module);
  }

  auto begin() const { return modules_.begin(); }
  auto end() const { return modules_.end(); }
  size_t size() const { return modules_.size(); }
  bool is_empty() const { return modules_.empty(); }
  std::shared_ptr<Module> ptr(size_t place) const { return ArrayRef(modules_).at(place); }
  std::shared_ptr<Module> operator[](size_t place) const { return ptr(place); }
  template <class T>
  std::shared_ptr<T> ptr(size_t place) const {
    return {ptr(place), &at<T>(place)};
  }
  template <class T>
  T& at(size_t place) const {
    TORCH_CHECK(ptr(place)->as<T>(), "Module ", place, " of this list is a ", ptr(place)->name(), ", and no ",
                rushlight::name_of(typeid(T)), ".");
    return *ptr(place)->as<T>();
  }

 private:
  void become_clone_of(const Module& other, const std::optional<Device>& device) override;

  std::vector<std::shared_ptr<Module>> modules_;
};
TORCH_MODULE(ModuleList);

class RUSHLIGHT_API ModuleDictImpl : public Module {
 public:
  using Pairs = std::vector<std::pair<std::string, std::shared_ptr<Module>>>;

  ModuleDictImpl() = default;
  explicit ModuleDictImpl(const Pairs& modules) { update(modules); }
  explicit ModuleDictImpl(const Modules& modules) { update(modules); }
  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override;
  void pretty_print(std::ostream& out) const override { out << "torch::nn::ModuleDict"; }

  void update(const Pairs& modules);
  void update(const Modules& modules);
  std::shared_ptr<Module> pop(const std::string& key);
  auto begin() const { return own_children().begin(); }
  auto end() const { return own_children().end(); }
  size_t size() const { return own_children().size(); }
  bool empty() const { return !size(); }
  bool contains(const std::string& key) const { return own_children().contains(key); }
  std::vector<std::string> keys() const;
  std::vector<std::shared_ptr<Module>> values() const { return children(); }
  Pairs items() const;
  std::shared_ptr<Module> operator[](const std::string& key) const;
  template <class T>
  T& at(const std::string& key) const {
    TORCH_CHECK((*this)[key]->as<T>(), "The module '", key, "' is a ", (*this)[key]->name(), ", and no ",
                rushlight::name_of(typeid(T)), ".");
    return *(*this)[key]->as<T>();
  }

 private:
  void become_clone_of(const Module& other, const std::optional<Device>& device) override;
};
TORCH_MODULE(ModuleDict);

// A function of one tensor, with any further arguments bound, as a module.
class RUSHLIGHT_API FunctionalImpl : public Cloneable<FunctionalImpl> {
 public:
  using Function = std::function<Tensor(Tensor)>;

  explicit FunctionalImpl(Function function);
  template <class Callable, class First, class... Rest>
  FunctionalImpl(Callable function, First first, Rest... rest)
      : FunctionalImpl([=](Tensor input) { return function(input, first, rest...); }) {}
  void reset() override;
  void pretty_print(std::ostream& out) const override { out << "torch::nn::Functional()"; }
  bool is_serializable() const override { return false; }
  Tensor forward(Tensor input) { return function_(std::move(input)); }

 private:
  Function function_;
};
TORCH_MODULE(Functional);

}  // namespace torch::nn
