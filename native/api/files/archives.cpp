// `torch::save` and `torch::load`. An archive is a tree of TorchScript's modules that have no methods.
#include "api/files/pickle.h"
#include "rushlight/autograd.h"
#include "rushlight/serialize.h"

namespace rushlight::api {
namespace {

constexpr int kArchiveVersion = 3;

// Writes the classes of a tree of objects, one for each object, and names the objects after them.
class ClassWriter {
 public:
  std::string type_of(Value value, int depth = 0) {
    if (depth > 200) fail("save: an archive holds itself.");
    const auto first_or = [&](List items, const char* otherwise) {
      return items.empty() ? otherwise : type_of(items[0], depth + 1);
    };
    if (value.sort() == kInstance) return define(as<Instance>(value), depth);
    if (value.sort() == kDict)
      return "Dict[" + first_or(value.items(), "str") + ", " +
             (value ? type_of(py::at(value, value.items()[0]), depth + 1) : "Tensor") + "]";
    if (value.sort() != kTuple) return class_of(value.get()).name;
    if (as<Tuple>(value).is_list) return "List[" + first_or(value.items(), "Tensor") + "]";
    std::string parts;
    for (Value item : value.items()) parts += (parts.empty() ? "" : ", ") + type_of(item, depth + 1);
    return "Tuple[" + (parts.empty() ? "()" : parts) + "]";
  }

  std::string source;

 private:
  std::string define(Instance& object, int depth) {
    std::string parameters, buffers, attributes;
    for (size_t k = 0; k < object.values.size(); ++k) {
      const Value value = object.values[k].get();
      const std::string &key = Value(object.items[k].get()).text(), name = quoted_text(key);
      if (value.sort() == kTensor) (std::ranges::count(object.buffers, key) ? buffers : parameters) += name + ", ";
      attributes += "  __annotations__[" + name + "] = " + type_of(value, depth + 1) + "\n";
    }
    const std::string name = "Module" + std::to_string(count_++);
    source += "class " + name + "(Module):\n  __parameters__ = [" + parameters + "]\n  __buffers__ = [" + buffers +
              "]\n  __annotations__ = []\n" + attributes;
    return object.class_name = "__torch__." + name;
  }

  int count_ = 0;
};

// A state dict's `"layer.weight"` becomes `weight` in the object `layer`.
Value as_tree(Value dict) {
  const Value root = new_instance("");
  for (Value pair : py::each(py::on_items(dict))) {
    Value owner = root;
    std::string_view path = py::at(pair, 0).text();
    for (size_t dot; (dot = path.find('.')) != path.npos; path.remove_prefix(dot + 1)) {
      const Value name = py::text(path.substr(0, dot));
      if (!py::contains(owner, name)) py::put(owner, name, new_instance(""));
      owner = py::at(owner, name);
    }
    py::put(owner, py::text(path), py::at(pair, 1));
  }
  return root;
}

template <class Source>
c10::IValue read_archive(Source&& source, std::optional<c10::Device> device) {
  if (device) device->check_usable();
  return guarded([&] {
    ZipReader zip(source);
    const Value root = unpickle(zip, "data");
    if (root.sort() == kInstance) return held(root);
    const Value list = root.sort() == kTuple ? root : py::pack({root});
    const Value places = py::map({py::function([](List a) { return py::str(a[0]); }, {}), py::range({py::len(list)})});
    return held(as_tree(root.sort() == kDict ? root : py::dict(py::zip({places, list}))));
  });
}

}  // namespace
}  // namespace rushlight::api

namespace torch {

namespace api = rushlight::api;
namespace py = api::py;
using api::bare, api::guarded, api::held, api::Value;

namespace serialize {

OutputArchive::OutputArchive() : contents_(guarded([] { return held(api::new_instance("")); })) {}

void OutputArchive::write(const std::string& key, const IValue& value) {
  guarded([&] { py::put(bare(contents_), py::text(key), bare(value)); });
}

void OutputArchive::write(const std::string& key, const Tensor& tensor, bool is_buffer) {
  write(key, IValue(tensor));
  if (is_buffer) api::as<api::Instance>(bare(contents_)).buffers.push_back(key);
}

void OutputArchive::save_to(std::ostream& stream) const {
  guarded([&] {
    api::ClassWriter classes;
    classes.type_of(bare(contents_));
    api::ArchiveDraft draft;
    draft.add_pickle("data", bare(contents_)), draft.add_pickle("constants", py::pack({}));
    draft.add("code/__torch__.py", classes.source);
    draft.write(stream, api::kArchiveVersion);
  });
}

void OutputArchive::save_to(const std::string& path) const {
  guarded([&] { api::replace_file(path, [&](std::ostream& file) { save_to(file); }); });
}

void InputArchive::load_from(const std::string& path, std::optional<Device> device) {
  contents_ = api::read_archive(path, device);
}
void InputArchive::load_from(std::istream& stream, std::optional<Device> device) {
  contents_ = api::read_archive(stream, device);
}

void InputArchive::load_from(const char* data, size_t size, std::optional<Device> device) {
  std::istringstream stream(std::string(data, size));
  load_from(stream, device);
}

std::vector<std::string> InputArchive::keys() const {
  return guarded([&] {
    std::vector<std::string> found;
    for (Value key : contents_.isNone() ? api::List() : py::each(bare(contents_))) found.push_back(key.text());
    return found;
  });
}

bool InputArchive::try_read(const std::string& key, IValue& value) const {
  return guarded([&] {
    rushlight::core::Object* const found =
        contents_.isNone() ? nullptr : api::as<api::Dict>(bare(contents_)).find(py::text(key));
    if (found) value = held(found);
    return found != nullptr;
  });
}

bool InputArchive::try_read(const std::string& key, Tensor& tensor, bool) const {
  IValue value;
  if (!try_read(key, value) || !value.isTensor()) return false;
  const Tensor stored = value.toTensor();
  if (!tensor.defined()) return tensor = stored, true;
  // A layer's options would no longer describe its weights.
  TORCH_CHECK(!tensor.requires_grad() || !tensor.numel() || tensor.sizes() == stored.sizes(), "load: '", prefix_, key,
              "' has shape ", stored.sizes(), " in the file, but ", tensor.sizes(),
              " here. Build the model as it was when it was saved.");
  return tensor.set_data(stored), true;
}

bool InputArchive::try_read(const std::string& key, InputArchive& nested) const {
  IValue value;
  if (!try_read(key, value) || !value.isObject()) return false;
  return nested.prefix_ = prefix_ + key + ".", nested.contents_ = value, true;
}

}  // namespace serialize

std::vector<char> pickle_save(const IValue& value) {
  std::ostringstream stream;
  guarded([&] {
    api::ArchiveDraft draft;
    draft.add_pickle("data", bare(value)), draft.write(stream, api::kArchiveVersion);
  });
  const std::string bytes = std::move(stream).str();
  return {bytes.begin(), bytes.end()};
}

IValue pickle_load(const std::vector<char>& data) {
  std::istringstream stream(std::string(data.begin(), data.end()));
  return guarded([&] {
    api::ZipReader zip(stream);
    return held(api::unpickle(zip, "data"));
  });
}

}  // namespace torch
