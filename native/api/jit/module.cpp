// `jit::load`, and the module that it gives.
#include "api/jit/program.h"
#include "rushlight/jit.h"

namespace torch::jit {

namespace api = rushlight::api;
namespace py = api::py;
using api::bare, api::guarded, api::held, api::Value;

namespace {

Value object_of(const IValue& self) {
  TORCH_CHECK(!self.isNone(), "This jit::Module is empty. Assign the result of torch::jit::load to it.");
  return bare(self);
}

void check_tree(const Program& program, Value object, int depth, int64_t& count) {
  if (depth > 200 || ++count > 1'000'000) rushlight::fail("its modules contain themselves, or are too many");
  program.class_of(object);
  for (const auto& member : api::as<api::Instance>(object).values) {
    if (Value(member.get()).sort() == api::kInstance) check_tree(program, member.get(), depth + 1, count);
  }
}

void check_version(const Program& program) {
  if (program.version > 10) rushlight::fail("it is of version ", program.version, ", and the C++ API reads up to 10");
  // These meant something else before a version: dividing integers rounded, for one.
  for (const auto& [op, since] : {std::pair{"div", 4}, {"div_", 4}, {"full", 5}, {"linspace", 8}, {"logspace", 9}}) {
    for (const auto& [path, source] : program.sources) {
      if (program.version < since && source.find("torch." + std::string(op) + "(") != source.npos) {
        rushlight::fail("it calls ", op, " in the sense of version ", program.version, ". Trace the model again");
      }
    }
  }
}

template <class Source>
Module read_module(Source& source, std::optional<Device> device, ExtraFilesMap& extra_files) {
  if (device) device->check_usable();
  return guarded([&] {
    api::ZipReader zip(source);
    // It holds objects of the host's.
    const std::shared_ptr<Program> program(new Program, [](Program* ended) { api::Lock(), delete ended; });
    const bool is_exported = zip.has("models/model.json");
    if (!is_exported && !zip.has("constants.pkl"))
      zip.refuse("it is no traced, scripted or exported model. Read a state dict with torch::load");
    try {
      const Value self = is_exported ? read_exported(zip, *program) : api::unpickle(zip, "data");
      if (!is_exported) {
        program->constants = api::unpickle(zip, "constants").get();
        program->version = std::atoi(zip.read(zip.has(".data/version") ? ".data/version" : "version").c_str());
        for (const std::string& name : zip.names()) {
          if (name.starts_with("code/") && name.ends_with(".py")) program->sources[name] = zip.read(name);
        }
      }
      program->link();
      check_version(*program);
      int64_t count = 0;
      check_tree(*program, self, 0, count);
      for (auto& [name, contents] : extra_files)
        contents = zip.has("extra/" + name) ? zip.read("extra/" + name) : contents;
      return Module(program, held(self));
    } catch (const c10::Error&) {
      throw;
    } catch (const std::exception& error) {
      const std::string reason = error.what();
      zip.refuse(reason.substr(0, reason.size() - reason.ends_with('.')));
    }
  });
}

}  // namespace

Module load(const std::string& path, std::optional<Device> device, ExtraFilesMap& extra_files) {
  return read_module(path, device, extra_files);
}
Module load(std::istream& stream, std::optional<Device> device, ExtraFilesMap& extra_files) {
  return read_module(stream, device, extra_files);
}

Module load(const std::string& path, std::optional<Device> device) {
  ExtraFilesMap nothing;
  return load(path, device, nothing);
}

Module load(std::istream& stream, std::optional<Device> device) {
  ExtraFilesMap nothing;
  return load(stream, device, nothing);
}

IValue Module::run(const std::string& name, const Stack& inputs, const Kwargs& keywords) const {
  return guarded([&] {
    std::vector<Value> values{object_of(self_)};
    const api::Syntax* const method = program_->method_of(values[0], name);
    TORCH_CHECK(method, "The model has no method '", name, "'.");
    std::vector<std::string_view> names;
    for (const IValue& input : inputs) values.push_back(bare(input));
    for (const auto& [keyword, input] : keywords) names.push_back(keyword), values.push_back(bare(input));
    return held(program_->run(*method, {values, names}));
  });
}

std::optional<Method> Module::find_method(const std::string& name) const {
  const bool is_there = guarded([&] { return object_of(self_), program_->method_of(bare(self_), name); });
  return is_there ? std::optional(Method(*this, name)) : std::nullopt;
}

Method Module::get_method(const std::string& name) const {
  TORCH_CHECK(find_method(name), "The model has no method '", name, "'.");
  return Method(*this, name);
}

bool Module::hasattr(const std::string& name) const {
  return guarded([&] {
    return py::contains(object_of(self_), py::text(name)) ||
           py::contains(program_->class_of(bare(self_)).constants.get(), py::text(name));
  });
}

IValue Module::attr(const std::string& name) const {
  return guarded([&] { return object_of(self_), held(program_->attribute_of(bare(self_), py::text(name))); });
}

void Module::setattr(const std::string& name, const IValue& value) {
  guarded([&] {
    TORCH_CHECK(py::contains(object_of(self_), py::text(name)), "The model has no attribute '", name,
                "' that can be set.");
    py::put(bare(self_), py::text(name), bare(value));
  });
}

void Module::train(bool on) {
  if (hasattr("training")) setattr("training", on);
  for (Module& child : children()) child.train(on);
}

void Module::to(ScalarType type, bool) {
  for (const std::vector<Tensor>& tensors : {parameters(), buffers()}) {
    for (const Tensor& each : tensors) {
      if (each.is_floating_point()) each.set_data(each.detach().to(type));
    }
  }
}

std::vector<Named<Module>> Module::named_children() const {
  return guarded([&] {
    std::vector<Named<Module>> found;
    for (Value pair : py::each(py::on_items(object_of(self_)))) {
      if (py::at(pair, 1).sort() == api::kInstance)
        found.push_back({py::at(pair, 0).text(), Module(program_, held(py::at(pair, 1)))});
    }
    return found;
  });
}

std::vector<Named<Tensor>> Module::named_tensors(const char* list, bool recurse) const {
  std::vector<Named<Tensor>> found;
  for (const std::string& name : attr(list, std::vector<std::string>()).to<std::vector<std::string>>()) {
    if (attr(name).isTensor()) found.push_back({name, attr(name).toTensor()});
  }
  for (const auto& [name, child] : recurse ? named_children() : std::vector<Named<Module>>()) {
    for (const Named<Tensor>& each : child.named_tensors(list, true))
      found.push_back({name + "." + each.name, each.value});
  }
  return found;
}

void Module::save(std::ostream& stream, const ExtraFilesMap& extra_files) const {
  guarded([&] {
    api::ArchiveDraft draft;
    draft.add_pickle("data", object_of(self_));
    TORCH_CHECK(program_->version,
                "save: an exported program cannot be written as TorchScript. Save its parameters with torch::save.");
    draft.add_pickle("constants", program_->constants.get());
    for (const auto& [path, source] : program_->sources) draft.add(path, source);
    for (const auto& [name, contents] : extra_files) draft.add("extra/" + name, contents);
    draft.write(stream, program_->version);
  });
}

void Module::save(const std::string& path, const ExtraFilesMap& extra_files) const {
  guarded([&] { api::replace_file(path, [&](std::ostream& file) { save(file, extra_files); }); });
}

}  // namespace torch::jit
