// Saving and loading. An archive is a TorchScript file, as LibTorch's is, so `torch.jit.load` reads it.
#pragma once

#include <iosfwd>

#include "rushlight/ivalue.h"

namespace torch {
namespace serialize {

class RUSHLIGHT_API OutputArchive {
 public:
  OutputArchive();
  void write(const std::string& key, const IValue& value);
  void write(const std::string& key, const Tensor& tensor, bool is_buffer = false);
  void write(const std::string& key, const OutputArchive& nested) { write(key, nested.contents_); }
  // The file keeps what it had until the new contents are complete.
  void save_to(const std::string& path) const;
  void save_to(std::ostream& stream) const;

 private:
  IValue contents_;
};

class RUSHLIGHT_API InputArchive {
 public:
  // It may also be a state dict that Python's `torch.save` wrote.
  void load_from(const std::string& path, std::optional<Device> device = {});
  void load_from(std::istream& stream, std::optional<Device> device = {});
  void load_from(const char* data, size_t size, std::optional<Device> device = {});
  std::vector<std::string> keys() const;

  bool try_read(const std::string& key, IValue& value) const;
  // A tensor that is defined keeps its identity, so whoever shares it sees the new values.
  bool try_read(const std::string& key, Tensor& tensor, bool is_buffer = false) const;
  bool try_read(const std::string& key, InputArchive& nested) const;

  template <class T, class... Options>
  void read(const std::string& key, T& target, Options... options) const {
    TORCH_CHECK(try_read(key, target, options...), "load: the file has nothing called '", prefix_, key, "'. It has ",
                ArrayRef(keys()), " there.");
  }

 private:
  IValue contents_;
  std::string prefix_;
};

inline OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor) {
  return archive.write("0", tensor), archive;
}
inline InputArchive& operator>>(InputArchive& archive, Tensor& tensor) { return archive.read("0", tensor), archive; }

inline OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors) {
  for (size_t k = 0; k < tensors.size(); ++k) archive.write(std::to_string(k), tensors[k]);
  return archive;
}

inline InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors) {
  Tensor next;
  for (size_t k = 0; archive.try_read(std::to_string(k), next); ++k) tensors.push_back(std::exchange(next, {}));
  return archive;
}

}  // namespace serialize

// `value` is a tensor, a vector of them, a module or an optimizer. `where` is a path or a stream.
template <class Value, class Where>
void save(const Value& value, Where&& where) {
  serialize::OutputArchive archive;
  archive << value;
  archive.save_to(where);
}

template <class Value, class... Where>
void load(Value& value, Where&&... where) {
  serialize::InputArchive archive;
  archive.load_from(std::forward<Where>(where)...);
  archive >> value;
}

// The bytes of a file of Python's `torch.save` and `torch.load`.
RUSHLIGHT_API std::vector<char> pickle_save(const IValue& value);
RUSHLIGHT_API IValue pickle_load(const std::vector<char>& data);

}  // namespace torch
