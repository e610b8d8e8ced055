// The pickles in PyTorch's archives: containers, numbers, text, tensors and the objects of a model's classes.
#pragma once

#include <list>

#include "api/access.h"
#include "api/files/zip.h"

namespace rushlight::api {

// Reads `<folder>.pkl`, whose tensors have their bytes in `folder`. It runs no code.
Value unpickle(ZipReader& zip, const std::string& folder);
// A tensor over `storage`, which must hold it. The offset and the strides count elements.
Value tensor_in(const ZipReader& zip, Value storage, Kind& kind, Value offset, Value sizes, Value strides);
Value read_storage(ZipReader& zip, const std::string& name);
Value new_instance(std::string class_name);

// The records of an archive that is being put together. Tensors are not copied, so the scope keeps them.
class ArchiveDraft {
 public:
  void add(std::string name, std::string text);
  void add_pickle(const std::string& folder, Value value);
  // With what every archive has besides.
  void write(std::ostream& stream, int version);

 private:
  Records records_;
  std::list<std::string> texts_;
};

// A literal in TorchScript's source, in which nothing can end the string.
std::string quoted_text(const std::string& text);

}  // namespace rushlight::api
