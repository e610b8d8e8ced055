// The code of a saved model, with every name resolved, and how it is run.
#pragma once

#include <map>
#include <set>

#include "api/files/pickle.h"
#include "api/jit/operators.h"

namespace rushlight::api {

struct Program {
  struct Class {
    std::map<std::string, const Syntax*, std::less<>> methods;
    Ref<Object> constants;  // A dict.
  };

  // By their paths in the archive.
  std::map<std::string, std::string> sources;
  Ref<Object> constants;
  int version = 10;

  // By their full names, such as `__torch__.model.Net`.
  std::map<std::string, Class> classes;
  std::map<std::string, const Syntax*> functions;
  std::list<Syntax> files;

  // Reads the sources. It throws if the model is sure to need an op that there is not, and warns if it may.
  void link();
  const Class& class_of(Value object) const;
  // Null if there is none.
  const Syntax* method_of(Value object, std::string_view name) const;
  Value attribute_of(Value owner, Value name) const;
  Value run(const Syntax& definition, Given given) const;
};

// Makes the source of an exported program, and returns its module.
Value read_exported(ZipReader& zip, Program& program);

}  // namespace rushlight::api
