// Running a model that Python has traced, scripted or exported.
#pragma once

#include "rushlight/autograd.h"
#include "rushlight/serialize.h"

namespace rushlight::api {
struct Program;
}

namespace torch::jit {

using c10::IValue, rushlight::api::Program, torch::pickle_load, torch::pickle_save;
using Kwargs = std::unordered_map<std::string, IValue>;
using ExtraFilesMap = std::unordered_map<std::string, std::string>;
using Stack = std::vector<IValue>;

class Method;

template <class T>
struct Named {
  std::string name;
  T value;
};

// Copies share the model. Several threads may run it at once.
class RUSHLIGHT_API Module {
 public:
  Module() = default;
  Module(std::shared_ptr<const Program> program, IValue self) : program_(std::move(program)), self_(std::move(self)) {}

  IValue forward(const Stack& inputs, const Kwargs& keywords = {}) const { return run("forward", inputs, keywords); }
  IValue operator()(const Stack& inputs) const { return forward(inputs); }
  IValue run(const std::string& method, const Stack& inputs, const Kwargs& keywords = {}) const;
  template <class... Inputs>
  IValue run_method(const std::string& name, const Inputs&... inputs) const {
    return run(name, {IValue(inputs)...});
  }
  std::optional<Method> find_method(const std::string& name) const;
  Method get_method(const std::string& name) const;

  void train(bool on = true);
  void eval() { train(false); }
  bool is_training() const { return attr("training", true).toBool(); }
  void to(Device device, bool = false) { device.check_usable(); }
  void to(ScalarType type, bool = false);
  void to(Device device, ScalarType type, bool = false) { to(device), to(type); }

  bool hasattr(const std::string& name) const;
  IValue attr(const std::string& name) const;
  IValue attr(const std::string& name, IValue otherwise) const { return hasattr(name) ? attr(name) : otherwise; }
  void setattr(const std::string& name, const IValue& value);

  std::vector<Named<Tensor>> named_parameters(bool recurse = true) const {
    return named_tensors("__parameters__", recurse);
  }
  std::vector<Named<Tensor>> named_buffers(bool recurse = true) const { return named_tensors("__buffers__", recurse); }
  std::vector<Named<Module>> named_children() const;
  std::vector<Tensor> parameters(bool recurse = true) const { return values_of(named_parameters(recurse)); }
  std::vector<Tensor> buffers(bool recurse = true) const { return values_of(named_buffers(recurse)); }
  std::vector<Module> children() const { return values_of(named_children()); }

  void save(const std::string& path, const ExtraFilesMap& extra_files = {}) const;
  void save(std::ostream& stream, const ExtraFilesMap& extra_files = {}) const;

 private:
  template <class T>
  static std::vector<T> values_of(const std::vector<Named<T>>& named) {
    std::vector<T> values;
    for (const Named<T>& each : named) values.push_back(each.value);
    return values;
  }
  std::vector<Named<Tensor>> named_tensors(const char* list, bool recurse) const;

  std::shared_ptr<const Program> program_;
  IValue self_;
};

class Method {
 public:
  Method(Module owner, std::string name) : owner_(std::move(owner)), name_(std::move(name)) {}
  const std::string& name() const { return name_; }
  IValue operator()(const Stack& inputs, const Kwargs& keywords = {}) const {
    return owner_.run(name_, inputs, keywords);
  }

 private:
  Module owner_;
  std::string name_;
};

// The keys of `extra_files` name the files to read into it.
RUSHLIGHT_API Module load(const std::string& path, std::optional<Device> device, ExtraFilesMap& extra_files);
RUSHLIGHT_API Module load(std::istream& stream, std::optional<Device> device, ExtraFilesMap& extra_files);
RUSHLIGHT_API Module load(const std::string& path, std::optional<Device> device = {});
RUSHLIGHT_API Module load(std::istream& stream, std::optional<Device> device = {});

// They give the model as it is, with the same results.
inline Module freeze(const Module& module) { return module; }
inline Module optimize_for_inference(const Module& module) { return module; }

namespace script {
using jit::Module;
}

}  // namespace torch::jit
