// `Module`, and the containers.
#include "rushlight/nn/containers.h"

namespace torch::nn {
namespace {

std::string joined(const std::string& prefix, const std::string& name) {
  return prefix.empty() ? name : prefix + "." + name;
}

void check_name(const char* what, const std::string& name) {
  TORCH_CHECK(!name.empty() && name.find('.') == name.npos, "The name of a ", what,
              " must not be empty or contain a dot, but is '", name, "'.");
}

void print(std::ostream& out, const Module& module, const std::string& indent) {
  module.pretty_print(out);
  const Module::Modules children = module.named_children();
  if (children.is_empty()) return;
  out << "(\n";
  for (const auto& child : children) {
    print(out << indent << "  (" << child.key() << "): ", *child.value(), indent + "  ");
    out << "\n";
  }
  out << indent << ")";
}

// For a container: a fresh one, in the same mode, that `add` fills with clones of the children.
template <class Container, class Add>
std::shared_ptr<Module> refilled(const Container& original, const Add& add) {
  const auto copy = std::make_shared<Container>();
  copy->train(original.is_training());
  size_t place = 0;
  for (const auto& child : original.named_children()) add(*copy, child.key(), place++);
  return copy;
}

}  // namespace

Module::Module(const Module&) = default;
Module& Module::operator=(const Module&) = default;
Module::~Module() = default;

const std::string& Module::name() const { return name_.empty() ? name_ = rushlight::name_of(typeid(*this)) : name_; }

std::shared_ptr<Module> Module::clone(const std::optional<Device>&) const {
  rushlight::refuse("clone() has not been implemented for ", name(), ". Derive it from torch::nn::Cloneable<", name(),
                    ">.");
}

void Module::become_clone_of(const Module& other, const std::optional<Device>& device) { other.Module::clone(device); }

std::shared_ptr<Module> Module::shared() const {
  const std::shared_ptr<const Module> owner = weak_from_this().lock();
  TORCH_CHECK(owner, "No shared_ptr holds this ", name(),
              ". Make it with std::make_shared, or pass include_self = false.");
  return std::const_pointer_cast<Module>(owner);
}

void Module::visit(const std::string& name, const std::function<void(const std::string&, Module&)>& visitor) const {
  visitor(name, const_cast<Module&>(*this));
  for (const auto& child : children_) child.value()->visit(joined(name, child.key()), visitor);
}

Module::Tensors Module::named(Tensors Module::* tensors, bool recurse) const {
  Tensors found;
  const auto add = [&](const std::string& prefix, const Module& module) {
    for (const auto& each : module.*tensors) {
      if (each->defined()) found.insert(joined(prefix, each.key()), *each);
    }
  };
  recurse ? visit("", add) : add("", *this);
  return found;
}

Module::Tensors Module::named_parameters(bool recurse) const { return named(&Module::parameters_, recurse); }
Module::Tensors Module::named_buffers(bool recurse) const { return named(&Module::buffers_, recurse); }
std::vector<Tensor> Module::buffers(bool recurse) const { return named_buffers(recurse).values(); }
std::vector<std::shared_ptr<Module>> Module::children() const { return children_.values(); }
std::vector<std::shared_ptr<Module>> Module::modules(bool include_self) const {
  return named_modules("", include_self).values();
}
Module::Modules Module::named_children() const { return children_; }

// Training loops ask for these at every step, and need no names.
std::vector<Tensor> Module::parameters(bool recurse) const {
  std::vector<Tensor> found;
  for (const auto& each : parameters_) {
    if (each->defined()) found.push_back(*each);
  }
  for (size_t k = 0; recurse && k < children_.size(); ++k) {
    for (Tensor& each : children_[k].value()->parameters()) found.push_back(std::move(each));
  }
  return found;
}

Module::Modules Module::named_modules(const std::string& prefix, bool include_self) const {
  Modules found;
  visit(prefix, [&](const std::string& name, Module& module) {
    if (include_self || &module != this) found.insert(name, module.shared());
  });
  return found;
}

void Module::train(bool on) {
  is_training_ = on;
  for (auto& child : children_) child.value()->train(on);
}

void Module::zero_grad(bool set_to_none) {
  for (const Tensor& parameter : parameters()) {
    Tensor& grad = parameter.mutable_grad();
    if (grad.defined()) grad = set_to_none ? Tensor() : grad.detach().zero_();
  }
}

void Module::to(ScalarType type, bool) {
  for (auto& child : children_) child.value()->to(type);
  for (const Tensors* tensors : {&parameters_, &buffers_}) {
    for (const auto& each : *tensors) {
      if (!each->defined() || !each->is_floating_point()) continue;
      each->set_data(each->detach().to(type));
      if (each->grad().defined()) each->mutable_grad() = each->grad().to(type);
    }
  }
}

void Module::save(serialize::OutputArchive& archive) const {
  for (const auto& each : named_parameters(false)) archive.write(each.key(), *each);
  for (const auto& each : named_buffers(false)) archive.write(each.key(), *each, true);
  for (const auto& child : children_) {
    if (!child.value()->is_serializable()) continue;
    serialize::OutputArchive nested;
    child.value()->save(nested);
    archive.write(child.key(), nested);
  }
}

void Module::load(serialize::InputArchive& archive) {
  for (Tensors own : {named_parameters(false), named_buffers(false)}) {
    for (auto& each : own) archive.read(each.key(), *each);
  }
  for (const auto& child : children_) {
    if (!child.value()->is_serializable()) continue;
    // A state dict has nothing for a child without tensors.
    serialize::InputArchive nested;
    const bool is_bare = child.value()->parameters().empty() && child.value()->buffers().empty();
    is_bare ? void(archive.try_read(child.key(), nested)) : archive.read(child.key(), nested);
    child.value()->load(nested);
  }
}

Tensor& Module::register_parameter(std::string name, Tensor tensor, bool requires_grad) {
  check_name("parameter", name);
  if (tensor.defined()) tensor.requires_grad_(requires_grad);
  return parameters_.insert(std::move(name), std::move(tensor));
}

Tensor& Module::register_buffer(std::string name, Tensor tensor) {
  check_name("buffer", name);
  return buffers_.insert(std::move(name), std::move(tensor));
}

void Module::adopt(std::string name, std::shared_ptr<Module> module, bool replaces) {
  check_name("submodule", name);
  TORCH_CHECK(module, "The submodule '", name, "' is null. Construct it first.");
  (replaces ? children_[name] : children_.insert(name, nullptr)) = std::move(module);
}

void Module::unregister_module(const std::string& name) { children_.erase(name); }
void Module::forget_members() { parameters_.clear(), buffers_.clear(), children_.clear(); }

void Module::copy_members(const Module& original, const std::optional<Device>& device) {
  if (device) device->check_usable();
  TORCH_CHECK(parameters_.size() == original.parameters_.size() && buffers_.size() == original.buffers_.size() &&
                  children_.size() == original.children_.size(),
              "clone: ", name(),
              " must register its parameters, buffers and submodules in reset(), and not in its constructor.");
  for (const auto tensors : {&Module::parameters_, &Module::buffers_}) {
    for (const auto& each : original.*tensors) {
      if (each->defined()) (this->*tensors)[each.key()].set_data(each->clone());
    }
  }
  for (const auto& child : original.children_) children_[child.key()]->become_clone_of(*child.value(), device);
}

std::ostream& operator<<(std::ostream& out, const Module& module) { return print(out, module, ""), out; }

SequentialImpl::SequentialImpl(std::initializer_list<NamedAnyModule> modules) {
  for (const NamedAnyModule& each : modules) add(each.name, each.module);
}

void SequentialImpl::add(std::string name, AnyModule module) {
  register_module(std::move(name), module.ptr());
  modules_.push_back(std::move(module));
}

std::shared_ptr<Module> SequentialImpl::clone(const std::optional<Device>& device) const {
  return refilled(*this, [&](SequentialImpl& copy, const std::string&, size_t k) {
    copy.add(std::to_string(k), modules_[k].clone(device));  // As in LibTorch, the copies lose their names.
  });
}

std::shared_ptr<Module> ModuleListImpl::clone(const std::optional<Device>& device) const {
  return refilled(
      *this, [&](ModuleListImpl& copy, const std::string&, size_t k) { copy.push_back(modules_[k]->clone(device)); });
}

std::shared_ptr<Module> ModuleDictImpl::clone(const std::optional<Device>& device) const {
  return refilled(*this, [&](ModuleDictImpl& copy, const std::string& name, size_t) {
    copy.register_module(name, (*this)[name]->clone(device));
  });
}

void SequentialImpl::become_clone_of(const Module& other, const std::optional<Device>& device) {
  *this = dynamic_cast<SequentialImpl&>(*other.clone(device));
}
void ModuleListImpl::become_clone_of(const Module& other, const std::optional<Device>& device) {
  *this = dynamic_cast<ModuleListImpl&>(*other.clone(device));
}
void ModuleDictImpl::become_clone_of(const Module& other, const std::optional<Device>& device) {
  *this = dynamic_cast<ModuleDictImpl&>(*other.clone(device));
}

void ModuleDictImpl::update(const Pairs& modules) {
  for (const auto& [name, module] : modules)
    contains(name) ? replace_module(name, module) : register_module(name, module);
}

void ModuleDictImpl::update(const Modules& modules) { update(modules.pairs()); }
std::vector<std::string> ModuleDictImpl::keys() const { return own_children().keys(); }
ModuleDictImpl::Pairs ModuleDictImpl::items() const { return own_children().pairs(); }
std::shared_ptr<Module> ModuleDictImpl::operator[](const std::string& key) const { return own_children()[key]; }

std::shared_ptr<Module> ModuleDictImpl::pop(const std::string& key) {
  const std::shared_ptr<Module> module = (*this)[key];
  return unregister_module(key), module;
}

FunctionalImpl::FunctionalImpl(Function function) : function_(std::move(function)) {}
void FunctionalImpl::reset() {}

}  // namespace torch::nn
