// `Module`, and the holders through which modules are shared.
#pragma once

#include "rushlight/arg.h"
#include "rushlight/autograd.h"
#include "rushlight/serialize.h"

namespace torch {

// It keeps the order in which keys were inserted.
template <class Key, class Value>
class OrderedDict {
 public:
  class Item {
   public:
    Item(Key key, Value value) : pair_(std::move(key), std::move(value)) {}
    const Key& key() const { return pair_.first; }
    Value& value() { return pair_.second; }
    const Value& value() const { return pair_.second; }
    const std::pair<Key, Value>& pair() const { return pair_; }
    Value& operator*() { return value(); }
    const Value& operator*() const { return value(); }
    Value* operator->() { return &value(); }
    const Value* operator->() const { return &value(); }

   private:
    std::pair<Key, Value> pair_;
  };

  OrderedDict() = default;
  OrderedDict(std::initializer_list<Item> items) {
    for (const Item& item : items) insert(item.key(), item.value());
  }

  auto begin() { return items_.begin(); }
  auto end() { return items_.end(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  size_t size() const { return items_.size(); }
  bool is_empty() const { return items_.empty(); }
  const std::vector<Item>& items() const { return items_; }
  Item& front() { return (*this)[size_t{0}]; }
  Item& back() { return (*this)[size() - 1]; }
  void clear() { items_.clear(); }
  void erase(const Key& key) {
    (*this)[key], std::erase_if(items_, [&](const Item& item) { return item.key() == key; });
  }

  Value* find(const Key& key) const {
    for (const Item& item : items_) {
      if (item.key() == key) return const_cast<Value*>(&item.value());
    }
    return nullptr;
  }
  bool contains(const Key& key) const { return find(key); }
  Value& insert(Key key, Value value) {
    TORCH_CHECK(!contains(key), "'", key, "' is already defined. Choose another name.");
    return items_.emplace_back(std::move(key), std::move(value)).value();
  }
  Value& operator[](const Key& key) const {
    Value* const found = find(key);
    TORCH_CHECK(found, "'", key, "' is not defined. There are ", ArrayRef<Key>(keys()), ".");
    return *found;
  }
  Item& operator[](size_t place) const { return const_cast<Item&>(ArrayRef<Item>(items_).at(place)); }

  std::vector<Key> keys() const {
    return collect<Key>([](const Item& item) { return item.key(); });
  }
  std::vector<Value> values() const {
    return collect<Value>([](const Item& item) { return item.value(); });
  }
  auto pairs() const {
    return collect<std::pair<Key, Value>>([](const Item& item) { return item.pair(); });
  }

 private:
  template <class T, class Part>
  std::vector<T> collect(const Part& part) const {
    std::vector<T> found;
    for (const Item& item : items_) found.push_back(part(item));
    return found;
  }

  std::vector<Item> items_;
};

namespace nn {

template <class Contained>
class ModuleHolder {
 public:
  using ContainedType = Contained;

  ModuleHolder() : impl_(std::make_shared<Contained>()) {}
  ModuleHolder(std::nullptr_t) {}
  ModuleHolder(std::shared_ptr<Contained> module) : impl_(std::move(module)) {}
  template <class First, class... Rest,
            class = std::enable_if_t<sizeof...(Rest) || !(std::is_base_of_v<ModuleHolder, std::decay_t<First>> ||
                                                          std::is_convertible_v<First, std::shared_ptr<Contained>>)>>
  explicit ModuleHolder(First&& first, Rest&&... rest)
      : impl_(new Contained(std::forward<First>(first), std::forward<Rest>(rest)...)) {}

  explicit operator bool() const { return !is_empty(); }
  bool is_empty() const { return !impl_; }
  const std::shared_ptr<Contained>& ptr() const {
    TORCH_CHECK(impl_, "This ModuleHolder is empty. Assign a module to it first.");
    return impl_;
  }
  Contained* get() const { return ptr().get(); }
  Contained* operator->() const { return get(); }
  Contained& operator*() const { return *get(); }

  template <class... Arguments>
  decltype(auto) operator()(Arguments&&... arguments) const {
    return get()->forward(std::forward<Arguments>(arguments)...);
  }
  template <class Key>
  decltype(auto) operator[](Key&& key) const {
    return (**this)[std::forward<Key>(key)];
  }

 protected:
  std::shared_ptr<Contained> impl_;
};

#define TORCH_MODULE_IMPL(Name, ImplType)                    \
  class Name : public ::torch::nn::ModuleHolder<ImplType> {  \
   public:                                                   \
    using ::torch::nn::ModuleHolder<ImplType>::ModuleHolder; \
    using Impl = ImplType;                                   \
  }
#define TORCH_MODULE(Name) TORCH_MODULE_IMPL(Name, Name##Impl)

class RUSHLIGHT_API Module : public std::enable_shared_from_this<Module> {
 public:
  using Modules = OrderedDict<std::string, std::shared_ptr<Module>>;
  using Tensors = OrderedDict<std::string, Tensor>;

  Module() = default;
  explicit Module(std::string name) : name_(std::move(name)) {}
  Module(const Module&);
  Module& operator=(const Module&);
  virtual ~Module();

  const std::string& name() const;
  virtual std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const;
  virtual void pretty_print(std::ostream& out) const { out << name(); }

  std::vector<Tensor> parameters(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  Tensors named_parameters(bool recurse = true) const;
  Tensors named_buffers(bool recurse = true) const;
  std::vector<std::shared_ptr<Module>> children() const;
  std::vector<std::shared_ptr<Module>> modules(bool include_self = true) const;
  Modules named_children() const;
  Modules named_modules(const std::string& prefix = "", bool include_self = true) const;

  // `function` takes a module or a pointer to one, and perhaps its name before that.
  template <class Function>
  void apply(const Function& function, const std::string& prefix = "") const {
    visit(prefix, [&](const std::string& name, Module& module) {
      if constexpr (std::is_invocable_v<Function, Module&>) {
        function(module);
      } else if constexpr (std::is_invocable_v<Function, std::string, Module&>) {
        function(name, module);
      } else if constexpr (std::is_invocable_v<Function, std::shared_ptr<Module>>) {
        function(module.shared());
      } else {
        function(name, module.shared());
      }
    });
  }

  virtual void train(bool on = true);
  void eval() { train(false); }
  virtual bool is_training() const noexcept { return is_training_; }
  virtual void zero_grad(bool set_to_none = true);
  // Integers keep their dtype.
  virtual void to(ScalarType type, bool non_blocking = false);
  virtual void to(Device device, bool = false) { device.check_usable(); }
  virtual void to(Device device, ScalarType type, bool = false) { to(device), to(type); }

  virtual void save(serialize::OutputArchive& archive) const;
  virtual void load(serialize::InputArchive& archive);
  virtual bool is_serializable() const { return true; }

  // Null unless it is a T, or what the holder T holds.
  template <class T>
  auto as() const {
    if constexpr (std::is_base_of_v<Module, T>) {
      return dynamic_cast<T*>(const_cast<Module*>(this));
    } else {
      return as<typename T::ContainedType>();
    }
  }

  Tensor& register_parameter(std::string name, Tensor tensor, bool requires_grad = true);
  Tensor& register_buffer(std::string name, Tensor tensor);
  template <class T>
  std::shared_ptr<T> register_module(std::string name, std::shared_ptr<T> module) {
    return adopt(std::move(name), module, false), module;
  }
  template <class T>
  std::shared_ptr<T> register_module(std::string name, ModuleHolder<T> holder) {
    return register_module(std::move(name), holder.ptr());
  }
  template <class T>
  std::shared_ptr<T> replace_module(std::string name, std::shared_ptr<T> module) {
    return adopt(std::move(name), module, true), module;
  }
  template <class T>
  std::shared_ptr<T> replace_module(std::string name, ModuleHolder<T> holder) {
    return replace_module(std::move(name), holder.ptr());
  }
  void unregister_module(const std::string& name);

 protected:
  // For a container, whose children are all that it has.
  const Modules& own_children() const { return children_; }

 private:
  template <class Derived>
  friend class Cloneable;
  friend RUSHLIGHT_API std::ostream& operator<<(std::ostream& out, const Module& module);

  void adopt(std::string name, std::shared_ptr<Module> module, bool replaces);
  std::shared_ptr<Module> shared() const;
  void visit(const std::string& name, const std::function<void(const std::string&, Module&)>& visitor) const;
  Tensors named(Tensors Module::* tensors, bool recurse) const;
  void forget_members();
  void copy_members(const Module& original, const std::optional<Device>& device);
  virtual void become_clone_of(const Module& other, const std::optional<Device>& device);

  Tensors parameters_, buffers_;
  Modules children_;
  mutable std::string name_;
  bool is_training_ = true;
};

// A module whose `reset` makes and registers everything that it has, and which can so be copied in depth.
template <class Derived>
class Cloneable : public Module {
 public:
  using Module::Module;

  virtual void reset() = 0;

  std::shared_ptr<Module> clone(const std::optional<Device>& device = {}) const override {
    const std::shared_ptr<Derived> copy(new Derived(static_cast<const Derived&>(*this)));
    const NoGradGuard unrecorded;
    copy->forget_members(), copy->reset(), copy->copy_members(*this, device);
    return copy;
  }

 private:
  void become_clone_of(const Module& other, const std::optional<Device>& device) override {
    static_cast<Derived&>(*this) = dynamic_cast<Derived&>(*other.clone(device));
  }
};

RUSHLIGHT_API std::ostream& operator<<(std::ostream& out, const Module& module);

template <class T>
std::ostream& operator<<(std::ostream& out, const ModuleHolder<T>& module) {
  return out << *module;
}

}  // namespace nn

namespace serialize {

inline OutputArchive& operator<<(OutputArchive& archive, const std::shared_ptr<nn::Module>& module) {
  return module->save(archive), archive;
}
inline InputArchive& operator>>(InputArchive& archive, const std::shared_ptr<nn::Module>& module) {
  return module->load(archive), archive;
}

template <class T>
OutputArchive& operator<<(OutputArchive& archive, const nn::ModuleHolder<T>& module) {
  return module->save(archive), archive;
}

template <class T>
InputArchive& operator>>(InputArchive& archive, const nn::ModuleHolder<T>& module) {
  return module->load(archive), archive;
}

}  // namespace serialize
}  // namespace torch
